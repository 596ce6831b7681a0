"""Signatures and their differences as pictures, always on white so that they read the same in either theme."""

from contextlib import suppress

import cv2
import numpy as np

from siglib.errors import InputError
from siglib.ink.matcher import InkDifference
from siglib.ink.rendering import render
from siglib.scan.paper import resize
from siglib.signature import Floats, Ink, Pixels, Signature
from siglib.verification.matchers import Difference, trace_of

THUMBNAIL = (360, 180)
CANVAS = (1100, 500)
# Mismatch, with 1 as usual among the references, to colour. Blue against red survives colour blindness.
MISMATCH_STOPS = [1.2, 1.8, 2.6]
MISMATCH_COLOURS = np.array([(36, 80, 181), (240, 160, 20), (210, 30, 30)])
ADDED, LACKING = 255 - np.array([(225, 0, 0), (255, 170, 170)])  # what each takes away from white
REFERENCE_COLOUR = (200, 203, 210)


def thumbnail(signature: Signature, size: tuple[int, int] = THUMBNAIL) -> Pixels:
    """The writing alone, at full contrast, centred in a frame."""
    return signature.memoised(f"thumbnail {size}", lambda: framed(_writing(signature), size))


def _writing(signature: Signature) -> Pixels:
    if isinstance(signature, Ink):
        return render(signature).pixels
    with suppress(InputError):  # an earlier release may have stored what is now refused
        return np.asarray(trace_of(signature).picture)
    return signature.pixels


def encoded(picture: Pixels) -> bytes:
    """As PNG, in a quarter of the time that Streamlit would take."""
    return cv2.imencode(".png", picture[..., ::-1] if picture.ndim == 3 else picture)[1].tobytes()


def as_given(pixels: Pixels) -> Pixels:
    """With its own paper and margins."""
    return _centred(_fitted(pixels, THUMBNAIL, 1), THUMBNAIL)


def framed(writing: Pixels, size: tuple[int, int]) -> Pixels:
    writing = _fitted(writing, size, 0.9)
    shades = np.interp(range(256), [writing.min(), np.percentile(writing, 60) + 1], [30, 255])
    return _centred(shades.astype(np.uint8)[writing], size)


def _fitted(pixels: Pixels, size: tuple[int, int], share: float) -> Pixels:
    return resize(pixels, share * float(np.min(np.divide(size, pixels.shape[::-1]))))


def _centred(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    frame = np.full(size[::-1], 255, np.uint8)
    top, left = np.subtract(frame.shape, pixels.shape) // 2
    frame[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
    return frame


def changes_in_red(source: Pixels, sample: Pixels) -> Pixels:
    """Shared ink is black, the sample's own red, and the source's own pale red."""
    ours, theirs = (1 - pixels[..., None] / 255 for pixels in (sample, source))
    shared = np.minimum(ours, theirs)
    picture = 255 - 255 * shared - (ours - shared) * ADDED - (theirs - shared) * LACKING
    return np.asarray(picture).round().astype(np.uint8)


def difference_picture(difference: Difference) -> Pixels:
    """The questioned line, redder and thicker where it differs; for scans, over the reference in grey."""
    if isinstance(difference, InkDifference):
        drawn = difference.down[:-1] & difference.down[1:]
        starts, ends = difference.points[:-1][drawn], difference.points[1:][drawn]
        mismatch = difference.mismatch[1:][drawn]
        beneath: Floats = np.empty((0, 2))
    else:
        starts = ends = difference.points
        mismatch, beneath = difference.mismatch, difference.reference_points
    everything = np.concatenate([difference.points, beneath])
    low, high = everything.min(axis=0), everything.max(axis=0)
    zoom = 0.9 * np.min(CANVAS / (high - low))

    def placed(points: Floats) -> list[list[int]]:
        centred = (points - (low + high) / 2) * zoom + np.divide(CANVAS, 2)
        return list(np.rint(centred * 16).astype(int).tolist())  # in 16ths of a pixel, for shift=4

    picture = np.full((*CANVAS[::-1], 3), 255, np.uint8)
    for point in placed(beneath):
        cv2.line(picture, point, point, REFERENCE_COLOUR, 7, cv2.LINE_AA, shift=4)
    order = np.argsort(mismatch)  # the worst places go on top
    colours = np.column_stack([np.interp(mismatch[order], MISMATCH_STOPS, channel) for channel in MISMATCH_COLOURS.T])
    widths = np.interp(mismatch[order], MISMATCH_STOPS, [3, 5, 8]).round().astype(int)
    for start, end, colour, width in zip(placed(starts[order]), placed(ends[order]), colours, widths, strict=True):
        cv2.line(picture, start, end, colour.tolist(), int(width), cv2.LINE_AA, shift=4)
    return picture
