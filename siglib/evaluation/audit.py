"""Whether a dataset gives its labels away by something other than the writing."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.signature import Floats, Ink, Integers, Mask, Signature

MAX_SIGNATURES = 1500
MIN_WRITERS = 4
BINS = 12
LEAKS_FROM, HINTS_FROM = 0.75, 0.55  # balanced accuracy; the second for the lower end of its interval


@dataclass(frozen=True)
class Cue:
    name: str
    accuracy: float  # of a guess from it alone, on other writers; genuine and forged weigh the same
    low: float
    high: float
    genuine: Floats
    forged: Floats

    @property
    def leaks(self) -> bool:
        return self.accuracy >= LEAKS_FROM and self.low > 0.5

    @property
    def hints(self) -> bool:
        return self.low >= HINTS_FROM


def audit(dataset: Dataset) -> list[Cue]:
    """The most telling first. Empty if too few writers have both genuine signatures and forgeries."""
    random = np.random.default_rng(0)
    signed = [one for one in dataset.samples if one.label != "disguised" and not one.source]
    forged_writers = {sample.writer for sample in signed if sample.label == "forged"}
    writers = sorted(forged_writers & {sample.writer for sample in signed if sample.label == "genuine"})
    numbers = {writer: number for number, writer in enumerate(writers)}
    signed = [sample for sample in signed if sample.writer in numbers]
    measured: dict[str, list[tuple[float, bool, int]]] = {}
    for sample in (signed[at] for at in random.permutation(len(signed))[:MAX_SIGNATURES]):
        with suppress(InputError):
            for name, value in _measure(sample.load()).items():
                measured.setdefault(name, []).append((value, sample.label == "forged", numbers[sample.writer]))
    cues = [_cross_validated(name, random, *map(np.array, zip(*rows, strict=True))) for name, rows in measured.items()]
    return sorted(filter(None, cues), key=lambda cue: -cue.accuracy)


def _measure(signature: Signature) -> dict[str, float]:
    if isinstance(signature, Ink):
        steps = np.diff(signature.time)
        return {
            "Sampling rate (Hz)": round(1 / float(np.median(steps[steps > 0]))),
            "Pressure recorded (1 for yes)": signature.pressure is not None,
        }
    height, width = signature.pixels.shape
    pixels = signature.pixels[:: 1 + height // 300, :: 1 + width // 300]
    middle, light = np.percentile(pixels, [50, 95])  # ink covers far less than half
    return {
        "Paper brightness (grey level)": middle,
        "Paper grain (grey levels)": light - middle,
        "Image width (pixels)": width,
        "Image height (pixels)": height,
    }


def _cross_validated(
    name: str, random: np.random.Generator, values: Floats, forged: Mask, writer: Integers
) -> Cue | None:
    """Each writer's labels are guessed from the other writers' histograms."""
    writer = np.unique(writer, return_inverse=True)[1]
    edges = np.unique(np.quantile(values, np.linspace(0, 1, BINS + 1), method="nearest"))
    bins = np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")  # a common value is a bin itself
    counts = np.zeros((writer.max() + 1, 2, 2 * len(edges) + 1))
    np.add.at(counts, (writer, forged.astype(int), bins), 1)
    if (counts.sum(axis=2) > 0).sum(axis=0).min() < MIN_WRITERS:
        return None
    others = counts.sum(axis=0) - counts
    shares = others / others.sum(axis=2, keepdims=True)
    right = (counts * (1 + np.sign(shares - shares[:, ::-1])) / 2).sum(axis=2)
    draws = np.vstack([np.arange(len(counts)), random.integers(len(counts), size=(500, len(counts)))])
    accuracy = (right[draws].sum(axis=1) / counts.sum(axis=2)[draws].sum(axis=1).clip(1)).mean(axis=1)
    low, high = np.quantile(accuracy[1:], [0.025, 0.975])
    return Cue(name, float(accuracy[0]), float(low), float(high), values[~forged], values[forged])
