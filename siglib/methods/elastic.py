"""A smooth random warp: the simple rival that a GAN's samples are measured against."""

import cv2
import numpy as np

from siglib.signature import Pixels

KNOTS = (6, 8)  # rows and columns of points that move independently
USUAL_PIXELS = 2.0


def warped(canvas: Pixels, random: np.random.Generator, pixels: float = USUAL_PIXELS) -> Pixels:
    """`pixels` is the deviation of each knot's move."""
    moves = random.normal(0, pixels, (*KNOTS, 2)).astype(np.float32)
    field = cv2.resize(moves, canvas.shape[::-1], interpolation=cv2.INTER_CUBIC)
    rows, columns = np.indices(canvas.shape, np.float32)
    return np.asarray(
        cv2.remap(canvas, columns + field[..., 0], rows + field[..., 1], cv2.INTER_LINEAR, borderValue=(255,))
    )
