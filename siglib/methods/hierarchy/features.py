"""The 25 global features of Bărbănțan, Lemnaru and Potolea (2010, table 1), and a direction map, of the thinned line.

The paper names its features and defines two; the other definitions are our readings. Positions count from the top left
corner of the line's box, whose first pixel is (1, 1).
"""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from siglib.ink.rendering import as_scan
from siglib.methods.context import FeatureSet
from siglib.methods.hierarchy.preprocessing import preprocess
from siglib.signature import Floats, Integers, Mask, Signature

SMOOTHING = 3.0  # pixels: the raw histogram of a thin line peaks wherever the grid happens to suit it
SLANTS = np.radians(np.arange(-45, 46, 1.5))
SLANT_POINTS = 1000  # at most, for speed
STEPS = ((0, 1), (1, 1), (1, 0), (1, -1))  # down and across, to a neighbour
COLUMNS, ROWS = 4, 3  # of the direction map's zones


@dataclass(frozen=True)
class Feature:
    name: str
    group: str
    power: int  # the value grows with the resolution to this power
    meaning: str
    kind: Literal["size", "count", "angle"] = "size"  # a count can be 0, and an angle negative


FEATURES = (
    Feature("Width", "Border", 1, "Of the line's box"),
    Feature("Height", "Border", 1, "Of the line's box"),
    Feature("Left-right", "Border", 1, "From the leftmost to the rightmost pixel"),
    Feature("Top-bottom", "Border", 1, "From the highest to the lowest pixel"),
    Feature("Area", "Border", 2, "Width times height"),
    Feature("Aspect ratio", "Border", 0, "Width over height"),
    Feature("Signature area", "Border", 2, "Between each column's highest and lowest pixel"),
    Feature("Width/area", "Border", -1, "Width over the area of the convex hull"),
    Feature("Horizontal maximum", "Concentration", 1, "Peak of the smoothed count of pixels per row"),
    Feature("Vertical maximum", "Concentration", 1, "Peak of the smoothed count of pixels per column"),
    Feature("Horizontal peaks", "Concentration", 0, "Local maxima of the count per row"),
    Feature("Vertical peaks", "Concentration", 0, "Local maxima of the count per column"),
    Feature("Top heaviness", "Concentration", 0, "Mean y over median y"),
    Feature("Horizontal dispersion", "Concentration", 0, "Mean x over median x"),
    Feature("Number", "Number", 1, "Pixels in the line"),
    Feature("Edge points", "Number", 0, "Pixels with one neighbour", "count"),
    Feature("Cross points", "Number", 0, "Places where three or more branches meet", "count"),
    Feature("Mask feature", "Number", 1, "3 x 3 windows that hold a rising diagonal step", "count"),
    Feature("Sum of x", "Position", 2, "Over the line's pixels"),
    Feature("Sum of y", "Position", 2, "Over the line's pixels"),
    Feature("Horizontal centre", "Position", 1, "Mean x"),
    Feature("Vertical centre", "Position", 1, "Mean y"),
    Feature("Inclination", "Angle", 0, "Degrees from the left half's centre up to the right half's", "angle"),
    Feature("Baseline slant", "Angle", 0, "Degrees of the direction in which most pixels line up", "angle"),
    Feature("Curvature", "Angle", 0, "The line's length over its width"),
)
POWERS = np.array([feature.power for feature in FEATURES])
KINDS = np.array([feature.kind for feature in FEATURES])


def static_features(signature: Signature) -> Floats:
    """The 25 features and the directions at the working size, and last the scale back to the scan's own pixels."""
    steps = preprocess(as_scan(signature).pixels)
    return np.concatenate([measure(steps.skeleton), direction_map(steps.skeleton), [steps.scale]])


STATIC = FeatureSet("static-3", static_features)


def in_scan_pixels(vectors: Floats) -> Floats:
    """The 25 features as the paper has them. Only scans of one resolution can be compared by these."""
    return np.asarray(vectors[..., : len(FEATURES)] * vectors[..., -1:] ** POWERS)


def scale_invariant(vectors: Floats) -> Floats:
    return vectors[..., :-1]


def logarithms(features: Floats) -> Floats:
    """Sizes vary in proportion to themselves, so their logs are nearer to the Gaussians of Naive Bayes."""
    values, directions = np.split(features, [len(FEATURES)], axis=-1)
    logs = np.log(np.where(KINDS == "count", values + 1, values).clip(1e-9))
    return np.concatenate([np.where(KINDS == "angle", values, logs), directions], axis=-1)


def measure(skeleton: Mask) -> Floats:
    """The values of FEATURES for a line one pixel wide."""
    left, top, width, height = cv2.boundingRect(skeleton.view(np.uint8))
    line = np.pad(skeleton[top : top + height, left : left + width], 1)
    y, x = np.divmod(np.flatnonzero(line), width + 2)
    # (8, pixels), clockwise from the neighbour above
    around = line[y + np.c_[[-1, -1, 0, 1, 1, 1, 0, -1]], x + np.c_[[0, 1, 1, 1, 0, -1, -1, -1]]]
    position = [x.sum(), y.sum(), x.mean(), y.mean()]
    angle = [_inclination(x, y), _baseline_slant(x, y), _length(around) / width]
    return np.array([*_border(x, y), *_concentration(x, y), *_number(x, y, around), *position, *angle], float)


def _border(x: Integers, y: Integers) -> list[float]:
    width, height = int(x.max()), int(y.max())
    left_right = np.hypot(width - 1, y[x == width].mean() - y[x == 1].mean())
    top_bottom = np.hypot(height - 1, x[y == height].mean() - x[y == 1].mean())
    highest, lowest = np.full(width + 1, height + 1), np.zeros(width + 1, int)
    np.minimum.at(highest, x, y)
    np.maximum.at(lowest, x, y)
    enclosed = (lowest - highest + 1).clip(0).sum()
    hull = max(cv2.contourArea(cv2.convexHull(np.column_stack([x, y]).astype(np.int32))), width, height)
    return [width, height, left_right, top_bottom, width * height, width / height, enclosed, width / hull]


def _concentration(x: Integers, y: Integers) -> list[float]:
    rows, columns = _smoothed(np.bincount(y)), _smoothed(np.bincount(x))
    heaviness, dispersion = float(y.mean() / np.median(y)), float(x.mean() / np.median(x))
    return [rows.max(), columns.max(), _peaks(rows), _peaks(columns), heaviness, dispersion]


def _smoothed(counts: Integers) -> Floats:
    return np.convolve(counts, cv2.getGaussianKernel(int(6 * SMOOTHING) + 1, SMOOTHING).ravel()).round(6)


def _peaks(histogram: Floats) -> int:
    slopes = np.sign(np.diff(histogram))
    return int((np.diff(slopes[slopes != 0]) < 0).sum())


def _number(x: Integers, y: Integers, around: Mask) -> list[float]:
    neighbours = around.sum(axis=0)
    junctions = np.column_stack([x, y])[neighbours >= 3]
    return [len(x), (neighbours == 1).sum(), _count_components(junctions), around[1].sum()]


def _count_components(pixels: Integers) -> int:
    """Pixels that touch are one place."""
    if len(pixels) == 0:
        return 0
    # Closing up the empty rows and columns keeps what touches, and leaves a far smaller picture to label.
    packed = []
    for axis in pixels.T:
        values, index = np.unique(axis, return_inverse=True)
        packed.append(np.cumsum(np.diff(values, prepend=values[0]).clip(max=2))[index])
    picture = np.zeros([axis.max() + 1 for axis in packed], np.uint8)
    picture[tuple(packed)] = 1
    return cv2.connectedComponents(picture)[0] - 1


def _inclination(x: Integers, y: Integers) -> float:
    right = x > (x.max() + 1) / 2
    if not right.any():
        return 90.0
    return float(np.degrees(np.arctan2(y[~right].mean() - y[right].mean(), x[right].mean() - x[~right].mean())))


def _baseline_slant(x: Integers, y: Integers) -> float:
    span = int(2 * x.max() + y.max())
    # Each slant projects into a stretch of its own of one long histogram.
    projecting = np.column_stack([np.sin(SLANTS), np.cos(SLANTS), x.max() + span * np.arange(len(SLANTS))])
    points = np.array([x, y, np.ones(len(x))], np.float32)[:, :: 1 + len(x) // SLANT_POINTS]
    counts = np.bincount((projecting.astype(np.float32) @ points).astype(np.intp).ravel(), minlength=span * len(SLANTS))
    projections = counts.reshape(-1, span).astype(np.float32)
    peaks = cv2.GaussianBlur(projections, (0, 1), SMOOTHING, borderType=cv2.BORDER_CONSTANT).max(axis=1)
    return float(np.degrees(SLANTS[peaks.argmax()]))


def _length(around: Mask) -> float:
    return float(around[0::2].sum() + np.sqrt(2) * around[1::2].sum()) / 2


def direction_map(skeleton: Mask) -> Floats:
    """(steps x columns x rows): the root of the share of the line that takes each step in each zone.

    Not in the paper: it stands in for the sizes on Identify.
    Zones overlap and follow the line's own centre and spread, so a longer flourish does not shift them all.
    """
    line = np.pad(skeleton, 1)
    y, x = np.divmod(np.flatnonzero(line), line.shape[1])
    taken = np.array([line[y + down, x + across] for down, across in STEPS])
    shares = (taken[:, None] * _zone_weights(x, COLUMNS)) @ _zone_weights(y, ROWS).T / len(x)
    return np.asarray(np.sqrt(shares).ravel())


def _zone_weights(positions: Integers, zones: int) -> Floats:
    """(zones, pixels)"""
    width = 3.4 / zones  # in deviations: evenly spread ink spans 3.46
    deviations = (positions - positions.mean()) / (positions.std() + 1)
    centres = (np.arange(zones) - (zones - 1) / 2) * width
    return np.asarray(np.exp(-2 * ((deviations - centres[:, None]) / width) ** 2))
