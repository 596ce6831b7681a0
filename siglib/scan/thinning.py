"""Thin the ink to its centre line, and keep of the pen only how it varied along the way."""

import threading

import cv2
import numpy as np

from siglib.shape.line import Line
from siglib.signature import Floats, Mask

BORDER = 8
STROKE_FEATURES = 5  # columns

_loading = threading.Lock()


class CentreLine:
    def __init__(self, darkness: Floats, mask: Mask) -> None:
        with _loading:  # ink never needs this slow import, and it fails now and then if threads race for it
            from skimage.morphology import skeletonize

        self._ink = np.pad(darkness, BORDER)
        self._pixels = rows, columns = np.divmod(np.flatnonzero(skeletonize(np.pad(mask, BORDER))), self._ink.shape[1])
        ridge = cv2.GaussianBlur(self._drawn(np.ones(len(rows))), (0, 0), 1.5)
        dx, dy = cv2.Sobel(ridge, -1, 1, 0), cv2.Sobel(ridge, -1, 0, 1)
        # The structure tensor's main axis lies across the line.
        angle = np.arctan2(self._around(2 * dx * dy, 1.5), self._around(dx * dx - dy * dy, 1.5)) / 2
        self._across = across = np.column_stack([np.cos(angle), np.sin(angle)])

        # A step of mean shift across the line takes out the pixels' staircase, which would hide a tremor.
        soft = cv2.GaussianBlur(self._ink, (0, 0), 2)
        slopes = [soft[rows + y, columns + x] - soft[rows - y, columns - x] for x, y in ((1, 0), (0, 1))]
        shift = np.clip(3.5 * (np.column_stack(slopes) * across).sum(axis=1) / soft[rows, columns], -1, 1)
        points = np.column_stack([columns, rows]).astype(np.float32) - BORDER + across * shift[:, None]
        self.line = Line(points, across[:, ::-1] * np.array([-1, 1], np.float32), 1 / np.abs(across).max(axis=1))

    def stroke_features(self) -> Floats:
        """(points, TOUCH): how the line bows along x and y, its wobble, its ink and its darkness.

        The last two are standardised within the signature, so a wider or darker pen gives the same.
        """
        points, lengths = self.line.points, self.line.lengths
        # A point's offset from the line around it shows a tremor close by, and further out a curve or an end.
        placed = self._drawn(np.column_stack([points * lengths[:, None], lengths]))
        near, far = self._around(placed, 2), cv2.stackBlur(placed, (25, 25))[self._pixels]
        wobble = np.abs(((near[:, :2] / near[:, 2:] - points) * self._across).sum(axis=1))
        bow = np.tanh(far[:, :2] / far[:, 2:] - points)

        weight = np.log(self._around(self._ink, 3) / self._around(self._drawn(lengths), 3))
        shades = np.column_stack([weight, self._around(self._ink, 1)])
        shades = np.clip((shades - np.median(shades, axis=0)) / (shades.std(axis=0) + 0.05), -3, 3)
        return np.column_stack([2 * bow, 3 * np.tanh(3 * wobble) - 1, shades])

    def _drawn(self, values: Floats) -> Floats:
        picture = np.zeros((*self._ink.shape, *values.shape[1:]), np.float32)
        picture[self._pixels] = values
        return picture

    def _around(self, picture: Floats, sigma: float) -> Floats:
        return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma)[self._pixels])
