"""Colour images of more than 8 bits a sample, of which Pillow keeps only the high byte."""

import io
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from bnp_apps.common.messages import InputError, log_note
from bnp_core.arrays import Array

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# A PNG header's bit depth and colour type: 16-bit RGB, grey with alpha, and RGBA.
_PNG_FORMAT, _DEEP_PNG_FORMATS = slice(24, 26), (b"\x10\x02", b"\x10\x04", b"\x10\x06")
_REMEDY = "Give a complete JPEG, PNG or TIFF, with 8 bits a sample if possible."
_MAX_PIXELS = 170_000_000


def decode_deep_colour(content: bytes, path: Path) -> Image.Image | None:
    """Return the upright 8-bit image, or None for a format that Pillow decodes without loss."""
    try:
        if content.startswith(_TIFF_SIGNATURES):
            return _decode_tiff(content, path)
        if content.startswith(b"\x89PNG") and content[_PNG_FORMAT] in _DEEP_PNG_FORMATS:
            return _decode_png(content)
    except Exception as error:  # the codecs raise many types for corrupt data
        remedy = _REMEDY if find_spec("imagecodecs") else "Install bnp-suite[images] to decode it."
        raise InputError(path, f"it cannot be decoded ({error})", remedy) from None
    return None


def _decode_tiff(content: bytes, path: Path) -> Image.Image | None:
    import tifffile

    with tifffile.TiffFile(io.BytesIO(content)) as file:
        page = file.pages.first
        if page.bitspersample <= 8 or page.samplesperpixel == 1 or page.photometric > 2:
            return None
        if page.imagelength * page.imagewidth > _MAX_PIXELS:
            raise ValueError(f"it has more than {_MAX_PIXELS:,} pixels")
        if len(file.pages) > 1:
            log_note(f"{path.name} holds several images; only the first is used.")
        samples = np.moveaxis(page.asarray(), page.axes.index("S"), -1)
        # Samples beyond the colours are alpha only if the file says so.
        colour_count = 3 if page.samplesperpixel >= 3 else 1
        has_alpha = len(page.extrasamples) == 1 and page.extrasamples[0] > 0
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
        return _convert_to_bytes(samples[..., : colour_count + has_alpha], exif)


def _decode_png(content: bytes) -> Image.Image | None:
    image = Image.open(io.BytesIO(content))
    if np.quantile(np.asarray(image.convert("RGB")), 0.999) >= 128:  # the high byte suffices
        return None
    from imagecodecs import png_decode

    return _convert_to_bytes(png_decode(content), image.getexif())


def _convert_to_bytes(samples: Array, exif: Image.Exif) -> Image.Image:
    """Scale by the smallest power of two above the data, as 10-bit and 12-bit cameras need."""
    values = np.nan_to_num(samples.astype(np.float32), posinf=0, neginf=0)
    colour_count = 3 if values.shape[2] >= 3 else 1
    for channels in filter(np.size, np.split(values, [colour_count], axis=2)):
        low, high = np.quantile(channels, [0.001, 0.999], method="nearest")  # ignores hot pixels
        channels -= min(low, 0)
        channels *= 256 / 2 ** np.ceil(np.log2(high - min(low, 0) or 1))
    pixels = values.clip(0, 255).astype(np.uint8)
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    image.info["exif"] = exif.tobytes()
    ImageOps.exif_transpose(image, in_place=True)
    return image
