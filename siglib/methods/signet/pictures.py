"""The canvases of some writers, without the copies that would make pairs too easy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from siglib.dataset import Sample
from siglib.methods.canvas import CANVAS, HEIGHT, WIDTH
from siglib.methods.context import RunContext
from siglib.methods.signet.settings import Writer
from siglib.signature import Integers, Pixels

COPY_CORRELATION = 0.9


@dataclass(frozen=True)
class Pictures:
    samples: Sequence[Sample]  # an augmented picture repeats its source's
    canvases: Pixels

    @cached_property
    def writers(self) -> list[tuple[Integers, Integers]]:
        """The rows of each one's genuine signatures and forgeries, if they make pairs of both kinds."""
        rows: dict[str, tuple[list[int], list[int]]] = {}
        for row, sample in enumerate(self.samples):
            rows.setdefault(sample.writer, ([], []))[sample.label != "genuine"].append(row)
        return [(np.array(own), np.array(forged)) for own, forged in rows.values() if len(own) > 1 and forged]


def load_pictures(parts: Sequence[Sequence[Writer]], context: RunContext, until: float) -> tuple[list[Pictures], int]:
    """One for each part, and the number of copies left out."""
    samples = [sample for part in parts for writer in part for sample in writer]
    canvases = context.features(CANVAS, samples, until).reshape(-1, HEIGHT, WIDTH)
    pictures, read, kept = [], 0, 0
    for part in parts:
        first, own = kept, []
        for writer in part:
            for at in _originals(canvases[read : read + len(writer)]):
                canvases[kept] = canvases[read + at]  # in place, since there may be hundreds of megabytes
                own.append(writer[at])
                kept += 1
            read += len(writer)
        pictures.append(Pictures(own, canvases[first:kept]))
    return pictures, read - kept


def _originals(canvases: Pixels) -> Integers:
    """A resized or recompressed copy lands on nearly the same pixels of the canvas. No hand does."""
    ink = np.array([cv2.GaussianBlur(~canvas, (0, 0), 0.7).ravel() for canvas in canvases], np.float32)
    ink /= np.linalg.norm(ink, axis=1, keepdims=True)
    return np.flatnonzero(~np.tril(ink @ ink.T > COPY_CORRELATION, -1).any(axis=1))
