"""What is left of ink after an eraser."""

import cv2
import numpy as np

from siglib.errors import InputError
from siglib.signature import Floats, Mask

SIDE = 500  # of the picture on which the rubbing out is replayed, in pixels
MIN_WIDTH = 6  # in those pixels, for files that do not say how wide their eraser is


def left_by_erasers(points: Floats, starts: Mask, erasing: Mask, width: float) -> Mask:
    """The points of each stroke that no later eraser took most of. One that was only nicked is the same movement."""
    if not erasing.any():
        return ~erasing
    if erasing.all():
        raise InputError("the ink is blank: it holds only an eraser's strokes.")
    written = points[~erasing]
    scale = SIDE / max(np.ptp(written, axis=0).max(), 1e-9)
    pixels = np.rint((points - written.min(axis=0)) * scale).clip(-9 * SIDE, 9 * SIDE).astype(np.int32)
    thickness = round(min(max(MIN_WIDTH, width * scale), SIDE))
    rubbed, kept = np.zeros((SIDE + 1, SIDE + 1), np.uint8), ~erasing
    for stroke in reversed(np.split(np.arange(len(points)), np.flatnonzero(starts[1:]) + 1)):
        if erasing[stroke[0]]:
            cv2.polylines(rubbed, [pixels[np.append(stroke, stroke[-1])]], False, 1, thickness)
        elif rubbed[pixels[stroke, 1], pixels[stroke, 0]].mean() > 0.5:
            kept[stroke] = False
    if not kept.any():
        raise InputError("the ink is blank: all of it was rubbed out.")
    return kept
