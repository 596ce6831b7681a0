"""Changes to a signature that say nothing of who signed it, so a verdict must not turn on them."""

import io
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.interpolate import CubicSpline

from siglib.dataset import Dataset, Sample
from siglib.ink.rendering import render
from siglib.io.decoding import decode
from siglib.scan.paper import resize
from siglib.signature import Floats, Ink, Pixels, Scan, Signature
from siglib.verification.matchers import trace_of

PEN_COLOURS = ((0, 0, 0), (25, 45, 160), (190, 30, 35), (20, 120, 60))
TINY = 100  # pixels across


def changed(dataset: Dataset, variation: str) -> Dataset:
    """Each signature gets its own seeded draw, so references and questioned signatures differ in it."""
    if not variation:
        return dataset

    def load(sample: Sample) -> Signature:
        random = np.random.default_rng(zlib.crc32(sample.digest.encode()))
        if variation != "paper":
            return VARIATIONS[variation](sample.load(), random)
        donors = dataset.of(sample.writer, "forged" if sample.label == "genuine" else "genuine")
        return on_paper_of(sample.load(), donors[random.integers(len(donors))].load())

    return replace(dataset, samples=tuple(replace(one, load=partial(load, one)) for one in dataset.samples))


def on_paper_of(scan: Any, donor: Any) -> Scan:
    """The ink of `scan` on the tone and grain of the paper of `donor`."""
    near_ink = [
        cv2.dilate((one.pixels < 0.9 * np.median(one.pixels)).view(np.uint8), np.ones((5, 5), np.uint8)) > 0
        for one in (scan, donor)
    ]
    paper = np.resize(donor.pixels[~near_ink[1]], scan.pixels.shape)
    return _scan(paper * np.where(near_ink[0], np.minimum(_on_white(scan), 1), 1))


def pen_width(scan: Scan, random: Generator) -> Scan:
    """As it is, or 1 or 2 pixels wider: up to about twice the width."""
    side = int(random.integers(1, 4))
    return _scan(cv2.erode(scan.pixels, np.ones((side, side), np.uint8)))


def pen_colour(scan: Scan, random: Generator) -> Signature:
    clear = _on_white(scan).clip(0, 1)
    coverage = ((1 - clear) / (1 - clear.min()))[..., None]
    coloured = 250 * (1 - coverage) + coverage * PEN_COLOURS[random.integers(len(PEN_COLOURS))]
    return saved_again(coloured.astype(np.uint8), "BMP")


def scaled(scan: Scan, random: Generator) -> Scan:
    return Scan(resize(scan.pixels, 2 ** random.uniform(-1, 1)))


def tiny(scan: Scan, random: Generator) -> Scan:
    return Scan(resize(scan.pixels, TINY / trace_of(scan).source_size))


def tilted(signature: Signature, random: Generator) -> Signature:
    return turned(signature, random.uniform(-10, 10))


def turned(signature: Signature, degrees: float) -> Signature:
    if isinstance(signature, Ink):
        points = (signature.x + 1j * signature.y) * np.exp(1j * np.radians(degrees))
        return replace(signature, x=points.real, y=points.imag)
    paper = int(np.median(signature.pixels))
    image = Image.fromarray(signature.pixels).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)
    return Scan(np.asarray(image))


def bare(ink: Ink, random: Generator) -> Ink:
    return replace(ink, pressure=None, tilt_x=None, tilt_y=None)


def resampled(ink: Ink, random: Generator) -> Ink:
    """Each stroke at a rate between 60 and 240 Hz, along a spline through its points."""
    rate, strokes = 60 * 4 ** random.random(), []
    for number, stroke in enumerate(ink.strokes()):
        time, first = np.unique(ink.time[stroke], return_index=True)
        values = np.column_stack([ink.x, ink.y, ink.x if ink.pressure is None else ink.pressure])[stroke][first]
        wanted = np.linspace(time[0], time[-1], int(np.ceil(np.ptp(time) * rate)) + 1)
        values = CubicSpline(time, values)(wanted) if len(time) > 1 else values
        strokes.append(np.column_stack([values, wanted, np.full(len(wanted), number)]))
    x, y, pressure, time, numbers = np.vstack(strokes).T
    return Ink(x, y, time, numbers.astype(int), None if ink.pressure is None else pressure.clip(0), pointer=ink.pointer)


def coarse_device(ink: Ink, random: Generator) -> Ink:
    """Half of the signatures as a cheap touch screen gives them: 60 Hz, whole pixels of 400, no pressure."""
    if random.random() < 0.5:
        return ink
    ticks = np.unique(np.column_stack([np.floor(ink.time * 60), ink.stroke]), axis=0, return_index=True)[1]
    x, y = np.rint(ink.points[ticks] * 400 / np.ptp(ink.points, axis=0).max()).T
    return Ink(x, y, ink.time[ticks], ink.stroke[ticks], pointer="touch")


def saved_again(pixels: Pixels, form: str, **options: int) -> Signature:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, form, **options)
    return decode(file.getvalue(), "again")


def _on_white(scan: Scan) -> Floats:
    return np.asarray(scan.pixels / np.median(scan.pixels))


def _scan(pixels: Any) -> Scan:
    return Scan(np.clip(pixels, 0, 255).astype(np.uint8))


VARIATIONS: dict[str, Callable[[Any, Generator], Signature]] = {
    "pen width": pen_width,
    "pen colour": pen_colour,
    "scale": scaled,
    "rotation": tilted,
    "tiny": tiny,
    "bare": bare,
    "as a picture": lambda ink, _: render(ink),
    "sampling rate": resampled,
    "another device": coarse_device,
}
