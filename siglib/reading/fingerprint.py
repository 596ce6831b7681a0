"""Tell whether two files show the same document, from a few numbers for each small area of its pages.

An area of about 1 cm² is described by its Gabor responses: how it correlates with eight fine gratings. That is far
too little to draw or read it by, yet one changed digit moves them more than saving the page anew does.
"""

import zlib
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from siglib.arrays import packed, unpacked
from siglib.signature import Floats, Pixels

ROWS, COLUMNS, STRIDE = 59, 42, 20  # of areas. The stride is in the pixels of A4 at 100 dpi.
SPREAD = 10  # of an area's Gaussian window
GRATINGS = np.array(  # radians a pixel, down and across
    [
        2 * np.pi / period * np.array([np.sin(angle), np.cos(angle)])
        for period, start in ((7, 0), (11, 22.5))
        for angle in np.radians(start + np.arange(4) * 45)
    ]
)
STEP = 0.1  # in greys

Page = NDArray[np.int8]  # (rows, columns, gratings, real and imaginary)


def page_fingerprint(pixels: Pixels) -> Page:
    upright = np.rot90(pixels) if pixels.shape[1] > len(pixels) else pixels
    page = cv2.resize(upright, (COLUMNS * STRIDE, ROWS * STRIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    page -= cv2.GaussianBlur(page, (0, 0), 4)  # the paper, and whatever is large enough to be made out
    responses = np.stack(
        [_windows(ROWS, down) @ page @ _windows(COLUMNS, across).T for down, across in GRATINGS], axis=-1
    )
    return np.rint(np.stack([responses.real, responses.imag], axis=-1) / STEP).clip(-127, 127).astype(np.int8)


def encode(pages: Sequence[Page]) -> bytes:
    return zlib.compress(packed({"pages": np.array(pages)}))


def decode(fingerprint: bytes) -> Sequence[Page]:
    return list(unpacked(zlib.decompress(fingerprint))["pages"])


def same_page(first: Page, second: Page) -> bool:
    ours, theirs = (np.asarray(page, float) @ [1, 1j] for page in (first, second))
    apart = np.linalg.norm(ours - theirs, axis=-1) / (np.linalg.norm(ours, axis=-1) + 20)
    return bool(apart.max() < 0.3)


def same_document(first: Sequence[Page], second: Sequence[Page]) -> bool:
    """Or some of its pages in their order, as when the signed one is saved as a picture."""
    shorter, longer = sorted((first, second), key=len)
    rest = iter(longer)
    return all(any(same_page(page, other) for other in rest) for page in shorter)


@cache
def _windows(count: int, frequency: float) -> Floats:
    """(areas, pixels) along one side of the page."""
    offsets = np.arange(count * STRIDE) - (np.arange(count)[:, None] * STRIDE + (STRIDE - 1) / 2)
    window = np.exp(-(offsets**2) / (2 * SPREAD**2) + 1j * frequency * offsets) / (SPREAD * np.sqrt(2 * np.pi))
    return np.where(np.abs(offsets) < 4 * SPREAD, window, 0).astype(np.complex64)
