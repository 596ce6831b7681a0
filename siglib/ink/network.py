"""The ink matcher's network: it describes each moment of a pen movement, for aligning two of them."""

from collections.abc import Sequence

import numpy as np

from siglib.ink.features import PLAIN
from siglib.nn.layers import Array, Layers, softplus
from siglib.signature import Floats, Integers

WIDTH = 48
DILATIONS = (1, 2)
FEATURES = 32
STRIDE = 2  # samples a moment
REACH = 8  # samples that a moment sees to either side
MIN_COST = 0.01


def packed_sequences(series: Sequence[Floats]) -> tuple[Floats, list[slice]]:
    """One series with gaps that the network cannot see across, and the moments that each part will get."""
    counts = [-(-len(one) // STRIDE) for one in series]
    starts = np.cumsum([REACH, *(STRIDE * count + REACH for count in counts)])
    strung = np.zeros((starts[-1], series[0].shape[1]), np.float32)
    for start, one in zip(starts, series, strict=False):
        strung[start : start + len(one)] = one
    return strung, [slice(start, start + count) for start, count in zip(starts // STRIDE, counts, strict=False)]


def describe(on: Layers, channels: Array) -> Array:
    """(samples, channels) to (moments, FEATURES + 1). The last column says how much the moment counts."""
    maps = on.relu(on.convolve("stem", channels[None, None], WIDTH, (1, 5), stride=STRIDE, normalise=False))
    for dilation in DILATIONS:
        wider = on.convolve(f"block{dilation}", on.drop(maps, 0.1), WIDTH, (1, 3), dilation=dilation, normalise=False)
        maps = maps + on.relu(wider)
    learnt = on.convolve("moment", maps, FEATURES - PLAIN + 1, normalise=False)[0, 0]
    plain = channels[::STRIDE, :PLAIN] * on.positive("plain", (1.0,) * 8 + (0.4,) * (PLAIN - 8))
    return on.xp.concatenate([plain / 8, learnt[:, :-1] / 8, softplus(on, learnt[:, -1:] + 1)], axis=1)


def best_path(first: Floats, second: Floats) -> tuple[Integers, Integers]:
    """The moments of two descriptions that go together."""
    from siglib.ink.alignment import align  # numba takes a moment to load, and scans never need it

    return align(first[:, :-1].T, second[:, :-1].T)[1:]


def step_costs(ours: Array, theirs: Array) -> Array:
    return abs(ours[:, :-1] - theirs[:, :-1]).sum(axis=1)


def path_costs(on: Layers, ours: Array, theirs: Array, pair: Array, shortest: Array) -> Array:
    """The weighted mean cost along each pair's path, raised by how much longer it is than the `shortest` would be.

    `ours` and `theirs` are the moments along all the paths, and `pair` says which path each step is on.
    """
    weights = ours[:, -1] + theirs[:, -1]
    steps = on.xp.stack([step_costs(ours, theirs) * weights, weights, on.xp.ones_like(weights)], axis=1)
    cost, weight, length = on.segment_sum(steps, pair, len(shortest)).T
    return cost / weight * length / shortest + MIN_COST
