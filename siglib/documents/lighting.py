"""Take shadows and the paper's tint out of a picture."""

import cv2
import numpy as np

from siglib.signature import Pixels

WIDEST_STROKE = 18  # in the pixels that the network sees
DIMMEST_PAPER = 70  # keeps noise on a dark desk from counting as contrast


def on_white(picture: Pixels, zoom: float = 1) -> tuple[Pixels, Pixels]:
    """The picture as if its paper were white, and that paper. `zoom` takes it to the size that the network sees."""
    size = [max(1, round(side * zoom / 2)) for side in picture.shape[1::-1]]
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    small = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((WIDEST_STROKE // 2 + 2,) * 2, np.uint8))
    paper = np.asarray(cv2.resize(small, picture.shape[1::-1]), np.uint8)
    contrast = cv2.divide(cv2.subtract(paper, picture), np.maximum(paper, DIMMEST_PAPER), scale=255)
    return ~np.asarray(contrast, np.uint8), paper
