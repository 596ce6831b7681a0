"""Take the handwriting in a box off its page."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from PIL import Image

from siglib.documents.hues import pens_share
from siglib.documents.lighting import on_white
from siglib.documents.rules import without_rules
from siglib.documents.survey import Survey, survey
from siglib.documents.view import View, box_of, darkness_of, part, shrunk, turned_box, widened
from siglib.errors import InputError
from siglib.scan.marks import find_marks
from siglib.signature import Box, Floats, Mask, Pixels, Scan

SEEN_SIZE = 340  # diagonal, in pixels, at which the network looks at one signature
MOST_ZOOM = 1.6
MARGIN = 36
KEPT_SIZE = 800  # the largest diagonal of a lifted signature
NO_INK = "the box holds no ink."


@dataclass(frozen=True)
class Found:
    box: Box
    scan: Scan  # upright and alone on plain paper: the page itself, if it already was that
    turn_known: bool = True  # if not, nothing on the page said for sure which way is up


def lift(page: Scan, box: Box) -> Scan:
    return found_in(page, box).scan


def found_in(page: Scan, box: Box) -> Found:
    """The handwriting in `box`, which may be loose, as one signature."""
    seen = survey(page)
    box = turned_box(widened(box, 0, page.pixels.shape), page.pixels.shape, seen.turns)
    if not seen.view.ink[part(widened(box, 0, seen.view.ink.shape, seen.zoom))].any():
        raise InputError(NO_INK)
    found = lifted(page, seen, box)
    if found and np.hypot(*found[0].box[2:]) < 0.8 * np.hypot(*box[2:]):
        found = lifted(page, seen, turned_box(found[0].box, page.pixels.shape, seen.turns))
    found = found or lifted(page, seen, box, everything=True)
    if not found:
        raise InputError(NO_INK)
    return found[0]


def lifted(page: Scan, seen: Survey, box: Box, *, everything: bool = False) -> tuple[Found, float] | None:
    """From a box on the upright page, and with the chance that it is handwriting. `everything` keeps any ink."""
    size = float(np.hypot(*box[2:]))
    zoom, kept_zoom = min(SEEN_SIZE / size, MOST_ZOOM), min(1, KEPT_SIZE / size)
    around = widened(box, MARGIN / zoom, seen.picture.shape)
    clear, paper = on_white(shrunk(np.ascontiguousarray(seen.picture[part(around)]), kept_zoom), zoom / kept_zoom)
    rough = View.on_white(*(shrunk(one, zoom / kept_zoom) for one in (clear, paper)))
    from_afar = seen.view.handwriting[part(widened(around, 1, seen.view.ink.shape, seen.zoom))]
    from_afar = _sized(from_afar, rough.ink)
    before = darkness_of(clear)[0]
    chances = (from_afar + rough.layers[..., 0]) / 2
    darkness = without_rules(before, chances, seen.skew)
    if clear.ndim == 3:
        darkness = _times(darkness, pens_share(rough.clear, chances))

    left = _sized(darkness, rough.ink).astype(np.float32) + 1
    left = (left / (_sized(before, rough.ink) + np.float32(1))).clip(max=1)
    view = View.on_white(~_times(~rough.clear, cv2.merge([left] * 3) if clear.ndim == 3 else left), rough.paper) if left[rough.ink].mean() < 0.98 else rough
    layers = np.ones_like(view.layers) if everything else view.layers
    inside = widened((box[0] - around[0], box[1] - around[1], *box[2:]), 3, view.ink.shape, zoom)
    ours = _belonging(view.writing(view.ink & rough.ink & (left > 0.25), layers[..., 0]), inside)
    if not ours.any():
        return None

    ink = _times(darkness, _shares(ours, view.ink, layers))[part(widened(box_of(ours), 4, darkness.shape, kept_zoom / zoom))]
    x, y, width, height = widened(box_of(ours), 0, around[:1:-1], 1 / zoom)
    box = turned_box((around[0] + x, around[1] + y, width, height), seen.picture.shape, -seen.turns)
    found = Found(box, replace(page, pixels=_on_paper(ink, seen.skew), is_page=False), seen.turn_known)
    return found, float(np.average((layers[..., 0] + from_afar)[ours] / 2, weights=view.darkness[ours]))




def _sized(picture: Any, like: Any) -> Any:
    method = cv2.INTER_AREA if len(picture) > len(like) else cv2.INTER_LINEAR
    return cv2.resize(picture, like.shape[1::-1], interpolation=method)


def _times(darkness: Pixels, shares: Floats) -> Pixels:
    return np.asarray(darkness * _sized(shares, darkness) + 0.5, np.uint8)


def _belonging(writing: Mask, box: Box) -> Mask:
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
