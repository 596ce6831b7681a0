"""A signature as points along its line, and the pose that leaves no trace of margins, resolution or skew."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from siglib.nn.layers import Array, Layers
from siglib.signature import Floats, Integers

KEYPOINTS = 160
STRETCH = 0.4  # 0 keeps the aspect ratio; 1 would scale each axis by its own deviation


@dataclass(frozen=True)
class Line:
    points: Floats  # (points, 2), about a pixel apart
    directions: Floats  # (points, 2), of unit length and either sign
    lengths: Floats  # how much line each point stands for

    @cached_property
    def size(self) -> float:
        """The geometric mean of the deviations along x and y."""
        centred = self.points - np.average(self.points, axis=0, weights=self.lengths)
        return float((np.average(centred**2, axis=0, weights=self.lengths) + 1).prod() ** 0.25)

    @property
    def relative_length(self) -> float:
        return float(self.lengths.sum() / self.size)

    @cached_property
    def moments(self) -> tuple[Floats, Floats, Floats]:
        """The points' centre, their variances along the main axes, the widest last, and those axes as columns."""
        variances, axes = np.linalg.eigh(np.cov(self.points.T))
        return self.points.mean(axis=0), variances, axes


def normalise_pose(on: Layers, points: Array, lengths: Array) -> tuple[Array, Array]:
    """Centre, level and scale (batch, points, 2) by their moments. Returns them, and the (batch, 2, 2) maps used."""
    xp, shares = on.xp, (lengths / lengths.sum(axis=1, keepdims=True))[..., None]
    centred = points - (points * shares).sum(axis=1, keepdims=True)
    moments = centred.mT @ (centred * shares)
    xx, yy, xy = moments[:, 0, 0], moments[:, 1, 1], moments[:, 0, 1]
    # The main axis of a round or upright signature is chance, so only a wide one is levelled in full.
    angle = xp.arctan(2 * xy / xp.maximum(xx - yy, (xx + yy) / 2)) / 2
    turn = xp.stack([xp.cos(angle), -xp.sin(angle), xp.sin(angle), xp.cos(angle)], axis=1).reshape(-1, 2, 2)
    deviation = (((centred @ turn) ** 2 * shares).sum(axis=1, keepdims=True) + 1) ** 0.5
    size = (deviation[..., :1] * deviation[..., 1:]) ** 0.5
    maps = turn / (deviation**STRETCH * size ** (1 - STRETCH))
    return centred @ maps, maps


def farthest_point_sample(points: Floats) -> Integers:
    """The indices of points spread evenly over the line: each is the farthest from those before it."""
    x, y = np.array(points.T, np.float32, order="C")
    chosen, nearest = [0], np.full(len(x), np.inf, np.float32)
    for _ in range(KEYPOINTS - 1):
        np.minimum(nearest, (x - x[chosen[-1]]) ** 2 + (y - y[chosen[-1]]) ** 2, out=nearest)
        chosen.append(int(nearest.argmax()))
    return np.array(chosen)
