"""Image files to grey pixels and back."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import TiffImageFile

from siglib.errors import InputError
from siglib.limits import MAX_PIXELS
from siglib.signature import Colours, Pixels, Scan

pillow_heif.register_heif_opener()

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "HEIF")
SYNTHETIC_TAG = "siglib-synthetic"
LIFTED_TAG = "siglib-lifted"
SOURCE_TAG = "siglib-source"
TOO_LARGE = f"the image is too large: the limit is {MAX_PIXELS / 1e6:.0f} megapixels."


def count_image_pages(data: bytes) -> int:
    """0 if `data` is no image. A phone's JPEG or HEIC may hold previews and depth maps; only TIFF frames are pages."""
    with _opened(data) as image:
        return 0 if image is None else image.n_frames if isinstance(image, TiffImageFile) else 1


def decode_image(data: bytes, number: int = 1) -> Scan:
    with _opened(data) as image:
        assert image is not None
        if number > 1:
            image.seek(number - 1)
        across, down = map(float, image.info.get("dpi", (1, 1)))
        if isinstance(image, TiffImageFile) and 1.5 * down < across < 4.5 * down:  # a fax's pixels are not square
            if image.width * image.height * across / down > MAX_PIXELS:
                raise InputError(TOO_LARGE)
            return scan_of(
                Image.fromarray(scan_of(image).pixels).resize((image.width, round(image.height * across / down)))
            )
        return scan_of(image, data)


def scan_of(image: Image.Image, data: bytes = b"") -> Scan:
    """Upright and grey. A JPEG's colours are decoded later, from its `data`."""
    if image.width * image.height > MAX_PIXELS:
        raise InputError(TOO_LARGE)
    coloured = Image.getmodebase(image.mode) != "L" and image.mode != "LAB"
    image.draft("L", None)  # a colour JPEG then decodes straight to grey
    ImageOps.exif_transpose(image, in_place=True)
    pixels, source = _grey(image), image.info.get(SOURCE_TAG)
    if source is not None and not re.fullmatch(r"[a-z0-9-]{1,64}", str(source)):
        source = "unknown"
    decode = partial(_decode_colours, data) if image.mode == "L" and data else partial(_colours, image, pixels)
    colours = Colours(pixels, decode) if coloured else None
    return Scan(
        pixels, synthetic=SYNTHETIC_TAG in image.info, source=source, lifted=LIFTED_TAG in image.info, colours=colours
    )


def _decode_colours(data: bytes) -> Pixels:
    with _opened(data) as image:
        assert image is not None
        ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(image)


def _colours(image: Image.Image, grey: Pixels) -> Pixels:
    if image.has_transparency_data:  # the grey already has its backdrop
        image = Image.alpha_composite(Image.fromarray(grey).convert("RGBA"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image | None]:
    try:
        try:
            image = Image.open(io.BytesIO(data), formats=FORMATS)
        except UnidentifiedImageError:
            image = None
        yield image
    except InputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(TOO_LARGE) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error) as error:
        raise InputError("the image is damaged or cut off. Save or send it again.") from error


def encode_png(scan: Scan) -> bytes:
    tags = PngInfo()
    if scan.synthetic:
        tags.add_text(SYNTHETIC_TAG, "true")
    if scan.lifted:
        tags.add_text(LIFTED_TAG, "true")
    if scan.source:
        tags.add_text(SOURCE_TAG, scan.source)
    file = io.BytesIO()
    Image.fromarray(scan.pixels).save(file, "PNG", pnginfo=tags, compress_level=1)
    return file.getvalue()


def _grey(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to 255 instead of scaling them
        values = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
        return np.asarray(cv2.convertScaleAbs(values, alpha=255 / float(values.max() or 1)))
    if image.has_transparency_data:
        image = image if image.mode in ("RGBA", "LA") else image.convert("RGBA")
        return _flatten(image.convert("L"), image.getchannel("A"))
    return np.asarray(image.getchannel("L") if image.mode == "LAB" else image.convert("L"))


def _flatten(grey: Image.Image, alpha: Image.Image) -> Pixels:
    """Put a backdrop behind the transparent parts: more paper behind paper, a contrast behind bare ink."""
    half = np.asarray(alpha).max() / 2
    visible = alpha.point(lambda value: 255 * (value > half))
    counts = np.cumsum(grey.histogram(visible))
    median = int(np.searchsorted(counts, counts[-1] / 2))
    left, top, right, bottom = visible.getbbox() or (0, 0, *grey.size)
    is_paper = counts[-1] > 0.45 * (right - left) * (bottom - top)
    backdrop = median if is_paper else 0 if median > 170 else 255
    return np.asarray(Image.composite(grey, Image.new("L", grey.size, backdrop), alpha))
