"""PDB, mmCIF and BinaryCIF files, PDB ids and Bio.PDB objects, each as a gemmi structure."""

import io
import re
import tempfile
from pathlib import Path
from typing import Any

import gemmi

from bnp_apps.common.io.text import read_bytes
from bnp_apps.common.messages import InputError
from bnp_core.compilation.source_hash import get_cache_directory

_REMEDY = "Check that it is a complete PDB, mmCIF or BinaryCIF file."
_CIF_START = re.compile(r"(?:\s|#.*+)*+data_", re.IGNORECASE)
# Before 1996, columns 73 to 80 held the entry's id and a line number.
_OLD_LAYOUT = re.compile(r"HEADER.{56}(\w{4}) {6}\1")
_END = re.compile(r"^END\b.*", re.MULTILINE)
_PREDICTED = re.compile(r"^(?:TITLE|REMARK).*(?:PLDDT|ALPHAFOLD|ESMFOLD)", re.I | re.MULTILINE)
_CATEGORIES = ("_atom_site", "_cell", "_exptl", "_ma_qa_metric", "_pdbx_struct_mod_residue")
# The key in a structure's `info` that marks a header that declares a prediction.
PREDICTION = "predicted"


def parse_text(text: str, location: object) -> gemmi.Structure:
    """PDB or mmCIF, whichever it is."""
    try:
        if _CIF_START.match(text):
            blocks = gemmi.cif.read_string(text)
            return _convert_block(
                max(blocks, key=lambda block: len(block.find_values("_atom_site.id")))
            )
        if 0 <= text.find("\nEND") < text.rfind("\nATOM"):
            # VMD ends each frame with END, after which gemmi would read no more.
            text = _END.sub("ENDMDL", text)
        if not text.isascii():  # gemmi counts columns in bytes
            text = text.replace("\N{NO-BREAK SPACE}", " ").encode("ascii", "replace").decode()
        width = 72 if _OLD_LAYOUT.match(text) else 0
        structure = gemmi.read_pdb_string(text, max_line_length=width)
    except (RuntimeError, ValueError, IndexError) as error:
        problem = " ".join(str(error).removeprefix("string:").split())[:200]
        raise InputError(location, f"it cannot be parsed ({problem})", _REMEDY) from None
    if _PREDICTED.search(text, 0, text.find("\nATOM")):
        structure.info[PREDICTION] = "yes"
    return structure


def _convert_block(block: gemmi.cif.Block) -> gemmi.Structure:
    structure = gemmi.make_structure_from_block(block)
    if any("plddt" in metric.lower() for metric in block.find_values("_ma_qa_metric.type")):
        structure.info[PREDICTION] = "yes"
    return structure


def read_binary_cif(path: Path) -> gemmi.Structure:
    """Biopython decodes the columns. Its own parser would lose the authors' chain names."""
    import msgpack
    from Bio.PDB.binary_cif import _decode

    def copy_buffers(record: dict[str, Any]) -> dict[str, Any]:
        return {
            key: bytearray(value) if isinstance(value, bytes) else value
            for key, value in record.items()
        }

    def decode_column(column: dict[str, Any]) -> list[str | None]:
        if not column.get("mask"):
            return list(map(str, _decode(column)))
        absent = _decode({"data": column["mask"]})
        values = absent if absent.all() else _decode(column)  # it fails on a wholly absent column
        return [None if masked else str(value) for masked, value in zip(absent, values)]

    packed, block = read_bytes(path), gemmi.cif.Block("decoded")
    try:
        for category in msgpack.unpackb(packed, object_hook=copy_buffers)["dataBlocks"][0][
            "categories"
        ]:
            if (name := "_" + category["name"].lstrip("_")) in _CATEGORIES:
                columns = {column["name"]: decode_column(column) for column in category["columns"]}
                block.set_mmcif_category(name, columns)
        return _convert_block(block)
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, AssertionError):
        raise InputError(path, "it cannot be decoded as BinaryCIF", _REMEDY) from None


def convert_biopython(entity: Any) -> gemmi.Structure:
    """A Bio.PDB structure, model or chain."""
    from Bio.PDB.mmcifio import MMCIFIO

    writer, stream = MMCIFIO(), io.StringIO()
    writer.set_structure(entity)
    writer.save(stream)
    return parse_text(stream.getvalue(), entity.id)


def fetch_entry(pdb_id: str, server: str) -> Path:
    """Return an entry's mmCIF file, from the cache or else from the archive."""
    extended_id = "pdb_" + pdb_id.lower().removeprefix("pdb_").rjust(8, "0")
    path = get_cache_directory() / "pdb" / f"{extended_id}.cif.gz"
    if path.is_file():
        return path
    from bnp_apps.datasets.download import download_file

    # The layout by extended id replaces the earlier one, which has only four-character ids.
    shard = extended_id[-3:-1]
    locations = [f"pub/wwpdb/pdb/data/entries/{shard}/{extended_id}/structures/{path.name}"]
    if extended_id.startswith("pdb_0000"):
        locations.insert(
            0, f"pub/pdb/data/structures/divided/mmCIF/{shard}/{extended_id[-4:]}.cif.gz"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    errors = []
    for location in locations:
        try:
            with tempfile.TemporaryDirectory(dir=path.parent) as directory:
                downloaded = Path(directory, path.name)
                download_file(f"{server.rstrip('/')}/{location}", downloaded)
                if read_bytes(downloaded):  # a corrupt file must not enter the cache
                    return downloaded.replace(path)
        except (OSError, InputError) as error:
            errors.append(str(error))
    cause = f"it is not a file, and {server} did not supply it as a PDB id: {'; '.join(errors[:1])}"
    raise InputError(pdb_id, cause, "Check the id and the network, or name a file.")
