"""Detect the signatures on a page, or the one in a box that the user marked."""

from dataclasses import replace

import cv2
import numpy as np

from siglib.detection.extraction import CloseUp, Found, belonging, close_up, extract
from siglib.detection.grouping import group, in_reading_order, stroke_width, without_corners
from siglib.detection.plain import as_it_is, filling_signature, is_winding, reads_the_same
from siglib.detection.rules import long_lines
from siglib.detection.survey import AREA, Survey, survey
from siglib.detection.view import View, box_of, part, shared, turned_box, widened
from siglib.errors import InputError
from siglib.scan.components import connected_components
from siglib.signature import Box, Mask, Scan

MIN_DIAGONAL = 40  # diagonal, in the survey's pixels
MAX_TRIED = 100


def find_signatures(page: Scan) -> list[Found]:
    """Detect the signatures on a page, and extract each.

    Parameters
    ----------
    page : Scan
        Scanned or photographed, any way up.

    Returns
    -------
    list of Found
        In reading order. Other handwriting, such as a date, is proposed as well.

    Examples
    --------
    >>> pages = siglib.read_pages("contract.pdf")
    >>> boxes = [[found.box for found in siglib.find_signatures(page)] for page in pages]
    """
    if min(page.pixels.shape) < 8:
        return []
    if plain := as_it_is(page):
        return [plain]
    seen = survey(page)
    found = signatures_in(page, seen)
    if not found and seen.view.print.sum() < 0.08 * seen.view.ink.sum() and (box := filling_signature(page)):
        return [Found(box, page, turn_known=False)]
    if len(found) == 1 and not (seen.turn_known and seen.turns):
        (only,) = found
        if seen.view.print.sum() < 100 and reads_the_same(page, only.scan):
            return [replace(only, scan=page)]
        if seen.turns and only.box[2] > only.box[3]:  # one signature is too little to stand it on end for
            upright = np.rot90(only.scan.pixels, -seen.turns).copy()
            return [replace(only, scan=replace(only.scan, pixels=upright))]
    return found


def signatures_in(page: Scan, seen: Survey, area: Box | None = None) -> list[Found]:
    """Those that reach into an `area` of the upright page, or all."""
    view, chances = seen.view, seen.view.handwriting
    if np.count_nonzero(view.ink & (chances > 0.7)) > view.print.sum():  # as on a sheet of signatures
        chances = 3.5 * chances / (1 + 2.5 * chances)  # the odds, times 3.5
    unlikely = long_lines(view.ink, seen.skew) | (view.darkness <= _pattern_level(view))
    writing = view.writing(view.ink & ~(unlikely & (view.handwriting < 0.85)), chances)
    writing = without_corners(writing, view.ink)
    is_strip = writing.size < 0.4 * AREA and writing.shape[1] > 1.6 * len(writing)  # cut out around one signature
    widest_gap = max((0.2 if is_strip else 0.055) * max(writing.shape), 30 * stroke_width(writing))
    groups = group(writing, view.dividers(writing), widest_gap)
    is_list, found = groups.is_list, dict[Box, Found]()
    for seed in groups.only(np.argsort(-groups.ink)[:MAX_TRIED]).boxes:
        size, chance = np.hypot(*seed[2:]), chances[part(seed)][writing[part(seed)]].mean()
        promising = size >= MIN_DIAGONAL and chance > np.interp(size, (45, 110), (0.6, 0.4))  # print is small
        if area and not shared(seen.page_box(seed), area):
            continue
        if not promising or any(shared(seen.page_box(seed), other) > 0.6 for other in found):
            continue
        close, ours = _within(seen, seen.page_box(seed)) if is_list else _followed(seen, seed, writing, widest_gap)
        if not _is_handwritten(close.view, ours, seen.zoom / close.zoom):
            if is_list or chance < 0.9:
                continue
            close = close_up(seen, seen.page_box(seed))  # following it has led astray, as along a crooked rule
            ours, inside = np.zeros_like(close.writing), part(close.seen_box(seen.page_box(seed), 3))
            ours[inside] = close.writing[inside]
            if not _is_handwritten(close.view, ours, seen.zoom / close.zoom):
                continue
        one, box = extract(page, seen, close, ours), close.page_box(box_of(ours))
        if is_winding(ours[part(box_of(ours))], one.scan):
            found = {other: kept for other, kept in found.items() if shared(other, box) <= 0.6} | {box: one}
    return [found[box] for box in in_reading_order(list(found))]


def _pattern_level(view: View) -> float:
    """The darkness of a faint pattern, if one covers much of the page."""
    peaks = cv2.dilate(view.darkness, np.ones((20, 20), np.uint8))[::20, ::20]
    rows, columns = (side // 6 for side in peaks.shape)
    peaks = peaks[rows : len(peaks) - rows, columns : peaks.shape[1] - columns]  # a desk lies at the edges
    faint = peaks[(peaks > 12) & (peaks < 85)]
    return float(np.percentile(faint, 80)) if faint.size > 0.4 * peaks.size else 0


def _with_tails(seed: Box, view: View, writing: Mask) -> Box:
    """The network is least sure of long strokes, which would then be cut off or pass for rules."""
    around = widened(seed, 0.8 * max(seed[2:]), writing.shape)
    ink, start = (writing | view.ink & (view.handwriting > 0.15))[part(around)], np.zeros_like(writing)
    start[part(seed)] = writing[part(seed)]
    labels = cv2.connectedComponents(ink.view(np.uint8))[1]
    x, y, width, height = box_of(np.isin(labels, np.unique(labels[start[part(around)]])))
    return around[0] + x, around[1] + y, width, height


def _within(seen: Survey, box: Box) -> tuple[CloseUp, Mask]:
    close = close_up(seen, box)
    return close, belonging(close.writing, close.seen_box(box, 3))


def _followed(seen: Survey, seed: Box, writing: Mask, widest_gap: float) -> tuple[CloseUp, Mask]:
    """With stamps and rules gone, more of a signature may show."""
    box = seen.page_box(_with_tails(seed, seen.view, writing))
    for _ in range(3):
        close, ours = _within(seen, box)
        if not ours.any():
            break
        parts = group(close.writing, close.view.dividers(close.writing), widest_gap / seen.zoom * close.zoom).boxes
        for one in parts:
            if ours[part(one)].sum() > 0.25 * ours.sum():
                ours |= belonging(close.writing, one)
        grown = close.page_box(box_of(ours))
        cut_off = shared(widened(grown, 6 / close.zoom, seen.picture.shape), close.around) < 1
        if not cut_off and shared(box, grown) > 0.35:
            break
        box = widened(grown, 0.15 * max(grown[2:]) * cut_off, seen.picture.shape)
    return close, ours


def _is_handwritten(view: View, ours: Mask, to_survey: float) -> bool:
    """Not print, a logo, or a detail of a photo, which lies on no even paper."""
    chances, size = view.layers[..., 0][ours], np.hypot(*box_of(ours)[2:]) * to_survey
    least = np.interp(size, (60, 250), (1.7, 1.2))  # print is small
    if not len(chances) or chances.mean() + np.percentile(chances, 75) < least:
        return False
    unevenness = cv2.absdiff(view.paper, cv2.blur(view.paper, (15, 15)))[part(box_of(ours))]
    roughness = np.percentile(np.asarray(unevenness, float), 80) / np.median(view.darkness[ours])
    shape = ours[part(box_of(ours))].copy()
    runs_off = (len(shape) == len(ours) or shape.shape[1] == ours.shape[1]) and chances.mean() < 0.8
    return bool(roughness < 0.025) and not runs_off and not _is_symmetric(shape) and not _is_row_of_capitals(shape)


def _is_symmetric(shape: Mask) -> bool:
    soft = cv2.GaussianBlur(shape.astype(np.float32), (0, 0), 3)
    soft -= soft.mean()
    mirrored = max(np.sum(soft * cv2.flip(soft, axis)) for axis in (0, 1))
    return bool(mirrored > 0.65 * np.sum(soft**2) and max(shape.shape) < 1.6 * min(shape.shape))


def _is_row_of_capitals(shape: Mask) -> bool:
    components = connected_components(shape)
    height = components.bottom - components.top
    level = np.abs(height / height.max() - 0.96) <= 0.05
    return bool(level.sum() >= 4 and components.area[level].sum() > 0.85 * components.area.sum())


LOOSE = 0.12  # the share of a box that is too little for it to be drawn around what it holds
MAX_PARTS = 3  # that a box joins into one signature
NO_INK = "the box holds no ink."


def extract_box(page: Scan, box: Box) -> Scan:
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
    if len(inside) > MAX_PARTS or (inside and filled <= LOOSE):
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
    return extract(page, seen, close, ours)
