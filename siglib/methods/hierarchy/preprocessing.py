"""The paper's preprocessing: median filter, binarising and thinning."""

from dataclasses import dataclass

import cv2
import numpy as np

from siglib.errors import InputError
from siglib.scan.cleaning import MIN_SIGNATURE_SIZE, clean, darkness_against
from siglib.scan.components import connected_components
from siglib.scan.paper import dark_on_light, resize
from siglib.signature import Mask, Pixels

PHOTO_PIXELS = 1_000_000  # a larger picture is likely to hold more than the signature
SEARCH_PIXELS = 160_000  # a picture is halved to below this area to look for the ink's box
WORKING_SIZE = 420  # diagonal of the ink's box, so that filters and counts mean the same at any resolution
MARGIN = 6
PAPER_SAMPLES = 48  # along the longer side; the brightest of 5 x 5 of them is taken for the paper
INK_FROM = 0.3  # of full ink's contrast
SPECK = 0.004  # of all the ink


@dataclass(frozen=True)
class Steps:
    """The writing at the working size, after each step."""

    original: Pixels
    filtered: Pixels
    binary: Mask
    skeleton: Mask
    scale: float  # the scan's pixels to one of these


def preprocess(pixels: Pixels) -> Steps:
    from skimage.morphology import skeletonize

    original, scale = _framed(pixels)
    filtered = np.asarray(cv2.medianBlur(original, 3), np.uint8)
    binary = binarise(filtered)
    return Steps(original, filtered, binary, skeletonize(binary), scale)


def binarise(pixels: Pixels) -> Mask:
    """Ink is judged against the paper near it, so neither a shadow nor the paper's shade leaves a trace."""
    step = max(1, max(pixels.shape) // PAPER_SAMPLES)
    brightest = cv2.dilate(cv2.blur(pixels, (3, 3))[::step, ::step], np.ones((5, 5), np.uint8))
    paper = cv2.resize(brightest, pixels.shape[::-1], interpolation=cv2.INTER_LINEAR)
    return _without_specks(darkness_against(paper, pixels) > INK_FROM)


def _without_specks(mask: Mask) -> Mask:
    components = connected_components(mask)
    kept = components.area >= min(SPECK * components.area.sum(), components.area.max())
    mask.ravel()[components.pixels] = kept[components.owner]
    return mask


def _framed(pixels: Pixels) -> tuple[Pixels, float]:
    """The ink's box at the working size, and the scale back."""
    writing = _quick_crop(pixels)
    if writing is None:
        cleaned = clean(pixels)
        writing, size = cleaned.pixels, cleaned.source_size
    else:
        size = float(np.hypot(*writing.shape))
    writing = resize(writing, WORKING_SIZE / float(np.hypot(*writing.shape)))
    framed = np.pad(writing, MARGIN, constant_values=int(np.percentile(writing[::4, ::4], 60)))
    # Unblurred, a line that has shrunk to one pixel would not survive the median filter.
    return np.asarray(cv2.GaussianBlur(framed, (3, 3), 0), np.uint8), size / WORKING_SIZE


def _quick_crop(pixels: Pixels) -> Pixels | None:
    """For a dataset's plain scans, at under half the cost of `clean`. None leaves a picture to that."""
    if pixels.size > PHOTO_PIXELS:
        return None
    small = pixels = dark_on_light(pixels)
    step = 1
    while small.size > SEARCH_PIXELS:
        small, step = np.asarray(cv2.pyrDown(small), np.uint8), 2 * step
    try:
        left, top, width, height = (side * step for side in cv2.boundingRect(binarise(small).view(np.uint8)))
    except InputError:
        return None
    return pixels[top : top + height, left : left + width] if max(width, height) > MIN_SIGNATURE_SIZE * step else None
