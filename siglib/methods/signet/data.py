"""What SigNet trains on: the writers' canvases without copies, and augmented for the training writers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import torch

from siglib.dataset import Dataset, Sample
from siglib.methods.canvas import CANVAS, HEIGHT, WIDTH, elastic_warp, on_canvas
from siglib.methods.context import Progress, RunContext
from siglib.methods.signet.settings import SigNetSettings, Writer
from siglib.methods.singan import train as singan
from siglib.methods.singan.evaluate import default_start, within_writer_distances
from siglib.signature import Integers, Pixels

COPY_CORRELATION = 0.9
MAX_DEGREES = 20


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


def flip_and_rotate(canvas: Pixels, random: np.random.Generator) -> Pixels:
    down, across = random.choice([1, -1], 2)
    turn = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), random.uniform(-MAX_DEGREES, MAX_DEGREES), 1)
    return np.asarray(cv2.warpAffine(canvas[::down, ::across].copy(), turn, (WIDTH, HEIGHT), borderValue=(255,)))


def augment(
    training: Pictures,
    dataset: Dataset,
    settings: SigNetSettings,
    device: torch.device,
    context: RunContext,
    progress: Progress,
) -> Pictures:
    """An added picture counts as its source does: genuine or forged."""
    if settings.augmentation == "none":
        return training

    def by_gans() -> Iterator[tuple[int, Pixels]]:
        gan_settings, digests = settings.gan(), [sample.digest for sample in training.samples]
        within_writer = within_writer_distances(Dataset(dataset.name, tuple(training.samples)))
        for row, saved in singan.fit(training.canvases, digests, gan_settings, context, progress):
            gan = singan.load_gan(training.canvases[row], saved, gan_settings, device)
            start = default_start(gan, training.canvases[row], within_writer(training.samples[row].writer))
            yield row, gan.sample(start, settings.copies, seed=settings.seed * 10**6 + row)

    def as_saved() -> Iterator[tuple[int, Pixels]]:
        for row, sample in enumerate(training.samples):
            if made := [one for one in dataset.generated if one.source == sample.digest][: settings.copies]:
                yield row, np.array([on_canvas(one.load()) for one in made])

    def by_geometry() -> Iterator[tuple[int, Pixels]]:
        change = elastic_warp if settings.augmentation == "elastic" else flip_and_rotate
        random = np.random.default_rng(settings.seed)
        for row, canvas in enumerate(training.canvases):
            yield row, np.array([change(canvas, random) for _ in range(settings.copies)])

    source = {"singan": by_gans, "saved": as_saved}.get(settings.augmentation, by_geometry)
    # GANs arrive in the order in which they are ready, which must not change the batches.
    added = sorted(source(), key=lambda one: one[0])
    samples = [*training.samples, *(training.samples[row] for row, canvases in added for _ in canvases)]
    return Pictures(samples, np.concatenate([training.canvases, *(canvases for _, canvases in added)]))
