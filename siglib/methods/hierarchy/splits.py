"""Splits by signature, in which every writer keeps something to train on however few signatures they have."""

from collections.abc import Sequence

import numpy as np

from siglib.dataset import Sample
from siglib.signature import Integers

Split = tuple[Integers, Integers]  # the rows to train on, and those to test


def k_fold(labels: Integers, folds: int, seed: int) -> list[Split]:
    """Deals each writer's shuffled signatures round the folds. StratifiedKFold refuses writers with too few."""
    order = np.lexsort([np.random.default_rng(seed).random(len(labels)), labels])
    fold = np.argsort(order) % folds
    fold[np.bincount(labels)[labels] == 1] = -1
    return [(np.flatnonzero(fold != index), np.flatnonzero(fold == index)) for index in np.unique(fold[fold >= 0])]


def given_split(samples: Sequence[Sample], labels: Integers) -> Split | None:
    """The dataset's own, if it leaves every writer two signatures to train on."""
    tested = np.array([sample.split == "test" for sample in samples])
    is_usable = tested.any() and np.bincount(labels, ~tested).min() >= 2
    return (np.flatnonzero(~tested), np.flatnonzero(tested)) if is_usable else None


def eighty_twenty(labels: Integers, repeats: int, seed: int) -> list[Split]:
    return [k_fold(labels, 5, int(own))[0] for own in np.random.SeedSequence(seed).generate_state(repeats)]
