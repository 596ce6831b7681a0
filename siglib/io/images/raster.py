"""Image files to grey pixels and back. Their metadata says which way is up, and which frames are pages."""

import io
import re
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from siglib.core.limits import MAX_PAGES, MAX_PIXELS
from siglib.errors import InputError
from siglib.signature import Colours, Pixels, Scan

pillow_heif.register_heif_opener()

USUAL_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "HEIF", "GIF", "AVIF", "JPEG2000")
# Pillow draws EPS with Ghostscript, also inside IPTC, and WMF with Windows. It only recognises the rest.
NOT_READ = ("EPS", "IPTC", "WMF", "BUFR", "GRIB", "HDF5", "MPEG", "FLI")
BAD_TAG = (ArithmeticError, LookupError, OSError, SyntaxError, TypeError, ValueError, struct.error)
DAMAGED = (*BAD_TAG, AssertionError, AttributeError, EOFError, RuntimeError)  # what its many decoders raise
JFIF_72_DPI = b"\xff\xe0\0\x10JFIF\0\1\1\1\0\x48\0\x48\0\0"
SYNTHETIC_TAG = "siglib-synthetic"
LIFTED_TAG = "siglib-lifted"
SOURCE_TAG = "siglib-source"
TOO_LARGE = f"the image is too large: the limit is {MAX_PIXELS / 1e6:.0f} megapixels."

Tag = ExifTags.Base
ORIENTATIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
ON_ITS_SIDE = range(5, 9)
# A fine fax, at 204 x 196 dpi, stays as it is: stretching it would only move its boxes from where any viewer has them.
MIN_ASPECT, MAX_ASPECT = 1.05, 4.5
PREVIEW_OR_MASK = 0b101  # of a TIFF frame's NewSubfileType
MAX_THUMBNAIL = 256  # pixels across
SCREEN_WIDTHS = (320, 640, 800, 1024, 1280, 1920)


def count_image_pages(data: bytes) -> int:
    """0 if `data` is no image."""
    with _opened(data) as image:
        if image and image.format == "GIF" and getattr(image, "is_animated", False):
            raise InputError("the GIF is an animation. Save the frame that shows the whole signature.")
        return len(_page_frames(image)) if image else 0


def decode_image(data: bytes, number: int = 1) -> Scan:
    with _opened(data) as image:
        assert image is not None
        if getattr(image, "is_animated", False) and image.format in ("TIFF", "DCX"):
            image.seek(_page_frames(image)[number - 1])
        return scan_of(image, data)


def scan_of(image: Image.Image, data: bytes = b"") -> Scan:
    """Upright and grey, with square pixels. A JPEG's colours are decoded later, from its `data`."""
    if image.width * image.height > MAX_PIXELS:
        raise InputError(TOO_LARGE)
    coloured = Image.getmodebase(image.mode) != "L" and image.mode != "LAB"
    image.draft("L", None)  # a colour JPEG then decodes straight to grey
    upright = _upright(image, data)
    pixels, source = _grey(upright), image.info.get(SOURCE_TAG)
    if source is not None and not re.fullmatch(r"[a-z0-9-]{1,64}", str(source)):
        source = "unknown"
    decode = partial(_decode_colours, data) if image.mode == "L" and data else partial(_colours, upright, pixels)
    colours = Colours(pixels, decode) if coloured else None
    return Scan(
        pixels, synthetic=SYNTHETIC_TAG in image.info, source=source, lifted=LIFTED_TAG in image.info, colours=colours
    )


def _upright(image: Image.Image, data: bytes) -> Image.Image:
    """As it is meant to be seen: turned as its EXIF says, and stretched if it is a fax's."""
    if image.format != "TIFF":
        image.load()  # a PNG's tags may follow its pixels
    aspect, way_up = _pixel_aspect(image, data), _orientation(image)
    if image.format == "TIFF":
        image.load()  # which turns it, and forgets that it did
    elif way_up in ORIENTATIONS:
        image = image.transpose(ORIENTATIONS[way_up])
    if aspect == 1:
        return image
    aspect = 1 / aspect if way_up in ON_ITS_SIDE else aspect
    size = np.multiply(image.size, (max(1 / aspect, 1), max(aspect, 1)))
    size *= min(1, np.sqrt(MAX_PIXELS / size.prod()))
    if image.mode not in ("L", "LA", "RGB", "RGBA") or "transparency" in image.info:  # which would not be blended
        grey = Image.getmodebase(image.mode) == "L" or image.mode == "LAB"
        colour_mode = "RGBA" if image.has_transparency_data else "RGB"
        image = Image.fromarray(_grey(image)) if grey else image.convert(colour_mode)
    return image.resize((max(round(size[0]), 1), max(round(size[1]), 1)))


def _decode_colours(data: bytes) -> Pixels:
    with _opened(data) as image:
        assert image is not None
        return np.asarray(_upright(image, data))


def _colours(image: Image.Image, grey: Pixels) -> Pixels:
    if image.has_transparency_data:  # the grey already has its backdrop
        image = Image.alpha_composite(Image.fromarray(grey).convert("RGBA"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image | None]:
    try:
        yield _open(_without_bulky_text(data) if data.startswith(b"\x89PNG") else data)
    except InputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(TOO_LARGE) from error
    except DAMAGED as error:
        raise InputError("the image is damaged or cut off. Save or send it again.") from error


def _open(data: bytes) -> Image.Image | None:
    with suppress(UnidentifiedImageError):
        return Image.open(io.BytesIO(data), formats=USUAL_FORMATS)
    if data.startswith(b"\xff\xd8"):  # Pillow trips over a mistyped resolution in EXIF, unless it is given another
        return Image.open(io.BytesIO(data[:2] + JFIF_72_DPI + data[2:]), formats=["JPEG"])
    if data.startswith((b"%!PS", b"\xc5\xd0\xd3\xc6", b"\xd7\xcd\xc6\x9a")) or data[40:44] == b" EMF":
        raise InputError("PostScript and Windows metafiles are not read. Save it as PNG or PDF.")
    Image.init()
    with suppress(*DAMAGED):  # some of these have so little to be known by that a table's title passes for it
        return Image.open(io.BytesIO(data), formats=[one for one in Image.ID if one not in USUAL_FORMATS + NOT_READ])
    return None


def encode_png(scan: Scan) -> bytes:
    tags = PngImagePlugin.PngInfo()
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
    visible = alpha.point(lambda value: 255 if value > half else 0)
    counts = np.cumsum(grey.histogram(visible))
    median = int(np.searchsorted(counts, counts[-1] / 2))
    left, top, right, bottom = visible.getbbox() or (0, 0, *grey.size)
    is_paper = counts[-1] > 0.45 * (right - left) * (bottom - top)
    backdrop = median if is_paper else 0 if median > 170 else 255
    return np.asarray(Image.composite(grey, Image.new("L", grey.size, backdrop), alpha))


def _orientation(image: Image.Image) -> int:
    """EXIF's number. Cameras and editors write tags of the wrong type, which is no reason to refuse the pixels."""
    try:
        value = image.getexif().get(Tag.Orientation, 1)
        return int(value[0] if isinstance(value, bytes | tuple) else value)
    except BAD_TAG:
        return 1


def _pixel_aspect(image: Image.Image, data: bytes) -> float:
    """A pixel's height over its width, as stored."""
    try:
        across, down = map(float, _resolution(image, data))
        aspect = across / down
    except BAD_TAG:
        return 1.0
    return aspect if aspect > 0 and MIN_ASPECT < max(aspect, 1 / aspect) < MAX_ASPECT else 1.0


def _resolution(image: Image.Image, data: bytes) -> Any:
    """Pixels to any unit, across and down."""
    info = image.info
    if image.format == "GIF":
        return (64, data[12] + 15) if data[12] else (1, 1)
    if image.format in ("PCX", "DCX"):  # many programs put the size of the picture or of their screen there
        return (1, 1) if info["dpi"] == image.size or info["dpi"][0] in SCREEN_WIDTHS else info["dpi"]
    if image.format in ("JPEG", "MPO"):  # Pillow's dpi, if it is from EXIF, has one axis twice
        if info.get("jfif_unit") or len(set(info.get("jfif_density", ()))) > 1:
            return info["jfif_density"]
    elif not isinstance(image, TiffImageFile) and (stated := info.get("dpi") or info.get("aspect")):
        return stated
    tags: Mapping[int, Any] = image.tag_v2 if isinstance(image, TiffImageFile) else image.getexif()
    return tags[Tag.XResolution], tags[Tag.YResolution]


def _page_frames(image: Image.Image) -> list[int]:
    """A phone's JPEG or HEIC may hold previews and depth maps, and an icon its sizes. Only a fax format has pages."""
    frames = range(getattr(image, "n_frames", 1) if image.format in ("TIFF", "DCX") else 1)
    if not isinstance(image, TiffImageFile) or not 1 < len(frames) <= 3 * MAX_PAGES:
        return list(frames)
    sizes = {}
    for frame in frames:
        image.seek(frame)
        if not (image.tag_v2.get(Tag.NewSubfileType, 0) & PREVIEW_OR_MASK or image.tag_v2.get(Tag.SubfileType) == 2):
            sizes[frame] = image.size
    pages = [
        frame
        for frame, size in sizes.items()
        if not any(_is_thumbnail(size, sizes[other]) for other in (frame - 1, frame + 1) if other in sizes)
    ]
    return pages or [0]


def _is_thumbnail(small: tuple[int, int], large: tuple[int, int]) -> bool:
    """For one that is not marked as such."""
    scale = max(small) / max(large)
    return (
        max(small) <= MAX_THUMBNAIL
        and scale <= 0.5
        and all(abs(a - b * scale) < 2 for a, b in zip(small, large, strict=True))
    )


def _without_bulky_text(png: bytes) -> bytes:
    """Pillow refuses a PNG whose XMP or colour profile unpacks to over 1 MB, as an editor's history soon does."""
    view, kept, room = memoryview(png), [], PngImagePlugin.MAX_TEXT_CHUNK
    start, at = 0, 8  # of the bytes that are not yet in `kept`, and of the next chunk
    while at + 12 <= len(png):
        end, kind = at + 12 + int.from_bytes(png[at : at + 4]), png[at + 4 : at + 8]
        if kind == b"IEND" or not kind.isalpha():
            break
        if kind in (b"tEXt", b"zTXt", b"iTXt", b"iCCP") and end - at > 200:
            room -= _unpacked_size(kind, png[at + 8 : end - 4], room) if room >= 0 else 0
            if room < 0:
                kept.append(view[start:at])
                start = end
        at = end
    return b"".join([*kept, view[start:]]) if kept else png


def _unpacked_size(kind: bytes, chunk: bytes, limit: int) -> int:
    """Or more than `limit`."""
    rest = chunk.partition(b"\0")[2]  # after the keyword
    if kind == b"tEXt" or (kind == b"iTXt" and rest.startswith(b"\0")):
        return len(chunk)
    packed = rest[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else rest[1:]  # after two names of languages
    try:
        return len(zlib.decompressobj().decompress(packed, limit + 1))
    except zlib.error:
        return limit + 1
