"""Thin the ink to its centre line, and keep of the pen only how it varied along the way."""

import threading

import cv2
import numpy as np

from siglib.shape.line import Line
from siglib.signature import Floats, Mask

BORDER = 8
TOUCH = 5  # columns

_loading = threading.Lock()


def centre_line(darkness: Floats, mask: Mask) -> tuple[Line, Floats]:
    """The line, and its (points, TOUCH) touch: how it bows along x and y, its wobble, its ink and its darkness.

    The last two are standardised within the signature, so a wider or darker pen gives the same.
    """
    with _loading:  # ink never needs this slow import, and it fails now and then if threads race for it
        from skimage.morphology import skeletonize

    ink = np.pad(darkness, BORDER)
    rows, columns = np.nonzero(skeletonize(np.pad(mask, BORDER)))
    skeleton = np.zeros_like(ink)
    skeleton[rows, columns] = 1

    def around(picture: Floats, sigma: float) -> Floats:
        return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma)[rows, columns])

    ridge = cv2.GaussianBlur(skeleton, (0, 0), 1.5)
    dx, dy = cv2.Sobel(ridge, -1, 1, 0), cv2.Sobel(ridge, -1, 0, 1)
    # The structure tensor's main axis lies across the line.
    angle = np.arctan2(around(2 * dx * dy, 1.5), around(dx * dx - dy * dy, 1.5)) / 2
    across = np.column_stack([np.cos(angle), np.sin(angle)])
    skeleton[rows, columns] = lengths = 1 / np.abs(across).max(axis=1)

    # A step of mean shift across the line takes out the pixels' staircase, which would hide a tremor.
    soft = cv2.GaussianBlur(ink, (0, 0), 2)
    slope = np.column_stack([soft[rows + y, columns + x] - soft[rows - y, columns - x] for x, y in ((1, 0), (0, 1))])
    shift = np.clip(3.5 * (slope * across).sum(axis=1) / soft[rows, columns], -1, 1)
    points = np.column_stack([columns, rows]).astype(np.float32) - BORDER + across * shift[:, None]

    # A point's offset from the line around it shows a tremor close by, and further out a curve or an end.
    placed = np.zeros((*ink.shape, 3), np.float32)
    placed[rows, columns] = np.column_stack([points * lengths[:, None], lengths])
    near, far = (around(placed, 2), cv2.stackBlur(placed, (25, 25))[rows, columns])
    wobble = np.abs(((near[:, :2] / near[:, 2:] - points) * across).sum(axis=1))
    bow = np.tanh(far[:, :2] / far[:, 2:] - points)

    shades = np.column_stack([np.log(around(ink, 3) / around(skeleton, 3)), around(ink, 1)])
    shades = np.clip((shades - np.median(shades, axis=0)) / (shades.std(axis=0) + 0.05), -3, 3)
    touch = np.column_stack([2 * bow, 3 * np.tanh(3 * wobble) - 1, shades])
    return Line(points, across[:, ::-1] * np.array([-1, 1], np.float32), lengths), touch
