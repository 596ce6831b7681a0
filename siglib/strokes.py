"""Geometry that scans and ink share."""

import numpy as np

from siglib.errors import InputError
from siglib.signature import Floats

THINNEST_SIGNATURE = 0.02  # deviation across the main axis over deviation along it


def check_not_straight(points: Floats, holder: str) -> None:
    across, along = np.linalg.eigvalsh(np.cov(points.T))
    if across <= THINNEST_SIGNATURE**2 * along:
        raise InputError(f"the {holder} holds only a straight line, not a signature.")


def squared_distances(first: Floats, second: Floats) -> Floats:
    """(len(first), len(second)), as one matrix product: |a|² - 2 a·b + |b|²."""
    left = np.column_stack([first, (first * first).sum(axis=1), np.ones_like(first[:, 0])])
    right = np.column_stack([-2 * second, np.ones_like(second[:, 0]), (second * second).sum(axis=1)])
    return left @ right.T
