"""Geometry that scans and ink share."""

from typing import Any

import numpy as np

from siglib.errors import InputError
from siglib.nn.layers import Array
from siglib.signature import Floats

MIN_AXIS_RATIO = 0.02  # deviation across the main axis over deviation along it


def check_not_straight(points: Floats, holder: str) -> None:
    across, along = np.linalg.eigvalsh(np.cov(points.T))
    if across <= MIN_AXIS_RATIO**2 * along:
        raise InputError(f"the {holder} holds only a straight line, not a signature.")


def squared_distances(first: Array, second: Array, xp: Any = np, times: float = 1.0) -> Array:
    """(..., first's points, second's points), as one matrix product: |a|² - 2 a·b + |b|². `xp` may be torch."""
    ours, theirs = ((points * points).sum(axis=-1, keepdims=True) for points in (first, second))
    left = xp.concatenate([first, ours, xp.ones_like(ours)], axis=-1)
    return left * times @ xp.concatenate([-2 * second, xp.ones_like(theirs), theirs], axis=-1).mT


def gaussian_bumps(points: Floats, centres: Floats, width: float) -> Floats:
    """(points, centres): radial basis functions, from which a smooth warp is made."""
    return np.asarray(np.exp(squared_distances(points, centres, times=-0.5 / width**2).clip(-30)))  # tinier is slow
