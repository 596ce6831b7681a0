"""Tell print from handwriting: its letters stand apart, close together, between straight lines."""

import numpy as np

from siglib.scan.cleaning import WORKING_SIZE, Cleaned
from siglib.scan.components import connected_components
from siglib.shape.line import Line
from siglib.signature import Floats, Integers

# The log odds of print, from `evidence`. `python -m training.cue_weights` fits them.
WEIGHTS = np.array([4.65, 3.65, -4.23, 1.97, 9.67, -9.0, -2.59])
MIN_FILL = 0.12  # of its box; print has 0.18 or more, and most signatures less
MIN_LEVEL = 0.25  # share of the columns that stand on the baseline
SLOPES = np.linspace(-0.09, 0.09, 37)


def is_print(cleaned: Cleaned, line: Line) -> bool:
    found = evidence(cleaned, line)
    return found is not None and bool(found @ WEIGHTS > 0)


def evidence(cleaned: Cleaned, line: Line) -> Floats | None:
    """None if it cannot be print. Else, as logarithms, the shares of the columns that stand on one line and that reach
    one of two, the width of a typical mark, the box's fill, the line's weight, and how coarse the picture is."""
    mask = cleaned.mask
    if (fill := mask.mean()) < MIN_FILL:
        return None
    columns = np.flatnonzero(mask.any(axis=0))
    tops, bottoms = mask.argmax(axis=0)[columns], len(mask) - mask[::-1].argmax(axis=0)[columns]
    height = np.quantile(bottoms - tops, 0.75)
    tolerance = max(3, round(1.3 * WORKING_SIZE / cleaned.source_size))
    standing, reaching = _level(columns, bottoms, tolerance, 1), _level(columns, tops, tolerance, 2)
    skew = (standing + reaching).argmax()
    if (level := min(standing[skew], reaching[skew])) < MIN_LEVEL:
        return None
    components = connected_components(mask)
    width = np.average(components.right - components.left, weights=components.area) / mask.shape[1]
    weight = mask.sum() / line.lengths.sum() / height
    return np.append(np.log(np.add([level, reaching[skew], width, fill, weight, tolerance / height], 0.02)), 1)


def _level(x: Integers, y: Integers, tolerance: int, lines: int) -> Floats:
    """For each slope, the share of the points that lie on the best so many lines: a Hough transform."""
    rows = np.rint(y - SLOPES[:, None] * x).astype(int)
    rows += tolerance - rows.min()
    count = rows.max() + tolerance + 1
    votes = np.bincount((rows + count * np.arange(len(SLOPES))[:, None]).ravel(), minlength=count * len(SLOPES))
    totals = votes.reshape(len(SLOPES), count).cumsum(axis=1)
    bands, found = totals[:, tolerance:] - totals[:, :-tolerance], np.zeros(len(SLOPES))
    for _ in range(lines):
        found += bands.max(axis=1)
        bands = bands * (np.abs(np.arange(bands.shape[1]) - bands.argmax(axis=1)[:, None]) >= tolerance)
    return found / len(x)
