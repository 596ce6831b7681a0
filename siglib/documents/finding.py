"""Propose the signatures on a page."""

import numpy as np

from siglib.documents.grouping import group, in_reading_order, stroke_width
from siglib.documents.lifting import Found, lifted
from siglib.documents.plain import as_it_is
from siglib.documents.rules import long_lines
from siglib.documents.survey import Survey, survey
from siglib.documents.view import part, widened
from siglib.scan.screening import is_signature
from siglib.signature import Box, Scan

__all__ = ["Found", "find_signatures"]

SMALLEST = 30  # diagonal, in the survey's pixels
WINDING = 1.35  # more than an arc or the corner of a box has
MOST_FOUND = 100


def find_signatures(page: Scan) -> list[Found]:
    """In reading order. Other handwriting, such as a date, is proposed as well."""
    if min(page.pixels.shape) < 8:
        return []
    if plain := as_it_is(page):
        return [plain]
    seen = survey(page)
    closer = (lifted(page, seen, box) for box in _proposals(seen))
    found = []
    for one, sureness in filter(None, closer):
        if sureness > 0.6 and is_signature(one.scan, winding=WINDING):
            found.append(one)
    return found


def _proposals(seen: Survey) -> list[Box]:
    view = seen.view
    lines, chances = long_lines(view.ink, seen.skew), view.handwriting
    writing = view.writing(view.ink & ~(lines & (chances < 0.85)), chances)
    dividers = view.ink & ~writing & (view.darkness > 60)
    groups = group(writing, dividers, max(0.055 * max(writing.shape), 30 * stroke_width(writing)))
    boxes = []
    for box in groups.only(np.argsort(-groups.ink)[:MOST_FOUND]).boxes:
        sureness = chances[part(box)][writing[part(box)]].mean()
        if np.hypot(*box[2:]) >= SMALLEST and sureness > 0.6:
            boxes.append(box)
    return [widened(box, 0, seen.picture.shape, 1 / seen.zoom) for box in in_reading_order(boxes)]
