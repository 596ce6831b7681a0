"""A part of a page as the network sees it, free of shadows and tint."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from siglib.detection import network
from siglib.scan.components import connected_components
from siglib.scan.paper import resize
from siglib.signature import Box, Floats, Mask, Pixels

FAINTEST = 12  # of 255


def shrunk(picture: Pixels, zoom: float) -> Pixels:
    """Halving is many times faster than resizing by any other factor."""
    size = [max(1, round(side * zoom)) for side in picture.shape[1::-1]]
    while zoom <= 0.5 and min(picture.shape[:2]) > 1:
        height, width = (side // 2 * 2 for side in picture.shape[:2])
        picture, zoom = resize(picture[:height, :width], 0.5), 2 * zoom
    return np.asarray(
        cv2.resize(picture, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC), np.uint8
    )


def grey(picture: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8) if picture.ndim == 3 else picture


def darkness_of(clear: Pixels) -> tuple[Pixels, float]:
    """Above the paper's grain, and how strong that grain is."""
    darkness = ~grey(clear)
    low, usual = np.percentile(darkness[:: 1 + len(clear) // 80, :: 1 + clear.shape[1] // 80], [10, 45])
    return np.asarray(cv2.subtract(darkness, np.full_like(darkness, usual)), np.uint8), float(usual - low)


def inked(darkness: Pixels, grain: float) -> Mask:
    """Each line is measured against itself, so that pencil counts as much as a marker."""
    nearby = cv2.dilate(darkness, np.ones((5, 5), np.uint8))
    return np.asarray((darkness > nearby // 3) & (darkness > int(FAINTEST + 2.5 * grain)))


def spread(mask: Mask, reach: int) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))).view(bool)


def box_of(mask: Mask) -> Box:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return x, y, width, height


def part(box: Box) -> tuple[slice, slice]:
    return np.s_[box[1] : box[1] + box[3], box[0] : box[0] + box[2]]


def widened(box: Box, margin: float, shape: tuple[int, ...], zoom: float = 1) -> Box:
    """`box` times `zoom`, with a margin, within a picture of `shape`."""
    left, top = (max(0, round(edge * zoom - margin)) for edge in box[:2])
    right, bottom = (min(shape[1 - axis], round((box[axis] + box[axis + 2]) * zoom + margin)) for axis in (0, 1))
    return left, top, max(right - left, 0), max(bottom - top, 0)


def shared(box: Box, other: Box) -> float:
    """The share of `box` that lies in `other`."""
    width, height = (min(box[i] + box[i + 2], other[i] + other[i + 2]) - max(box[i], other[i]) for i in (0, 1))
    return max(width, 0) * max(height, 0) / max(box[2] * box[3], 1)


def turned_box(box: Box, shape: tuple[int, ...], turns: int) -> Box:
    """Where `box` lies after np.rot90(picture of `shape`, turns)."""
    (x, y, width, height), (rows, columns) = box, shape[:2]
    for _ in range(turns % 4):
        x, y, width, height, rows, columns = y, columns - x - width, height, width, columns, rows
    return x, y, width, height


def chance(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def without_faint(writing: Mask, darkness: Pixels) -> Mask:
    """Less the marks that are far paler than the writing near them, such as bits of a pattern."""
    components, strongest = connected_components(writing), cv2.dilate(darkness * writing, np.ones((41, 41), np.uint8))
    strong = (
        np.bincount(components.owner, darkness.ravel()[components.pixels] > 0.3 * strongest.ravel()[components.pixels])
        > 0
    )
    writing.ravel()[components.pixels] = strong[components.owner]
    return writing


@dataclass(frozen=True)
class View:
    """The network runs when one of its answers is first asked for."""

    clear: Pixels  # grey or RGB, on white
    paper: Pixels
    darkness: Pixels
    ink: Mask

    @classmethod
    def of(cls, picture: Pixels, zoom: float) -> "View":
        return cls.on_white(*on_white(shrunk(picture, zoom)))

    @classmethod
    def on_white(cls, clear: Pixels, paper: Pixels) -> "View":
        darkness, grain = darkness_of(clear)
        return cls(clear, grey(paper), darkness, inked(darkness, grain))

    def turned(self, turns: int) -> "View":
        return View.on_white(*(np.rot90(one, turns).copy() for one in (self.clear, self.paper))) if turns else self

    @cached_property
    def _features(self) -> Floats:
        bottom, right = (-side % network.STRIDE for side in self.ink.shape)
        rgb = self.clear if self.clear.ndim == 3 else cv2.merge([self.clear] * 3)
        clear = cv2.copyMakeBorder(rgb, 0, bottom, 0, right, cv2.BORDER_CONSTANT, value=(255, 255, 255))
        paper = cv2.copyMakeBorder(self.paper, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
        return network.features(np.asarray(clear, np.uint8), np.asarray(paper, np.uint8))[None]

    @cached_property
    def _coarse(self) -> tuple[Floats, Floats]:
        return network.coarse(network.built_in_layers(), self._features)

    def _chances(self, channel: int) -> Floats:
        cells = cv2.resize(chance(self._coarse[1][0, ..., channel]), None, fx=network.CELL, fy=network.CELL)
        return np.asarray(cells[: len(self.ink), : self.ink.shape[1]], np.float32)

    @cached_property
    def handwriting(self) -> Floats:
        """Each pixel's chance of lying on it, to within a cell."""
        return self._chances(0)

    @cached_property
    def print(self) -> Mask:
        return self.ink & (self._chances(1) > 0.6)

    def dividers(self, writing: Mask) -> Mask:
        """Print and rules, which may stand between two signatures."""
        return np.asarray(self.ink & ~writing & (self.darkness > 60) & (self.handwriting < 0.3))

    def writing(self, ink: Mask, chances: Floats) -> Mask:
        """A connected mark is handwriting or not as a whole, unless a good part of it is surely something else.

        The network doubts long straight strokes, which this brings back.
        """
        components = connected_components(ink)
        own, printed = chances.ravel()[components.pixels], self.print.ravel()[components.pixels]
        shares = (own, own < 0.1, own > 0.7)
        mean, foreign, sure = (np.bincount(components.owner, one) / components.area for one in shares)
        whole = (mean > 0.45) & (foreign < 0.35)
        partly = (mean > 0.45) | (sure * components.area > 25)
        kept = np.where(whole[components.owner], ~printed | (own > 0.3), partly[components.owner] & (own > 0.4))
        writing = np.zeros_like(ink)
        writing.ravel()[components.pixels] = kept
        return without_faint(writing, self.darkness)

    @cached_property
    def layers(self) -> Floats:
        """(height, width, 3): the chances of handwriting and of anything else, and the former's share if both."""
        logits = network.fine(network.built_in_layers(), self._features, self._coarse[0])
        return chance(logits[0, : len(self.ink), : self.ink.shape[1]])

    @cached_property
    def sideways(self) -> Floats:
        """For handwriting and for print, from -1 (level) to 1 (on its side). With little to go by, it is near 0."""
        cells = self._coarse[1].reshape(-1, 3)
        kinds = cells[:, :2].T > 0
        return np.asarray((kinds * np.tanh(cells[:, 2] / 2)).sum(axis=1) / (kinds.sum(axis=1) + 60))


WIDEST_STROKE = 18  # in the pixels that the network sees
DIMMEST_PAPER = 70  # keeps noise on a dark desk from counting as contrast


def on_white(picture: Pixels, zoom: float = 1) -> tuple[Pixels, Pixels]:
    """The picture as if its paper were white, and that paper. `zoom` takes it to the size that the network sees."""
    size = [max(1, round(side * zoom / 2)) for side in picture.shape[1::-1]]
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    small = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((WIDEST_STROKE // 2 + 2,) * 2, np.uint8))
    paper = np.asarray(cv2.resize(small, picture.shape[1::-1]), np.uint8)
    contrast = cv2.divide(cv2.subtract(paper, picture), np.maximum(paper, DIMMEST_PAPER), scale=255)
    return ~np.asarray(contrast, np.uint8), paper
