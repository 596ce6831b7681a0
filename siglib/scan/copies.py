"""Whether two centre lines are one and the same act of signing: cut, turned, resized or scanned again."""

from collections.abc import Iterator

import cv2
import numpy as np

from siglib.shape.line import Line
from siglib.shape.outline import Outline
from siglib.signature import Floats
from siglib.strokes import squared_distances

SHARED = 0.7  # of either line must lie on the other; the rest may have been cut off or added
HOPELESS = (16, 9, 6, 5, 4, 4, 3, 3, 3, 2, 2, 2)  # the gap in pixels, round by round, at which a guess is given up
SETTLED = 0.6  # a gap that no other guess can improve on
FIRST_MARKS = 64  # these are spread evenly too, and enough to find the map
ROUND = 0.6  # narrowest deviation over widest, above which the main axis says little


def gap(first: Line, second: Line, outlines: tuple[Outline, Outline]) -> float:
    """How far apart two lines lie after the best affine map, in pixels. Infinite if far."""
    ours, theirs = first.points, second.points
    marks, their_marks = ours[outlines[0].marks], theirs[outlines[1].marks]
    best = np.inf
    for guess in _guesses(first, second, outlines):
        mapping = _refined(guess, marks[:FIRST_MARKS], theirs)
        if mapping is not None and abs(np.linalg.det(mapping[:2])) > 0.1:
            there = _nearest(marks @ mapping[:2] + mapping[2], theirs)[1]
            back = _nearest((their_marks - mapping[2]) @ np.linalg.inv(mapping[:2]), ours)[1]
            best = min(best, max(min(_most(there), _most(back)), float(np.median(back)), float(np.median(there))))
        if best < SETTLED:
            break
    return best


def _guesses(ours: Line, theirs: Line, outlines: tuple[Outline, Outline]) -> Iterator[Floats]:
    """(3, 2) maps: from landmarks that look alike, which survives a cut; then from the main axes, at any angle."""
    first, second = outlines
    like = first.histograms @ second.histograms.T - 0.05 * squared_distances(first.places, second.places)
    pairs = ours.points[first.marks], theirs.points[second.marks[like.argmax(axis=1)]]
    found = cv2.estimateAffinePartial2D(*pairs, ransacReprojThreshold=12, maxIters=100, refineIters=2)[0]
    if found is not None:
        yield np.asarray(found, float).T
    (our_centre, our_spread, our_axes), (their_centre, their_spread, their_axes) = ours.moments, theirs.moments
    zooms = np.sqrt(their_spread / our_spread)
    if abs(np.log(zooms[0] / zooms[1])) < 0.15:
        angle = np.arctan2(*their_axes[::-1, 1]) - np.arctan2(*our_axes[::-1, 1])
        tries = 12 if our_spread[0] > ROUND**2 * our_spread[1] else 2
        for turned in angle + np.arange(tries) * 2 * np.pi / tries:
            turn = zooms[1] * np.array([[np.cos(turned), np.sin(turned)], [-np.sin(turned), np.cos(turned)]])
            yield np.vstack([turn, their_centre - our_centre @ turn])


def _refined(mapping: Floats, marks: Floats, line: Floats) -> Floats | None:
    """By iterated closest points."""
    marks = np.column_stack([marks, np.ones(len(marks))])
    for limit in HOPELESS:
        targets, gaps = _nearest(marks @ mapping, line)
        if _most(gaps) > limit:
            return None
        weights = 1 / (1 + gaps[:, None] / 2)
        # The points slide along the line only slowly, so each step goes further than it has to.
        mapping = mapping + (1.6 if limit > 2 else 1) * (
            np.linalg.lstsq(marks * weights, targets * weights)[0] - mapping
        )
    return mapping


def _nearest(points: Floats, line: Floats) -> tuple[Floats, Floats]:
    targets = line[squared_distances(points.astype(np.float32), line).argmin(axis=1)]
    return targets, np.hypot(*(points - targets).T)


def _most(gaps: Floats) -> float:
    return float(np.sort(gaps)[int(SHARED * len(gaps))])
