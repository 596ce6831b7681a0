"""Tell whether a picture already is one signature on plain paper, which is then checked untouched.

The networks are shown what the matcher's own cleaning leaves of it, so a desk, a frame or a scanner's edge is no
reason to extract it.
"""

from itertools import pairwise

import cv2
import numpy as np
from PIL import Image

from siglib.detection.boxes import box_of, diagonal, moved, part, turned_box, union, widened
from siglib.detection.detector import CONFIDENT, Detection, look
from siglib.detection.extraction import close_up
from siglib.detection.networks import CELL, flat_field, shrunk
from siglib.errors import InputError
from siglib.scan.components import connected_components
from siglib.scan.paper import undithered
from siglib.scan.trace import ScanTrace, scan_trace
from siglib.signature import Box, Pixels, Scan

GLANCE = 400  # about the longest side, in pixels, of the picture in which the ink is looked for
FRAME, MARGIN = (192, 352), 24  # into which that ink is fitted, for the detector to say how many signatures it is
MAX_COMPONENTS = 90
FILLING = 0.3  # of a picture's diagonal
WORD_GAP = 1.5  # times the writing's height
MIN_REACHED, MIN_KEPT, MAX_FOREIGN = 0.9, 0.8, 0.05  # shares of the ink
SAME_SIZE = 0.75


def as_one(scan: Scan, box: Box) -> Detection | None:
    """`box`, if that is what cleaning leaves, and the detector sees no second signature or other writing in it."""
    try:
        trace = scan_trace(scan)
    except InputError:
        return None
    if not SAME_SIZE < trace.source_size / diagonal(box) < 1 / SAME_SIZE:
        return None
    darkness = framed(*_with_margin(_levelled(trace)))[0]
    detections = look(darkness)[0]
    boxes = [one.box for one in detections]
    if not are_words(boxes) or _share_reached(darkness, boxes) < MIN_REACHED:
        return None
    # Whoever cropped a picture to its writing has said that it is a signature.
    confidence = max([CONFIDENT if fills(box, scan) else 0, *(one.confidence for one in detections)])
    return Detection(box, confidence) if confidence >= CONFIDENT else None


def tightened(pixels: Pixels, box: Box, turns: int) -> Box:
    """Around the signature in `box`, as seen from close by. It is `box` itself if that is tight, or none is seen."""
    upright = turned_box(box, pixels.shape, turns)
    darkness, zoom, (left, top) = framed(pixels := np.rot90(pixels, turns), upright)
    if not (boxes := [one.box for one in look(darkness)[0]]):
        return box
    seen = widened(moved(union(boxes), -left, -top), 0, pixels.shape, 1 / zoom)
    return turned_box(seen, pixels.shape, -turns) if diagonal(seen) < SAME_SIZE * diagonal(box) else box


def joined(pixels: Pixels, boxes: list[Box]) -> Detection | None:
    """One box around them all, if from further off they are one signature."""
    darkness, zoom, _ = framed(pixels, box := union(boxes))
    spanning = (one for one in look(darkness)[0] if one.box[2] > SAME_SIZE * zoom * box[2])
    return next((Detection(box, one.confidence) for one in spanning if one.confidence >= CONFIDENT), None)


def fills(box: Box, scan: Scan) -> bool:
    return bool(diagonal(box) > FILLING * np.hypot(*scan.pixels.shape))


def is_uncluttered(scan: Scan) -> bool:
    """Whether the extractor would take little from what cleaning leaves, and hardly a whole mark such as a letter.

    It also nibbles at a signature's straightest strokes, which is no reason to touch a picture.
    """
    close = close_up(*_with_margin(scan_trace(scan).picture))
    marks = connected_components(close.everything > close.everything.max() // 3)
    kept, whole = (np.bincount(marks.owner, one.ravel()[marks.pixels]) for one in (close.signature, close.everything))
    return bool(close.kept > MIN_KEPT and whole[kept < whole / 2].sum() < MAX_FOREIGN * whole.sum())


def framed(pixels: Pixels, box: Box) -> tuple[Pixels, float, tuple[int, int]]:
    """The darkness of `box`, in the middle of a frame that it fills. And the zoom and shift that lead there."""
    zoom = min((FRAME[0] - 2 * MARGIN) / box[3], (FRAME[1] - 2 * MARGIN) / box[2])
    around = widened(box, 4 / zoom, pixels.shape)
    seen, darkness = flat_field(shrunk(pixels[part(around)], zoom))[: FRAME[0], : FRAME[1]], np.zeros(FRAME, np.uint8)
    top, left = np.subtract(FRAME, seen.shape) // 2
    darkness[part((left, top, *seen.shape[::-1]))] = seen
    return darkness, zoom, (round(left - around[0] * zoom), round(top - around[1] * zoom))


def _levelled(trace: ScanTrace) -> Pixels:
    """The words of a name that runs uphill would pass for signatures on two lines."""
    _, (across, along), axes = trace.line.moments
    degrees = float(np.degrees(np.arctan2(axes[1, 1], axes[0, 1])) + 90) % 180 - 90
    if not (15 < abs(degrees) < 65 and along > 6 * across):
        return trace.picture
    paper = int(np.median(trace.picture[::4, ::4]))
    level = np.asarray(Image.fromarray(trace.picture).rotate(degrees, Image.Resampling.BILINEAR, True, fillcolor=paper))
    return level[part(box_of(level < (paper + int(level.min())) / 2))]


def _with_margin(writing: Pixels, margin: int = 48) -> tuple[Pixels, Box]:
    """A stroke that ran to the picture's edge would pass for a ruled line."""
    paper = int(np.median(writing[::4, ::4]))
    return np.pad(writing, margin, constant_values=paper), (margin, margin, writing.shape[1], len(writing))


def are_words(boxes: list[Box]) -> bool:
    """Whether each follows the last on its line, no further off than the words of one name are."""
    return all(
        right[0] - left[0] - left[2] < WORD_GAP * max(left[3], right[3])
        and min(left[1] + left[3], right[1] + right[3]) - max(left[1], right[1]) > 0.4 * min(left[3], right[3])
        for left, right in pairwise(sorted(boxes))
    )


def _share_reached(darkness: Pixels, boxes: list[Box]) -> float:
    """Of the ink, in strokes that enter one of the boxes. A box often leaves out the far end of a flourish.

    Without any box, it is the share of the longest stroke: the detector misses a signature that is one plain line.
    """
    inside = np.zeros(darkness.shape, bool)
    for box in boxes:
        inside[part(widened(box, CELL, darkness.shape))] = True
    ink = darkness > darkness.max() // 6
    strokes = cv2.connectedComponents(cv2.dilate(ink.view(np.uint8), np.ones((7, 7), np.uint8)))[1]  # a fax breaks them
    reached = strokes[ink & inside] if boxes else np.bincount(strokes[ink], minlength=1).argmax()
    return float(np.isin(strokes[ink], reached).sum() / max(ink.sum(), 1))


def inked_box(pixels: Pixels) -> Box | None:
    """Without specks, rules and the scanner's edges. None if there is no ink, or far too much."""
    zoom = 0.5 ** max(0, round(np.log2(max(pixels.shape) / GLANCE)))
    darkness = flat_field(shrunk(undithered(pixels), zoom))
    grain = np.percentile(darkness[::5, ::5], 60)
    found = connected_components(darkness > max(12 + 2.5 * grain, darkness.max() // 6))
    (height, width), sides = darkness.shape, np.sort([found.right - found.left, found.bottom - found.top], axis=0)
    inward = np.min(
        [found.right / width, found.bottom / height, 1 - found.left / width, 1 - found.top / height], axis=0
    )
    counting = (found.area >= min(0.01 * found.area.sum(), found.area.max(initial=0))) & (inward > 0.06)
    counting &= sides[1] < 20 * sides[0]
    if not counting.any() or np.count_nonzero(found.area > 8) > MAX_COMPONENTS:
        return None
    left, top = found.left[counting].min(), found.top[counting].min()
    size = found.right[counting].max() - left, found.bottom[counting].max() - top
    return widened((left, top, *size), 0, pixels.shape, 1 / zoom)
