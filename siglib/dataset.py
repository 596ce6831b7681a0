"""Labelled signatures, loaded only when asked for."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from siglib.signature import Kind, Scan, Signature

# A disguised signature is the true writer's, made with the other hand. It counts as neither genuine nor forged.
Label = Literal["genuine", "forged", "disguised"]
LABELS: tuple[Label, ...] = get_args(Label)
Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)


@dataclass(frozen=True, slots=True)
class Sample:
    """One signature of a dataset.

    Parameters
    ----------
    writer, name : str
        Whose signature it is or imitates, and what messages call it.
    label : {"genuine", "forged", "disguised"}
    kind : {"scan", "ink"}
    digest : str
        Equal for equal content. It keys the caches.
    load : callable
        Returns the `Scan` or `Ink`.
    source : str, optional
        Of a generated image: the digest of the signature that it was made from.
    split : {"train", "validation", "test"}, optional

    Examples
    --------
    >>> Sample("Ada", "genuine", "known-1.png", "scan", "a1", lambda: siglib.read("known-1.png")).load().kind
    'scan'
    """

    writer: str
    label: Label
    name: str
    kind: Kind
    digest: str
    load: Callable[[], Signature]
    source: str | None = None
    split: Split | None = None


@dataclass(frozen=True)
class Dataset:
    """What a method trains on.

    Parameters
    ----------
    name : str
    samples : tuple of Sample
        Each writer's in the order in which they were signed, as far as names tell.
    synthetic : bool, default False
    generated : tuple of Sample
        Made from some of `samples`: to train on with those, and never to test on.

    Examples
    --------
    >>> from siglib.synthetic import demo_dataset
    >>> dataset = demo_dataset("ink")
    >>> len(dataset.writers), len(dataset.of("Synthetic 1", "forged"))
    (20, 10)
    """

    name: str
    samples: tuple[Sample, ...]
    synthetic: bool = False
    generated: tuple[Sample, ...] = ()

    # A page asks for these at every click, so each is worked out once. Do not change what they return.
    @cached_property
    def writers(self) -> list[str]:
        return list(self.by_writer)

    @cached_property
    def by_writer(self) -> dict[str, dict[Label, list[Sample]]]:
        """Each writer's samples of every label."""
        grouped: dict[str, dict[Label, list[Sample]]] = {}
        for sample in self.samples:
            if sample.writer not in grouped:
                grouped[sample.writer] = {label: [] for label in LABELS}
            grouped[sample.writer][sample.label].append(sample)
        return grouped

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of((sample.writer, sample.label, sample.digest, sample.split) for sample in self.samples)

    @cached_property
    def writers_by_split(self) -> dict[Split, set[str]]:
        """Each on one side only: test if any of their signatures is, and so on. One with no split is for training."""
        sides = {split: {sample.writer for sample in self.samples if sample.split == split} for split in SPLITS[1:]}
        test, validation = sides["test"], sides["validation"] - sides["test"]
        return {"train": set(self.writers) - test - validation, "validation": validation, "test": test}

    @cached_property
    def labels(self) -> Counter[Label]:
        return Counter(sample.label for sample in self.samples)

    @cached_property
    def kinds(self) -> set[Kind]:
        return {sample.kind for sample in self.samples}

    @cached_property
    def duplicates(self) -> list[list[Sample]]:
        counts, groups = Counter(sample.digest for sample in self.samples), defaultdict(list)
        for sample in self.samples:
            if counts[sample.digest] > 1:
                groups[sample.digest].append(sample)
        return list(groups.values())

    @cached_property
    def distinct(self) -> "Dataset":
        """With the first of each group of duplicates, or none of it if its members disagree about writer or label.

        A signature that is filed under both training and test counts as test.
        """
        dropped: set[int] = set()
        for group in self.duplicates:
            agree = len({(sample.writer, sample.label) for sample in group}) == 1
            tested_first = sorted(group, key=lambda sample: sample.split != "test")
            dropped.update(map(id, tested_first[1:] if agree else group))
        return Dataset(self.name, tuple(sample for sample in self.samples if id(sample) not in dropped), self.synthetic)

    def of(self, writer: str, label: Label) -> list[Sample]:
        return self.by_writer[writer][label] if writer in self.by_writer else []


def fingerprint_of(samples: Iterable[tuple[str | None, ...]]) -> str:
    """Of each one's writer, label, digest and any split: the same however they were packed."""
    lines = sorted("\t".join(filter(None, sample)) + "\n" for sample in samples)
    return hashlib.sha256("".join(lines).encode()).hexdigest()[:16]


def content_digest(signature: Signature) -> str:
    """A hash of the pixels or points, so that saving them in another lossless format does not change it."""
    content = signature.pixels if isinstance(signature, Scan) else np.column_stack([signature.points, signature.time])
    return hashlib.sha256(str(content.shape).encode() + content.tobytes()).hexdigest()[:32]


def natural_order(text: str) -> list[str | int]:
    """A sort key that puts S2 before S10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]{1,18})", text.casefold()))]
