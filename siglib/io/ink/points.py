"""Recorded points to a valid Ink: what every ink format shares."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from siglib.core.limits import MAX_POINTS
from siglib.errors import InputError
from siglib.signature import Floats, Ink, Integers, Mask, Pointer

USUAL_LIFT = 0.2  # seconds in the air, for a clock that starts anew with each stroke
MAX_MAGNITUDE = 1e19  # above any clock in nanoseconds, and safe to square


class AmbiguousInkError(InputError):
    """Nothing of the file is missing, but it does not say enough. Its `drawing` is fit to look at, and no more."""

    def __init__(self, message: str, drawing: Ink | None = None) -> None:
        super().__init__(message)
        self.drawing = drawing


def check_count(points: int) -> None:
    if points > MAX_POINTS:
        raise InputError(f"the ink has {points:,} points; the limit is {MAX_POINTS:,}.")


def check_numbers(*channels: Floats) -> None:
    if not all((np.abs(channel) < MAX_MAGNITUDE).all() for channel in channels):
        raise InputError("the ink holds a value that is missing or not a usable number.")


def build_ink(
    x: Floats,
    y: Floats,
    seconds: Floats,
    *,
    starts: Mask,
    touching: Mask | None = None,
    pressure: Floats | None = None,
    tilt: tuple[Floats, Floats] | None = None,
    pointer: Pointer | None = None,
) -> Ink:
    """`starts` marks points that begin a stroke; points not `touching` were recorded in the air."""
    check_count(len(x))
    if len(x) == 0:
        raise InputError("the ink is blank: it has no points.")
    check_numbers(x, y, seconds, *([] if pressure is None else [pressure]), *(tilt or []))

    keep = np.ones(len(x), bool)
    if touching is not None and touching.any():
        keep, starts = touching | pen_down_points(touching), starts | pen_down_points(touching)
    stroke = np.cumsum(starts.astype(int))[keep]
    if tilt and not (tilt[0].any() or tilt[1].any()):
        tilt = None
    return Ink(
        x=x[keep],
        y=y[keep],
        time=_monotonic_time(seconds[keep], stroke),
        stroke=np.unique(stroke, return_inverse=True)[1],
        # Devices without a sensor report a constant, with 0 on lifting.
        pressure=pressure[keep] if pressure is not None and len(np.unique(pressure[keep])) > 2 else None,
        tilt_x=tilt[0][keep] if tilt else None,
        tilt_y=tilt[1][keep] if tilt else None,
        pointer=pointer,
    )


def pen_down_points(touching: Mask) -> Mask:
    """Tablets flag the point where the pen lands as still up, so the last point in the air begins the stroke."""
    return np.asarray(~touching & np.append(touching[1:], False))


def changes(labels: NDArray[np.generic]) -> Mask:
    return np.append(True, labels[1:] != labels[:-1])[: len(labels)]


def tilt_from_angles(azimuth: ArrayLike, altitude: ArrayLike) -> tuple[Floats, Floats]:
    """Tilt along x and y from a tablet's azimuth (clockwise from its top edge) and altitude, all in degrees."""
    heading, elevation = np.radians(azimuth), np.radians(altitude)
    reach, rise = np.cos(elevation), np.sin(elevation)
    return np.degrees(np.arctan2(reach * np.sin(heading), rise)), np.degrees(np.arctan2(-reach * np.cos(heading), rise))


def _monotonic_time(seconds: Floats, stroke: Integers) -> Floats:
    """Time from 0 that never runs backwards: a late stamp is held, and a clock that restarts is continued."""
    steps = np.diff(seconds)
    usual = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
    soon_after = np.append(seconds, [np.inf] * 3)[4:]
    restarts = (steps < 0) & (soon_after < seconds[:-1])
    steps[restarts] = np.where(np.diff(stroke) > 0, USUAL_LIFT, usual)[restarts]
    return np.maximum.accumulate(np.append(0.0, np.cumsum(steps)))
