"""More pictures of the training writers. Each counts as its source does: genuine or forged."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from siglib.dataset import Dataset
from siglib.methods.canvas import HEIGHT, WIDTH, on_canvas
from siglib.methods.context import Progress, RunContext
from siglib.methods.elastic import warped
from siglib.methods.signet.pictures import Pictures
from siglib.methods.signet.settings import SigNetSettings
from siglib.methods.singan import fitting
from siglib.methods.singan.quality import own_distances
from siglib.methods.singan.starts import default_start
from siglib.signature import Pixels

MAX_DEGREES = 20


def flipped_and_turned(canvas: Pixels, random: np.random.Generator) -> Pixels:
    down, across = random.choice([1, -1], 2)
    turn = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), random.uniform(-MAX_DEGREES, MAX_DEGREES), 1)
    return np.asarray(cv2.warpAffine(canvas[::down, ::across].copy(), turn, (WIDTH, HEIGHT), borderValue=(255,)))


def augmented(
    training: Pictures,
    dataset: Dataset,
    settings: SigNetSettings,
    device: torch.device,
    context: RunContext,
    progress: Progress,
) -> Pictures:
    if settings.augmentation == "none":
        return training

    def by_gans() -> Iterator[tuple[int, Pixels]]:
        gan, digests = settings.gan(), [sample.digest for sample in training.samples]
        own = own_distances(Dataset(dataset.name, tuple(training.samples)))
        for row, saved in fitting.fit(training.canvases, digests, gan, context, progress):
            pyramid = fitting.restored(training.canvases[row], saved, gan, device)
            start = default_start(pyramid, training.canvases[row], own(training.samples[row].writer))
            yield row, pyramid.sample(start, settings.copies, seed=settings.seed * 10**6 + row)

    def as_saved() -> Iterator[tuple[int, Pixels]]:
        for row, sample in enumerate(training.samples):
            if made := [one for one in dataset.generated if one.source == sample.digest][: settings.copies]:
                yield row, np.array([on_canvas(one.load()) for one in made])

    def by_geometry() -> Iterator[tuple[int, Pixels]]:
        change = warped if settings.augmentation == "elastic" else flipped_and_turned
        random = np.random.default_rng(settings.seed)
        for row, canvas in enumerate(training.canvases):
            yield row, np.array([change(canvas, random) for _ in range(settings.copies)])

    # GANs arrive in the order in which they are ready, which must not change the batches.
    added = sorted(
        {"singan": by_gans, "saved": as_saved}.get(settings.augmentation, by_geometry)(), key=lambda one: one[0]
    )
    samples = [*training.samples, *(training.samples[row] for row, canvases in added for _ in canvases)]
    return Pictures(samples, np.concatenate([training.canvases, *(canvases for _, canvases in added)]))
