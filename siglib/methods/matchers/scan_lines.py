"""Scans as the training reads them: the centre line as it is, and as another pen and scanner would have left it."""

import zlib

import cv2
import numpy as np

from siglib.scan.thinning import TOUCH, CentreLine
from siglib.shape.line import landmarks
from siglib.signature import Floats, Integers

POINTS = 1024  # a longer line is thinned out, and a shorter one repeats points that stand for no length
PENS = 2
# The columns are place, direction, length, touch, and the landmarks' indices in the first rows; kept in these steps.
UNITS = np.array([1 / 32] * 2 + [1 / 512] * (3 + TOUCH) + [1], np.float32)


def training_lines(darkness: Floats) -> Integers:
    """(PENS, POINTS, columns), in UNITS."""
    random = np.random.default_rng(zlib.crc32(darkness.tobytes()))
    pens = [darkness, *(_other_pen(darkness, random) for _ in range(PENS - 1))]
    return np.asarray(np.rint([_rows(pen) / UNITS for pen in pens]), np.int16)


def _rows(darkness: Floats) -> Floats:
    centre = CentreLine(darkness, darkness > 0.3)
    line, touch = centre.line, centre.touch()
    count = min(len(touch), POINTS)
    kept = np.linspace(0, len(touch) - 1, count).astype(int)
    # In order of place, not of the picture's rows, so that thinning out takes as much from every stroke.
    order = np.lexsort((*line.points.T, *(line.points.T // 8)))[kept]
    rows = np.column_stack([line.points, line.directions, line.lengths * len(touch) / count, touch])[order]
    marks = landmarks(rows[:, :2])
    rows = np.column_stack([np.resize(rows, (POINTS, rows.shape[1])), np.resize(marks, POINTS)])
    rows[count:, 4] = 0
    return rows


def _other_pen(darkness: Floats, random: np.random.Generator) -> Floats:
    """Up to four pixels wider, at down to 0.4 of the resolution, with another response to grey."""
    side = int(random.choice([1, 3, 3, 5]))
    wider = cv2.dilate(darkness, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))
    mixed, zoom = np.maximum(darkness, wider * random.uniform(0.6, 1)), random.uniform(0.4, 1)
    coarse = cv2.resize(mixed, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    back = cv2.resize(coarse, darkness.shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0)
    return np.asarray((back / np.percentile(back[back > 0.3 * back.max()], 75)) ** random.uniform(0.7, 1.3), np.float32)
