"""The paper's experiments: learning curves (figures 3 to 5) and its grid (figures 8 to 10, table 2).

As there, they use all 25 features, and the first writers and signatures.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from siglib.core.tables import Row
from siglib.methods.hierarchy.evaluation import trial
from siglib.methods.hierarchy.fitting import flat_naive_bayes, hierarchy, splits_for, transformed
from siglib.methods.hierarchy.settings import MIN_INSTANCES, HierarchySettings
from siglib.signature import Floats, Integers

PAPER_INSTANCES = 20
GRID_INSTANCES = (11, 14, 16, 18, 20)
GRID_CLUSTERS = range(1, 10)
CURVE_INSTANCES = range(11, 17)  # figure 5
CURVE_WRITERS = 55  # figure 4
CURVE_POINTS = 16

Progress = Callable[[float], None]  # of one study, from 0 to 1


def grid(features: Floats, labels: Integers, settings: HierarchySettings, progress: Progress) -> list[Row]:
    writers = int(labels.max()) + 1
    values = transformed(features, settings)
    cells = [(each, count) for each in _scaled(GRID_INSTANCES, labels) for count in GRID_CLUSTERS if count <= writers]
    rows = []
    for done, (instances, clusters) in enumerate(cells):
        inputs, truth = _first(values, labels, writers, instances)
        right, within, impurities, sizes = [], [], [], []
        for train, test in splits_for(truth, settings):
            progress(done / len(cells))
            model = hierarchy(settings, clusters=clusters).fit(inputs[train], truth[train])
            right.append(model.predict(inputs[test]) == truth[test])
            within.append(model.predict_within_cluster(inputs[test], truth[test]) == truth[test])
            impurities.append(model.impurity_)
            sizes.append(model.members_.sum(axis=0))
        rows.append(
            {
                "instances": instances,
                "clusters": clusters,
                "accuracy": float(np.concatenate(right).mean()),
                "accuracy_within_cluster": float(np.concatenate(within).mean()),
                "impurity": float(np.mean(impurities)),
                "fewest_writers": float(np.mean([each.min() for each in sizes])),
                "mean_writers": float(np.mean([each.mean() for each in sizes])),
                "most_writers": float(np.mean([each.max() for each in sizes])),
            }
        )
    return rows


def learning_curves(
    features: Floats, labels: Integers, settings: HierarchySettings, progress: Progress
) -> dict[str, list[Row]]:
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
            models["accuracy_flat_transformed"] = (hierarchy(settings, clusters=1), values)
            models["accuracy"] = (hierarchy(settings), values)
        row: Row = {"writers": count, "instances": instances}
        for metric, (model, inputs) in models.items():
            right = []
            for split in splits_for(truth, settings):
                progress(done / len(points))
                right.append(trial(model, inputs, truth, split).predicted == truth[split[1]])
            row[metric] = float(np.concatenate(right).mean())
        tables.setdefault(table, []).append(row)
    return tables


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
