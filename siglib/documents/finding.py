"""Propose the signatures on a page."""

import cv2
import numpy as np

from siglib.documents.closeup import CloseUp, close_up
from siglib.documents.grouping import group, in_reading_order, stroke_width
from siglib.documents.lifting import Found, belonging, lifted
from siglib.documents.plain import as_it_is
from siglib.documents.rules import long_lines
from siglib.documents.survey import Survey, survey
from siglib.documents.view import View, box_of, part, shared, widened
from siglib.scan.screening import is_signature
from siglib.signature import Box, Mask, Scan

__all__ = ["Found", "find_signatures"]

SMALLEST = 40  # diagonal, in the survey's pixels
WINDING = 1.35  # more than an arc or the corner of a box has
MOST_TRIED = 100


def find_signatures(page: Scan) -> list[Found]:
    """In reading order. Other handwriting, such as a date, is proposed as well."""
    if min(page.pixels.shape) < 8:
        return []
    if plain := as_it_is(page):
        return [plain]
    seen = survey(page)
    view = seen.view
    straight = long_lines(view.ink, seen.skew) & (view.handwriting < 0.85)
    writing = view.writing(view.ink & ~straight & (view.darkness > _pattern_level(view)), view.handwriting)
    widest_gap = max(0.055 * max(writing.shape), 30 * stroke_width(writing))
    groups = group(writing, view.dividers(writing), widest_gap)

    found: dict[Box, Found] = {}
    for seed in groups.only(np.argsort(-groups.ink)[:MOST_TRIED]).boxes:
        if np.hypot(*seed[2:]) < SMALLEST or view.handwriting[part(seed)][writing[part(seed)]].mean() < 0.62:
            continue
        box = widened(seed, 0, seen.picture.shape, 1 / seen.zoom)
        if any(shared(box, other) > 0.6 for other in found):
            continue
        close, ours = _followed(seen, box, None if groups.is_list else widest_gap / seen.zoom)
        if _is_handwritten(close.view, ours) and is_signature(
            (one := lifted(page, seen, close, ours)).scan, winding=WINDING
        ):
            box = close.page_box(box_of(ours))
            found = {other: kept for other, kept in found.items() if shared(other, box) <= 0.6} | {box: one}
    return [found[box] for box in in_reading_order(list(found))]


def _pattern_level(view: View) -> float:
    """The darkness of a faint pattern, if one covers much of the page."""
    peaks = cv2.dilate(view.darkness, np.ones((20, 20), np.uint8))[::20, ::20]
    faint = peaks[(peaks > 12) & (peaks < 85)]
    return float(np.percentile(faint, 80)) if faint.size > 0.3 * peaks.size else 0


def _followed(seen: Survey, box: Box, widest_gap: float | None) -> tuple[CloseUp, Mask]:
    """With stamps and rules gone, more of a signature may show. In a list, which has no `widest_gap`, it stays put."""
    for _ in range(3):
        close = close_up(seen, box)
        inside = close.seen_box(box, 3)
        ours = belonging(close.writing, inside)
        if widest_gap is None or not ours.any():
            break
        parts = group(close.writing, close.view.dividers(close.writing), widest_gap * close.zoom).boxes
        for one in parts:
            if ours[part(one)].sum() > 0.15 * ours.sum():
                ours |= belonging(close.writing, one)
        grown = close.page_box(box_of(ours))
        if shared(widened(grown, 8 / close.zoom, seen.picture.shape), close.around) == 1 and shared(box, grown) > 0.4:
            break
        box = grown
    return close, ours


def _is_handwritten(view: View, ours: Mask) -> bool:
    """Not a logo, which is symmetric, nor a detail of a photo, which lies on no even paper."""
    if not ours.any() or np.average(view.layers[..., 0][ours], weights=view.darkness[ours]) < 0.75:
        return False
    roughness = cv2.absdiff(view.paper, cv2.blur(view.paper, (15, 15))).mean() / np.median(view.darkness[ours])
    shape = cv2.GaussianBlur(ours[part(box_of(ours))].astype(np.float32), (0, 0), 2)
    shape -= shape.mean()
    mirrored = max(np.sum(shape * cv2.flip(shape, axis)) for axis in (0, 1, -1))
    return bool(roughness < 0.014 and mirrored < 0.7 * np.sum(shape**2))
