"""A signature, taken from its close-up and put on plain paper."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from siglib.documents.closeup import CloseUp, times
from siglib.documents.survey import Survey
from siglib.documents.view import box_of, part, spread, turned_box, widened
from siglib.scan.marks import find_marks
from siglib.signature import Box, Floats, Mask, Pixels, Scan


@dataclass(frozen=True)
class Found:
    box: Box
    scan: Scan  # upright and alone on plain paper: the page itself, if it already was that
    turn_known: bool = True  # if not, nothing on the page said for sure which way is up


def lifted(page: Scan, seen: Survey, close: CloseUp, ours: Mask) -> Found:
    """`ours` is the signature's part of the close-up."""
    ink = times(close.darkness, _shares(ours, close.view.ink, close.view.layers))
    ink = ink[part(widened(box_of(ours), 4, ink.shape, len(ink) / len(ours)))]
    box = turned_box(close.page_box(box_of(ours)), seen.picture.shape, -seen.turns)
    return Found(box, replace(page, pixels=_on_paper(ink, seen.skew), is_page=False, lifted=True), seen.turn_known)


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
    near = ours | spread(ours, 2) & ~spread(ink & ~ours, 1)  # with the soft edge of the line
    crossed = np.clip(3 * other - 1.5, 0, 1) * (writing > 0.5)
    return np.asarray(near * (1 - crossed * (1 - share)), np.float32)


def _on_paper(ink: Pixels, skew: float) -> Pixels:
    """Pencil is made darker, all of it by one factor. A slight skew stays, as turning would blur the line."""
    image = Image.fromarray(cv2.convertScaleAbs(ink, alpha=max(1, 150 / max(int(ink.max()), 1))))
    if abs(skew) > 3:
        image = image.rotate(skew, Image.Resampling.BICUBIC, expand=True)
    return ~np.pad(np.asarray(image), 8 + max(ink.shape) // 25)
