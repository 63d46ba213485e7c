"""Files inside zip and tar archives. Nothing is unpacked on disk."""

import gzip
import tarfile
import zipfile
from pathlib import Path, PurePosixPath


def read_members(archive: Path, *patterns: str) -> dict[str, bytes]:
    """The files whose paths end as one of the globs says, in order of path."""

    def is_selected(name: str) -> bool:
        return any(map(PurePosixPath(name).match, patterns))

    with archive.open("rb") as stream:
        is_zip = stream.read(2) == b"PK"
    if is_zip:
        with zipfile.ZipFile(archive) as zipped:
            files = [entry.filename for entry in zipped.infolist() if not entry.is_dir()]
            contents = {name: zipped.read(name) for name in filter(is_selected, files)}
    else:
        with tarfile.open(archive) as tar:
            contents = {
                entry.name: content.read()
                for entry in tar
                if entry.isfile()
                and is_selected(entry.name)
                and (content := tar.extractfile(entry))
            }
    return dict(sorted(contents.items()))


def read_members_by_name(archive: Path, *patterns: str) -> dict[str, bytes]:
    """As `read_members`, under their file names alone."""
    return {
        PurePosixPath(path).name: data for path, data in read_members(archive, *patterns).items()
    }


def member(archive: Path, name: str) -> bytes:
    (content,) = read_members(archive, name).values()
    return content


def decompress_gzip(path: Path, name: str | None = None) -> bytes:
    """A gzipped file, or that member of an archive."""
    return gzip.decompress(member(path, name) if name else path.read_bytes())
