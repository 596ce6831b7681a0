"""The networks' input: the ink alone, centred on a canvas of one size, as in OffSig-SinGAN's paper."""

import cv2
import numpy as np

from siglib.methods.context import FeatureSet
from siglib.scan.cleaning import clean
from siglib.signature import Pixels, Scan, Signature

HEIGHT, WIDTH = 155, 220
MARGIN = 6  # leaves room for a generated stroke to stray
WARP_KNOTS = (6, 8)  # rows and columns of points that move independently
WARP_PIXELS = 2.0


def on_canvas(signature: Signature) -> Pixels:
    """Otsu's threshold, trim, centre of mass in the middle, aspect ratio kept. Black on white.

    The threshold comes before the shrinking, so that a thin line turns grey instead of breaking up.
    """
    assert isinstance(signature, Scan)
    cleaned = clean(signature.pixels)
    darkness = (255 * cleaned.darkness.clip(0, 1) * cleaned.mask).astype(np.uint8)
    ink = cv2.threshold(darkness, 0, 255, cv2.THRESH_OTSU)[1]
    left, top, width, height = cv2.boundingRect(ink)
    ink = ink[top : top + height, left : left + width]
    centre = np.argwhere(ink).mean(axis=0) + 0.5
    middle = np.array([HEIGHT, WIDTH]) / 2
    zoom = np.min((middle - MARGIN) / np.maximum(centre, ink.shape - centre))
    height, width = (max(1, round(side * zoom)) for side in ink.shape)
    top, left = np.rint(middle - centre * zoom).astype(int)
    canvas = np.full((HEIGHT, WIDTH), 255, np.uint8)
    canvas[top : top + height, left : left + width] = cv2.resize(
        255 - ink, (width, height), interpolation=cv2.INTER_AREA
    )
    return canvas


CANVAS = FeatureSet("canvas-1", lambda signature: on_canvas(signature).ravel(), np.uint8)


def elastic_warp(canvas: Pixels, random: np.random.Generator, pixels: float = WARP_PIXELS) -> Pixels:
    """A smooth random warp: the baseline for a GAN's samples. `pixels` is the deviation of each knot's move."""
    moves = random.normal(0, pixels, (*WARP_KNOTS, 2)).astype(np.float32)
    field = cv2.resize(moves, canvas.shape[::-1], interpolation=cv2.INTER_CUBIC)
    rows, columns = np.indices(canvas.shape, np.float32)
    return np.asarray(
        cv2.remap(canvas, columns + field[..., 0], rows + field[..., 1], cv2.INTER_LINEAR, borderValue=(255,))
    )
