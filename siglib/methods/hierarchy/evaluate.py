"""Test the hierarchy and its baselines on the same splits, and make a run's metrics and tables.

The paper's learning curves and grid come last. As there, they use all 25 features and the first writers and signatures.
"""

import time
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from siglib.core.tables import Row
from siglib.methods.hierarchy import selection
from siglib.methods.hierarchy.baselines import TreeAugmentedNB, flat_naive_bayes, mlp
from siglib.methods.hierarchy.features import FEATURES
from siglib.methods.hierarchy.model import Scatter
from siglib.methods.hierarchy.selection import Heartbeat, SelectedModel, Split, make_hierarchy, splits_for, transformed
from siglib.methods.hierarchy.settings import MIN_INSTANCES, HierarchySettings
from siglib.methods.reporting import principal_components
from siglib.signature import Floats, Integers, Mask

CONFUSED_PAIRS = 10
PAPER_INSTANCES = 20
GRID_INSTANCES = (11, 14, 16, 18, 20)
GRID_CLUSTERS = range(1, 10)
CURVE_INSTANCES = range(11, 17)  # figure 5
CURVE_WRITERS = 55  # figure 4
CURVE_POINTS = 16

Progress = Callable[[float], None]  # of one study, from 0 to 1


@dataclass(frozen=True)
class Trial:
    """One model on one fold."""

    correct: Mask
    fit_seconds: float
    predict_seconds: float


@dataclass(frozen=True)
class Fold:
    test: Integers
    fitted: SelectedModel
    trials: dict[str, Trial]  # by the metric that each one gives
    predicted: Integers
    confidence: Floats  # the probability of each writer predicted
    correct_within_cluster: Mask
    validation: float


def run_fold(
    features: Floats, labels: Integers, split: Split, settings: HierarchySettings, heartbeat: Heartbeat
) -> Fold:
    train, test = split
    values = transformed(features, settings)
    started = time.perf_counter()
    fitted = selection.select_and_fit(values[train], labels[train], settings, heartbeat)
    ready = time.perf_counter()
    predicted = fitted.predict(values[test])
    trials = {"accuracy": Trial(predicted == labels[test], ready - started, time.perf_counter() - ready)}

    plain, chosen = features[:, fitted.columns], values[:, fitted.columns]
    baselines = {
        "accuracy_flat": (flat_naive_bayes(), plain),
        "accuracy_flat_transformed": (make_hierarchy(settings, clusters=1), chosen),
    }
    if settings.rivals:
        baselines["accuracy_bayes_net"] = (TreeAugmentedNB(), chosen)
        baselines["accuracy_mlp"] = (mlp(chosen.shape[1], int(labels.max()) + 1, settings.seed), chosen)
    for metric, (model, inputs) in baselines.items():
        heartbeat()
        trials[metric] = trial(model, inputs, labels, split)
    confidence = fitted.model.confidence(chosen[test])
    within = fitted.model.predict_within_cluster(chosen[test], labels[test]) == labels[test]
    validation = _validate(values[train], labels[train], settings, heartbeat)
    return Fold(test, fitted, trials, predicted, confidence, within, validation)


def trial(model: Any, values: Floats, labels: Integers, split: Split) -> Trial:
    train, test = split
    started = time.perf_counter()
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # the MLP's epochs are a budget
        model.fit(values[train], labels[train])
    ready = time.perf_counter()
    return Trial(model.predict(values[test]) == labels[test], ready - started, time.perf_counter() - ready)


def _validate(values: Floats, labels: Integers, settings: HierarchySettings, heartbeat: Heartbeat) -> float:
    """The whole fit again, selection included, on four fifths of a training fold, and its accuracy on the rest."""
    if np.bincount(labels).max() < 2:
        return 0.0
    [(train, held_out)] = selection.eighty_twenty(labels, 1, settings.seed)
    fitted = selection.select_and_fit(values[train], labels[train], settings, heartbeat)
    return float(np.mean(fitted.predict(values[held_out]) == labels[held_out]))


def summarise(
    folds: Sequence[Fold], final: SelectedModel, values: Floats, labels: Integers, writers: Sequence[str]
) -> tuple[dict[str, float], dict[str, list[Row]]]:
    """A run's metrics and tables. `final` is fitted on all `values`."""
    model = final.model
    ours, *baselines = (_classifier_row(metric, folds) for metric in folds[0].trials)
    metrics = {
        "accuracy": ours["accuracy"],
        "accuracy_within_cluster": _share([fold.correct_within_cluster for fold in folds]),
        **{row["metric"]: row["accuracy"] for row in baselines},
        "impurity": float(np.mean([fold.fitted.model.impurity_ for fold in folds])),
        "validation_score": float(np.mean([fold.validation for fold in folds])),
        "n_features": len(final.columns),
        "n_leaves": len(model.leaves_),
        "model_size": model.size,
        "fit_seconds": ours["fit_seconds"],
        "predict_seconds": ours["predict_seconds"],
    }
    is_shared = model.members_.sum(axis=1) > 1
    places = principal_components(Scatter.of(model.routing_points(values[:, final.columns]), labels).means)
    shapes = Counter((fold.fitted.model.clusters, fold.fitted.model.levels) for fold in folds)
    chosen = np.bincount(np.concatenate([fold.fitted.columns for fold in folds]), minlength=len(FEATURES)) / len(folds)
    mistakes = Counter(  # both directions add up
        (min(pair), max(pair))
        for fold in folds
        for pair in zip(labels[fold.test].tolist(), fold.predicted.tolist(), strict=True)
        if pair[0] != pair[1]
    )
    return metrics, {
        "rivals": [ours, *baselines],
        "clusters": [
            {"cluster": number, "writers": int(members.sum()), "shared": int(members[is_shared].sum())}
            for number, members in enumerate(model.members_.T, start=1)
        ],
        "map": [
            {"writer": writer, "cluster": int(leaf) + 1, "x": x, "y": y}
            for writer, leaf, (x, y) in zip(writers, model.main_leaves_, places, strict=True)
        ],
        "structures": [{"clusters": shape[0], "levels": shape[1], "folds": n} for shape, n in shapes.most_common()],
        "features": [
            {"feature": feature.name, "group": feature.group, "gain": float(gain), "chosen": float(share)}
            for feature, gain, share in zip(FEATURES, selection.information_gains(values, labels), chosen, strict=True)
        ],
        "confusions": [
            {"writer": writers[one], "other": writers[other], "mistakes": count}
            for (one, other), count in mistakes.most_common(CONFUSED_PAIRS)
        ],
    }


def _classifier_row(metric: str, folds: Sequence[Fold]) -> Row:
    """Times are for one fold."""
    trials = [fold.trials[metric] for fold in folds]
    return {
        "metric": metric,
        "accuracy": _share([one.correct for one in trials]),
        "deviation": float(np.std([one.correct.mean() for one in trials])),
        "fit_seconds": float(np.median([one.fit_seconds for one in trials])),
        "predict_seconds": float(np.median([one.predict_seconds for one in trials])),
    }


def _share(correct_by_fold: Sequence[Mask]) -> float:
    return float(np.concatenate(correct_by_fold).mean())


def learning_curves(
    features: Floats, labels: Integers, settings: HierarchySettings, progress: Progress
) -> dict[str, list[Row]]:
    """Figures 3 to 5."""
    writers, most = int(labels.max()) + 1, int(np.bincount(labels).max())
    writer_counts, instance_counts = _steps(min(5, writers), writers), _steps(MIN_INSTANCES, most)
    points = [
        *(("by_writers", count, most) for count in writer_counts),
        *(("by_instances", min(CURVE_WRITERS, writers), count) for count in instance_counts),
        *(("by_both", count, each) for each in _scaled(tuple(CURVE_INSTANCES), labels) for count in writer_counts),
    ]
    tables: dict[str, list[Row]] = {}
    for done, (table, count, instances) in enumerate(points):
        plain, truth = _first(features, labels, count, instances)
        models: dict[str, tuple[Any, Floats]] = {"accuracy_flat": (flat_naive_bayes(), plain)}
        if table != "by_both":
            values = transformed(plain, settings)
            models["accuracy_flat_transformed"] = (make_hierarchy(settings, clusters=1), values)
            models["accuracy"] = (make_hierarchy(settings), values)
        row: Row = {"writers": count, "instances": instances}
        for metric, (model, inputs) in models.items():
            correct = []
            for split in splits_for(truth, settings):
                progress(done / len(points))
                correct.append(trial(model, inputs, truth, split).correct)
            row[metric] = _share(correct)
        tables.setdefault(table, []).append(row)
    return tables


def grid(features: Floats, labels: Integers, settings: HierarchySettings, progress: Progress) -> list[Row]:
    """Figures 8 to 10, and table 2."""
    writers = int(labels.max()) + 1
    values = transformed(features, settings)
    cells = [(each, count) for each in _scaled(GRID_INSTANCES, labels) for count in GRID_CLUSTERS if count <= writers]
    rows: list[Row] = []
    for done, (instances, clusters) in enumerate(cells):
        inputs, truth = _first(values, labels, writers, instances)
        correct, within, impurities, sizes = [], [], [], []
        for train, test in splits_for(truth, settings):
            progress(done / len(cells))
            model = make_hierarchy(settings, clusters=clusters).fit(inputs[train], truth[train])
            correct.append(model.predict(inputs[test]) == truth[test])
            within.append(model.predict_within_cluster(inputs[test], truth[test]) == truth[test])
            impurities.append(model.impurity_)
            sizes.append(model.members_.sum(axis=0))
        rows.append(
            {
                "instances": instances,
                "clusters": clusters,
                "accuracy": _share(correct),
                "accuracy_within_cluster": _share(within),
                "impurity": float(np.mean(impurities)),
                "fewest_writers": float(np.mean([each.min() for each in sizes])),
                "mean_writers": float(np.mean([each.mean() for each in sizes])),
                "most_writers": float(np.mean([each.max() for each in sizes])),
            }
        )
    return rows


def _first(values: Floats, labels: Integers, writers: int, instances: int) -> tuple[Floats, Integers]:
    """`labels` must be sorted."""
    kept = (labels < writers) & (np.arange(len(labels)) - np.searchsorted(labels, labels) < instances)
    return values[kept], labels[kept]


def _scaled(counts: tuple[int, ...], labels: Integers) -> list[int]:
    """The paper's counts, shrunk in proportion if writers have fewer signatures than its did."""
    share = min(1.0, int(np.bincount(labels).max()) / PAPER_INSTANCES)
    return sorted({max(MIN_INSTANCES, round(count * share)) for count in counts})


def _steps(first: int, last: int) -> list[int]:
    return sorted({round(step) for step in np.linspace(first, last, CURVE_POINTS).tolist()})
