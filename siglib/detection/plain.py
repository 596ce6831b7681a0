"""Tell whether a picture already is one signature on plain paper, which is then checked untouched."""

import numpy as np

from siglib.detection.boxes import diagonal, intersection_over_union, part, widened
from siglib.detection.detector import CONFIDENT, Detection, look
from siglib.detection.extraction import close_up
from siglib.detection.networks import flat_field, shrunk
from siglib.errors import InputError
from siglib.scan.cleaning import MIN_SIGNATURE_SIZE, clean
from siglib.scan.components import connected_components
from siglib.scan.screening import one_signature
from siglib.signature import Box, Mask, Pixels

GLANCE = 400  # about the longest side, in pixels, of the picture in which the ink is looked for
FRAME, MARGIN = (192, 352), 24  # into which that ink is fitted, for the detector to say how many signatures it is
MAX_COMPONENTS = 90
MIN_KEPT = 0.9  # of the ink, that the extractor would keep


def all_the_ink(pixels: Pixels) -> Detection | None:
    """Its box, if the detector takes all the ink for one signature."""
    box = _inked_box(pixels)
    if box is None or diagonal(box) < MIN_SIGNATURE_SIZE:
        return None
    darkness, zoom, origin = framed(pixels, box)
    detections, whole = (
        look(darkness)[0],
        widened((box[0] + origin[0] / zoom, box[1] + origin[1] / zoom, *box[2:]), 0, FRAME, zoom),
    )
    if detections and intersection_over_union(detections[0].box, whole) > 0.6:
        return Detection(box, detections[0].confidence) if detections[0].confidence >= CONFIDENT else None
    return None


def framed(pixels: Pixels, box: Box) -> tuple[Pixels, float, tuple[int, int]]:
    """The darkness of `box`, in the middle of a frame that it fills. And the zoom and shift that lead there."""
    zoom = min((FRAME[0] - 2 * MARGIN) / box[3], (FRAME[1] - 2 * MARGIN) / box[2])
    around = widened(box, 4 / zoom, pixels.shape)
    seen, darkness = flat_field(shrunk(pixels[part(around)], zoom))[: FRAME[0], : FRAME[1]], np.zeros(FRAME, np.uint8)
    top, left = np.subtract(FRAME, seen.shape) // 2
    darkness[part((left, top, *seen.shape[::-1]))] = seen
    return darkness, zoom, (round(left - around[0] * zoom), round(top - around[1] * zoom))


def is_uncluttered(pixels: Pixels, box: Box) -> bool:
    return close_up(pixels, box).kept >= MIN_KEPT


def filling_box(pixels: Pixels) -> Box | None:
    """The whole picture, if the matcher's own cleaning sees one signature across it. The detector misses a few."""
    whole = (0, 0, pixels.shape[1], len(pixels))
    if not _few_components(pixels):
        return None
    try:
        size = one_signature(pixels)[0].source_size
    except InputError:
        return None
    return whole if size > 0.3 * diagonal(whole) else None


def cleans_alike(pixels: Pixels, extracted: Pixels) -> bool:
    """Whether the matcher's own cleaning finds just that signature, as it does on a desk or in a frame."""
    if not _few_components(pixels):
        return False
    try:
        whole, alone = one_signature(pixels)[0], clean(extracted)
    except InputError:
        return False
    return bool(
        abs(whole.source_size / alone.source_size - 1) < 0.03 and abs(whole.mask.sum() / alone.mask.sum() - 1) < 0.08
    )


def _glance(pixels: Pixels) -> tuple[Mask, float]:
    zoom = 0.5 ** max(0, round(np.log2(max(pixels.shape) / GLANCE)))
    darkness = flat_field(shrunk(pixels, zoom))
    grain = np.percentile(darkness[::5, ::5], 60)
    return darkness > max(12 + 2.5 * grain, darkness.max() // 6), zoom


def _few_components(pixels: Pixels) -> bool:
    return bool(np.count_nonzero(connected_components(_glance(pixels)[0]).area > 8) <= MAX_COMPONENTS)


def _inked_box(pixels: Pixels) -> Box | None:
    """Without specks and the scanner's edges. None if there is no ink, or far too much."""
    ink, zoom = _glance(pixels)
    found, (height, width) = connected_components(ink), ink.shape
    inward = np.min(
        [found.right / width, found.bottom / height, 1 - found.left / width, 1 - found.top / height], axis=0
    )
    counting = (found.area >= min(0.01 * found.area.sum(), found.area.max(initial=0))) & (inward > 0.06)
    if not counting.any() or np.count_nonzero(found.area > 8) > MAX_COMPONENTS:
        return None
    left, top = found.left[counting].min(), found.top[counting].min()
    size = found.right[counting].max() - left, found.bottom[counting].max() - top
    return widened((left, top, *size), 0, pixels.shape, 1 / zoom)
