"""Turn away pictures that hold no signature, or more than one, before they can get a verdict."""

from dataclasses import replace

import cv2
import numpy as np

from siglib.errors import InputError
from siglib.scan.cleaning import ONLY_A_MARK, Cleaned, clean
from siglib.scan.components import connected_components
from siglib.scan.thinning import CentreLine
from siglib.scan.typeset import is_print
from siglib.shape.geometry import check_not_straight
from siglib.shape.line import Line
from siglib.signature import Mask, Pixels

PHOTO = "the image looks like a photo or a pattern: no signature on plain paper was found."
SOLID = "the image holds a dot, a dark area or a photo, not the lines of a signature."
PRINT = "this is printed text, not a signature."
PAGE = "the image holds more writing than one signature. Crop it to the signature."

MIN_SLENDERNESS = 50  # a line's length over half its width. A broad pen's names reach 70 or more, and a blot 10.
GAP = 3.5  # the blur that bridges the gaps in a broken stroke, in working pixels


def one_signature(pixels: Pixels) -> tuple[Cleaned, CentreLine]:
    try:
        cleaned = clean(pixels)
        centre = CentreLine(cleaned.ink, cleaned.mask)
        if is_page := _is_page(cleaned.mask):
            cleaned, centre = _mended(cleaned, centre)
            is_page = _is_page(cleaned.mask)
        _check(cleaned, centre.line, is_page=is_page)
    except InputError as error:
        if _is_one_spot(pixels):  # a dot trips whichever test comes first for its size
            raise InputError(ONLY_A_MARK) from error
        raise
    return cleaned, centre


def _mended(cleaned: Cleaned, centre: CentreLine) -> tuple[Cleaned, CentreLine]:
    """With the gaps bridged that a fax leaves in its strokes, whose bits would pass for the letters of a page.

    A broken line keeps its length by that. Print runs together and loses a third of it, and so stays as it was.
    """
    soft = cv2.GaussianBlur(cleaned.darkness, (0, 0), GAP)
    darkness = np.asarray(soft / np.median(soft[cleaned.mask]), np.float32)
    mended = replace(cleaned, darkness=darkness, mask=darkness > 0.3, mended=True)
    joined = CentreLine(mended.ink, mended.mask)
    return (mended, joined) if joined.line.lengths.sum() > 0.9 * centre.line.lengths.sum() else (cleaned, centre)


def _is_one_spot(pixels: Pixels) -> bool:
    apart = cv2.absdiff(pixels, np.full_like(pixels, pixels[0, 0]))
    spot = (apart > max(apart.max() // 2, 40)).view(np.uint8)
    _, _, width, height = cv2.boundingRect(spot)
    round_enough = max(width, height) < min(2 * min(width, height), 0.9 * min(pixels.shape))
    return round_enough and cv2.countNonZero(spot) > 0.5 * width * height


def _check(cleaned: Cleaned, line: Line, *, is_page: bool) -> None:
    """Each limit lies outside what the training writers' signatures reach; those ranges are in the comments."""
    mask = cleaned.mask
    paper = cv2.dilate(mask.view(np.uint8), np.ones((9, 9), np.uint8)) == 0
    length = line.relative_length  # 8 to 44
    check_not_straight(line.points, "image")
    dark = cleaned.pixels < (int(cleaned.pixels.min()) + int(cleaned.pixels.max())) / 2
    if dark.mean() > 0.7 or not paper.any():  # up to 0.3
        raise InputError(SOLID)

    shade, middle, light = np.percentile(cv2.blur(cleaned.pixels, (5, 5))[paper][::7], [5, 50, 95])
    unevenness = (light - shade) / max(middle - np.percentile(cleaned.pixels[mask], 25), 1)  # up to 0.14
    texture = cleaned.darkness[paper].mean()  # up to 0.02
    half_width = np.percentile(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)[mask], 90)  # up to 7.4
    # A shadow alone makes paper uneven too, so it takes a second sign.
    if (unevenness > 0.3 and (texture > 0.028 or half_width > 7.5)) or (unevenness > 0.12 and length > 60):
        raise InputError(PHOTO)
    if half_width > 12 and line.lengths.sum() < MIN_SLENDERNESS * half_width:
        raise InputError(SOLID)
    if length > 100 or is_page:
        raise InputError(PAGE)
    if length < 4:
        raise InputError(ONLY_A_MARK)
    if is_print(cleaned, line):
        raise InputError(PRINT)


def _is_page(mask: Mask) -> bool:
    """In several lines of writing, the ink spreads far across its main axis for the size of its typical mark."""
    writing = _without_grid(mask)
    count = cv2.connectedComponents(writing.view(np.uint8))[0] - 1
    if count < 7:
        return False
    components = connected_components(
        cv2.dilate(writing.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    )  # mends faint lines
    sizes = np.hypot(components.right - components.left, components.bottom - components.top)
    typical = np.quantile(sizes, 0.5, weights=components.area, method="inverted_cdf")
    scatter = np.sqrt(np.linalg.eigvalsh(np.cov(np.nonzero(writing)))[0]) / typical  # up to 0.68
    return bool(scatter > (0.8 if count < 40 else 0.4))


def _without_grid(mask: Mask) -> Mask:
    """A grid of three or more rules each way would join all the marks of a sheet into one."""
    thick = cv2.dilate(mask.view(np.uint8), np.ones((5, 5), np.uint8))
    writing = mask
    for shape in ((201, 1), (1, 201)):
        rules = cv2.morphologyEx(thick, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        if cv2.connectedComponents(rules)[0] <= 3:
            return mask
        writing = writing & (rules == 0)
    return writing
