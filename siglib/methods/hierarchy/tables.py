"""A run's folds as metrics, and as the rows that its charts are drawn from."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from siglib.core.tables import Row
from siglib.methods.hierarchy.evaluation import Fold
from siglib.methods.hierarchy.fitting import Fitted
from siglib.methods.hierarchy.leaf import Spread
from siglib.methods.hierarchy.static_features import FEATURES
from siglib.methods.reporting import principal_components
from siglib.signature import Floats, Integers

CONFUSED_PAIRS = 10


def rival_rows(folds: Sequence[Fold], labels: Integers) -> list[Row]:
    """Times are for one fold."""
    rows = []
    for metric in folds[0].trials:
        trials = [fold.trials[metric] for fold in folds]
        right = [fold.trials[metric].predicted == labels[fold.test] for fold in folds]
        rows.append(
            {
                "metric": metric,
                "accuracy": float(np.concatenate(right).mean()),
                "deviation": float(np.std([each.mean() for each in right])),
                "fit_seconds": float(np.median([trial.fit_seconds for trial in trials])),
                "predict_seconds": float(np.median([trial.predict_seconds for trial in trials])),
            }
        )
    return rows


def metrics_of(folds: Sequence[Fold], labels: Integers, final: Fitted) -> dict[str, float]:
    ours, *rivals = rival_rows(folds, labels)
    within = np.concatenate([fold.within_cluster == labels[fold.test] for fold in folds])
    return {
        "accuracy": ours["accuracy"],
        "accuracy_within_cluster": float(within.mean()),
        **{row["metric"]: row["accuracy"] for row in rivals},
        "impurity": float(np.mean([fold.fitted.model.impurity_ for fold in folds])),
        "validation_score": float(np.mean([fold.validation for fold in folds])),
        "n_features": len(final.columns),
        "n_leaves": len(final.model.leaves_),
        "model_size": final.model.size,
        "fit_seconds": ours["fit_seconds"],
        "predict_seconds": ours["predict_seconds"],
    }


def cluster_rows(final: Fitted) -> list[Row]:
    members = final.model.members_
    sharing = members[members.sum(axis=1) > 1].sum(axis=0)
    return [
        {"cluster": index + 1, "writers": int(count), "shared": int(shared)}
        for index, (count, shared) in enumerate(zip(members.sum(axis=0), sharing, strict=True))
    ]


def map_rows(final: Fitted, values: Floats, labels: Integers, writers: Sequence[str]) -> list[Row]:
    """Each writer's mean, on the two main axes of the space where they were clustered."""
    points = final.model.routing_points(values[:, final.columns])
    places = principal_components(Spread.of(points, labels).means)
    return [
        {"writer": writer, "cluster": int(home) + 1, "x": x, "y": y}
        for writer, home, (x, y) in zip(writers, final.model.homes_, places, strict=True)
    ]


def feature_rows(folds: Sequence[Fold], gains: Floats) -> list[Row]:
    chosen = np.bincount(np.concatenate([fold.fitted.columns for fold in folds]), minlength=len(FEATURES)) / len(folds)
    return [
        {"feature": feature.name, "group": feature.group, "gain": float(gain), "chosen": float(share)}
        for feature, gain, share in zip(FEATURES, gains, chosen, strict=True)
    ]


def structure_rows(folds: Sequence[Fold]) -> list[Row]:
    shapes = Counter((fold.fitted.model.clusters, fold.fitted.model.levels) for fold in folds)
    return [{"clusters": shape[0], "levels": shape[1], "folds": count} for shape, count in shapes.most_common()]


def confusion_rows(folds: Sequence[Fold], labels: Integers, writers: Sequence[str]) -> list[Row]:
    """Pairs of writers, with the mistakes in both directions added up."""
    pairs = Counter(
        (min(truth, named), max(truth, named))
        for fold in folds
        for truth, named in zip(labels[fold.test].tolist(), fold.trials["accuracy"].predicted.tolist(), strict=True)
        if truth != named
    )
    return [
        {"writer": writers[one], "other": writers[other], "mistakes": count}
        for (one, other), count in pairs.most_common(CONFUSED_PAIRS)
    ]
