"""The scan matcher's network: it redraws a centre line, and describes the writing around each keypoint.

It sees no paper and no pen width, so it cannot learn a scanner.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from siglib.nn.layers import Array, Layers, softplus, unit_length
from siglib.shape.line import Line, normalise_pose
from siglib.shape.registration import Registration, descriptor_distance, register_both_ways
from siglib.signature import Floats, Integers

PIXELS = 20  # per unit of the pose
CANVAS = (88, 160)
WIDTHS = (48, 96)  # channels of each stage
BLOCKS = 2  # residual blocks a stage
FEATURES = 96
MIN_COST = 0.01


@dataclass(frozen=True)
class Keypoints:
    """Each array has the batch first."""

    positions: Array  # (keypoints, 2)
    descriptors: Array  # (keypoints, features), of unit length
    weights: Array  # (keypoints,), adding up to 1

    def rows(self, on: Layers, index: Array) -> Self:
        return type(self)(*(on.take(array, index) for array in vars(self).values()))


def describe(
    on: Layers, points: Array, directions: Array, lengths: Array, stroke_features: Array, indices: Array
) -> Keypoints:
    """From a batch of centre lines, their stroke features, and the (batch, keypoints) indices of their keypoints."""
    xp = on.xp
    posed, posing = normalise_pose(on, points, lengths)
    zoom = (posing[:, 0, 0] * posing[:, 1, 1] - posing[:, 0, 1] * posing[:, 1, 0])[:, None, None] ** 0.5
    positions = posed[xp.arange(len(indices), device=indices.device)[:, None], indices]

    # Each point brings its own direction and stroke features to the canvas, so a coarse one loses little.
    along = unit_length(directions @ posing)
    cosine, sine = along[..., 0] ** 2 - along[..., 1] ** 2, 2 * along[..., 0] * along[..., 1]  # of twice the angle
    orientation = xp.stack([xp.ones_like(sine), cosine, sine, cosine**2 - sine**2, 2 * cosine * sine], axis=2)
    ink = xp.concatenate([2 * orientation, stroke_features[..., :2] @ posing / zoom, stroke_features[..., 2:]], axis=2)
    canvas = _rasterised(on, posed, ink * (lengths[..., None] * zoom * PIXELS))

    maps, sampled = on.relu(on.convolve("stem", canvas, WIDTHS[0], (5, 5), stride=2)), []
    for stage, width in enumerate(WIDTHS):
        for block in range(BLOCKS):
            maps = _residual(on, f"stage{stage}.{block}", maps, width)
        rows, shares = _bilinear_corners(on, positions, maps.shape[1:3])
        corners = on.take(maps.reshape(-1, width), rows.reshape(-1)).reshape(*rows.shape, width)
        sampled.append((corners * shares[..., None]).sum(axis=0))

    local = on.convolve("local", on.drop(xp.concatenate(sampled, axis=2)[:, None], 0.1), FEATURES + 1)[:, 0]
    weights = softplus(on, 1 + 0.3 * local[..., -1])
    return Keypoints(positions, unit_length(local[..., :-1]), weights / weights.sum(axis=1, keepdims=True))


def describe_both_ways_up(on: Layers, line: Line, stroke_features: Floats, indices: Integers) -> Keypoints:
    """A batch of one. The network learnt from mirrored signatures too, and its two opinions err less than one."""
    signs = np.array([1, -1], np.float32)[:, None, None]
    both_features = np.concatenate([stroke_features[:, :2] * signs, np.stack([stroke_features[:, 2:]] * 2)], axis=2)
    directions, lengths, both_indices = (np.stack([same] * 2) for same in (line.directions, line.lengths, indices))
    both = describe(on, line.points * signs, directions, lengths, both_features, both_indices)
    return Keypoints(both.positions[:1], np.hstack(both.descriptors)[None] / 2**0.5, both.weights.mean(axis=0)[None])


def mismatches(on: Layers, first: Keypoints, second: Keypoints) -> list[tuple[Registration, Array]]:
    """For each way round, the registration and the (pairs, keypoints) costs."""
    per_residual, per_displacement = on.positive("geometry", (1.0, 0.05))
    registrations = register_both_ways(on, (first.positions, second.positions), (first.descriptors, second.descriptors))
    found = []
    for one, ours, theirs in zip(registrations, (first, second), (second, first), strict=True):
        appearance = descriptor_distance(on, one, ours.descriptors, theirs.descriptors)
        found.append((one, appearance + per_residual * one.residuals + per_displacement * one.displacements))
    return found


def learnt_costs(on: Layers, first: Keypoints, second: Keypoints) -> Array:
    """For each pair, how much the keypoints differ from their counterparts."""
    (_, there), (_, back) = mismatches(on, first, second)
    return on.relu((there * first.weights + back * second.weights).sum(axis=1) / 2) + MIN_COST


def _residual(on: Layers, name: str, maps: Array, width: int) -> Array:
    """ResNet's basic block (He et al., 2016). Where it widens, it halves the maps."""
    stride = 1 if maps.shape[-1] == width else 2
    inner = on.relu(on.convolve(f"{name}.first", maps, width, (3, 3), stride=stride))
    shortcut = maps if stride == 1 else on.convolve(f"{name}.shortcut", maps, width, stride=stride)
    return on.relu(on.convolve(f"{name}.second", inner, width, (3, 3)) + shortcut)


def _rasterised(on: Layers, posed: Array, ink: Array) -> Array:
    rows, shares = _bilinear_corners(on, posed, CANVAS)
    inside = (abs(posed[..., 0]) < CANVAS[1] / PIXELS / 2) & (abs(posed[..., 1]) < CANVAS[0] / PIXELS / 2)
    spread = (ink * (shares * inside)[..., None]).reshape(-1, ink.shape[2])
    return on.segment_sum(spread, rows.reshape(-1), len(ink) * CANVAS[0] * CANVAS[1]).reshape(len(ink), *CANVAS, -1)


def _bilinear_corners(on: Layers, posed: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """The four cells around each point in maps that cover the canvas: (4, batch, points) flat indices and shares."""
    xp, (height, width) = on.xp, shape
    x, y = (
        ((posed[..., axis] * PIXELS / side + 0.5) * cells).clip(0, cells - 1.001)
        for axis, (side, cells) in enumerate(((CANVAS[1], width), (CANVAS[0], height)))
    )
    first = (xp.arange(len(posed), device=posed.device)[:, None] * height + on.to_int(y)) * width + on.to_int(x)
    right, down = x % 1, y % 1
    shares = [(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down]
    return xp.stack([first, first + 1, first + width, first + width + 1]), xp.stack(shares)
