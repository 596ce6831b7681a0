"""How like its source a sample is, and how different."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations

import cv2
import numpy as np
from skimage.metrics import structural_similarity

from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.signature import Mask, Pixels, Scan, Signature
from siglib.verification.matchers import template_of
from siglib.verification.model import outline_model

AROUND_INK = 3  # pixels: half of SSIM's window
AWAY_FROM_INK = 10
OWN_SIGNATURES = 8  # of a writer, at most, that their own distance is taken over


def distance(first: Signature, second: Signature) -> float:
    """By the built-in matcher's outlines, which discount shifts, scaling, paper and pen."""
    matcher = outline_model().matcher
    return matcher.distance(template_of(first, matcher), template_of(second, matcher))


def own_distances(dataset: Dataset) -> Callable[[str], float | None]:
    """Between each writer's genuine signatures. The median, so that a copy among them does not shrink it."""

    @cache
    def of(writer: str) -> float | None:
        distinct = {sample.digest: sample for sample in dataset.of(writer, "genuine")}
        pairs = list(combinations([sample.load() for sample in list(distinct.values())[:OWN_SIGNATURES]], 2))
        return float(np.median([distance(*pair) for pair in pairs])) if pairs else None

    return of


def varieties(source: Pixels, samples: Sequence[Pixels] | Pixels, own: float | None) -> list[float]:
    """Of those samples that the matcher takes for a signature. Without `own`, a typical writer's distance counts.

    They are compared with the source's canvas, not its scan, so that the preprocessing adds nothing.
    """
    original, found = Scan(source), []
    for sample in samples:
        with suppress(InputError):
            found.append(distance(Scan(sample), original) / (own or outline_model().matcher.typical_cost))
    return found


def likeness(source: Pixels, sample: Pixels) -> dict[str, float]:
    whole, everywhere = structural_similarity(source, sample, data_range=255, full=True)
    # One grey level on one pixel is the least error, which keeps a copy's PSNR finite.
    error = max(float(np.square(source - sample.astype(float)).mean()), 1 / source.size)
    return {
        "ssim": float(whole),
        "ssim_ink": float(everywhere[_near_ink(np.minimum(source, sample), AROUND_INK)].mean()),
        "psnr": float(10 * np.log10(255**2 / error)),
    }


def blank_paper(source: Pixels, samples: Pixels) -> float:
    away = ~_near_ink(source, AWAY_FROM_INK)
    return float((samples[:, away] == 255).mean()) if away.any() else 1.0


def _near_ink(canvas: Pixels, pixels: int) -> Mask:
    return np.asarray(cv2.erode(canvas, np.ones((2 * pixels + 1,) * 2, np.uint8)) < 200)
