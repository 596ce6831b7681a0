"""Whether two centre lines are one act of signing: cut, turned, warped, resized or scanned again.

A smooth warp lays one line on the other. A hand that signs anew differs in details that no such warp makes up for.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np

from siglib.shape.line import Line
from siglib.shape.outline import Outline
from siglib.signature import Floats, Integers
from siglib.strokes import gaussian_bumps, squared_distances

# The log odds of a copy, from `evidence`. `python -m benchmarks.cue_weights` fits them.
WEIGHTS = np.array([-8.85, -2.62, -0.49, -3.64, 2.87, 0.31])

BUMPS, BUMP_WIDTH = 40, 60  # of the warp; the width, like all lengths here, is in working pixels
# Round by round: the gap that still pulls at full strength, and the gap at which a guess is given up.
WARP_ROUNDS = ((4, 3.2), (3, 1.9), (2, 1.5), (2, 1.4), (1.5, 1.3), (1, 1.2), (1, 1.2))
AFFINE_ROUNDS = (16, 9, 6, 5, 4, 4, 3, 3)  # only the latter
SHARED = 0.6  # of a line must lie on the other; the rest may have been cut off or added
ON_THE_LINE, FAR = 2, 4
SETTLED = 4  # log odds from which no other guess is tried
ROUND = 0.6  # narrowest deviation over widest, above which the main axis says little


@dataclass(frozen=True)
class Writing:
    """What the comparison needs of a scan."""

    line: Line
    outline: Outline
    features: Floats  # of each point, as `CentreLine.touch` gives them
    source_size: float


def copy_odds(first: Writing, second: Writing, *, altered: bool) -> float:
    best = -np.inf
    for found in evidence(first, second, altered=altered):
        if (best := max(best, float(found @ WEIGHTS))) > SETTLED:
            break
    return best


def evidence(first: Writing, second: Writing, *, altered: bool = True) -> Iterator[Floats]:
    """For each warp that nearly fits, as logarithms: the gap, how unlike the lines bow and darken, size and length.

    A small picture blurs the details of a copy, and a short line is one that a hand can nearly repeat.
    """
    length = max(one.line.relative_length for one in (first, second))
    for warp in chain(_by_landmarks(first, second) if altered else (), _by_axes(first, second)):
        if warp.tighten(first, second.line):
            unlike = _differences(warp, first, second)
            yield np.append(np.log([*unlike, min(first.source_size, second.source_size), length]), 1)


class _Warp:
    """An affine map, and Gaussian bumps around the landmarks that are spread farthest."""

    def __init__(self, affine: Floats, landmarks: Floats) -> None:
        self.linear, self._shift, self._centres = affine[:2], affine[2], landmarks[:BUMPS]
        self._weights: Floats = np.zeros((BUMPS + 3, 2))

    def __call__(self, points: Floats, basis: Floats | None = None) -> Floats:
        bumps = (self._basis(points) if basis is None else basis) @ self._weights
        return np.asarray(points @ self.linear + self._shift + bumps)

    def fit(self, points: Floats, targets: Floats, trust: Floats) -> float:
        """To pairs of which some are wrong, by reweighted least squares. Returns the median miss."""
        basis = self._basis(points)
        moves = targets - self(points, basis)
        for scale in (12, 8, 6):
            weighted = basis.T * trust
            self._weights = np.linalg.solve(weighted @ basis + 0.3 * np.eye(len(weighted)), weighted @ moves)
            misses = np.hypot(*(moves - basis @ self._weights).T)
            trust = 1 / (1 + (misses / scale) ** 2) ** 2
        return _quantile(misses, 0.5)

    def tighten(self, ours: Writing, theirs: Line) -> bool:
        """By iterated closest points, which may slide along the line (Chen and Medioni, 1992). False if hopeless."""
        chosen = np.append(ours.outline.marks, np.linspace(0, len(ours.line.points) - 1, 160).astype(int))
        points, ahead = ours.line.points[chosen], ours.line.points[chosen] + ours.line.directions[chosen]
        basis, basis_ahead = self._basis(points), self._basis(ahead)
        targets, count = _with_heading(theirs.points, theirs.directions), len(self._weights)
        for scale, hopeless in WARP_ROUNDS:
            laid = self(points, basis)
            nearest = _nearest(_with_heading(laid, self(ahead, basis_ahead) - laid), targets)
            offsets = theirs.points[nearest] - laid
            gaps = np.hypot(*offsets.T)
            if _quantile(gaps, SHARED) > hopeless:
                return False
            trust, across = 1 / (1 + (gaps / (1.5 * scale)) ** 2), theirs.directions[nearest, ::-1] * [1, -1]
            slopes, stiffness = np.hstack([basis * across[:, :1], basis * across[:, 1:]]), 2e-3 * scale**2
            normal = (slopes.T * trust) @ slopes + stiffness * np.eye(2 * count)
            pull = (trust * (offsets * across).sum(axis=1)) @ slopes - stiffness * self._weights.T.ravel()
            friction = 0.02 * basis.T * trust  # or a straight stretch would slide away
            normal[:count, :count] += (held := friction @ basis)
            normal[count:, count:] += held
            self._weights += np.linalg.solve(normal, pull + (friction @ offsets).T.ravel()).reshape(2, -1).T
        return True

    def _basis(self, points: Floats) -> Floats:
        affine = [(points - self._centres.mean(axis=0)) / 10, np.full(len(points), 20.0)]  # large, so hardly held back
        return np.column_stack([*affine, gaussian_bumps(points, self._centres, BUMP_WIDTH)])


def _by_landmarks(ours: Writing, theirs: Writing) -> Iterator[_Warp]:
    """A first guess from those that look alike, which survives a cut and a warp."""
    first, second = ours.outline, theirs.outline
    like = first.histograms @ second.histograms.T - 0.05 * squared_distances(first.places, second.places)
    landmarks, counterparts = ours.line.points[first.marks], theirs.line.points[second.marks[like.argmax(axis=1)]]
    found, fitting = cv2.estimateAffine2D(landmarks, counterparts, ransacReprojThreshold=20, maxIters=100)
    if found is not None:
        warp = _Warp(np.asarray(found, float).T, landmarks)
        if warp.fit(landmarks, counterparts, np.asarray(fitting, float).ravel()) < 10:
            yield warp


def _by_axes(ours: Writing, theirs: Writing) -> Iterator[_Warp]:
    """First guesses from the main axes, at any angle."""
    landmarks = ours.line.points[ours.outline.marks]
    (our_centre, our_spread, our_axes), (centre, spread, axes) = ours.line.moments, theirs.line.moments
    zooms = np.sqrt(spread / our_spread)
    if abs(np.log(zooms[0] / zooms[1])) < 0.15:
        angle = np.arctan2(*axes[::-1, 1]) - np.arctan2(*our_axes[::-1, 1])
        tries = 12 if our_spread[0] > ROUND**2 * our_spread[1] else 2
        for turned in angle + np.arange(tries) * 2 * np.pi / tries:
            turn = zooms[1] * np.array([[np.cos(turned), np.sin(turned)], [-np.sin(turned), np.cos(turned)]])
            affine = _refined(np.vstack([turn, centre - our_centre @ turn]), landmarks[:64], theirs.line.points)
            if affine is not None:
                yield _Warp(affine, landmarks)


def _refined(affine: Floats, landmarks: Floats, line: Floats) -> Floats | None:
    """By iterated closest points."""
    landmarks = np.column_stack([landmarks, np.ones(len(landmarks))])
    for hopeless in AFFINE_ROUNDS:
        targets = line[_nearest(landmarks @ affine, line)]
        gaps = np.hypot(*(landmarks @ affine - targets).T)
        if _quantile(gaps, 0.7) > hopeless:
            return None
        weights = 1 / (1 + gaps[:, None] / 2)
        # The points slide along the line only slowly, so each step goes further than it has to.
        affine = affine + 1.6 * (np.linalg.lstsq(landmarks * weights, targets * weights)[0] - affine)
    return affine


def _differences(warp: _Warp, ours: Writing, theirs: Writing) -> list[float]:
    """The gap from the line that is covered better, and 1 less the correlations of bow and of darkness."""
    laid, line = warp(ours.line.points), theirs.line
    nearest, there = _gaps(laid[::3], line.points, line.directions)
    back = _gaps(line.points[::3], laid, _unit(ours.line.directions @ warp.linear))[1]
    shared = there <= max(ON_THE_LINE, _quantile(there, 0.2))
    first, second = ours.features[::3][shared], theirs.features[nearest[shared]]
    bow = _unlikeness((first[:, :2] @ warp.linear).ravel(), second[:, :2].ravel())
    gap = min(np.minimum(gaps, FAR).mean() for gaps in (there, back))
    return [gap + 0.01, bow, _unlikeness(first[:, 4], second[:, 4])]


def _gaps(points: Floats, line: Floats, directions: Floats) -> tuple[Integers, Floats]:
    """To the line between its points, which lie about a pixel apart."""
    nearest = _nearest(points, line)
    offsets, along = line[nearest] - points, directions[nearest]
    beyond = np.abs((offsets * along).sum(axis=1)) - 0.8
    return nearest, np.hypot(offsets[:, 0] * along[:, 1] - offsets[:, 1] * along[:, 0], beyond.clip(0))


def _unlikeness(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(1.001 - first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def _with_heading(points: Floats, directions: Floats) -> Floats:
    """So that a point is not paired with a line that crosses its own. Twice the angle, since a line has no sense."""
    x, y = _unit(directions).T
    return np.column_stack([points, 4 * (x * x - y * y), 8 * x * y]).astype(np.float32)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.hypot(*vectors.T)[:, None] + 1e-9))


def _nearest(points: Floats, line: Floats) -> Integers:
    return np.asarray(squared_distances(points.astype(np.float32), line.astype(np.float32)).argmin(axis=1))


def _quantile(values: Floats, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))])
