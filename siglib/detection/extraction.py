"""Extract one signature: look closely at its place, take out rules and other colours, and put it on plain paper."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from PIL import Image

from siglib.detection.grouping import stroke_width, without_corners
from siglib.detection.rules import long_lines, without_rules
from siglib.detection.survey import Survey
from siglib.detection.view import View, box_of, darkness_of, on_white, part, shrunk, spread, turned_box, widened
from siglib.scan.components import connected_components
from siglib.signature import Box, Floats, Mask, Pixels, Scan

APART = 0.28  # in hue. Black lies 0.3 from navy, 0.8 from blue and 1 from red.
BINS, RANGE = 48, 2.4


def pens_share(clear: Pixels, handwriting: Floats) -> Floats:
    """Of each pixel's darkness, from RGB on white and the chances of handwriting."""
    darkness = (~clear).astype(np.float32)
    darkness -= np.median(darkness[::5, ::5], axis=(0, 1))
    red, green, blue = cv2.split(cv2.GaussianBlur(darkness, (0, 0), 1.3))  # JPEG keeps colour at half the detail
    weight = np.maximum((red + green + blue) / 3, 6)
    hues = np.dstack([red - green, blue - green]) / weight[..., None]
    ink = weight > 14
    share = np.ones_like(weight)
    if not ink.any():
        return share
    seen, chances = hues[ink], handwriting[ink]
    usual = (seen[:, 0] > -0.3) & (seen[:, 1] < 0.2)  # most pens are black or blue
    pen = _commonest(seen, np.sqrt(weight[ink]) * (chances**2 - 0.1 * (1 - chances)) * (0.25 + usual))
    others = []
    for _ in range(2):
        left = weight[ink] * share[ink] * (np.hypot(*(seen - pen).T) > APART)
        other = _commonest(seen, left * (1 - chances))
        alike = left * (np.hypot(*(seen - other).T) < APART / 2)
        if alike.sum() <= 0.02 * weight[ink].sum() or np.average(chances, weights=alike) > 0.6:
            break
        towards = (hues - pen) @ (other - pen) / max(np.sum((other - pen) ** 2), APART**2)
        share = np.clip((0.85 - towards) / 0.6, 0, 1)
        if np.hypot(*other) < APART:  # JPEG leaves a thin blue line grey in places
            share = np.maximum(share, np.clip(3 * handwriting - 1.7, 0, 1))
        others.append((float(np.hypot(*other)), share))
    if len(others) < 2:
        return share
    # Blue ink under a red stamp is as black as print, so under the more colourful of two, that one alone decides.
    (_, duller), (_, brighter) = sorted(others, key=lambda one: one[0])
    under = spread(ink & (brighter < 0.15), 3)
    return np.asarray(brighter * np.maximum(duller, under), np.float32)


def _commonest(hues: Floats, weights: Floats) -> Floats:
    cells = ((hues / RANGE + 1) * BINS / 2).astype(int).clip(0, BINS - 1)
    counts = np.bincount(cells @ [BINS, 1], weights, BINS**2).reshape(BINS, BINS)
    peak = np.unravel_index(cv2.GaussianBlur(counts, (0, 0), 0.8).argmax(), counts.shape)
    near = (np.abs(cells - peak) <= 1).all(axis=1) * (weights.clip(0) + 1e-6)
    return np.asarray(hues.T @ near / (near.sum() + 1e-9))


SEEN_SIZE = 330  # diagonal, in pixels, at which the network looks at a signature
MARGIN = 40
MAX_ZOOM = 1.7  # over the survey's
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
    zoom = min(SEEN_SIZE / size, MAX_ZOOM * seen.zoom)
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
    components, peak = connected_components(ink & ~writing), cv2.dilate(view.darkness, np.ones((3, 3), np.uint8))
    layers = (spread(writing, 1) | spread(writing, 25) & spread(gone, 2), view.print, peak)
    touching, printed, dark = (
        np.bincount(components.owner, one.ravel()[components.pixels]) / components.area for one in layers
    )
    size = np.hypot(components.right - components.left, components.bottom - components.top)
    alike = (np.abs(dark / peak[writing].mean() - 0.85) < 0.48) & (components.area < 2.6 * size * stroke_width(writing))
    writing.ravel()[components.pixels] = ((touching > 0) & (printed < 0.1) & (size > 40) & alike)[components.owner]
    return writing


def _by_one_pen(ink: Mask, darkness: Pixels, gone: Mask, chances: Floats) -> Floats:
    """The chances, raised for marks in line with the surest writing and of its pen, and lowered for the unlike."""
    components = connected_components(ink)
    own = chances.ravel()[components.pixels]
    if np.count_nonzero(own > 0.7) < 30:
        return chances
    trust = own**6
    peak = cv2.dilate(darkness, np.ones((3, 3), np.uint8)).ravel()[components.pixels].astype(float)
    width = cv2.blur(darkness * ink, (9, 9)).ravel()[components.pixels] / peak
    beside = spread(gone, 3).ravel()[components.pixels]
    rows, height = components.pixels // ink.shape[1], components.bottom - components.top
    middle = np.average(rows, weights=trust)
    deviation = np.average((rows - middle) ** 2, weights=trust) ** 0.5 + 1

    def mean(values: Any) -> Floats:
        return np.bincount(components.owner, values) / components.area

    darker, bolder = (np.log(mean(one) / np.average(one, weights=trust) + 1e-3) for one in (peak, width))
    unlike = (darker - 0.15).clip(0) + (-darker - 0.45).clip(0) + (-bolder - 0.15).clip(0)  # a pen fades
    in_line = np.abs(mean(rows) - middle) < 1.3 * deviation
    tall, minor = height > 1.3 * deviation, components.area < 0.15 * trust.sum()
    plain = components.area / max(stroke_width(ink), 1) < 1.5 * np.hypot(components.right - components.left, height)
    hung = plain & minor & (mean(beside) > 0)
    shift = 1.4 * (in_line & tall & ~hung) - 0.7 * (minor & ~tall & ~in_line) - 0.7 * hung
    shift -= np.minimum(4 * unlike, 2)
    odds = own * np.exp(shift)[components.owner]
    chances = chances.copy()
    chances.ravel()[components.pixels] = odds / (odds + 1.001 - own)
    return chances


@dataclass(frozen=True)
class Found:
    """A signature on a page, as `find_signatures` gives it.

    Attributes
    ----------
    box : tuple of int
        x, y, width and height, in the page's pixels.
    scan : Scan
        The signature upright and alone on plain paper. It is the page itself if that holds nothing else.
    turn_known : bool
        False if nothing on the page said for sure which way is up.

    Examples
    --------
    >>> (found,) = siglib.find_signatures(siglib.read("questioned.png"))
    >>> x, y, width, height = found.box
    """

    box: Box
    scan: Scan
    turn_known: bool = True


def extract(page: Scan, seen: Survey, close: CloseUp, ours: Mask) -> Found:
    """`ours` is the signature's part of the close-up."""
    ink = times(close.darkness, _shares(ours, close.view.ink, close.view.layers))
    ink = ink[part(widened(box_of(ours), 4, ink.shape, len(ink) / len(ours)))]
    box = turned_box(close.page_box(box_of(ours)), seen.picture.shape, -seen.turns)
    return Found(box, replace(page, pixels=_on_paper(ink, seen.skew), is_page=False, lifted=True), seen.turn_known)


def belonging(writing: Mask, box: Box) -> Mask:
    """Strokes that leave the box stay whole, those that only reach into it go, and a neighbour that touches is cut."""
    components, inside = connected_components(writing), np.zeros_like(writing)
    inside[part(box)] = True
    is_inside = inside.ravel()[components.pixels]
    area = np.bincount(components.owner, is_inside)
    whole, cut = area > 0.7 * components.area, (area > 0.45 * components.area) | (area > 0.2 * area.sum())
    large = components.area > max(3, 0.002 * area.sum())
    ours = np.zeros_like(writing)
    ours.ravel()[components.pixels] = (whole[components.owner] | cut[components.owner] & is_inside) & large[
        components.owner
    ]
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
