"""Ink drawn as a picture."""

import cv2
import numpy as np

from siglib.signature import Ink, Scan, Signature

SIZE = 600  # longest side of the drawing, in pixels
MARGIN = 24
SUBPIXEL_BITS = 4


def as_scan(signature: Signature) -> Scan:
    return render(signature) if isinstance(signature, Ink) else signature


def render(ink: Ink) -> Scan:
    points = ink.points - ink.points.min(axis=0)
    points = points * (SIZE / (points.max() or 1)) + MARGIN
    width, height = np.ceil(points.max(axis=0) + MARGIN).astype(int)
    pixels = np.full((height, width), 255, np.uint8)
    fixed = np.rint(points * 2**SUBPIXEL_BITS).astype(np.int32)
    lines = [fixed[np.append(stroke, stroke[-1])] for stroke in ink.strokes()]  # the repeat makes one point a dot
    cv2.polylines(pixels, lines, isClosed=False, color=20, thickness=3, lineType=cv2.LINE_AA, shift=SUBPIXEL_BITS)
    return Scan(pixels, name=ink.name, synthetic=ink.synthetic)
