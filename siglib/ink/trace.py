"""What the ink matcher starts from: the track, centred and scaled. It needs no weights."""

from dataclasses import dataclass, replace

import numpy as np

from siglib.errors import InputError, blaming
from siglib.ink.resampling import Track, resample
from siglib.shape.geometry import check_not_straight
from siglib.shape.line import Line
from siglib.signature import Floats, Ink

MIN_POSITIONS = 10
LINE_POINTS = 1200
LINE_SIZE = 150  # root mean square radius in pixels, about that of a scan


@dataclass(frozen=True)
class InkTrace:
    track: Track  # centred, with a root mean square radius of 1
    y_direction_known: bool

    @property
    def line(self) -> Line:
        return line_on_paper(self.track)

    def both_ways_up(self) -> tuple[Track, Track]:
        return self.track, replace(self.track, points=self.track.points * [1, -1])


def ink_trace(ink: Ink) -> InkTrace:
    """Raises InputError if the ink is no signature."""

    def compute() -> InkTrace:
        with blaming(ink.name):
            _check_not_a_dot(ink)
            check_not_straight(ink.points, "ink")
            track = resample(ink)
        points = track.points - track.points.mean(axis=0)
        points /= np.sqrt((points**2).sum(axis=1).mean())
        return InkTrace(replace(track, points=points), ink.y_direction_known)

    return ink.memoised("trace", compute)


def line_on_paper(track: Track) -> Line:
    """What the pen left on the paper."""
    steps = _steps(track) * (track.down[1:] & track.down[:-1])
    along = np.append(0, np.cumsum(steps if steps.sum() > 1 else _steps(track)))  # ink of dots alone is joined up
    wanted = (np.arange(LINE_POINTS) + 0.5) * along[-1] / LINE_POINTS
    points = np.column_stack([np.interp(wanted, along, axis) for axis in track.points.T]) * LINE_SIZE
    moves = np.diff(track.points, axis=0)[np.searchsorted(along, wanted) - 1]
    return Line(points, moves / np.hypot(*moves.T)[:, None], np.full(LINE_POINTS, along[-1] * LINE_SIZE / LINE_POINTS))


def _steps(track: Track) -> Floats:
    return np.asarray(np.hypot(*np.diff(track.points, axis=0).T))


def _check_not_a_dot(ink: Ink) -> None:
    # Units are unknown, so a resting pen's jitter shows as an extent that is tiny beside its own coordinates too.
    extent = np.ptp(ink.points, axis=0).max()
    jitter = extent < min(8, 0.03 * np.abs(ink.points).max())
    if jitter or len(np.unique(ink.x + 1j * ink.y)) < MIN_POSITIONS:
        raise InputError("the ink holds only a dot or a short mark, not a signature.")
