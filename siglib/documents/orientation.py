"""Which way is up on a page, and how far it is askew."""

import cv2
import numpy as np

from siglib.documents import network
from siglib.documents.view import View, part, widened
from siglib.scan.marks import find_marks
from siglib.signature import Floats, Mask, Pixels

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
    marks = find_marks(printed)
    height, width = marks.bottom - marks.top, marks.right - marks.left
    letters = np.flatnonzero((height >= 4) & (height < 12 * width) & (width < 10 * height) & (marks.area > 8))
    cuts = []
    for letter in letters[:: 1 + len(letters) // most]:
        tall = 1.1 * height[letter] + 2
        x, y = marks.left[letter] + width[letter] / 2 - 2 * tall, marks.top[letter] + height[letter] / 2 - tall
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
