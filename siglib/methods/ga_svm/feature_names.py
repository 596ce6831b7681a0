"""The 75 features of Kour, Hanmandlu and Ansari (2011, table I): their names and groups, in the paper's order."""

import numpy as np

from siglib.signature import Mask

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


def numbered(*numbers: int) -> Mask:
    """The features that have these numbers in the paper, which counts from 1."""
    return np.isin(np.arange(1, len(NAMES) + 1), numbers)


LENGTHS = numbered(3, 4)
SPEEDS = numbered(14, 15, 16, 39, 40)
AZIMUTH = numbered(*range(64, 68))
TILT = numbered(*range(64, 72))
PRESSURE = numbered(*range(72, 76))
MOVEMENT = ~(TILT | PRESSURE)  # what every device gives
