"""The 75 global features of Kour, Hanmandlu and Ansari (2011, table I), in the paper's order.

As there, y points up. The numbers in comments are the table's.
"""

from dataclasses import dataclass

import numpy as np

from siglib.errors import InputError
from siglib.ink.resampling import RATE, resample
from siglib.methods.context import FeatureSet
from siglib.signature import Floats, Ink, Mask, Signature

STILL = 0.05  # of the RMS speed: slower movement along an axis is jitter, and has no direction
MIN_EXTENT = 0.01  # of the longer side: the least that an extent counts for as a divisor

GROUPS: dict[str, tuple[str, ...]] = {
    "shape": (
        "height / width",
        "length / width",
        "mean x - min x",
        "mean y - min y",
        "left / right",
        "upper / lower",
        *(f"share moving {way}" for way in ("up right", "up left", "down left", "down right")),
    ),
    "dynamics": (
        "total time",
        "pen-down time",
        "pen-down share",
        "RMS speed",
        "RMS - min speed",
        "max - RMS speed",
        *(f"samples {way}" for way in ("rightwards", "leftwards", "upwards", "downwards")),
    ),
    "time": (
        "2nd pen-down",
        *(f"time of {end} {axis}" for axis in "xy" for end in ("max", "min")),
        "2nd pen-up",
        *(f"air time {way}" for way in ("leftwards", "rightwards", "downwards", "upwards")),
        *(f"time {way}" for way in ("leftwards", "rightwards", "downwards", "upwards")),
        *(f"time of {end} {axis}" for axis in ("vy", "vx") for end in ("min", "max")),
    ),
    "velocity": (
        "deviation of vx",
        "deviation of vy",
        *(f"mean speed / max {what}" for what in ("vx", "vy", "speed")),
        "vx-vy covariance",
    ),
    "geometry": (
        "pen-ups",
        "turns in x",
        "turns in y",
        "deviation of y / strokes",
        "deviation of x / strokes",
        "peaks in x",
        "peaks in y",
        "last x - max x",
        "first x - min x",
        "last y - min y",
        "first y - min y",
        "last y - max y",
        "first y - max y",
        "last x - min x",
        "first x - max x",
        "ink length / width",
        "ink length / height",
        "deviation of x / width",
        "deviation of y / height",
    ),
    "miscellaneous": tuple(
        f"{summary} {channel}"
        for channel in ("azimuth", "altitude", "pressure")
        for summary in ("mean", "max", "min", "RMS")
    ),
}
NAMES = [name for names in GROUPS.values() for name in names]
GROUP_OF = np.array([group for group, names in GROUPS.items() for _ in names])


def _numbered(*numbers: int) -> Mask:
    """The features that have these numbers in the paper, which counts from 1."""
    return np.isin(np.arange(1, len(NAMES) + 1), numbers)


LENGTHS = _numbered(3, 4)
SPEEDS = _numbered(14, 15, 16, 39, 40)
AZIMUTH = _numbered(*range(64, 68))
TILT = _numbered(*range(64, 72))
PRESSURE = _numbered(*range(72, 76))
MOVEMENT = ~(TILT | PRESSURE)  # what every device gives


def sensors_of(features: Mask) -> list[str]:
    """The pen's channels that these features come from."""
    return [name for name, own in (("pressure", PRESSURE), ("tilt", TILT)) if features[own].any()]


@dataclass(frozen=True)
class _Writing:
    """Pairs are x, y. Points and velocities are those with the pen down, at an even rate."""

    points: Floats  # (2, samples), measured from the lower left corner
    velocity: Floats  # (2, steps)
    speed: Floats
    heading: Floats  # (2, steps): 1, -1, or 0 when still
    length: float  # with the jumps between strokes
    extent: Floats
    stroke_extent: Floats  # summed over the strokes
    first: Floats  # (2, strokes): where each one begins
    last: Floats
    pen_downs: Floats  # (strokes,) seconds
    pen_ups: Floats
    pen_down_time: float

    def divisor(self, lengths: Floats) -> Floats:
        return np.asarray(np.maximum(lengths, MIN_EXTENT * self.extent.max()))


def dynamic_features(signature: Signature) -> Floats:
    """(75,), in the device's units and seconds. Those of a channel that the device lacks are NaN."""
    if not isinstance(signature, Ink):
        raise InputError("dynamic features need timed strokes, and this is a picture.")
    writing = _writing(signature)
    groups = (_shape(writing), _dynamics(writing), _time(writing), _velocity(writing), _geometry(writing))
    return np.array([value for group in (*groups, _pen(signature)) for value in group], float)


DYNAMIC_FEATURES = FeatureSet("dynamic-1", dynamic_features)


def _writing(ink: Ink) -> _Writing:
    track = resample(ink)
    recorded = np.array([ink.x, -ink.y], float)
    recorded -= recorded.min(axis=1, keepdims=True)
    path = np.array([track.points[:, 0], -track.points[:, 1]]) + recorded.mean(axis=1, keepdims=True)
    step = track.seconds / (path.shape[1] - 1)
    moves = np.diff(path)
    drawing = track.down[1:] & track.down[:-1]
    # Smoothing blends a stroke's first and last steps with the jump beside them.
    inner = drawing & np.append(False, drawing[:-1]) & np.append(drawing[1:], False)
    velocity = moves[:, inner if inner.any() else drawing] / step
    speed = np.hypot(*velocity)
    starts = np.flatnonzero(np.append(True, np.diff(ink.stroke)))
    ends = np.append(starts[1:], len(ink.x)) - 1
    stroke_extent = (np.maximum.reduceat(recorded, starts, 1) - np.minimum.reduceat(recorded, starts, 1)).sum(axis=1)
    if not (speed.any() and stroke_extent.any()):
        raise InputError("the pen never moves while it is down, so this is no signature.")
    return _Writing(
        points=path[:, track.down],
        velocity=velocity,
        speed=speed,
        heading=np.where(np.abs(velocity) > STILL * _rms(speed), np.sign(velocity), 0),
        length=float(np.hypot(*moves).sum()),
        extent=recorded.max(axis=1),
        stroke_extent=stroke_extent,
        first=recorded[:, starts],
        last=recorded[:, ends],
        pen_downs=ink.time[starts],
        pen_ups=ink.time[ends],
        pen_down_time=max(float((ink.time[ends] - ink.time[starts]).sum()), step),
    )


def _shape(writing: _Writing) -> list[float]:
    width = writing.divisor(writing.extent)[0]
    left, lower = centre = writing.points.mean(axis=1)
    right, upper = writing.extent - centre
    rightwards, upwards = writing.heading >= 0
    quadrant = np.select([upwards & rightwards, upwards, ~rightwards], [0, 1, 2], 3)[writing.heading.any(axis=0)]
    return [
        writing.extent[1] / width,  # 1
        writing.length / width,
        left,
        lower,
        *(np.array([left, upper]) / writing.divisor(np.array([right, lower]))),  # 5-6
        *(np.bincount(quadrant, minlength=4) / len(quadrant)),  # 7-10
    ]


def _dynamics(writing: _Writing) -> list[float]:
    total, speed, samples = writing.pen_ups[-1], _rms(writing.speed), writing.pen_down_time * RATE
    return [
        total,  # 11
        writing.pen_down_time,
        writing.pen_down_time / total,
        speed,
        speed - writing.speed.min(),
        writing.speed.max() - speed,
        *(samples * np.mean(axis == way) for axis in writing.heading for way in (1, -1)),  # 17-20
    ]


def _time(writing: _Writing) -> list[float]:
    one_stroke = len(writing.pen_downs) == 1  # then the end stands in for the second stroke
    samples, steps = writing.points.shape[1], len(writing.speed)
    jumps = np.sign(writing.first[:, 1:] - writing.last[:, :-1])
    in_air = (writing.pen_downs[1:] - writing.pen_ups[:-1]) / writing.pen_down_time
    return [
        1.0 if one_stroke else writing.pen_downs[1] / writing.pen_ups[-1],  # 21
        *(index / (samples - 1) for axis in writing.points for index in (axis.argmax(), axis.argmin())),  # 22-25
        writing.pen_ups[0 if one_stroke else 1] / writing.pen_down_time,
        *(in_air @ (axis == way) for axis in jumps for way in (-1, 1)),  # 27-30
        *(np.count_nonzero(axis == way) / steps for axis in writing.heading for way in (-1, 1)),  # 31-34
        *((index + 0.5) / steps for axis in writing.velocity[::-1] for index in (axis.argmin(), axis.argmax())),
    ]


def _velocity(writing: _Writing) -> list[float]:
    mean, top = writing.speed.mean(), writing.speed.max()
    centred = writing.velocity - writing.velocity.mean(axis=1, keepdims=True)
    return [
        *map(_rms, centred),  # 39-40
        *(mean / np.maximum(writing.velocity.max(axis=1), STILL * top)),
        mean / top,
        centred[0] @ centred[1] / len(writing.speed) / top**2,  # 44
    ]


def _geometry(writing: _Writing) -> list[float]:
    turns = [np.diff(axis[axis != 0]) for axis in writing.heading]
    deviation = writing.points.std(axis=1)
    across, up = strokes = writing.divisor(writing.stroke_extent)
    (first_x, first_y), (last_x, last_y), (width, height) = writing.first[:, 0], writing.last[:, -1], writing.extent
    return [
        len(writing.pen_ups),  # 45
        *(int(np.count_nonzero(axis)) for axis in turns),
        *(deviation / strokes)[::-1],  # 48-49
        *(int(np.count_nonzero(axis < 0)) for axis in turns),
        (last_x - width) / across,  # 52
        first_x / across,
        last_y / up,
        first_y / up,
        (last_y - height) / up,
        (first_y - height) / up,
        last_x / across,
        (first_x - width) / across,
        *(writing.pen_down_time * writing.speed.mean() / writing.divisor(writing.extent)),  # 60-61
        *(deviation / writing.divisor(writing.extent)),
    ]


def _pen(ink: Ink) -> list[float]:
    # A point counts for the time around it, so that a device's uneven rate does not tip the means.
    steps = np.where(np.diff(ink.stroke) == 0, np.diff(ink.time), 0) + 1e-9
    weights = (np.append(steps, 0) + np.append(0, steps)) / (2 * steps.sum())
    azimuth = altitude = None
    if ink.tilt_x is not None and ink.tilt_y is not None:
        east, north = np.tan(np.radians(ink.tilt_x)), -np.tan(np.radians(ink.tilt_y))
        altitude = np.degrees(np.arctan2(1, np.hypot(east, north)))
        usual = np.degrees(np.arctan2(np.median(east), np.median(north))) % 360
        azimuth = usual + (np.degrees(np.arctan2(east, north)) - usual + 180) % 360 - 180  # no leap at north

    def summary(values: Floats | None) -> list[float]:
        if values is None:
            return [np.nan] * 4
        return [float(weights @ values), values.max(), values.min(), float(np.sqrt(weights @ np.square(values)))]

    return [*summary(azimuth), *summary(altitude), *summary(ink.pressure)]  # 64-75


def _rms(values: Floats) -> float:
    return float(np.sqrt(values @ values / len(values)))
