"""Scans as the training reads them: the centre line as it is, and as another pen and scanner would have left it."""

import zlib

import cv2
import numpy as np

from siglib.scan.thinning import STROKE_FEATURES, CentreLine
from siglib.shape.line import farthest_point_sample
from siglib.signature import Floats, Integers

POINTS = 1024  # a longer line is thinned out, and a shorter one repeats points that stand for no length
PENS = 2
# The steps of the columns: position, direction, length, stroke features, and in the first rows the keypoints.
UNITS = np.array([1 / 32] * 2 + [1 / 512] * (3 + STROKE_FEATURES) + [1], np.float32)


def training_lines(darkness: Floats) -> Integers:
    """(PENS, POINTS, columns), in UNITS."""
    random = np.random.default_rng(zlib.crc32(darkness.tobytes()))
    pens = [darkness, *(_other_pen(darkness, random) for _ in range(PENS - 1))]
    return np.asarray(np.rint([_rows(pen) / UNITS for pen in pens]), np.int16)


def _rows(darkness: Floats) -> Floats:
    centre = CentreLine(darkness, darkness > 0.3)
    line, stroke_features = centre.line, centre.stroke_features()
    count = min(len(stroke_features), POINTS)
    kept = np.linspace(0, len(stroke_features) - 1, count).astype(int)
    # In order of place, not of the picture's rows, so that thinning out takes as much from every stroke.
    order = np.lexsort((*line.points.T, *(line.points.T // 8)))[kept]
    rows = np.column_stack(
        [line.points, line.directions, line.lengths * len(stroke_features) / count, stroke_features]
    )[order]
    indices = farthest_point_sample(rows[:, :2])
    rows = np.column_stack([np.resize(rows, (POINTS, rows.shape[1])), np.resize(indices, POINTS)])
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
