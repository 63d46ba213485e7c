"""Bytes and text from files that may be compressed."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from bnp_apps.common.messages import InputError
from bnp_apps.common.timing import time_stage
from bnp_core.arrays import Ints

MAX_DECOMPRESSED_BYTES = 2**31
_BLOCK_BYTES = 2**24
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_MAX_LINES_LISTED = 5
# File signatures, as regular expressions on the first bytes.
_BINARY_FORMATS = {
    rb"PK\x03\x04.*(xl/|spreadsheet)": "a spreadsheet workbook",
    rb"PK\x03\x04.*(word/|opendocument\.text)": "a word-processor document",
    rb"PK\x03\x04": "a ZIP archive or an Office document",
    rb"\xd0\xcf\x11\xe0": "a legacy or encrypted Office document",
    rb"PAR1[\x00-\x1f]": "a Parquet file",
    rb"ARROW1\x00|FEA1\x00": "an Arrow (Feather) file",
    rb"%PDF-\d": "a PDF document",
    rb"\{\\rtf1": "an RTF document",
    rb"\x89HDF": "an HDF5 file",
    rb"CDF[\x01\x02\x05]": "a NetCDF file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"MATLAB \d\.\d MAT-file": "a MATLAB file",
    rb"\$FL[23]@": "an SPSS file",
    rb"<stata_dta>": "a Stata file",
    rb"RD[XA][23]\n|X\n\x00\x00": "an R data file",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"\x1f\x8b": "gzip-compressed, but not named .gz",
    rb"BZh\d1AY&SY": "bzip2-compressed, but not named .bz2",
    rb"\xfd7zXZ": "xz-compressed, but not named .xz",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\x00 ].*\x00": "an archive",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II[*+]\x00|MM\x00[*+]|RIFF....WEBP": "an image",
    rb"RIFF....(WAVE|AVI )|fLaC[\x00\x80]|OggS\x00|ID3[\x02-\x04]|\xff[\xf3\xfb]|\x00...ftyp"
    rb"|\x1aE\xdf\xa3": "an audio or video file",
    rb"mmap lm ": "a KenLM binary model",
}
_SIGNATURE_BYTES = 4096


@contextmanager
def open_binary(path: Path) -> Iterator[BinaryIO]:
    """A stream of the file's contents, decompressed if its name ends in .gz, .bz2 or .xz."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        remedy = "Check that the file is complete, and that its suffix matches its format."
        raise InputError(path, f"it cannot be read ({error})", remedy) from None


@time_stage("read")
def read_bytes(path: Path) -> bytes:
    """The file's contents, as `open_binary` gives them."""
    blocks: list[bytes] = []
    with open_binary(path) as stream:
        while block := stream.read(_BLOCK_BYTES):
            blocks.append(block)
            if len(blocks) * _BLOCK_BYTES > MAX_DECOMPRESSED_BYTES:
                raise InputError(path, "it contains more than 2 GiB", "Split it into parts.")
    return b"".join(blocks)


def reject_binary_format(path: Path, data: bytes) -> None:
    """Raise if `data`, the start of the file, has the signature of a binary format."""
    head = data[:_SIGNATURE_BYTES]
    for signature, description in _BINARY_FORMATS.items():
        if re.match(signature, head, re.DOTALL):
            remedy = "Convert it to a format that this pipeline reads, or correct its suffix."
            raise InputError(path, f"it is {description}", remedy)


@time_stage("read")
def read_text(path: Path, encoding: str = "utf-8") -> str:
    """The file's text, with `\\n` for every line end and no byte-order mark."""
    data = read_bytes(path)
    reject_binary_format(path, data)
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    try:
        text = data.decode(codec)
    except UnicodeError as error:
        raise _build_decoding_error(path, data, encoding, getattr(error, "start", 0)) from None
    if "\0" in text:
        raise _build_decoding_error(path, data, encoding, data.find(b"\0"))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def format_lines(lines: Sequence[int] | Ints) -> str:
    """Line numbers for a message: `line 3`, or `lines 2, 5` and a count of the remainder."""
    listed = ", ".join(map(str, lines[:_MAX_LINES_LISTED]))
    remainder = len(lines) - _MAX_LINES_LISTED
    suffix = f" and {remainder:,} more" if remainder > 0 else ""
    return f"line{'s' * (len(lines) > 1)} {listed}{suffix}"


def _build_decoding_error(path: Path, data: bytes, encoding: str, offset: int) -> InputError:
    remedy = "Save it as UTF-8 text, or name its encoding in the `encoding` setting."
    head = data[:_SIGNATURE_BYTES]
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return InputError(path, f"it is utf-16 text, but `encoding` is {encoding}", remedy)
    if 50 * len(re.findall(rb"[\x01-\x08\x0e-\x1a]", head)) > len(head):
        return InputError(path, "it is a binary file", "Give a file in a format that is read here.")
    line = data.count(b"\n", 0, offset) + 1
    cause = "it contains a NUL character, so it is binary or not" if b"\0" in data else "it is not"
    return InputError(f"{path}, line {line}", f"{cause} {encoding} text", remedy)
