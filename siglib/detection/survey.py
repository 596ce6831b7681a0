"""A first look at a whole page: where its handwriting is, which way is up, and how far it is askew."""

from dataclasses import dataclass

import cv2
import numpy as np

from siglib.detection import network
from siglib.detection.grouping import stroke_width
from siglib.detection.rules import long_lines
from siglib.detection.view import View, part, shrunk, widened
from siglib.scan.components import connected_components
from siglib.signature import Box, Floats, Mask, Pixels, Scan

AREA = 1_300_000  # pixels, which is A4 at 115 dpi
LONGEST = 4000
BOLDEST = 5  # in pixels. Wider strokes mean a close-up, which is looked at from further away.


@dataclass(frozen=True)
class Survey:
    """Upright, as far as that can be told."""

    picture: Pixels  # at full size, dark on light, in colour if there is any
    view: View
    zoom: float
    turns: int  # by which np.rot90 made it so
    turn_known: bool
    skew: float  # in degrees

    def page_box(self, box: Box) -> Box:
        """From the view's pixels to the picture's."""
        return widened(box, 0, self.picture.shape, 1 / self.zoom)


def is_negative(pixels: Pixels) -> bool:
    """Whether the ink is lighter than the paper. It is the ink that departs far from its surroundings."""
    if np.median(pixels[:: 1 + len(pixels) // 40, :: 1 + pixels.shape[1] // 40]) > 140:
        return False
    small = shrunk(pixels, min(1, 500 / max(pixels.shape)))
    around = cv2.medianBlur(small, 15)
    lighter, darker = (np.sum(cv2.subtract(*pair).astype(float) ** 3) for pair in ((small, around), (around, small)))
    return bool(lighter > 3 * darker)


def survey(page: Scan) -> Survey:
    pixels, picture = page.pixels, page.pixels if page.colour is None else page.colour
    if is_negative(pixels):
        pixels, picture = ~pixels, ~picture
    zoom = min(1, (AREA / page.pixels.size) ** 0.5, LONGEST / max(page.pixels.shape))
    view = View.of(picture, zoom)
    if (width := stroke_width(view.ink & ~long_lines(view.ink, 0))) > BOLDEST:
        zoom *= 0.7 * BOLDEST / width
        view = View.of(picture, zoom)
    turns, turn_known = way_up(pixels, view, zoom)
    view = view.turned(turns)
    degrees = skew(view.ink & (view.handwriting < 0.3) & (view.darkness > 30))
    return Survey(np.rot90(picture, turns), view, zoom, turns, turn_known, degrees)


SNIPPET = (48, 24)
SNIPPETS = 64
SKEWS = np.arange(-20, 20.1, 0.5)


def way_up(pixels: Pixels, view: View, zoom: float) -> tuple[int, bool]:
    """The turns by which np.rot90 makes a page upright, and whether its print left no doubt."""
    by_hand, by_print = view.sideways
    turns = int(by_hand + 3 * by_print > 0.05)
    letters = snippets(np.rot90(pixels, turns), np.rot90(view.print, turns).copy(), zoom, SNIPPETS)
    if not len(letters):
        return turns, False
    votes = np.tanh(network.upright(network.built_in_layers(), letters) / 2)
    lead = votes.sum() / (len(votes) + 3)
    known = abs(lead) > 0.35 and (by_print > 0.2 if turns else by_print < -0.2)
    return turns + 2 * bool(lead < (0 if turns else -0.35)), bool(known)


def snippets(pixels: Pixels, printed: Mask, zoom: float, most: int) -> Floats:
    """(snippets, height, width, 1): the darkness around some letters of level print, each brought to one size."""
    components = connected_components(printed)
    height, width = components.bottom - components.top, components.right - components.left
    letters = np.flatnonzero((height >= 4) & (height < 12 * width) & (width < 10 * height) & (components.area > 8))
    cuts = []
    for letter in letters[:: 1 + len(letters) // most]:
        tall = 1.1 * height[letter] + 2
        x, y = (
            components.left[letter] + width[letter] / 2 - 2 * tall,
            components.top[letter] + height[letter] / 2 - tall,
        )
        cut = pixels[part(widened((x, y, 4 * tall, 2 * tall), 0, pixels.shape, 1 / zoom))]
        small = cv2.resize(np.ascontiguousarray(cut), SNIPPET, interpolation=cv2.INTER_AREA).astype(np.float32)
        cuts.append((small.max() - small) / (np.ptp(small) + 10))
    return np.array(cuts, np.float32).reshape(-1, *SNIPPET[::-1], 1)


def skew(lines: Mask) -> float:
    """The degrees, anticlockwise, that would level print and rules: their rows are then at their sharpest."""
    rows, columns = np.nonzero(lines)
    if len(rows) < 300:
        return 0
    chosen = np.random.default_rng(0).integers(len(rows), size=4000)
    heights = np.outer(np.cos(np.radians(SKEWS)), rows[chosen]) - np.outer(np.sin(np.radians(SKEWS)), columns[chosen])
    sharpness = np.array([(np.bincount(((one - one.min()) / 3).astype(int)) ** 2).sum() for one in heights])
    return float(SKEWS[sharpness.argmax()]) if sharpness.max() > 1.5 * np.median(sharpness) else 0
