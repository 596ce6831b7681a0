"""How much a line has to tell of its writer."""

import numpy as np

from siglib.shape.line import Line
from siglib.strokes import gaussian_bumps

SIMPLE_UP_TO = 3.5  # a tick has 1, a cross or a circle 2, a wave 3; the training writers' signatures start at 3.7
POINTS = 300
REACH = 0.06  # in root mean square radii


def complexity(line: Line) -> float:
    """About the number of full turns that it makes, a crossing or a corner counting as a part of one.

    It adds up how much the directions differ within a short reach. A wide signature is first made half as flat.
    """
    step = max(len(line.points) // POINTS, 1)
    centre, variances, axes = line.moments
    rounding = axes / variances**0.25 / np.sqrt(np.sqrt(variances).sum())
    points, along = (line.points[::step] - centre) @ rounding, line.directions[::step] @ rounding @ [1, 1j]
    lengths = step * line.lengths[::step] * np.abs(along)
    near = gaussian_bumps(points, points, REACH) * lengths
    coherence = np.abs(near @ (along / np.abs(along)) ** 2) / near.sum(axis=1)  # twice the angle: a line has no sense
    return float(np.sqrt((1 - coherence).clip(0)) @ lengths / REACH / (2 * np.pi))
