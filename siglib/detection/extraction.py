"""Take one signature off its page: the print, rules, stamps and neighbours go, and its own strokes stay."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from siglib.detection.boxes import box_of, diagonal, moved, part, shared, turned_box, widened
from siglib.detection.networks import CLOSE_UP_SIZE, as_input, flat_field, grey, run, shrunk, sigmoid
from siglib.signature import Box, Pixels

MARGIN = 40  # around the box, in the pixels that the network sees
MAX_SIZE = 800  # the largest diagonal of what is extracted
MAX_ZOOM = 4
DROPPED, KEPT = 0.2, 0.8  # shares up to which a pixel's darkness goes, and from which it stays whole
MIN_PEAK = 150  # the darkness to which pencil is raised
MIN_RULE_SHARE, MAX_RULE_WIDTH, MAX_RULE_SKEW = 0.25, 6, 0.17  # of the width; in pixels; in radians
MIN_SKEW = 3  # degrees; a slighter one stays, as turning blurs the line


@dataclass(frozen=True)
class CloseUp:
    """Upright, and as darkness: 0 is paper."""

    everything: Pixels
    signature: Pixels
    inside: Box  # the box that was asked for
    box: Box  # around the signature's ink, in the page's pixels. Empty if there is none.

    @property
    def cut_off(self) -> bool:
        """Whether the signature's ink runs on towards the edge of the close-up."""
        near = widened(self.inside, diagonal(self.inside) * MARGIN / CLOSE_UP_SIZE / 2, self.signature.shape)
        return shared(_inked_box(self.signature), near) < 1

    @property
    def kept(self) -> float:
        """The signature's share of the ink."""
        ink = self.everything > self.everything.max() // 3
        return float(self.signature[ink].sum() / max(self.everything[ink].sum(), 1))


def close_up(picture: Pixels, box: Box, turns: int = 0) -> CloseUp:
    """`picture` is the page, grey or RGB and dark on light, which np.rot90 makes upright in `turns`."""
    size = max(diagonal(box), 1)
    seen_zoom, kept_zoom = min(CLOSE_UP_SIZE / size, MAX_ZOOM), min(1, MAX_SIZE / size)
    around = widened(box, MARGIN / seen_zoom, picture.shape)
    crop = shrunk(np.ascontiguousarray(picture[part(around)]), kept_zoom)
    inside = turned_box(widened(moved(box, -around[0], -around[1]), 0, crop.shape, kept_zoom), crop.shape, turns)
    crop, zoom = np.rot90(crop, turns).copy(), seen_zoom / kept_zoom

    seen = flat_field(shrunk(crop, zoom))
    marked = np.zeros(seen.shape[:2], np.uint8)
    marked[part(widened(inside, 0, marked.shape, zoom))] = 255
    (logits,) = run("extractor", as_input(*(cv2.split(seen) if seen.ndim == 3 else [seen] * 3), marked))
    shares = ((sigmoid(logits[: len(seen)][:, : len(seen[0])]) - DROPPED) / (KEPT - DROPPED)).clip(0, 1)

    everything = flat_field(grey(crop), zoom)
    method = cv2.INTER_AREA if zoom > 1 else cv2.INTER_LINEAR
    shares = cv2.resize(shares, everything.shape[::-1], interpolation=method)
    signature = np.asarray(cv2.multiply(everything, shares, dtype=cv2.CV_8U), np.uint8)
    _finish_rules(signature, everything - signature)
    inked = turned_box(_inked_box(signature), signature.shape, -turns)
    return CloseUp(everything, signature, inside, moved(widened(inked, 0, around[:1:-1], 1 / kept_zoom), *around[:2]))


def _finish_rules(signature: Pixels, dropped: Pixels) -> None:
    """Where the network dropped part of a ruled line, erase the rest of it, but not where a stroke touches it.

    The network sees too little of a line to tell its last stretch from a pen's flourish.
    """
    (height, width), taken = dropped.shape, (dropped > max(dropped.max() // 3, 20)).view(np.uint8)
    least, most = np.pi / 2 - MAX_RULE_SKEW, np.pi / 2 + MAX_RULE_SKEW
    lines = cv2.HoughLines(taken, 1, 1 / width, round(MIN_RULE_SHARE * width), min_theta=least, max_theta=most)
    columns, offsets, done = np.arange(width), np.arange(-8, 9)[:, None], list[float]()
    for distance, angle in [] if lines is None else lines.reshape(-1, 2)[:20]:
        middle = np.rint((distance - columns * np.cos(angle)) / np.sin(angle)).astype(int)
        if any(abs(middle.mean() - other) < len(offsets) for other in done):
            continue
        done.append(middle.mean())
        rows = (middle + offsets).clip(0, height - 1)
        across = np.median(taken[rows, columns][:, taken[rows[8], columns] > 0], axis=1) > 0  # the line's cross-section
        if 0 < across.sum() <= MAX_RULE_WIDTH and not across[[0, 1, -2, -1]].any():
            first, last = np.flatnonzero(across)[[0, -1]]
            faint = max(int(signature.max()) // 6, 10)
            untouched = signature[rows[[first - 2, last + 2]], columns].max(axis=0, keepdims=True) < faint
            # A short stretch between two strokes may be one that crosses at a slant.
            long = cv2.morphologyEx(untouched.view(np.uint8), cv2.MORPH_OPEN, np.ones((1, width // 8 | 1), np.uint8))
            clear = np.flatnonzero(long)
            signature[rows[first - 2 : last + 3, clear], clear] = 0


def on_plain_paper(darkness: Pixels, skew: float) -> Pixels:
    """Cropped to the ink and given a margin. Pencil is made darker, all of it by one factor."""
    ink = darkness[part(widened(_inked_box(darkness), 4, darkness.shape))]
    image = Image.fromarray(cv2.convertScaleAbs(ink, alpha=max(1, MIN_PEAK / max(int(ink.max()), 1))))
    if abs(skew) > MIN_SKEW:
        image = image.rotate(skew, Image.Resampling.BICUBIC, expand=True)
    return ~np.pad(np.asarray(image), 8 + max(ink.shape) // 25)


def _inked_box(darkness: Pixels) -> Box:
    return box_of(darkness > max(int(darkness.max()) // 4, 12))
