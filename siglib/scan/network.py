"""The scan matcher's network: it redraws a centre line, and describes the writing around each landmark.

It sees no paper and no pen width, so it cannot learn a scanner.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from siglib.layers import Array, Layers, softplus, unit_length
from siglib.shape.bending import Fit, fit_both_ways, unlikeness
from siglib.shape.line import Line, pose
from siglib.signature import Floats, Integers

PIXELS = 20  # per unit of the pose
CANVAS = (88, 160)
WIDTHS = (48, 96)  # channels of each stage
BLOCKS = 2  # residual blocks a stage
FEATURES = 96
LEAST_COST = 0.01


@dataclass(frozen=True)
class Description:
    """Each array has the batch first."""

    places: Array  # (landmarks, 2)
    looks: Array  # (landmarks, features), of unit length
    emphasis: Array  # (landmarks,), adding up to 1

    def rows(self, on: Layers, index: Array) -> Self:
        return type(self)(*(on.take(array, index) for array in vars(self).values()))


def describe(on: Layers, points: Array, directions: Array, lengths: Array, touch: Array, marks: Array) -> Description:
    """From a batch of centre lines, their touch, and the (batch, landmarks) indices of their landmarks."""
    xp = on.xp
    posed, posing = pose(on, points, lengths)
    zoom = (posing[:, 0, 0] * posing[:, 1, 1] - posing[:, 0, 1] * posing[:, 1, 0])[:, None, None] ** 0.5
    places = posed[xp.arange(len(marks), device=marks.device)[:, None], marks]

    # Each point brings its own direction and touch to the canvas, so a coarse one loses little.
    along = unit_length(directions @ posing)
    cosine, sine = along[..., 0] ** 2 - along[..., 1] ** 2, 2 * along[..., 0] * along[..., 1]  # of twice the angle
    ways = xp.stack([xp.ones_like(sine), cosine, sine, cosine**2 - sine**2, 2 * cosine * sine], axis=2)
    ink = xp.concatenate([2 * ways, touch[..., :2] @ posing / zoom, touch[..., 2:]], axis=2)
    canvas = _drawn(on, posed, ink * (lengths[..., None] * zoom * PIXELS))

    maps, sampled = on.relu(on.convolve("stem", canvas, WIDTHS[0], (5, 5), stride=2)), []
    for stage, width in enumerate(WIDTHS):
        for block in range(BLOCKS):
            maps = _residual(on, f"stage{stage}.{block}", maps, width)
        rows, shares = _corners(on, places, maps.shape[1:3])
        corners = on.take(maps.reshape(-1, width), rows.reshape(-1)).reshape(*rows.shape, width)
        sampled.append((corners * shares[..., None]).sum(axis=0))

    local = on.convolve("local", on.drop(xp.concatenate(sampled, axis=2)[:, None], 0.1), FEATURES + 1)[:, 0]
    emphasis = softplus(on, 1 + 0.3 * local[..., -1])
    return Description(places, unit_length(local[..., :-1]), emphasis / emphasis.sum(axis=1, keepdims=True))


def describe_both_ways_up(on: Layers, line: Line, touch: Floats, marks: Integers) -> Description:
    """A batch of one. The network learnt from mirrored signatures too, and its two opinions err less than one."""
    signs = np.array([1, -1], np.float32)[:, None, None]
    touches = np.concatenate([touch[:, :2] * signs, np.stack([touch[:, 2:]] * 2)], axis=2)
    directions, lengths, both_marks = (np.stack([same] * 2) for same in (line.directions, line.lengths, marks))
    both = describe(on, line.points * signs, directions, lengths, touches, both_marks)
    return Description(both.places[:1], np.hstack(both.looks)[None] / 2**0.5, both.emphasis.mean(axis=0)[None])


def mismatches(on: Layers, first: Description, second: Description) -> list[tuple[Fit, Array]]:
    """For each way round, the fit and the (pairs, landmarks) costs."""
    miss, bend = on.positive("geometry", (1.0, 0.05))
    fits = fit_both_ways(on, (first.places, second.places), (first.looks, second.looks))
    return [
        (fit, unlikeness(on, fit, ours.looks, theirs.looks) + miss * fit.misses + bend * fit.bends)
        for fit, ours, theirs in zip(fits, (first, second), (second, first), strict=True)
    ]


def learnt_costs(on: Layers, first: Description, second: Description) -> Array:
    """For each pair, how much the landmarks differ from their counterparts."""
    (_, there), (_, back) = mismatches(on, first, second)
    return on.relu((there * first.emphasis + back * second.emphasis).sum(axis=1) / 2) + LEAST_COST


def _residual(on: Layers, name: str, maps: Array, width: int) -> Array:
    """ResNet's basic block (He et al., 2016). Where it widens, it halves the maps."""
    stride = 1 if maps.shape[-1] == width else 2
    inner = on.relu(on.convolve(f"{name}.first", maps, width, (3, 3), stride=stride))
    shortcut = maps if stride == 1 else on.convolve(f"{name}.shortcut", maps, width, stride=stride)
    return on.relu(on.convolve(f"{name}.second", inner, width, (3, 3)) + shortcut)


def _drawn(on: Layers, posed: Array, ink: Array) -> Array:
    rows, shares = _corners(on, posed, CANVAS)
    inside = (abs(posed[..., 0]) < CANVAS[1] / PIXELS / 2) & (abs(posed[..., 1]) < CANVAS[0] / PIXELS / 2)
    spread = (ink * (shares * inside)[..., None]).reshape(-1, ink.shape[2])
    return on.add_up(spread, rows.reshape(-1), len(ink) * CANVAS[0] * CANVAS[1]).reshape(len(ink), *CANVAS, -1)


def _corners(on: Layers, posed: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """The four cells around each point in maps that cover the canvas: (4, batch, points) flat indices and shares."""
    xp, (height, width) = on.xp, shape
    x, y = (
        ((posed[..., axis] * PIXELS / side + 0.5) * cells).clip(0, cells - 1.001)
        for axis, (side, cells) in enumerate(((CANVAS[1], width), (CANVAS[0], height)))
    )
    first = (xp.arange(len(posed), device=posed.device)[:, None] * height + on.whole(y)) * width + on.whole(x)
    right, down = x % 1, y % 1
    shares = [(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down]
    return xp.stack([first, first + 1, first + width, first + width + 1]), xp.stack(shares)
