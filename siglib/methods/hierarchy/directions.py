"""Which way the line runs in each part of a signature. Not in the paper: it stands in for the sizes on Identify."""

import numpy as np

from siglib.signature import Floats, Integers, Mask

STEPS = ((0, 1), (1, 1), (1, 0), (1, -1))  # down and across, to a neighbour
COLUMNS, ROWS = 4, 3


def direction_map(skeleton: Mask) -> Floats:
    """(steps x columns x rows): the root of the share of the line that takes each step in each zone.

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
