"""Ink at an even rate, whatever the device's own."""

from dataclasses import dataclass

import cv2
import numpy as np

from siglib.core.limits import MAX_WRITING_SECONDS
from siglib.errors import InputError
from siglib.signature import Floats, Ink, Mask

RATE = 100  # Hz
MAX_SAMPLES = 2000  # longer writing is sampled more sparsely, which bounds the cost of aligning it
MAX_PAUSE = 0.3  # seconds; a longer lift tells of an interruption, not of the writer
MIN_WRITING_SECONDS = 0.15
OVERSAMPLING = 4
SMOOTHING = 0.6  # Gaussian sigma, in samples
CLOCK_SMOOTHING = 3  # over how many steps of a coarse clock the device's rate is taken to be steady


@dataclass(frozen=True)
class Track:
    points: Floats  # (samples, 2)
    down: Mask  # False where the pen is in the air, on the straight line between two strokes
    seconds: float
    pressure: Floats  # as a share of the highest; 0 in the air, and throughout if the device has none


def resample(ink: Ink) -> Track:
    time = _writing_time(ink)
    samples = min(round(time[-1] * RATE) + 1, MAX_SAMPLES)
    # Smoothing on a finer grid lets every point of a fast device count, instead of aliasing its jitter.
    fine = np.linspace(0, time[-1], (samples - 1) * OVERSAMPLING + 1)
    path = np.column_stack([np.interp(fine, time, axis - axis.mean()) for axis in (ink.x, ink.y)])
    path = cv2.GaussianBlur(path, (1, 0), 0, sigmaY=SMOOTHING * OVERSAMPLING, borderType=cv2.BORDER_REPLICATE)
    down = np.interp(fine[::OVERSAMPLING], time, ink.stroke).round(3) % 1 == 0
    pressure = np.zeros(samples)
    if ink.pressure is not None and ink.pressure.max() > max(ink.pressure.min(), 0):
        pressure = np.interp(fine[::OVERSAMPLING], time, ink.pressure / ink.pressure.max()) * down
    return Track(path[::OVERSAMPLING].astype(float), down, float(time[-1]), pressure)


def _writing_time(ink: Ink) -> Floats:
    """The points' times with pauses cut short, and points that share a stamp spread evenly up to the next."""
    steps = np.minimum(_unrounded_steps(ink) if ink.clock_step else np.diff(ink.time), MAX_PAUSE)
    time = np.append(0.0, np.cumsum(steps))
    if time[-1] == 0:
        raise InputError("every point has the same time, so the ink has no timing. Did a spreadsheet round it?")
    if time[-1] < MIN_WRITING_SECONDS:
        raise InputError(f"the ink lasts {time[-1] * 1000:.0f} ms, too short for a signature. Check its time unit.")
    if time[-1] > MAX_WRITING_SECONDS:
        raise InputError(f"the ink holds {time[-1]:,.0f} s of writing; the limit is {MAX_WRITING_SECONDS} s.")
    fresh = np.flatnonzero(np.append(True, steps > 0))
    return np.asarray(np.interp(np.arange(len(time)), fresh, time[fresh]))


def _unrounded_steps(ink: Ink) -> Floats:
    """The time from each point to the next, where a browser has rounded its clock, with or without jitter.

    A device reports at a steady rate, so the count of points tells the time better than their stamps do. This is
    Whittaker's smoother: times near the stamps, whose steps stay near the mean step until the pen lifts or rests.
    """
    from scipy.linalg import solveh_banded

    steps, tick = np.diff(ink.time), ink.clock_step
    steady = (np.diff(ink.stroke) == 0) & (steps < 2.5 * tick)  # jitter can skip one tick
    period = steps[steady].mean() or tick / len(steps)
    stiffness = np.pad(steady * (CLOCK_SMOOTHING * tick / period) ** 2, 1)
    bands = [-stiffness[:-1], 1 + stiffness[:-1] + stiffness[1:]]
    steps = np.maximum(np.diff(solveh_banded(bands, ink.time - period * np.diff(stiffness))), period / 4)
    # No points tell how long a lift took, and the stamps may say no time at all. The pen is hardly faster in the air.
    distances = np.hypot(*np.diff(ink.points, axis=0).T)
    fast = np.percentile((distances / steps)[steady], 90) or np.inf
    return np.asarray(np.where(steady, steps, np.maximum(steps, np.maximum(distances / fast, period))))
