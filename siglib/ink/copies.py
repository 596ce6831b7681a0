"""Whether two pen movements are one act of signing: cut, warped, disturbed or replayed at another tempo.

A smooth change of time and place lays one on the other. A hand that signs anew differs in its quickest details.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from siglib.ink.resampling import Track
from siglib.shape.geometry import gaussian_bumps
from siglib.signature import Floats, Mask

# The log odds of a copy, from `evidence`. `python -m training.cue_weights` fits them.
WEIGHTS = np.array([-7.43, 5.04, 2.33, -4.59, -4.9, -38.52])

TEMPO_SPACING, DRIFT_SPACING = 35, 12  # samples between the bumps that may change the tempo, and the position
MAX_BUMPS = 40
WARP_BUMPS, WARP_WIDTH = 16, 0.45  # on the paper, in root mean square radii
SAME_PATH = 0.08  # mean gap at equal shares of the path, up to which that pairing tells the angle between two
UNALTERED_PATH = 0.03
SKIP = 0.7  # what the alignment pays for a sample that was cut off
STEPS = 3  # in fitting the tempo
HOPELESS = (0.4, 0.3, 0.25, 0.25)  # the share of detail that differs, before each step and after the last
MIN_SAMPLES = 20
UNEVEN_TEMPO, DIFFERING_PRESSURE = 0.5, 0.2  # what nearly all fresh signatures exceed: in samples, and as a share


@dataclass(frozen=True)
class Movement:
    """What the comparison needs of a track."""

    track: Track

    @cached_property
    def points(self) -> Floats:
        """Without the device's jitter."""
        return _smooth(self.track.points, 1.5)

    @cached_property
    def motion(self) -> Floats:
        """(samples, 6): position, velocity and acceleration."""
        velocity = np.gradient(self.points, axis=0)
        return np.hstack([self.points, velocity, np.gradient(velocity, axis=0)])

    @cached_property
    def channels(self) -> Floats:
        """(8, samples), for a first alignment. They hardly change with a cut or a slow drift."""
        velocity, swing = self.motion[:, 2:4].T, _detail(self.points, 8).T
        pace = np.hypot(*velocity)
        heading, pace = velocity / (pace + 0.2 * pace.mean()), np.log(pace / pace.mean() + 0.2)
        return np.vstack(
            [1.5 * heading, 0.7 * swing / np.hypot(*swing).mean(), pace, self.track.down, 0.3 * self.points.T]
        )

    @cached_property
    def even_positions(self) -> Floats:
        """At equal shares of the path, centred."""
        along = np.append(0, np.cumsum(np.hypot(*np.diff(self.points, axis=0).T)))
        positions = _at(np.linspace(0, along[-1], 256), self.points, along)
        return np.asarray(positions - positions.mean(axis=0))

    @cached_property
    def detail(self) -> float:
        """The size of its quickest details."""
        return _size(_detail(self.points, 3))

    @cached_property
    def jitter(self) -> float:
        """The size of what is quicker than any hand, beside that."""
        return _size(_detail(_detail(self.track.points, 1), 1)) / self.detail

    @cached_property
    def on_paper(self) -> Mask:
        """Well clear of the jumps between strokes, which are straight in every signature."""
        clear: Mask = _smooth(self.track.down[:, None].astype(float), 1.5)[:, 0] > 0.9
        return clear if clear.sum() >= MIN_SAMPLES else np.ones_like(clear)


def copy_odds(first: Movement, ways_up: Sequence[Movement], *, altered: bool) -> float:
    """`ways_up` is the other one, and also upside down if a file does not say which way y points."""
    ours, theirs = first.even_positions, ways_up[0].even_positions
    left, _, right = np.linalg.svd(theirs.T @ ours)
    gap = np.abs(theirs @ left @ right - ours).mean()
    if gap > UNALTERED_PATH and not altered:
        return -np.inf
    if gap < SAME_PATH:
        ways_up = [Movement(replace(ways_up[0].track, points=ways_up[0].track.points @ left @ right))]
    return max((float(found @ WEIGHTS) for found in evidence(first, ways_up)), default=-np.inf)


def evidence(first: Movement, ways_up: Sequence[Movement]) -> Iterator[Floats]:
    """If they nearly fit, as logarithms: the detail that differs, the jitter, the duration, the tempo, the pressure.

    Jitter blurs the details of a copy, and a short movement is one that a hand can nearly repeat. The last two count
    only where they agree better than a hand's, since whoever alters a copy can change or drop them.
    """
    second, paired = _aligned(first, ways_up)
    tempo, drift = _bumps(len(paired), TEMPO_SPACING), _bumps(len(paired), DRIFT_SPACING)
    moments, trust = _robustly_fitted(tempo, paired, (6, 3, 1.5, 1))
    centres = second.points[np.linspace(0, len(second.points) - 1, WARP_BUMPS).astype(int)]
    for step in range(STEPS + 1):
        shared = first.on_paper & (moments > 1) & (moments < len(second.points) - 2)
        if shared.sum() < MIN_SAMPLES / 2:
            return
        points, velocity, acceleration = np.hsplit(_at(moments, second.motion), 3)
        # The acceleration takes up the blur that another tempo or sampling rate brings.
        basis = np.hstack([3 * points, drift, 0.3 * gaussian_bumps(points, centres, WARP_WIDTH), 10 * acceleration])
        wanted = np.hstack([first.points, velocity[:, :1] * tempo, velocity[:, 1:] * tempo])
        misses, slopes = np.hsplit(wanted - _fitted(basis, wanted, trust * shared), [2])
        differing = _size(_detail(misses, 3)[shared]) / first.detail
        if differing > HOPELESS[step]:
            return
        if step < STEPS:
            moments = moments + tempo @ _retimed(misses, slopes, trust * shared)
            trust = 1 / (1 + (np.hypot(*misses.T) / (2 * _size(misses[shared]))) ** 2)
    steady = _robustly_fitted(tempo[shared, -2:], moments[shared], (3, 1, 0.5))[0]
    uneven = np.quantile(np.abs(steady - moments[shared]), 0.7) / UNEVEN_TEMPO
    pressure = _pressure_differs(first.track, second.track, moments, shared) / DIFFERING_PRESSURE
    measures = [differing, 100 * first.jitter, shared.sum(), *np.clip([uneven, pressure], 0.1, 1)]
    yield np.append(np.log(np.add(measures, 0.01)), 1)


def _pressure_differs(ours: Track, theirs: Track, moments: Floats, shared: Mask) -> float:
    """In its changes from sample to sample, as a share of them. Infinite if it hardly changes, or is missing."""
    changes, their_changes = np.diff([ours.pressure[shared], _at(moments[shared], theirs.pressure[:, None])[:, 0]])
    usual = np.median(np.abs(changes))
    return float(np.median(np.abs(changes - their_changes)) / usual) if usual > 1e-3 else np.inf


def _aligned(first: Movement, ways_up: Sequence[Movement]) -> tuple[Movement, Floats]:
    """The way up that fits, and its sample that goes with each of `first`'s."""
    from siglib.ink.alignment import align  # numba takes a moment to load, and scans never need it

    second, (_, rows, columns) = min(
        ((one, align(first.channels, one.channels, skip=SKIP)) for one in ways_up), key=lambda way: way[1][0]
    )
    return second, np.bincount(rows, columns) / np.bincount(rows)


def _retimed(misses: Floats, slopes: Floats, weights: Floats) -> Floats:
    """One Gauss-Newton step for the heights of the tempo's bumps."""
    slopes = np.vstack(np.hsplit(slopes, 2))
    weighted = slopes.T * np.tile(weights, 2)
    normal = weighted @ slopes
    damping = (1e-3 * normal.diagonal().mean() + 1e-12) * np.eye(len(normal))
    return np.asarray(np.linalg.solve(normal + damping, weighted @ misses.T.ravel()))


def _robustly_fitted(basis: Floats, values: Floats, scales: Sequence[float]) -> tuple[Floats, Floats]:
    """With the trust in each value, which falls with its miss on ever finer scales."""
    trust = np.ones(len(values))
    for scale in scales:
        fit = _fitted(basis, values, trust)
        trust = 1 / (1 + ((fit - values) / scale) ** 2) ** 2
    return fit, trust


def _fitted(basis: Floats, values: Floats, weights: Floats) -> Floats:
    """By weighted ridge regression."""
    weighted = basis.T * weights
    return np.asarray(basis @ np.linalg.solve(weighted @ basis + 1e-3 * np.eye(len(weighted)), weighted @ values))


def _bumps(samples: int, spacing: int) -> Floats:
    """(samples, functions): Gaussian bumps in time, a slope, and last a constant."""
    count = min(max(round(samples / spacing), 2), MAX_BUMPS)
    time = np.linspace(0, count, samples)[:, None]
    bumps = gaussian_bumps(time, np.arange(-1.0, count + 2)[:, None], 1)
    return np.column_stack([bumps, 3 * time / count, np.full(samples, 3)])


def _at(wanted: Floats, series: Floats, given: Floats | None = None) -> Floats:
    given = np.arange(len(series), dtype=float) if given is None else given
    return np.column_stack([np.interp(wanted, given, column) for column in series.T])


def _smooth(points: Floats, samples: float) -> Floats:
    points = np.ascontiguousarray(points, float)
    return np.asarray(cv2.GaussianBlur(points, (1, 0), 0, sigmaY=samples, borderType=cv2.BORDER_REPLICATE))


def _detail(points: Floats, samples: float) -> Floats:
    return points - _smooth(points, samples)


def _size(vectors: Floats) -> float:
    return float(np.sort(np.hypot(*vectors.T))[len(vectors) // 2]) + 1e-9
