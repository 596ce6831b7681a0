"""A signature as a file that holds nothing else: no page around it, no other frame, and no metadata."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np

from siglib.documents.finding import find_signatures
from siglib.documents.view import part, widened
from siglib.errors import InputError
from siglib.readers.image import encode_png
from siglib.readers.ink_json import encode_json
from siglib.scan.cleaning import SEARCH_SIZE, Cleaned, clean
from siglib.scan.paper import resize
from siglib.signature import Ink, Pixels, Scan, Signature

MARGIN = 0.15  # of the writing's diagonal, which is more than cleaning takes
BLOCKS = (64, SEARCH_SIZE)  # along a photo's longest side


def bare_file(signature: Signature) -> bytes:
    """It scores as `signature` does."""
    return encode_json(signature) if isinstance(signature, Ink) else encode_png(_trimmed(signature))


def _trimmed(scan: Scan) -> Scan:
    """With as little of the paper as leaves the cleaned signature the same to the pixel."""
    if max(scan.pixels.shape) > SEARCH_SIZE:
        with suppress(InputError):
            whole = clean(scan.pixels)
            for pixels in _with_less_paper(scan):
                if _cleans_to(pixels, whole):
                    return replace(scan, pixels=pixels)
    return scan


def _with_less_paper(scan: Scan) -> Iterator[Pixels]:
    """Cropped, which suits plain white. Cleaning measures a photo's whole frame, so that stays, in flat blocks."""
    if len(found := find_signatures(scan)) != 1:
        return
    pixels, box = scan.pixels, found[0].box
    writing = part(widened(box, MARGIN * np.hypot(*box[2:]), pixels.shape))
    yield pixels[writing]
    for count in BLOCKS:
        coarse = resize(pixels, count / max(pixels.shape))
        blocks = np.asarray(cv2.resize(coarse, pixels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
        blocks[writing] = pixels[writing]
        yield blocks


def _cleans_to(pixels: Pixels, wanted: Cleaned) -> bool:
    try:
        cleaned = clean(pixels)
    except InputError:
        return False
    return all(np.array_equal(value, vars(wanted)[name]) for name, value in vars(cleaned).items())
