"""Image files, reference segmentations and label images."""

import io
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from bnp_apps.common.io.inputs import Input, get_format_suffix
from bnp_apps.common.io.text import read_bytes
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.common.timing import time_stage
from bnp_apps.images.deep_colour import decode_deep_colour
from bnp_core.arrays import Array, Ints

# JPEG can be decoded at a half, a quarter or an eighth of its size. This minimum is well above
# the working size.
_MIN_DECODED_SIDE = 720
_TRANSPOSED_ORIENTATIONS = (5, 6, 7, 8)


class DecodedImage(NamedTuple):
    """`pixels` is height × width × RGB uint8, possibly downscaled from the original `shape`."""

    pixels: Array
    shape: tuple[int, int]


def _open_image(
    content: bytes, path: Path, may_reduce: bool = False
) -> tuple[Image.Image, tuple[int, int]]:
    """Return the image with its EXIF orientation applied, and its full height and width."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content))
            if getattr(image, "n_frames", 1) > 1:
                log_note(f"{path.name} holds several images; only the first is used.")
            width, height = image.size
            if may_reduce and (factor := max(width, height) // _MIN_DECODED_SIDE) > 1:
                image.draft(None, (max(1, width // factor), max(1, height // factor)))
            is_reduced = image.size != (width, height)
            if (
                is_reduced
                and image.getexif().get(ExifTags.Base.Orientation) in _TRANSPOSED_ORIENTATIONS
            ):
                width, height = height, width
            ImageOps.exif_transpose(image, in_place=True)
            return image, (height, width) if is_reduced else (image.height, image.width)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = (
            "the image format is not recognised"
            if isinstance(error, UnidentifiedImageError)
            else str(error)
        )
        raise InputError(
            path, cause, "Give a complete JPEG, PNG or TIFF of at most 170 megapixels."
        ) from None


@time_stage("read")
def read_image(path: Path) -> DecodedImage:
    """Read an image as 8-bit RGB, with transparent pixels composited on white."""
    content = read_bytes(path)
    image = decode_deep_colour(content, path)
    if image is None:
        image, shape = _open_image(content, path, may_reduce=True)
    else:
        shape = image.height, image.width
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        values = np.nan_to_num(np.asarray(image, float), posinf=0, neginf=0)
        low, high = np.quantile(values, [0.001, 0.999], method="nearest")  # ignores hot pixels
        intensities = np.clip(255 * (values - low) / (high - low or 1), 0, 255)
        image = Image.fromarray(intensities.astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return DecodedImage(np.asarray(image.convert("RGB")), shape)


@time_stage("read")
def read_labels(path: Path) -> list[Ints]:
    """Read an image with a value or colour for each segment, or an `.npz` of `segmentations`."""
    if get_format_suffix(path) == ".npz":
        try:
            with np.load(io.BytesIO(read_bytes(path))) as archive:
                stack = np.array(archive["segmentations"], ndmin=3)
        except (KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile):
            remedy = "Save annotators × height × width labels under that name."
            raise InputError(path, "it holds no array named segmentations", remedy) from None
    else:
        values = np.asarray(_open_image(read_bytes(path), path)[0])
        stack = (values @ 256 ** np.arange(values.shape[2]) if values.ndim == 3 else values)[None]
    return list(map(_renumber_labels, stack))


def _renumber_labels(labels: Array) -> Ints:
    """Renumber labels from 0 without gaps."""
    if labels.dtype not in (np.uint8, np.uint16):
        return np.unique(labels, return_inverse=True)[1]
    # Sorting every pixel would take far longer.
    used = np.zeros(int(labels.max(initial=0)) + 1, bool)
    used[labels] = True
    numbers: Ints = (used.cumsum(dtype=np.int32) - 1)[labels]
    return numbers


def read_references(name: str, shape: tuple[int, ...], references: list[Input]) -> list[Ints]:
    """Read the references named NAME, or NAME and one more part, as in NAME.human.npz."""
    segmentations = []
    for file in references:
        if name in (file.name, file.name.rpartition(".")[0]):
            segmentations += read_labels(file.path)
            if any(labels.shape != shape for labels in segmentations):
                raise InputError(
                    file.path,
                    f"its size differs from that of {name}, {shape}",
                    "Give a label for each pixel.",
                )
    return segmentations


@time_stage("write")
def write_labels(directory: Path, name: str, labels: Ints) -> None:
    values = labels.astype(np.min_scalar_type(labels.max()))
    Image.fromarray(values).save(directory / f"{name}.segments.png", compress_type=zlib.Z_RLE)
