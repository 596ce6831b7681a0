"""Where the signatures on a page are, which way is up, and how far the page is askew."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from siglib.detection.boxes import diagonal, intersection_over_union, part, shared, turned_box, widened
from siglib.detection.networks import CELL, PAGE_AREA, as_input, flat_field, run, shrunk, sigmoid
from siglib.signature import Box, Floats, Pixels

CONFIDENT = 0.65  # from which a box is used without asking
BEYOND_DOUBT = 0.9  # below which the page is looked at in other sizes too
OTHER_SIZES = (0.8, 1.3)
MIN_CONFIDENCE = 0.3  # from which it is offered
MAX_DETECTIONS = 100
MAX_SIDE = 2000  # of what the network sees, however narrow the page
SURE_TURN = 6  # odds against the next likeliest way up
MIN_MARKS = 50  # with fewer, there is too little print to show which way is up
CROP_SIDE = 420  # the longer side at which a crop around a signature is seen
LARGE = 280  # diagonal, as the network sees it, from which a signature may need such a look from afar
SKEWS = np.arange(-20, 20.1, 0.5)


@dataclass(frozen=True)
class Detection:
    box: Box
    confidence: float


@dataclass(frozen=True)
class Layout:
    """What the detector makes of a page."""

    detections: list[Detection]  # in the page's own pixels, the most confident first
    turns: int  # by which np.rot90 makes the page upright
    turn_known: bool
    rest: Pixels  # the upright page's darkness, as the network saw it, without the detections

    @cached_property
    def skew(self) -> float:
        """The degrees, anticlockwise, that would level print and rules: their rows are then at their sharpest."""
        rows, columns = np.divmod(np.flatnonzero(self.rest > 50), self.rest.shape[1])
        if len(rows) < 1000:
            return 0
        chosen, angles = np.random.default_rng(0).integers(len(rows), size=3000), np.radians(SKEWS)[:, None]
        heights = np.cos(angles) * rows[chosen] - np.sin(angles) * columns[chosen]
        sharpness = np.array([(np.bincount(((one - one.min()) / 2).astype(int)) ** 2).sum() for one in heights])
        return float(SKEWS[sharpness.argmax()]) if sharpness.max() > 1.5 * np.median(sharpness) else 0


def is_negative(pixels: Pixels) -> bool:
    """Whether the ink is lighter than the paper. It is the ink that departs far from its surroundings."""
    if np.median(pixels[:: 1 + len(pixels) // 40, :: 1 + pixels.shape[1] // 40]) > 140:
        return False
    small = shrunk(pixels, min(1, 500 / max(pixels.shape)))
    around = cv2.medianBlur(small, 15)
    lighter, darker = (np.sum(cv2.subtract(*pair).astype(float) ** 3) for pair in ((small, around), (around, small)))
    return bool(lighter > 3 * darker)


def detect(pixels: Pixels) -> Layout:
    """`pixels` are dark on light."""
    zoom = min(1, (PAGE_AREA / pixels.size) ** 0.5, MAX_SIDE / max(pixels.shape))
    small = shrunk(pixels, zoom)
    detections, turns, turn_known = _upright(darkness := flat_field(small))
    small, darkness = np.rot90(small, turns).copy(), np.rot90(darkness, turns).copy()
    if any(one.confidence < BEYOND_DOUBT for one in detections):
        detections = _reconsidered(detections, np.rot90(shrunk(pixels, zoom * max(OTHER_SIZES)), turns).copy())
    if not any(one.confidence >= CONFIDENT for one in detections) or any(
        diagonal(one.box) > LARGE for one in detections
    ):
        detections = _suppressed(detections + _from_afar(small))

    def on_page(box: Box) -> Box:
        return widened(turned_box(box, darkness.shape, -turns), 0, pixels.shape, 1 / zoom)

    for one in detections:
        darkness[part(one.box)] = 0
    return Layout([replace(one, box=on_page(one.box)) for one in detections], turns, turn_known, darkness)


def look(darkness: Pixels) -> tuple[list[Detection], Floats]:
    """One pass of the network: its detections, and the chances that the picture needs 0 to 3 quarter turns."""
    logits, distances, turn_logits = run("detector", as_input(darkness))
    rows, columns = np.nonzero(logits > np.log(MIN_CONFIDENCE / 2))
    scores, centres = sigmoid(logits[rows, columns]), (np.column_stack([columns, rows]) + 0.5) * CELL
    sides = distances[:, rows, columns].T
    corners, detections = np.hstack([centres - sides[:, :2], centres + sides[:, 2:]]), list[Detection]()
    # Weighted box fusion: the best cell, and all that agree with it, vote for one box.
    while len(scores) and scores.max() >= MIN_CONFIDENCE and len(detections) < 3 * MAX_DETECTIONS:
        agree = _overlaps(corners, corners[scores.argmax()]) > 0.5
        left, top, right, bottom = np.average(corners[agree], axis=0, weights=scores[agree] ** 2)
        box = widened((left, top, right - left, bottom - top), 0, darkness.shape)
        detections.append(Detection(box, float(np.sort(scores[agree])[-3:].sum() / 3)))
        scores, corners = scores[~agree], corners[~agree]
    odds = np.exp(turn_logits - turn_logits.max())
    return _suppressed(detections), odds / odds.sum()


def _upright(darkness: Pixels) -> tuple[list[Detection], int, bool]:
    """The detections, the quarter turns after which they were made, and whether those are sure to be right.

    Which way is up is hard to tell from the side, so the likeliest turns are tried, and every view has a say.
    """
    detections, chances = look(darkness)
    if cv2.connectedComponents((darkness > 50).view(np.uint8))[0] < MIN_MARKS:
        return detections, 0, False
    views, evidence = {0: (detections, chances)}, np.log(chances + 1e-3)
    while True:
        best, second = np.argsort(-evidence)[:2].tolist()
        sure = bool(evidence[best] - evidence[second] > np.log(SURE_TURN) * len(views) ** 0.5)
        if (turns := second if best in views and not sure else best) in views:
            break
        views[turns] = look(np.rot90(darkness, turns).copy())
        evidence += np.roll(np.log(views[turns][1] + 1e-3), turns)
    if views[best][1][0] < 0.5 or (second == 0 and not sure):  # so turned, it does not look upright either
        return detections, 0, False
    return views[best][0], best, sure


def _reconsidered(detections: list[Detection], largest: Pixels) -> list[Detection]:
    """With the mean of their confidences at each size. A signature is seen at all of them, and a look-alike seldom."""
    totals = [one.confidence for one in detections]
    for size in OTHER_SIZES:
        seen = look(darkness := flat_field(shrunk(largest, size / max(OTHER_SIZES))))[0]
        for at, one in enumerate(detections):
            box = widened(one.box, 0, darkness.shape, size)
            totals[at] += max((it.confidence for it in seen if intersection_over_union(it.box, box) > 0.4), default=0)
    means = np.divide(totals, len(OTHER_SIZES) + 1).tolist()
    pairs = zip(detections, means, strict=True)
    return _suppressed([one if one.confidence >= BEYOND_DOUBT else Detection(one.box, mean) for one, mean in pairs])


def _from_afar(small: Pixels) -> list[Detection]:
    """Signatures that fill much of the picture, and are larger than any that the network learnt from."""
    if (zoom := CROP_SIDE / max(small.shape)) > 0.8:
        return []
    seen = look(flat_field(shrunk(small, zoom)))[0]
    boxes = (replace(one, box=widened(one.box, 0, small.shape, 1 / zoom)) for one in seen)
    return [one for one in boxes if diagonal(one.box) > LARGE]


def _suppressed(detections: list[Detection]) -> list[Detection]:
    """Non-maximum suppression. Stacked signatures overlap a little; a part of one, or a box around two, a lot."""
    kept: list[Detection] = []
    for one in sorted(detections, key=lambda one: -one.confidence):
        clashes = (
            intersection_over_union(one.box, other.box) > 0.4
            or max(shared(one.box, other.box), shared(other.box, one.box)) > 0.7
            for other in kept
        )
        if one.confidence >= MIN_CONFIDENCE and min(one.box[2:]) > 3 and not any(clashes):
            kept.append(one)
    return kept[:MAX_DETECTIONS]


def _overlaps(corners: Floats, other: Floats) -> Floats:
    both = (np.minimum(corners[:, 2:], other[2:]) - np.maximum(corners[:, :2], other[:2])).clip(0).prod(axis=1)
    return np.asarray(both / ((corners[:, 2:] - corners[:, :2]).prod(axis=1) + (other[2:] - other[:2]).prod() - both))
