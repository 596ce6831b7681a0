"""A close look at the place of one signature, with the rules and the other colours taken out."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from siglib.documents.grouping import stroke_width, without_corners
from siglib.documents.hues import pens_share
from siglib.documents.lighting import on_white
from siglib.documents.rules import long_lines, without_rules
from siglib.documents.survey import Survey
from siglib.documents.view import View, darkness_of, part, shrunk, spread, widened
from siglib.scan.marks import find_marks
from siglib.signature import Box, Floats, Mask, Pixels

SEEN_SIZE = 330  # diagonal, in pixels, at which the network looks at a signature
MARGIN = 40
MOST_ZOOM = 1.7  # over the survey's
KEPT_SIZE = 800  # the largest diagonal of a lifted signature


@dataclass(frozen=True)
class CloseUp:
    around: Box  # on the upright page
    zoom: float  # from there to the view
    darkness: Pixels  # in as much detail as is kept
    view: View
    writing: Mask  # in the view

    def seen_box(self, box: Box, margin: float = 0) -> Box:
        moved = (box[0] - self.around[0], box[1] - self.around[1], box[2], box[3])
        return widened(moved, margin, self.writing.shape, self.zoom)

    def page_box(self, box: Box) -> Box:
        x, y, width, height = widened(box, 0, self.around[:1:-1], 1 / self.zoom)
        return self.around[0] + x, self.around[1] + y, width, height


def close_up(seen: Survey, box: Box) -> CloseUp:
    size = max(float(np.hypot(*box[2:])), 1)
    zoom = min(SEEN_SIZE / size, MOST_ZOOM * seen.zoom)
    kept_zoom, around = min(1, KEPT_SIZE / size), widened(box, MARGIN / zoom, seen.picture.shape)
    clear, paper = on_white(shrunk(np.ascontiguousarray(seen.picture[part(around)]), kept_zoom), zoom / kept_zoom)
    rough = View.on_white(shrunk(clear, zoom / kept_zoom), shrunk(paper, zoom / kept_zoom))
    from_afar = sized(seen.view.handwriting[part(widened(around, 0.51, seen.view.ink.shape, seen.zoom))], rough.ink)
    chances = (from_afar + rough.handwriting) / 2

    before = darkness_of(clear)[0]
    darkness = without_rules(before, chances, seen.skew)
    left = (sized(darkness, rough.ink) + np.float32(1)) / (sized(before, rough.ink) + np.float32(1))
    if clear.ndim == 3:
        shares = pens_share(_paler(rough.clear, left), chances)
        darkness, left = times(darkness, shares), left * shares
    gone = rough.ink & (left < 0.25)
    view = View.on_white(_paler(rough.clear, left), rough.paper) if gone.sum() > 20 else rough

    ink, chances = view.ink & rough.ink & ~gone, view.layers[..., 0]
    chances = np.where(spread(gone, 4), chances, 0.65 * chances + 0.35 * from_afar)
    # The network doubts straight strokes, but those that are left are no rules, unless the edge cuts one lengthwise.
    straight = np.zeros_like(ink)
    straight[7:-7, 7:-7] = (long_lines(ink, seen.skew) & ~view.print)[7:-7, 7:-7]
    chances = np.maximum(chances, np.float32(0.42) * straight)
    writing = view.writing(ink, _by_one_pen(ink, view.darkness, gone, chances))
    writing = _with_flourishes(writing, ink, gone, view)
    return CloseUp(around, zoom, darkness, view, without_corners(writing, rough.ink))


def sized(picture: Any, like: Any) -> Any:
    method = cv2.INTER_AREA if len(picture) > len(like) else cv2.INTER_LINEAR
    return cv2.resize(picture, like.shape[1::-1], interpolation=method)


def times(darkness: Pixels, shares: Floats) -> Pixels:
    return np.asarray(cv2.multiply(darkness, sized(shares, darkness), dtype=cv2.CV_8U), np.uint8)


def _paler(clear: Pixels, shares: Floats) -> Pixels:
    return ~times(~clear, np.dstack([shares] * 3) if clear.ndim == 3 else shares)


def _with_flourishes(writing: Mask, ink: Mask, gone: Mask, view: View) -> Mask:
    """Long bare strokes that carry on from the writing, perhaps across a rule, about as dark and as wide as it is."""
    if not writing.any():
        return writing
    marks, peak = find_marks(ink & ~writing), cv2.dilate(view.darkness, np.ones((3, 3), np.uint8))
    layers = (spread(writing, 1) | spread(writing, 25) & spread(gone, 2), view.print, peak)
    touching, printed, dark = (np.bincount(marks.owner, one.ravel()[marks.pixels]) / marks.area for one in layers)
    size = np.hypot(marks.right - marks.left, marks.bottom - marks.top)
    alike = (np.abs(dark / peak[writing].mean() - 0.85) < 0.48) & (marks.area < 2.6 * size * stroke_width(writing))
    writing.ravel()[marks.pixels] = ((touching > 0) & (printed < 0.1) & (size > 40) & alike)[marks.owner]
    return writing


def _by_one_pen(ink: Mask, darkness: Pixels, gone: Mask, chances: Floats) -> Floats:
    """The chances, raised for marks in line with the surest writing and of its pen, and lowered for the unlike."""
    marks = find_marks(ink)
    own = chances.ravel()[marks.pixels]
    if np.count_nonzero(own > 0.7) < 30:
        return chances
    trust = own**6
    peak = cv2.dilate(darkness, np.ones((3, 3), np.uint8)).ravel()[marks.pixels].astype(float)
    width = cv2.blur(darkness * ink, (9, 9)).ravel()[marks.pixels] / peak
    beside = spread(gone, 3).ravel()[marks.pixels]
    rows, height = marks.pixels // ink.shape[1], marks.bottom - marks.top
    middle = np.average(rows, weights=trust)
    deviation = np.average((rows - middle) ** 2, weights=trust) ** 0.5 + 1

    def mean(values: Any) -> Floats:
        return np.bincount(marks.owner, values) / marks.area

    darker, bolder = (np.log(mean(one) / np.average(one, weights=trust) + 1e-3) for one in (peak, width))
    unlike = (darker - 0.15).clip(0) + (-darker - 0.45).clip(0) + (-bolder - 0.15).clip(0)  # a pen fades
    in_line = np.abs(mean(rows) - middle) < 1.3 * deviation
    tall, minor = height > 1.3 * deviation, marks.area < 0.15 * trust.sum()
    plain = marks.area / max(stroke_width(ink), 1) < 1.5 * np.hypot(marks.right - marks.left, height)
    hung = plain & minor & (mean(beside) > 0)
    shift = 1.4 * (in_line & tall & ~hung) - 0.7 * (minor & ~tall & ~in_line) - 0.7 * hung
    shift -= np.minimum(4 * unlike, 2)
    odds = own * np.exp(shift)[marks.owner]
    chances = chances.copy()
    chances.ravel()[marks.pixels] = odds / (odds + 1.001 - own)
    return chances
