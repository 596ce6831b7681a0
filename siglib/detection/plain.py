"""Tell quickly whether a picture already is one signature on plain paper."""

import numpy as np

from siglib.detection.extraction import Found, pens_share
from siglib.detection.grouping import group, roundness, stroke_width
from siglib.detection.rules import without_rules
from siglib.detection.survey import is_negative
from siglib.detection.view import View, part, widened
from siglib.errors import InputError
from siglib.scan.cleaning import MIN_SIGNATURE_SIZE, clean
from siglib.scan.components import connected_components
from siglib.scan.screening import one_signature
from siglib.signature import Box, Mask, Pixels, Scan

GLANCE = 400  # about the longest side, in pixels, of the picture in which the ink is looked for
SEEN_SIZE = 250
MAX_MARKS = 90


def as_it_is(page: Scan) -> Found | None:
    pixels = ~page.pixels if is_negative(page.pixels) else page.pixels
    box = _inked_box(pixels)
    if box is None or (size := float(np.hypot(*box[2:]))) < MIN_SIGNATURE_SIZE:
        return None
    zoom = min(SEEN_SIZE / size, 1.5)
    around = widened(box, 6 / zoom, pixels.shape)
    view = View.of(pixels[part(around)], zoom)
    ink = view.ink & (view.darkness > view.darkness.max() // 8)
    if not ink.any() or not _is_one(ink):
        return None
    doubtful = np.average(view.handwriting[ink] < 0.3, weights=view.darkness[ink])
    if doubtful > 0.03 and (doubtful > 0.7 or _is_cluttered(page, around, zoom, view, ink)):
        return None
    return Found(box, page, turn_known=False) if is_winding(ink, page, least=0) else None


def filling_signature(page: Scan) -> Box | None:
    """The whole picture, if the matcher's own cleaning sees one signature across it. The network misses a few."""
    height, width = page.pixels.shape
    try:
        size = one_signature(page.pixels)[0].source_size
    except InputError:
        return None
    return (0, 0, width, height) if size > 0.3 * np.hypot(width, height) else None


def reads_the_same(page: Scan, lifted: Scan) -> bool:
    """Whether the matcher's own cleaning copes, as it does with a desk, a frame or punch holes."""
    try:
        whole, alone = one_signature(page.pixels)[0], clean(lifted.pixels)
    except InputError:
        return False
    return bool(
        abs(whole.source_size / alone.source_size - 1) < 0.03 and abs(whole.mask.sum() / alone.mask.sum() - 1) < 0.06
    )


def is_winding(ink: Mask, scan: Scan, least: float = 1.35) -> bool:
    """Whether it is a signature whose line is `least` diagonals long, which an arc or the corner of a box is not.

    Its `ink` mostly shows that, and spares the slower screening.
    """
    length = ink.sum() / stroke_width(ink) / np.hypot(*ink.shape)
    if (
        roundness(ink) > 0.003
        and ink.mean() < 0.3
        and 1.7 < length < 12
        and stroke_width(ink) < 0.03 * np.hypot(*ink.shape)
    ):
        return True
    try:
        line = one_signature(scan.pixels)[1].line
    except InputError:
        return False
    return bool(line.lengths.sum() > least * np.hypot(*np.ptp(line.points, axis=0)))


def _inked_box(pixels: Pixels) -> Box | None:
    """Without specks and the scanner's edges. None if there is no ink, or far too much."""
    zoom = 0.5 ** max(0, round(np.log2(max(pixels.shape) / GLANCE)))
    view = View.of(pixels, zoom)
    components = connected_components(view.ink & (view.darkness > view.darkness.max() // 8))
    edges, (height, width) = (
        np.array([components.left, components.top, components.right, components.bottom]),
        view.ink.shape,
    )
    inward = np.min(
        [
            components.right / width,
            components.bottom / height,
            1 - components.left / width,
            1 - components.top / height,
        ],
        axis=0,
    )
    counting = (components.area >= min(0.01 * components.area.sum(), components.area.max(initial=0))) & (inward > 0.06)
    if not counting.any() or np.count_nonzero(components.area > 8) > MAX_MARKS:
        return None
    (left, top), (right, bottom) = edges[:2, counting].min(axis=1), edges[2:, counting].max(axis=1)
    return widened((left, top, right - left, bottom - top), 0, pixels.shape, 1 / zoom)


def _is_one(ink: Mask) -> bool:
    """With nothing else in the picture, it takes a wide gap or a third line to make two signatures."""
    groups = group(ink, np.zeros_like(ink), np.inf)
    groups = groups.only(groups.ink > 0.25 * groups.ink.max(initial=0))
    if len(groups.ink) != 2:
        return len(groups.ink) == 1
    across, down = groups.gaps[:, 0, 1] / groups.sizes[:, 1].max()
    return bool(across < 3 and down < 0.6)


def _is_cluttered(page: Scan, around: Box, zoom: float, view: View, ink: Mask) -> bool:
    """The network's doubt is not enough, as it doubts straight strokes too: there must be print, a rule or a stamp."""
    components, total = connected_components(ink), view.darkness[ink].sum()
    chances = np.bincount(components.owner, view.handwriting.ravel()[components.pixels]) / components.area
    foreign = (chances < 0.12) & (components.area > 7)
    if (foreign.sum() >= 4 and components.area[foreign].sum() > 0.04 * components.area.sum()) or (
        view.print & (view.handwriting < 0.1)
    ).sum() > 0.08 * ink.sum():
        return True
    if without_rules(view.darkness, view.handwriting, 0, least=5.6)[ink].sum() < 0.95 * total:
        return True
    if page.colour is None:
        return False
    shares = pens_share(View.of(page.colour[part(around)], zoom).clear, view.handwriting)
    return bool((shares * view.darkness)[ink].sum() < 0.9 * total)
