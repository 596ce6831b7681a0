"""Ink as a ballpoint pen would leave it on paper, seen through a scanner."""

import cv2
import numpy as np

from siglib.signature import Floats, Ink, Scan

WIDTH, HEIGHT = 700, 300
_MARGIN = 20
_OVERSAMPLING = 3  # OpenCV draws lines only in whole pixels of width
_SUBPIXEL_BITS = 4
_PIECES_PER_SAMPLE = 3  # at 100 Hz a fast curve would show its corners


def on_paper(ink: Ink, *, seed: int = 0) -> Scan:
    """The seed alone chooses the paper and the pen, so that they never tell a forgery from a genuine signature."""
    rng = np.random.default_rng(seed)
    tone, pen_width, pen_darkness = rng.uniform([238, 1.7, 0.78], [251, 2.4, 0.92])
    grain = cv2.GaussianBlur(rng.standard_normal((HEIGHT, WIDTH), dtype=np.float32), (3, 3), 0.7)
    shading = cv2.resize(rng.normal(0, 1.2, (3, 5)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)

    # The ball skips over the grain, so the line is mottled too.
    absorbed = _coverage(ink, pen_width) * pen_darkness * (1 + 0.12 * grain)
    pixels = (tone + shading + 3 * grain) * (1 - absorbed)
    return Scan(np.clip(pixels, 0, 255).astype(np.uint8), name=ink.name, synthetic=True)


def _coverage(ink: Ink, pen_width: float) -> Floats:
    """How much ink each pixel gets, from 0 to 1: more where the pen is pressed hard or moves slowly."""
    page = np.array([WIDTH, HEIGHT])
    low, high = ink.points.min(axis=0), ink.points.max(axis=0)
    shrink = max(1.0, *((high - low) / (page - 2 * _MARGIN)))
    points = (ink.points - (low + high) / 2) / shrink + page / 2

    pressure = np.full(len(points), 0.6) if ink.pressure is None else ink.pressure / max(1.0, ink.pressure.max())
    canvas = np.zeros((HEIGHT * _OVERSAMPLING, WIDTH * _OVERSAMPLING), np.uint8)
    for stroke in ink.strokes():
        curve = cv2.resize(points[stroke], (2, len(stroke) * _PIECES_PER_SAMPLE), interpolation=cv2.INTER_LANCZOS4)
        corners = np.rint(curve * _OVERSAMPLING * 2**_SUBPIXEL_BITS).astype(np.int32)
        step = np.linalg.norm(np.diff(points[stroke], axis=0, append=points[stroke[-1:]]), axis=1)
        flow = np.clip(0.5 + 0.75 * pressure[stroke] - 0.15 * np.tanh(step / 15), 0, 1)
        for sample, amount in enumerate(flow.tolist()):
            piece = corners[sample * _PIECES_PER_SAMPLE : (sample + 1) * _PIECES_PER_SAMPLE + 1]
            thickness = round(pen_width * _OVERSAMPLING * amount)
            cv2.polylines(canvas, [piece], False, (255 * amount,), thickness, cv2.LINE_8, _SUBPIXEL_BITS)
    scanned = cv2.resize(canvas, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(scanned, (3, 3), 0.5) / 255)
