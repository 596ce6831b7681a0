"""Separate the pen's line from the paper, whatever the margins, resolution, lighting and polarity."""

from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike

from siglib.errors import InputError
from siglib.scan.components import Components, connected_components
from siglib.scan.paper import dark_on_light, resize
from siglib.scan.surroundings import without_holes
from siglib.signature import Floats, Mask, Pixels

SEARCH_SIZE = 1000  # longest side, in pixels, of the picture in which the ink is looked for
WORKING_SIZE = 560  # diagonal, in pixels, to which the ink's box is brought
MIN_CONTRAST = 0.07  # as a share of the paper's brightness
MIN_SIGNATURE_SIZE = 32  # diagonal in the original's pixels

BLANK = "the image is blank: no ink was found."
ONLY_A_MARK = "the image holds only a dot or a small mark, not a signature."

Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True)
class Cleaned:
    """The signature alone, at the working size."""

    pixels: Pixels  # dark on light
    darkness: Floats  # 0 for paper, 1 for full ink
    mask: Mask
    source_size: float  # diagonal of the ink's box in the original's pixels
    mended: bool = False  # its strokes had fallen to bits, which were joined again

    @property
    def ink(self) -> Floats:
        """The darkness of the signature's own marks, with their soft edges, on nothing."""
        return np.asarray(self.darkness * cv2.dilate(self.mask.view(np.uint8), np.ones((5, 5), np.uint8)))


def clean(pixels: Pixels) -> Cleaned:
    """Find the ink roughly, then look again at that place alone, so that nothing outside it has a say."""
    if min(pixels.shape) < 8:
        raise InputError("the image is too small to hold a signature.")
    pixels = dark_on_light(pixels)
    zoom = min(1.0, SEARCH_SIZE / max(pixels.shape))
    box = _box(find_ink(without_holes(resize(pixels, zoom)), nothing=BLANK)[1])
    seen_well = np.hypot(box[2] - box[0], box[3] - box[1]) > WORKING_SIZE / 2
    for margin in (0.04,) if seen_well else (0.12, 0.04):
        left, top, right, bottom = (edge / zoom for edge in box)
        size = float(np.hypot(right - left, bottom - top))
        if size < MIN_SIGNATURE_SIZE:
            raise InputError(ONLY_A_MARK)
        border = margin * size
        x, y = max(0, round(left - border)), max(0, round(top - border))
        pixels = pixels[y : round(bottom + border), x : round(right + border)]
        zoom = WORKING_SIZE / size
        view = resize(pixels, zoom)
        darkness, mask = find_ink(view, nothing=ONLY_A_MARK)  # enlarged, a dot is too wide to be a line
        box = _box(mask)
    inside = np.s_[box[1] : box[3], box[0] : box[2]]
    return Cleaned(view[inside], darkness[inside], mask[inside], size)


def darkness_against(paper: MatLike, pixels: MatLike, *, nothing: str = BLANK) -> Floats:
    """0 for the paper's grain and 1 for full ink. `nothing` is the message if there is no ink."""
    # The floor keeps noise on a dark desk from counting as contrast.
    contrast = cv2.divide(cv2.subtract(paper, pixels), np.maximum(paper, 96), scale=255)
    counts = np.cumsum(cv2.calcHist([contrast], [0], None, [256], [0, 256]).ravel(), dtype=float)
    grain = int(np.searchsorted(counts, counts[-1] * 0.35))
    peak = int(np.searchsorted(counts, counts[-1] - 12))
    if peak - grain < MIN_CONTRAST * 255:
        raise InputError(nothing)
    faint = counts[int(grain + 0.3 * (peak - grain))]
    full = np.searchsorted(counts, faint + 0.75 * (counts[-1] - faint))
    shades = np.arange(-grain, 256 - grain).clip(0) / (full - grain)
    return np.asarray(cv2.LUT(contrast, shades.astype(np.float32)), np.float32)


def find_ink(pixels: Pixels, *, nothing: str) -> tuple[Floats, Mask]:
    """Darkness against the nearby paper, and the pixels that belong to the signature."""
    smooth = cv2.GaussianBlur(pixels, (0, 0), 0.8)
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((41, 41), np.uint8))
    darkness = darkness_against(paper, smooth, nothing=nothing)
    mask = _signature_parts(darkness)
    if not mask.any():
        raise InputError(nothing)
    return darkness, mask


def _signature_parts(darkness: Floats) -> Mask:
    """Connected marks, less grain, specks, the scanner's edges and strays far from the rest."""
    components = connected_components(darkness > 0.3)
    left, top, right, bottom, area = (
        components.left,
        components.top,
        components.right,
        components.bottom,
        components.area,
    )
    mask = np.zeros(darkness.shape, bool)
    keep = np.bincount(components.owner, darkness.ravel()[components.pixels] > 0.5) > 0
    keep &= ~_edges_and_frames(components, darkness.shape)
    if not keep.any():
        return mask
    keep &= area >= min(0.002 * area[keep].sum(), 0.02 * area[keep].max())

    # Grow outwards from the large marks, taking in each smaller one that lies near enough for its size.
    body = keep & (area >= 0.25 * area[keep].max())
    while True:
        x0, y0, x1, y1 = left[body].min(), top[body].min(), right[body].max(), bottom[body].max()
        gap = np.hypot(np.maximum(left - x1, x0 - right).clip(0), np.maximum(top - y1, y0 - bottom).clip(0))
        reach = np.hypot(x1 - x0, y1 - y0) * np.minimum(2.0 * np.sqrt(area / area[body].sum()), 1)
        near = keep & (gap <= reach)
        if not (near & ~body).any():
            mask.ravel()[components.pixels] = body[components.owner]
            return mask
        body |= near


def _edges_and_frames(components: Components, shape: tuple[int, ...]) -> Mask:
    """Marks that run straight along their own box, and either cross the picture to its edge or enclose writing."""
    rows, columns = np.divmod(components.pixels, shape[1])
    left, top, right, bottom, owner = (
        components.left,
        components.top,
        components.right,
        components.bottom,
        components.owner,
    )
    width, height = right - left, bottom - top
    inset = np.minimum.reduce([columns - left[owner], right[owner] - columns, rows - top[owner], bottom[owner] - rows])
    straight = np.bincount(owner, inset <= 2 + 0.012 * np.maximum(width, height)[owner]) > 0.93 * components.area
    reaches_edge = (left == 0) | (top == 0) | (right == shape[1]) | (bottom == shape[0])
    long = (height > 0.6 * shape[0]) | (width > 0.8 * shape[1])
    frames = np.zeros_like(straight)
    for mark in np.flatnonzero(straight & (width > 0.3 * shape[1]) & (height > 0.1 * shape[0])):
        inside = (left > left[mark]) & (right < right[mark]) & (top > top[mark]) & (bottom < bottom[mark])
        frames[mark] = components.area[inside].sum() > 0.1 * components.area[mark]
    return np.asarray(straight & reaches_edge & long | frames)


def _box(mask: Mask) -> Box:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return left, top, left + width, top + height
