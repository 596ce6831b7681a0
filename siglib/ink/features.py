"""How the pen moved, as series that do not depend on size, position or device."""

import cv2
import numpy as np

from siglib.ink.resampling import RATE, Track
from siglib.signature import Floats

PLAIN = 13  # the first channels, which are compared as they are as well as through the network


def speed(points: Floats) -> Floats:
    """The pen's speed at each sample, by central differences, in the points' unit per sample.

    Parameters
    ----------
    points : ndarray of shape (samples, 2)
        Evenly spaced in time, such as `trace_of(ink).track.points`.

    Examples
    --------
    >>> speed(np.array([[0.0, 0], [3, 4], [6, 8]]))
    array([5., 5., 5.])
    """
    return np.asarray(np.linalg.norm(np.gradient(points, axis=0), axis=1))


def movement_channels(track: Track, *, with_pressure: bool) -> Floats:
    """(samples, 17): twelve with mean 0 and deviation 1, pen-down, and four that keep the tempo."""
    velocity = _change(track.points.T)
    pace = np.hypot(*velocity)
    usual = pace.mean()
    heading = velocity / (pace + 0.05 * usual)  # fades out as the pen stops, where it would be noise
    swing = _change(heading)
    turning, speeding = heading[0] * swing[1] - heading[1] * swing[0], _change(pace)
    bends = [turning, speeding, pace * turning]
    pressure = track.pressure * with_pressure
    standard = np.array([*track.points.T, pace, *heading, *bends, *velocity, np.log(pace + 0.1 * usual), pressure])
    standard -= standard.mean(axis=1, keepdims=True)
    standard /= standard.std(axis=1, keepdims=True) + 1e-6
    slowest = pace + 0.2 * usual
    tempo = np.tanh([4 * speeding / slowest, 4 * turning, 8 * _change(speeding) / slowest, 8 * _change(turning)])
    return np.vstack([standard, 2 * track.down - 1.5, tempo]).T.astype(np.float32)


def hesitation(track: Track) -> Floats:
    """Two signs of a forger, as logarithms: a slower rhythm, and more time in the air.

    The rhythm is jerk over acceleration, which for a steady swing is its frequency.
    """
    smooth = cv2.GaussianBlur(track.points, (1, 0), 0, sigmaY=1, borderType=cv2.BORDER_REPLICATE)
    acceleration = _change(_change(np.asarray(smooth, float).T))
    on_paper = track.down if track.down.any() else ~track.down
    jerk, push = (np.hypot(*series)[on_paper].mean() + 1e-9 for series in (_change(acceleration), acceleration))
    rate = (len(track.down) - 1) / track.seconds / RATE
    return np.array([-np.log(jerk / push * rate), np.log((1 - track.down.mean()) * track.seconds + 0.2) / 3])


def _change(series: Floats) -> Floats:
    """np.gradient along the last axis, without its cost of starting."""
    change = np.empty_like(series)
    change[..., 1:-1] = (series[..., 2:] - series[..., :-2]) / 2
    change[..., 0], change[..., -1] = series[..., 1] - series[..., 0], series[..., -1] - series[..., -2]
    return change
