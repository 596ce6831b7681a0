"""Whether a line has too little to tell of its writer."""

import numpy as np

from siglib.shape.geometry import gaussian_bumps
from siglib.shape.line import Line
from siglib.signature import Floats

POINTS = 300
REACH = 0.06  # in root mean square radii
MAX_TURNS = 3.5  # a tick has 1, a cross or a circle 2; the simplest real signatures start about here
STRAIGHT_STROKES, STRAIGHT_SHARE = 6, 0.92  # as in three crosses; the training writers' signatures reach 0.83


def is_simple(line: Line) -> bool:
    """If it hardly turns, or is a few straight strokes. A wide signature is first made half as flat."""
    step = max(len(line.points) // POINTS, 1)
    centre, variances, axes = line.moments
    rounding = axes / variances**0.25 / np.sqrt(np.sqrt(variances).sum())
    points, along = (line.points[::step] - centre) @ rounding, line.directions[::step] @ rounding
    stretch = np.hypot(*along.T)
    along, lengths = along / stretch[:, None], step * line.lengths[::step] * stretch
    return _turns(points, along, lengths) <= MAX_TURNS or _straight_share(points, along) >= STRAIGHT_SHARE


def _turns(points: Floats, along: Floats, lengths: Floats) -> float:
    """From how much the directions differ within a short reach, so a crossing or a corner counts as a part of one."""
    near = gaussian_bumps(points, points, REACH) * lengths
    coherence = np.abs(near @ (along @ [1, 1j]) ** 2) / near.sum(axis=1)  # twice the angle: a line has no sense
    return float(np.sqrt((1 - coherence).clip(0)) @ lengths / REACH / (2 * np.pi))


def _straight_share(points: Floats, along: Floats) -> float:
    """Of the points, on the few straight lines that hold the most. Each point's tangent is a candidate."""
    across = along[:, ::-1] * [1, -1]
    aside = across @ points.T - (across * points).sum(axis=1, keepdims=True)
    on_tangent, left = (np.abs(aside) < REACH) & (np.abs(across @ along.T) < 0.25), np.ones(len(points), bool)
    for _ in range(STRAIGHT_STROKES):
        left &= ~on_tangent[(on_tangent & left).sum(axis=1).argmax()]
    return float(1 - left.mean())
