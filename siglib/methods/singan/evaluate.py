"""Metrics of a GAN's samples: how like their source they are and how varied, and the start that varies enough."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from skimage.metrics import structural_similarity
from torch import Tensor
from torch.nn import functional

from siglib.core.tables import Row
from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.methods.singan.model import SinGAN
from siglib.signature import Floats, Mask, Pixels, Scan, Signature
from siglib.verification.matchers import template_of
from siglib.verification.model import outline_model

AROUND_INK = 3  # pixels: half of SSIM's window
AWAY_FROM_INK = 10
MAX_GENUINE = 8  # of a writer, for the distance among their signatures
TRIALS = 3
TRIAL_SEED = 2**40  # beyond any run's, so that the samples that choose are never the ones that are measured


def measure(
    source: Pixels, fine: Pixels, varied: Pixels, within_writer: float | None, inception: "InceptionStem | None"
) -> Row:
    """Similarity and FID of the samples `fine`; variety and blank paper of the samples `varied`."""
    similarities = [similarity(source, sample) for sample in fine]
    row: Row = {name: float(np.mean([one[name] for one in similarities])) for name in similarities[0]}
    readable = varieties(source, varied, within_writer)
    row["variety"] = float(np.mean(readable)) if readable else None
    row["unreadable"] = 1 - len(readable) / len(varied)
    row["fid"] = float(np.mean(inception.distances(source, fine))) if inception else None
    row["blank_paper"] = blank_paper(source, varied)
    return row


def default_start(gan: SinGAN, canvas: Pixels, within_writer: float | None) -> int:
    """The settings' start, or else the finest that reaches the aimed variety.

    No one scale suits all: the start that barely changes a few large loops makes small letters illegible.
    Never below where training started its samples, which often lose their writer, nor 0, which forgets the layout.
    """
    settings = gan.settings
    if settings.start >= 0:
        return settings.start
    coarsest = max(settings.train_from, 1)
    for start in range(settings.scales - 2, coarsest, -1):
        found = varieties(canvas, gan.sample(start, TRIALS, TRIAL_SEED), within_writer)
        if found and np.mean(found) >= settings.aimed_variety:
            return start
    return coarsest


def distance(first: Signature, second: Signature) -> float:
    """By the built-in matcher's outlines, which discount shifts, scaling, paper and pen."""
    matcher = outline_model().matcher
    return matcher.distance(template_of(first, matcher), template_of(second, matcher))


def within_writer_distances(dataset: Dataset) -> Callable[[str], float | None]:
    """Between each writer's genuine signatures. The median, so that a copy among them does not shrink it."""

    @cache
    def of(writer: str) -> float | None:
        distinct = {sample.digest: sample for sample in dataset.of(writer, "genuine")}
        pairs = list(combinations([sample.load() for sample in list(distinct.values())[:MAX_GENUINE]], 2))
        return float(np.median([distance(*pair) for pair in pairs])) if pairs else None

    return of


def varieties(source: Pixels, samples: Sequence[Pixels] | Pixels, within_writer: float | None) -> list[float]:
    """Each readable sample's distance from the source, over `within_writer` or else a typical writer's distance.

    They are compared with the source's canvas, not its scan, so that the preprocessing adds nothing.
    """
    unit = within_writer or outline_model().matcher.typical_cost
    original, found = Scan(source), []
    for sample in samples:
        with suppress(InputError):
            found.append(distance(Scan(sample), original) / unit)
    return found


def similarity(source: Pixels, sample: Pixels) -> dict[str, float]:
    ssim, by_pixel = structural_similarity(source, sample, data_range=255, full=True)
    # One grey level on one pixel is the least error, which keeps a copy's PSNR finite.
    error = max(float(np.square(source - sample.astype(float)).mean()), 1 / source.size)
    return {
        "ssim": float(ssim),
        "ssim_ink": float(by_pixel[_near_ink(np.minimum(source, sample), AROUND_INK)].mean()),
        "psnr": float(10 * np.log10(255**2 / error)),
    }


def blank_paper(source: Pixels, samples: Pixels) -> float:
    away = ~_near_ink(source, AWAY_FROM_INK)
    return float((samples[:, away] == 255).mean()) if away.any() else 1.0


def _near_ink(canvas: Pixels, pixels: int) -> Mask:
    return np.asarray(cv2.erode(canvas, np.ones((2 * pixels + 1,) * 2, np.uint8)) < 200)


class InceptionStem:
    """For single-image FID (Shaham, Dekel and Michaeli, 2019), where the places of one image stand for a set of images.

    It needs only Inception v3's first three convolutions. Running them here saves installing timm and torchvision.
    """

    LAYERS = (("Conv2d_1a_3x3", 2, 0), ("Conv2d_2a_3x3", 1, 0), ("Conv2d_2b_3x3", 1, 1))  # name, stride, padding
    PARTS = ("conv.weight", "bn.running_mean", "bn.running_var", "bn.weight", "bn.bias")

    def __init__(self, weights: Path) -> None:
        try:
            with safe_open(weights, "pt") as file:
                self.weights = {
                    name: [file.get_tensor(f"{name}.{part}") for part in self.PARTS] for name, *_ in self.LAYERS
                }
        except (OSError, SafetensorError) as error:
            raise InputError(f"FID's weights are damaged. Delete {weights.parents[2]} and download again.") from error

    def __call__(self, canvas: Pixels) -> Tensor:
        """(64, height, width)."""
        x = (torch.tensor(canvas) / 127.5 - 1).expand(1, 3, -1, -1)
        for name, stride, padding in self.LAYERS:
            kernel, mean, variance, scale, shift = self.weights[name]
            x = functional.conv2d(x, kernel, None, stride, padding)
            x = functional.batch_norm(x, mean, variance, scale, shift, eps=1e-3).relu()
        return x[0]

    def distances(self, source: Pixels, samples: Pixels) -> list[float]:
        theirs = self(source).flatten(1).numpy()
        return [frechet_distance(theirs, self(sample).flatten(1).numpy()) for sample in samples]


def frechet_distance(first: Floats, second: Floats) -> float:
    """Between Gaussians fitted to two (features, observations): |m1 - m2|^2 + tr(C1 + C2 - 2 sqrt(C1 C2))."""
    ours, theirs = np.cov(first), np.cov(second)
    shared = np.sqrt(np.linalg.eigvals(ours @ theirs).real.clip(0)).sum()
    return max(0.0, float(np.square(first.mean(1) - second.mean(1)).sum() + np.trace(ours + theirs) - 2 * shared))
