"""Training inputs and their augmentation: a scan's centre line under other pens, and ink as a new writer's."""

import zlib
from collections.abc import Sequence

import cv2
import numpy as np

from siglib.ink.features import movement_channels
from siglib.ink.resampling import RATE, Track
from siglib.methods.context import FeatureSet
from siglib.scan.cleaning import clean
from siglib.scan.thinning import STROKE_FEATURES, CentreLine
from siglib.shape.line import farthest_point_sample
from siglib.signature import Floats, Integers, Scan, Signature

POINTS = 1024  # a longer line is thinned out, and a shorter one repeats points that stand for no length

PENS = 2

# The steps of the columns: position, direction, length, stroke features, and in the first rows the keypoints.
UNITS = np.array([1 / 32] * 2 + [1 / 512] * (3 + STROKE_FEATURES) + [1], np.float32)

SAMPLES = (30, 900)  # fewest and most in a distorted signature

BACKWARDS, WITH_PRESSURE = 0.3, 0.5  # shares of episodes

IMITATED = 0.15  # share of forgeries that are made from a genuine signature


def training_lines(darkness: Floats) -> Integers:
    """(PENS, POINTS, columns), in UNITS."""
    random = np.random.default_rng(zlib.crc32(darkness.tobytes()))
    pens = [darkness, *(_other_pen(darkness, random) for _ in range(PENS - 1))]
    return np.asarray(np.rint([_rows(pen) / UNITS for pen in pens]), np.int16)


def _lines_of(signature: Signature) -> Integers:
    assert isinstance(signature, Scan)
    return training_lines(clean(signature.pixels).ink).ravel()


LINES = FeatureSet("scan-lines-1", _lines_of, np.int16)


def _rows(darkness: Floats) -> Floats:
    centre = CentreLine(darkness, darkness > 0.3)
    line, stroke_features = centre.line, centre.stroke_features()
    count = min(len(stroke_features), POINTS)
    kept = np.linspace(0, len(stroke_features) - 1, count).astype(int)
    # In order of place, not of the picture's rows, so that thinning out takes as much from every stroke.
    order = np.lexsort((*line.points.T, *(line.points.T // 8)))[kept]
    lengths = line.lengths * len(stroke_features) / count
    rows = np.column_stack([line.points, line.directions, lengths, stroke_features])[order]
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


def distorted_ink(tables: Sequence[Floats], genuine: int, random: np.random.Generator) -> list[Floats]:
    """An episode, all turned, sheared, sped up and perhaps played backwards alike. The genuine come first."""
    chosen = list(tables)
    for position in range(genuine, len(tables)):
        if random.random() < IMITATED:
            chosen[position] = _imitated(chosen[random.integers(genuine)], random)
    angle, tempo = random.uniform(0, 2 * np.pi), random.lognormal(0, 0.15)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    warp = turn @ (np.diag(random.choice([-1, 1], 2)) + random.normal(0, 0.15, (2, 2)))
    backwards, with_pressure = random.random(2) < (BACKWARDS, WITH_PRESSURE)
    series = []
    for table in chosen:
        table = _at(table[::-1] if backwards else table, np.linspace(0, 1, _samples(len(table) * tempo)))
        track = Track(table[:, :2] @ warp, table[:, 2] > 0.5, len(table) / RATE, table[:, 3])
        series.append(movement_channels(track, with_pressure=with_pressure))
    return series


def _imitated(table: Floats, random: np.random.Generator) -> Floats:
    """Slower, with another rhythm and pressure, and a little off the line."""
    count = _samples(len(table) * random.uniform(0.95, 1.5))

    def drift(columns: int, period: int) -> Floats:
        knots = random.normal(size=(max(2, count // period), columns))
        return np.asarray(cv2.resize(knots, (columns, count), interpolation=cv2.INTER_CUBIC))

    clock = np.cumsum(np.exp(random.uniform(0.2, 0.5) * drift(1, 12)))
    imitation = _at(table, (clock - clock[0]) / np.ptp(clock))
    imitation[:, :2] += drift(2, 20) * random.uniform(0.03, 0.09)
    imitation[:, 3:] *= np.exp(0.3 * drift(1, 30))
    return imitation


def _samples(wanted: float) -> int:
    return int(min(max(wanted, SAMPLES[0]), SAMPLES[1]))


def _at(table: Floats, shares: Floats) -> Floats:
    position = shares * (len(table) - 1.001)
    before, further = position.astype(int), (position % 1)[:, None]
    return np.asarray(table[before] * (1 - further) + table[before + 1] * further)
