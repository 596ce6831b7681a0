"""A signature as one short vector: too rough to judge by, but thousands are compared in a millisecond."""

from dataclasses import replace

import numpy as np

from siglib.ink.features import movement_channels
from siglib.ink.matcher import InkTemplate
from siglib.scan.matcher import ScanTemplate
from siglib.shape.outline import GRID, ORIENTATIONS
from siglib.signature import Floats

VERSION = 1
MOMENTS = 12
CELLS = np.array([(x, y) for x in np.linspace(-2.4, 2.4, 12) for y in np.linspace(-1.3, 1.3, 6)])  # in the pose
CELL_SIZE = (4.8 / 11, 2.6 / 5)


def sketches(template: ScanTemplate | InkTemplate) -> Floats:
    """(ways, values): as it is, and for ink also with y pointing the other way."""
    if isinstance(template, InkTemplate):
        track = template.trace.track
        tracks = (replace(track, points=track.points * [1, sign]) for sign in (1, -1))
        shares = _nearness(
            (np.arange(len(track.down)) + 0.5) / len(track.down) * MOMENTS - 0.5 - np.arange(MOMENTS)[:, None]
        )
        shares /= shares.sum(axis=1, keepdims=True)
        return np.array(
            [(shares @ movement_channels(one, with_pressure=False)[:, :8]).ravel() for one in tracks], np.float32
        )
    outline = template.outline
    directions = outline.histograms.reshape(-1, GRID**2, ORIENTATIONS)[:, GRID**2 // 2] ** 2  # at each landmark itself
    pooled = np.sqrt(_nearness((outline.places - CELLS[:, None]) / CELL_SIZE).prod(axis=2) @ directions).ravel()
    return np.array([pooled / np.linalg.norm(pooled)], np.float32)


def _nearness(cells_apart: Floats) -> Floats:
    return np.asarray(np.exp(-2 * np.minimum(cells_apart**2, 15)))
