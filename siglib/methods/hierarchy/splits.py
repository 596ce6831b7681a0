"""Splits by signature, in which every writer keeps something to train on however few signatures they have."""

import numpy as np

from siglib.signature import Integers

Split = tuple[Integers, Integers]  # the rows to train on, and those to test


def k_fold(labels: Integers, folds: int, seed: int) -> list[Split]:
    """Deals each writer's shuffled signatures round the folds. StratifiedKFold refuses writers with too few."""
    order = np.lexsort([np.random.default_rng(seed).random(len(labels)), labels])
    fold = np.argsort(order) % folds
    fold[np.bincount(labels)[labels] == 1] = -1
    return [(np.flatnonzero(fold != index), np.flatnonzero(fold == index)) for index in np.unique(fold[fold >= 0])]


def eighty_twenty(labels: Integers, repeats: int, seed: int) -> list[Split]:
    return [k_fold(labels, 5, int(own))[0] for own in np.random.SeedSequence(seed).generate_state(repeats)]
