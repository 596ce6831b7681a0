"""Take the handwriting in a box that the user marked off its page."""

import numpy as np

from siglib.documents.closeup import close_up
from siglib.documents.finding import signatures_in
from siglib.documents.found import Found, belonging, lifted
from siglib.documents.plain import as_it_is
from siglib.documents.survey import survey
from siglib.documents.view import box_of, part, shared, turned_box, widened
from siglib.errors import InputError
from siglib.signature import Box, Scan

LOOSE = 0.12  # the share of a box that is too little for it to be drawn around what it holds
MOST_PARTS = 3  # that a box joins into one signature
NO_INK = "the box holds no ink."


def lift(page: Scan, box: Box) -> Scan:
    return found_in(page, box).scan


def found_in(page: Scan, box: Box) -> Found:
    """The handwriting in `box`, which may be loose, as one signature. If none looks like it, whatever ink is there."""
    marked = widened(box, 0, page.pixels.shape)
    if (plain := as_it_is(page)) and shared(plain.box, marked) > 0.98:
        return plain
    seen = survey(page)
    box = turned_box(marked, page.pixels.shape, seen.turns)
    inside = [found for found in signatures_in(page, seen, box) if shared(found.box, marked) > 0.95]
    filled = sum(shared(marked, found.box) for found in inside)
    if len(inside) == 1 and not LOOSE < filled < 0.95:  # its own box gives the same score, and so does half a page
        return inside[0]
    if len(inside) > MOST_PARTS or (inside and filled <= LOOSE):
        raise InputError(f"the box holds {len(inside)} signatures. Draw it around one.")
    if not seen.view.ink[part(widened(box, 0, seen.view.ink.shape, seen.zoom))].any():
        raise InputError(NO_INK)
    close = close_up(seen, box)
    ours = belonging(close.writing, close.seen_box(box, 3))
    if ours.any() and np.hypot(*(tight := close.page_box(box_of(ours)))[2:]) < 0.85 * np.hypot(*box[2:]):
        close = close_up(seen, tight)
        ours = belonging(close.writing, close.seen_box(box, 3))
    if not ours.any():
        ours = belonging(close.view.ink, close.seen_box(box, 3))
    if not ours.any():
        raise InputError(NO_INK)
    return lifted(page, seen, close, ours)
