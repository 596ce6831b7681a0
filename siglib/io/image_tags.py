"""What an image's metadata says of its pixels: which way up they are, their shape, and which frames are pages."""

import struct
import zlib
from collections.abc import Mapping
from typing import Any

from PIL import ExifTags, Image, PngImagePlugin
from PIL.TiffImagePlugin import TiffImageFile

from siglib.core.limits import MAX_PAGES

Tag = ExifTags.Base
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
ON_ITS_SIDE = range(5, 9)
MIN_ASPECT, MAX_ASPECT = 1.02, 4.5  # nearer to square is rounding, and no fax or scanner goes further from it
PREVIEW_OR_MASK = 0b101  # of a TIFF frame's NewSubfileType
MAX_THUMBNAIL = 256  # pixels across
SCREEN_WIDTHS = (320, 640, 800, 1024, 1280, 1920)
BAD_TAG = (ArithmeticError, LookupError, OSError, SyntaxError, TypeError, ValueError, struct.error)


def orientation(image: Image.Image) -> int:
    """EXIF's number. Cameras and editors write tags of the wrong type, which is no reason to refuse the pixels."""
    try:
        value = image.getexif().get(Tag.Orientation, 1)
        return int(value[0] if isinstance(value, bytes | tuple) else value)
    except BAD_TAG:
        return 1


def pixel_aspect(image: Image.Image, data: bytes) -> float:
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


def page_frames(image: Image.Image) -> list[int]:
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


def without_bulky_text(png: bytes) -> bytes:
    """Pillow refuses a PNG whose XMP or colour profile unpacks to over 1 MB, as an editor's history soon does."""
    view, kept, at, room = memoryview(png), [], 8, PngImagePlugin.MAX_TEXT_CHUNK
    start = 0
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
