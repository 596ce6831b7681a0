"""Train a matcher, and calibrate it on writers whom the network did not learn from."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from siglib.core.arrays import Arrays
from siglib.dataset import Dataset, Sample
from siglib.methods.matchers.costs import WriterCosts
from siglib.methods.matchers.trials import calibrations
from siglib.signature import Kind
from siglib.verification.model import TemplateModel

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Recipe:
    steps: int
    episodes: int  # writers a step
    rate: float
    seed: int = 0


def trimmed(dataset: Dataset, writers: Collection[str], most: int | None = None) -> Dataset:
    """Of each of these writers, the first genuine signatures and a spread of the forgeries, which come by forger."""
    samples = []
    for writer, own in dataset.by_writer.items():
        if writer in writers:
            forged = own["forged"]
            spread = np.linspace(0, len(forged) - 1, min(len(forged), most or len(forged))).round().astype(int)
            samples += own["genuine"][:most] + [forged[index] for index in spread]
    return replace(dataset, samples=tuple(samples))


def fingerprint(sample: Sample) -> str:
    """Enough to tell the signature again, and nothing of its looks."""
    return hashlib.sha256(sample.digest.encode()).hexdigest()[:10]


def seen_writers(model: TemplateModel, dataset: Dataset) -> set[str]:
    """Those with any signature that `model` learnt from."""
    seen = set(model.seen)
    return {sample.writer for sample in dataset.samples if fingerprint(sample) in seen}


def train_network(
    sets: Sequence[Dataset],
    material: Callable[[list[Sample]], Any],
    recipe: Recipe,
    start: Arrays | None,
    device: "torch.device",
    report: Callable[[float, float], None],
) -> Arrays:
    """`material` gives the samples' training lines, or their tracks. `report` gets the share done and the loss."""
    from siglib.methods.matchers.episodes import Pupil
    from siglib.methods.matchers.ink_training import train_ink_network
    from siglib.methods.matchers.scan_training import train_scan_network

    samples: list[Sample] = []
    pupils = []
    for dataset in sets:
        writers = dataset.by_writer
        for own in writers.values():
            genuine, forged = own["genuine"], own["forged"]
            rows = len(samples) + np.arange(len(genuine) + len(forged))
            samples += genuine + forged
            # Forgeries teach the most. The root keeps a small set from being drowned, and from being learnt by heart.
            chance = (len(forged) + 1) / len(writers) ** 0.5
            pupils.append(Pupil(rows[: len(genuine)], rows[len(genuine) :], chance))
    train = train_scan_network if samples[0].kind == "scan" else train_ink_network
    return train(material(samples), pupils, start, device, **vars(recipe), report=report)


def calibrated_model(
    kind: Kind, weights: Arrays, held_out: Sequence[Sequence[WriterCosts]], learnt_from: Sequence[Dataset]
) -> TemplateModel:
    """`held_out` has each set's costs by a network that had not seen the writer. `learnt_from` includes them."""
    return TemplateModel(
        kind,
        weights,
        skilled=calibrations(kind, held_out, "skilled"),
        random=calibrations(kind, held_out, "random"),
        trained_on=[f"{dataset.name}, {len(dataset.writers)} writers" for dataset in learnt_from if dataset.samples],
        seen=sorted(fingerprint(sample) for dataset in learnt_from for sample in dataset.samples),
        synthetic=any(dataset.synthetic for dataset in learnt_from),
    )
