"""Take the handwriting in a box off its page."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from siglib.documents.closeup import CloseUp, close_up, times
from siglib.documents.survey import Survey, survey
from siglib.documents.view import box_of, part, turned_box, widened
from siglib.errors import InputError
from siglib.scan.marks import find_marks
from siglib.signature import Box, Floats, Mask, Pixels, Scan

NO_INK = "the box holds no ink."


@dataclass(frozen=True)
class Found:
    box: Box
    scan: Scan  # upright and alone on plain paper: the page itself, if it already was that
    turn_known: bool = True  # if not, nothing on the page said for sure which way is up


def lift(page: Scan, box: Box) -> Scan:
    return found_in(page, box).scan


def found_in(page: Scan, box: Box) -> Found:
    """The handwriting in `box`, which may be loose, as one signature. If none looks like it, whatever ink is there."""
    seen = survey(page)
    box = turned_box(widened(box, 0, page.pixels.shape), page.pixels.shape, seen.turns)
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


def lifted(page: Scan, seen: Survey, close: CloseUp, ours: Mask) -> Found:
    """`ours` is the signature's part of the close-up."""
    ink = times(close.darkness, _shares(ours, close.view.ink, close.view.layers))
    ink = ink[part(widened(box_of(ours), 4, ink.shape, len(ink) / len(ours)))]
    box = turned_box(close.page_box(box_of(ours)), seen.picture.shape, -seen.turns)
    return Found(box, replace(page, pixels=_on_paper(ink, seen.skew), is_page=False), seen.turn_known)


def belonging(writing: Mask, box: Box) -> Mask:
    """Strokes that leave the box stay whole, those that only reach into it go, and a neighbour that touches is cut."""
    marks, inside = find_marks(writing), np.zeros_like(writing)
    inside[part(box)] = True
    is_inside = inside.ravel()[marks.pixels]
    area = np.bincount(marks.owner, is_inside)
    whole, cut = area > 0.7 * marks.area, (area > 0.45 * marks.area) | (area > 0.2 * area.sum())
    large = marks.area > max(3, 0.002 * area.sum())
    ours = np.zeros_like(writing)
    ours.ravel()[marks.pixels] = (whole[marks.owner] | cut[marks.owner] & is_inside) & large[marks.owner]
    return ours


def _shares(ours: Mask, ink: Mask, layers: Floats) -> Floats:
    """How much of each pixel's darkness is the signature's. Where nothing crosses it, that is all of it."""
    writing, other, share = layers.transpose(2, 0, 1)
    near = cv2.dilate(ours.view(np.uint8), np.ones((5, 5), np.uint8))
    apart = cv2.dilate((ink & ~ours).view(np.uint8), np.ones((3, 3), np.uint8)) & ~ours
    crossed = np.clip(3 * other - 1.5, 0, 1) * (writing > 0.5)
    return np.asarray((near > apart) * (1 - crossed * (1 - share)), np.float32)


def _on_paper(ink: Pixels, skew: float) -> Pixels:
    """Pencil is made darker, all of it by one factor. A slight skew stays, as turning would blur the line."""
    image = Image.fromarray(cv2.convertScaleAbs(ink, alpha=max(1, 150 / max(int(ink.max()), 1))))
    if abs(skew) > 3:
        image = image.rotate(skew, Image.Resampling.BICUBIC, expand=True)
    return ~np.pad(np.asarray(image), 8 + max(ink.shape) // 25)
