"""The rows that a run's charts are drawn from."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from siglib.core.tables import Row
from siglib.methods import reporting
from siglib.methods.ga_svm.feature_names import GROUP_OF, GROUPS, NAMES
from siglib.methods.ga_svm.search import Generation
from siglib.signature import Floats, Mask

FEATURE_COUNTS = (1, 2, 3, 5, 8, 12, 16, 20, 25, 30, 40, 50, 60)


def group_combinations(available: Mask) -> dict[tuple[str, ...], Mask]:
    """The paper's table II in full: each group that the data has, every combination of them, and last all."""
    groups = [group for group in GROUPS if available[group == GROUP_OF].any()]
    choices = (choice for count in range(1, len(groups) + 1) for choice in combinations(groups, count))
    return {choice: np.isin(GROUP_OF, choice) & available for choice in choices}


def favourites(history: Sequence[Generation], available: Mask) -> dict[int, Mask]:
    """For each count, that many features: the winner's first, then the rest, both by how much the search used them."""
    usage = np.mean([generation.usage for generation in history], axis=0)
    order = np.flatnonzero(available)[np.argsort(-usage - history[-1].fittest, kind="stable")]
    counts = [*(count for count in FEATURE_COUNTS if count < len(order)), len(order)]
    return {count: np.isin(np.arange(len(available)), order[:count]) for count in counts}


def fitness_rows(histories: Sequence[Sequence[Generation]]) -> list[Row]:
    return [
        {"fold": fold, "generation": index, "best": generation.best, "mean": generation.mean}
        for fold, history in enumerate(histories)
        for index, generation in enumerate(history)
    ]


def feature_rows(chosen: Sequence[Mask], available: Mask, final: Mask | None) -> list[Row]:
    return [
        {
            "number": int(index) + 1,
            "feature": NAMES[index],
            "group": str(GROUP_OF[index]),
            "chosen": float(np.mean([mask[index] for mask in chosen])),
            "in_model": None if final is None else int(final[index]),
        }
        for index in np.flatnonzero(available)
    ]


def error_rows(name: str, scores: Floats, genuine: Mask) -> list[Row]:
    return [{"features": name} | row for row in reporting.error_rows(scores[genuine], scores[~genuine])]
