"""A first look at a whole page: where its handwriting is, and which way is up."""

from dataclasses import dataclass

import cv2
import numpy as np

from siglib.documents.grouping import stroke_width
from siglib.documents.orientation import skew, way_up
from siglib.documents.rules import long_lines
from siglib.documents.view import View, shrunk, widened
from siglib.signature import Box, Pixels, Scan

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
