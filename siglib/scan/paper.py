"""Bring any picture to dark ink on light paper, without the borders and dithering that software added."""

import cv2
import numpy as np

from siglib.scan.surroundings import sheet_alone, without_rule
from siglib.signature import Pixels

FLAT = 6  # a row or column whose greys differ by no more than this holds nothing
PADDING = 12


def dark_on_light(pixels: Pixels) -> Pixels:
    pixels = sheet_alone(_without_borders(undithered(pixels)))
    return without_rule(~pixels if _is_light_on_dark(pixels) else pixels)


def resize(pixels: Pixels, zoom: float) -> Pixels:
    size = [max(1, round(side * zoom)) for side in pixels.shape[1::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC))


def undithered(pixels: Pixels) -> Pixels:
    """One-bit pictures may show grey as scattered dots, which a blur turns back into grey."""
    if cv2.countNonZero(cv2.inRange(pixels, np.array(1), np.array(254))):
        return pixels
    lone_dots = cv2.countNonZero(
        cv2.inRange(cv2.absdiff(pixels, cv2.blur(pixels, (3, 3))), np.array(220), np.array(255))
    )
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), 1.3)) if lone_dots > 0.001 * pixels.size else pixels


def _without_borders(pixels: Pixels) -> Pixels:
    """Peel off flat margins and frames of any colour, then give back a little margin where it was paper."""
    inner = pixels
    outside: dict[tuple[int, int], int] = {}  # the grey just beyond each trimmed side, by axis and end
    for axis in (0, 1) * 4:
        lines = inner.T if axis else inner
        busy = np.flatnonzero(np.ptp(lines, axis=1) > FLAT)
        if len(busy) == 0:
            return pixels
        for end, beyond in enumerate((busy[0] - 1, busy[-1] + 1)):
            if 0 <= beyond < len(lines):
                outside[axis, end] = int(lines[beyond, 0])
        lines = lines[busy[0] : busy[-1] + 1]
        inner = lines.T if axis else lines
    paper = _usual_grey(inner)
    widths = [[PADDING * (abs(outside.get((axis, end), -255) - paper) < 40) for end in (0, 1)] for axis in (0, 1)]
    return np.pad(inner, widths, constant_values=paper)


def _usual_grey(pixels: Pixels) -> int:
    return int(np.median(pixels[:: 1 + len(pixels) // 200, :: 1 + pixels.shape[1] // 200]))


def _is_light_on_dark(pixels: Pixels) -> bool:
    """Ink is thin and departs far from the local median. Paper between strokes, or on a desk, does only one."""
    darkest, lightest, _, _ = cv2.minMaxLoc(pixels)
    usual = _usual_grey(pixels)
    if usual - darkest > 3 * (lightest - usual):  # plainly paper, as most scans are
        return False
    small = resize(pixels, min(1.0, 300 / max(pixels.shape)))
    median, window = cv2.medianBlur(small, 25), np.ones((13, 13), np.uint8)
    lighter = np.minimum(cv2.subtract(small, median), cv2.morphologyEx(small, cv2.MORPH_TOPHAT, window))
    darker = np.minimum(cv2.subtract(median, small), cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, window))
    return cv2.norm(lighter) > cv2.norm(darker)
