"""Take away the desk that a signature's sheet lies on, its punch holes, and the line that it was signed on."""

import cv2
import numpy as np

from siglib.scan.components import connected_components
from siglib.signature import Pixels

SKEWS = np.radians(np.arange(-3, 3.01, 0.2))
RULE_WIDTH = 500  # the picture's width while rules are looked for


def sheet_alone(pixels: Pixels) -> Pixels:
    """If a bright, sharp-edged sheet lies clear of the picture's edges, continue its paper over everything else."""
    small = cv2.medianBlur(cv2.resize(pixels[:: 1 + len(pixels) // 500, :: 1 + pixels.shape[1] // 500], (128, 128)), 7)
    bright = cv2.threshold(small, 0, 1, cv2.THRESH_OTSU)[1]
    outline = max(
        cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea, default=None
    )
    if outline is None:
        return pixels
    hull = cv2.convexHull(outline)
    left, top, width, height = cv2.boundingRect(hull)
    edges_reached = (left == 0) + (top == 0) + (left + width == 128) + (top + height == 128)
    if edges_reached > 1 or cv2.contourArea(outline) < max(0.9 * cv2.contourArea(hull), 0.05 * small.size):
        return pixels
    sheet = cv2.fillConvexPoly(np.zeros_like(small), hull, 1)
    inner, outer = (operation(sheet, np.ones((5, 5), np.uint8)) for operation in (cv2.erode, cv2.dilate))
    if not inner.any() or small[sheet > inner].mean() - small[outer > sheet].mean() < 25:  # a lamp's glow, not an edge
        return pixels
    on_sheet = cv2.resize(
        cv2.erode(sheet, np.ones((3, 3), np.uint8)), pixels.shape[::-1], interpolation=cv2.INTER_NEAREST
    )
    return np.where(on_sheet, pixels, np.uint8(np.median(small[inner > 0])))


def without_rule(pixels: Pixels) -> Pixels:
    """Paint out a printed line that runs under all of the writing. No hand stays within a pixel for that long."""
    zoom = RULE_WIDTH / pixels.shape[1]
    if zoom > 3 or len(pixels) * zoom > 4 * RULE_WIDTH:
        return pixels
    small = cv2.resize(pixels, (RULE_WIDTH, max(1, round(len(pixels) * zoom))), interpolation=cv2.INTER_AREA)
    thin = cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, np.ones((9, 1), np.uint8))
    peaks = (thin > 25) & (thin == cv2.dilate(thin, np.ones((3, 1), np.uint8)))
    rows, columns = np.divmod(np.flatnonzero(peaks), RULE_WIDTH)
    if not RULE_WIDTH / 4 < len(rows) < 0.1 * small.size:
        return pixels
    heights = rows - np.outer(np.tan(SKEWS), columns)
    votes = [np.convolve(np.bincount((height + 30).astype(int)), [1, 1]) for height in heights]
    skew = int(np.argmax([vote.max() for vote in votes]))
    on_rule = np.abs(heights[skew] + 30 - votes[skew].argmax()) <= 1
    covered = np.unique(columns[on_rule])
    if len(covered) < 0.8 * np.ptp(columns) or np.ptp(covered) < 0.95 * np.ptp(columns):
        return pixels
    slope, offset = np.polyfit(columns[on_rule], rows[on_rule], 1)
    if np.std(rows[on_rule] - slope * columns[on_rule]) > 0.42:
        return pixels

    along = np.arange(pixels.shape[1])
    centre = np.rint((slope * along * zoom + offset + 0.5) * len(pixels) / len(small) - 0.5).astype(int)
    reach = int(np.ceil(2.5 / zoom)) + 1
    band = (centre + np.arange(-reach, reach + 1)[:, None]).clip(0, len(pixels) - 1)
    painted = pixels.copy()
    # A stroke that crosses the rule is dark on both sides of it, and so is carried through.
    painted[band, along] = np.linspace(pixels[band[0], along], pixels[band[-1], along], len(band))
    return painted


def without_holes(pixels: Pixels) -> Pixels:
    """Paint out solid round marks that outweigh any dot on an i. They are darker than ink, and would hide it."""
    paper = int(np.median(pixels[::4, ::4]))
    components = connected_components(pixels < paper // 2)
    width, height = components.right - components.left, components.bottom - components.top
    longest = np.maximum(width, height)
    solid = (components.area > 0.65 * width * height) & (longest < 1.5 * np.minimum(width, height))
    painted = pixels.copy()
    for hole in np.flatnonzero(
        solid & (components.area > max(60, 0.08 * components.area.sum())) & (longest < 0.1 * max(pixels.shape))
    ):
        painted[
            max(components.top[hole] - 3, 0) : components.bottom[hole] + 3,
            max(components.left[hole] - 3, 0) : components.right[hole] + 3,
        ] = paper
    return painted
