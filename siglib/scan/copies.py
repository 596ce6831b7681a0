"""Whether two centre lines are one act of signing: cut, turned, warped, resized or scanned again.

Either an affine map lays most of one line exactly on the other, or a smooth warp lays all of it there, down to the
details in which a hand that signs anew differs.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from siglib.shape.geometry import gaussian_bumps, squared_distances
from siglib.shape.line import Line
from siglib.shape.outline import Outline
from siglib.signature import Floats, Integers

# The log odds of a copy, from `evidence`. `python -m training.cue_weights` fits them.
WEIGHTS = np.array([-8.85, -2.62, -0.49, -3.64, 2.87, 0.31])

BUMPS, BUMP_WIDTH = 40, 60  # of the warp; the width, like all lengths here, is in working pixels
# Round by round: the gap that still pulls at full strength, and the gap at which a guess is given up.
WARP_ROUNDS = ((4, 3.2), (3, 1.9), (2, 1.5), (2, 1.4), (1.5, 1.3), (1, 1.2), (1, 1.2))
SHARED = 0.6  # of a line must lie on the other; the rest may have been cut off or added
ON_THE_LINE, FAR = 2, 4

AFFINE_ROUNDS = (16, 9, 6, 5, 4, 4, 3, 3, 3, 2, 2, 2)  # the gap at which a guess is given up
EXACTLY_SHARED = 0.7
EXACT_GAPS, EXACT_LENGTHS = (0.8, 1.5), (11, 21)  # for a short line, which a hand can nearly repeat, and a long one
SHARP_SIZE = 300  # a smaller picture's own pixels are coarser than the working ones
EXACT_ODDS = 12.0
ROUND = 0.6  # narrowest deviation over widest, above which the main axis says little


@dataclass(frozen=True)
class Writing:
    """What the comparison needs of a scan."""

    line: Line
    outline: Outline
    features: Floats  # of each point, as `CentreLine.stroke_features` gives them
    source_size: float


def copy_odds(first: Writing, second: Writing, *, altered: bool) -> float:
    pairs = _putative_matches(first, second)
    if any(_is_exact(first, second, guess) for guess in _affine_guesses(first, second, pairs)):
        return EXACT_ODDS
    found = evidence(first, second, pairs) if altered else None
    return -np.inf if found is None else float(found @ WEIGHTS)


def evidence(first: Writing, second: Writing, pairs: tuple[Floats, Floats] | None = None) -> Floats | None:
    """If a warp nearly fits, as logarithms: the gap, how unlike the lines bow and darken, the size and the length.

    A small picture blurs the details of a copy, and a short line is one that a hand can nearly repeat.
    """
    keypoints, counterparts = pairs or _putative_matches(first, second)
    found, fitting = cv2.estimateAffine2D(keypoints, counterparts, ransacReprojThreshold=20, maxIters=100)
    if found is None:
        return None
    warp = _Warp(np.asarray(found, float).T, keypoints)
    if warp.fit(keypoints, counterparts, np.asarray(fitting, float).ravel()) > 10 or not warp.tighten(
        first, second.line
    ):
        return None
    return np.append(np.log([*_differences(warp, first, second), *_size_and_length(first, second)]), 1)


class _Warp:
    """An affine map, and Gaussian bumps around the keypoints that are spread farthest."""

    def __init__(self, affine: Floats, keypoints: Floats) -> None:
        self.linear, self._shift, self._centres = affine[:2], affine[2], keypoints[:BUMPS]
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
        chosen = np.append(ours.outline.keypoint_indices, np.linspace(0, len(ours.line.points) - 1, 160).astype(int))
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


def _putative_matches(ours: Writing, theirs: Writing) -> tuple[Floats, Floats]:
    """Our keypoints, and for each the one of theirs that looks most like it."""
    first, second = ours.outline, theirs.outline
    like = first.histograms @ second.histograms.T - 0.05 * squared_distances(first.positions, second.positions)
    return ours.line.points[first.keypoint_indices], theirs.line.points[second.keypoint_indices[like.argmax(axis=1)]]


def _size_and_length(*both: Writing) -> tuple[float, float]:
    return min(one.source_size for one in both), max(one.line.relative_length for one in both)


def _affine_guesses(ours: Writing, theirs: Writing, pairs: tuple[Floats, Floats]) -> Iterator[Floats]:
    """(3, 2) maps: from keypoints that look alike, which survives a cut; then from the main axes, at any angle."""
    found = cv2.estimateAffinePartial2D(*pairs, ransacReprojThreshold=12, maxIters=100, refineIters=2)[0]
    if found is not None:
        yield np.asarray(found, float).T
    (our_centre, our_spread, our_axes), (centre, spread, axes) = ours.line.moments, theirs.line.moments
    zooms = np.sqrt(spread / our_spread)
    if abs(np.log(zooms[0] / zooms[1])) < 0.15:
        angle = np.arctan2(*axes[::-1, 1]) - np.arctan2(*our_axes[::-1, 1])
        tries = 12 if our_spread[0] > ROUND**2 * our_spread[1] else 2
        for turned in angle + np.arange(tries) * 2 * np.pi / tries:
            turn = zooms[1] * np.array([[np.cos(turned), np.sin(turned)], [-np.sin(turned), np.cos(turned)]])
            yield np.vstack([turn, centre - our_centre @ turn])


def _is_exact(ours: Writing, theirs: Writing, guess: Floats) -> bool:
    """The same line to within about a pixel, whatever else was added to either."""
    keypoints, their_keypoints = (one.line.points[one.outline.keypoint_indices] for one in (ours, theirs))
    affine = _refined(guess, keypoints[:64], theirs.line.points)
    if affine is None or abs(np.linalg.det(affine[:2])) < 0.1:
        return False
    laid = keypoints @ affine[:2] + affine[2], (their_keypoints - affine[2]) @ np.linalg.inv(affine[:2])
    lines = theirs.line.points, ours.line.points
    gaps = [np.hypot(*(own - line[_nearest(own, line)]).T) for own, line in zip(laid, lines, strict=True)]
    gap = max(min(_quantile(own, EXACTLY_SHARED) for own in gaps), *(_quantile(own, 0.5) for own in gaps))
    size, length = _size_and_length(ours, theirs)
    return bool(gap < np.interp(length, EXACT_LENGTHS, EXACT_GAPS) * np.clip(SHARP_SIZE / size, 1, 1.5))


def _refined(affine: Floats, keypoints: Floats, line: Floats) -> Floats | None:
    """By iterated closest points."""
    keypoints = np.column_stack([keypoints, np.ones(len(keypoints))])
    for hopeless in AFFINE_ROUNDS:
        targets = line[_nearest(keypoints @ affine, line)]
        gaps = np.hypot(*(keypoints @ affine - targets).T)
        if _quantile(gaps, EXACTLY_SHARED) > hopeless:
            return None
        weights = 1 / (1 + gaps[:, None] / 2)
        # The points slide along the line only slowly, so each step goes further than it has to.
        affine = affine + (1.6 if hopeless > 2 else 1) * (
            np.linalg.lstsq(keypoints * weights, targets * weights)[0] - affine
        )
    return affine


def _differences(warp: _Warp, ours: Writing, theirs: Writing) -> list[float]:
    """The gap from the line that is covered better, and 1 less the correlations of bow and of darkness."""
    laid, line = warp(ours.line.points), theirs.line
    nearest, there = _gaps(laid[::3], line.points, line.directions)
    back = _gaps(line.points[::3], laid, _unit(ours.line.directions @ warp.linear))[1]
    shared = there <= max(ON_THE_LINE, _quantile(there, 0.2))
    first, second = ours.features[::3][shared], theirs.features[nearest[shared]]
    bow = _decorrelation((first[:, :2] @ warp.linear).ravel(), second[:, :2].ravel())
    gap = min(np.minimum(gaps, FAR).mean() for gaps in (there, back))
    return [gap + 0.01, bow, _decorrelation(first[:, 4], second[:, 4])]


def _gaps(points: Floats, line: Floats, directions: Floats) -> tuple[Integers, Floats]:
    """To the line between its points, which lie about a pixel apart."""
    nearest = _nearest(points, line)
    offsets, along = line[nearest] - points, directions[nearest]
    beyond = np.abs((offsets * along).sum(axis=1)) - 0.8
    return nearest, np.hypot(offsets[:, 0] * along[:, 1] - offsets[:, 1] * along[:, 0], beyond.clip(0))


def _decorrelation(first: Floats, second: Floats) -> float:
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
