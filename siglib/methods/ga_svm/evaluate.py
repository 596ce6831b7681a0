"""The four protocols that split signatures into training and test, and the metrics and tables of the outcome.

Whatever is scaled, is scaled by the training part.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from siglib.core.tables import Row
from siglib.dataset import Dataset
from siglib.evaluation.metrics import equal_error_rate
from siglib.methods import reporting
from siglib.methods.ga_svm.features import GROUP_OF, GROUPS, NAMES
from siglib.methods.ga_svm.matcher import DifferenceMatcher, differences, pooled_spread
from siglib.methods.ga_svm.model import Problem, assign_folds, balanced_accuracy
from siglib.methods.ga_svm.search import Generation
from siglib.methods.ga_svm.settings import MIN_PER_CLASS, GaSvmSettings
from siglib.signature import Floats, Integers, Mask

FEATURE_COUNTS = (1, 2, 3, 5, 8, 12, 16, 20, 25, 30, 40, 50, 60)
# The paper's table II, by the number of groups. Our copy lost which groups each row ticks; its text names only three.
PAPER_BY_GROUP_COUNT = {1: (70.1, 70.4), 2: (74.5, 76.0, 78.0), 3: (78.6,), 4: (75.9,), 6: (83.4,)}
PAPER_BY_GROUPS = {"shape": 70.1, "time": 70.4, "dynamics + time": 78.0}


@dataclass(frozen=True)
class Labelled:
    """A row for each signature, each writer's in the order of signing."""

    features: Floats
    genuine: Mask
    writer: Integers


@dataclass(frozen=True)
class Fold:
    """One problem and its test inputs; under the protocol 'per-writer', one of each for every writer."""

    problems: list[Problem]
    test_inputs: list[Floats]
    test_rows: Integers  # of all those inputs, in order
    spread: Floats | None = None  # if the inputs are differences from references


@dataclass(frozen=True)
class Outcome:
    """A fold's fitted search, and the scores of its test rows."""

    rows: Integers
    chosen: Mask
    matcher: DifferenceMatcher | None
    history: list[Generation]
    size: int  # of its SVMs
    validation: float
    scores: Floats
    by_groups: dict[tuple[str, ...], Floats]
    by_count: dict[int, Floats]


def given_test(dataset: Dataset, data: Labelled, settings: GaSvmSettings, tested_writers: set[str]) -> Mask | None:
    """The rows that the dataset's own split tests, if the protocol can do with what that leaves."""
    if settings.unseen_writers:
        tested = np.array([sample.writer in tested_writers for sample in dataset.samples])
        return tested if tested.any() and len(set(data.writer[~tested])) >= 2 else None
    tested = np.array([sample.split == "test" for sample in dataset.samples])
    classes = data.genuine + (2 * data.writer if settings.protocol == "per-writer" else 0)
    every_svm_is_tested = len(set(classes[tested] // 2)) == len(set(classes // 2))
    can_learn = np.bincount(classes, ~tested).min() >= MIN_PER_CLASS - 1
    return tested if can_learn and every_svm_is_tested and len(set(data.genuine[tested])) == 2 else None


def outer_folds(data: Labelled, settings: GaSvmSettings, random: np.random.Generator) -> Iterator[Fold]:
    strata = np.where(data.genuine, data.writer + data.writer.max() + 1, data.writer)
    fold = assign_folds(strata, data.writer if settings.unseen_writers else None, settings.folds, random)
    for index in range(settings.folds):
        yield split(data, fold == index, settings, random)


def split(data: Labelled, tested: Mask, settings: GaSvmSettings, random: np.random.Generator) -> Fold:
    if settings.protocol == "references":
        return _against_references(data, tested, settings.references, random)
    everyone = np.ones(len(tested), bool)
    parts = [data.writer == one for one in np.unique(data.writer)] if settings.protocol == "per-writer" else [everyone]
    problems, test_inputs = [], []
    for part in parts:
        training = data.features[part & ~tested]
        deviation = training.std(axis=0)
        # arcsinh reins in the long tails of ratios and counts.
        scaled = np.arcsinh((data.features[part] - training.mean(axis=0)) / np.where(deviation > 1e-9, deviation, 1))
        groups = data.writer[~tested] if settings.protocol == "pooled-unseen" else None
        problem = Problem(scaled[~tested[part]], data.genuine[part & ~tested], groups)
        problems.append(problem.capped(random))
        test_inputs.append(scaled[tested[part]])
    return Fold(problems, test_inputs, np.concatenate([np.flatnonzero(part & tested) for part in parts]))


def _against_references(data: Labelled, tested: Mask, references: int, random: np.random.Generator) -> Fold:
    genuine_of = {one: np.flatnonzero((data.writer == one) & data.genuine) for one in np.unique(data.writer)}
    spread = pooled_spread(data.features[genuine_of[one]] for one in np.unique(data.writer[~tested]))
    inputs, questioned = np.empty_like(data.features), np.ones(len(tested), bool)
    for one, rows in genuine_of.items():
        own = data.writer == one
        inputs[own] = differences(data.features[own], data.features[rows[:references]], spread)
        questioned[rows[:references]] = False
    training, test = questioned & ~tested, questioned & tested
    problem = Problem(inputs[training], data.genuine[training], data.writer[training])
    return Fold([problem.capped(random)], [inputs[test]], np.flatnonzero(test), spread)


def group_combinations(available: Mask) -> dict[tuple[str, ...], Mask]:
    """The paper's table II in full: each group that the data has, every combination of them, and last all."""
    groups = [group for group in GROUPS if available[group == GROUP_OF].any()]
    choices = (choice for count in range(1, len(groups) + 1) for choice in combinations(groups, count))
    return {choice: np.isin(GROUP_OF, choice) & available for choice in choices}


def top_features(history: Sequence[Generation], available: Mask) -> dict[int, Mask]:
    """For each count, that many features: the winner's first, then the rest, both by how much the search used them."""
    usage = np.mean([generation.usage for generation in history], axis=0)
    priority = np.where(history[-1].fittest, usage + 1, usage)
    order = np.flatnonzero(available)[np.argsort(-priority, kind="stable")]
    counts = [*(count for count in FEATURE_COUNTS if count < len(order)), len(order)]
    return {count: np.isin(np.arange(len(available)), order[:count]) for count in counts}


def summarise(
    outcomes: Sequence[Outcome], data: Labelled, available: Mask, final: DifferenceMatcher | None
) -> tuple[dict[str, float], dict[str, list[Row]]]:
    """A run's metrics and tables. `final` is the model that it keeps, if any."""
    genuine = data.genuine[np.concatenate([outcome.rows for outcome in outcomes])]
    scores = np.concatenate([outcome.scores for outcome in outcomes])
    with_all = np.concatenate([outcome.by_count[int(available.sum())] for outcome in outcomes])
    chosen = np.array([outcome.chosen for outcome in outcomes])

    def accuracy(by_fold: list[Floats]) -> float:
        return balanced_accuracy(np.concatenate(by_fold), genuine)

    metrics = {
        "accuracy": balanced_accuracy(scores, genuine),
        "accuracy_all_features": balanced_accuracy(with_all, genuine),
        "n_features": float(chosen.sum() / len(chosen)),
        "eer": equal_error_rate(scores[genuine], scores[~genuine]),
        "model_size": float(final.svm.size if final else round(np.mean([outcome.size for outcome in outcomes]))),
        "validation_score": float(np.mean([outcome.validation for outcome in outcomes])),
    }
    tables: dict[str, list[Row]] = {
        "fitness": [
            {"fold": fold, "generation": index, "best": generation.best, "mean": generation.mean}
            for fold, outcome in enumerate(outcomes)
            for index, generation in enumerate(outcome.history)
        ],
        "features": [
            {
                "number": int(index) + 1,
                "feature": NAMES[index],
                "group": str(GROUP_OF[index]),
                "chosen": float(chosen[:, index].mean()),
                "in_model": int(final.svm.chosen[index]) if final else None,
            }
            for index in np.flatnonzero(available)
        ],
        "errors": [
            {"features": name} | row
            for name, own in (("chosen", scores), ("all", with_all))
            for row in reporting.error_rows(own[genuine], own[~genuine])
        ],
        "groups": [
            {
                "groups": " + ".join(groups),
                "n_groups": len(groups),
                "n_features": int(subset.sum()),
                "accuracy": accuracy([outcome.by_groups[groups] for outcome in outcomes]),
            }
            for groups, subset in group_combinations(available).items()
        ],
        "feature_counts": [
            {"n_features": count, "accuracy": accuracy([outcome.by_count[count] for outcome in outcomes])}
            for count in outcomes[0].by_count
        ],
    }
    return metrics, tables


def table_two(rows: Sequence[Row]) -> list[dict[str, str]]:
    """Of a run's table "groups": each group alone, the best of each larger number of groups, and all."""
    most = max(row["n_groups"] for row in rows)
    shown = []
    for count in range(1, most + 1):
        alike = [row for row in rows if row["n_groups"] == count]
        best = max(alike, key=lambda row: row["accuracy"])
        for row in alike:
            if count == 1 or row["groups"] in PAPER_BY_GROUPS:
                shown.append(
                    _line(
                        row["groups"], row, [PAPER_BY_GROUPS[row["groups"]]] if row["groups"] in PAPER_BY_GROUPS else []
                    )
                )
        if count == most:
            shown.append(_line(f"all {best['n_features']} features", best, PAPER_BY_GROUP_COUNT[6]))
        elif count > 1:
            shown.append(_line(f"best {count}: {best['groups']}", best, PAPER_BY_GROUP_COUNT.get(count, ())))
    return shown


def _line(groups: str, row: Row, published: Sequence[float]) -> dict[str, str]:
    return {"Groups": groups, "Here %": f"{100 * row['accuracy']:.1f}", "Paper %": ", ".join(map(str, published))}
