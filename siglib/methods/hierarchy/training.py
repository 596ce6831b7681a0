"""One run, from a dataset to a result."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from siglib.core.tables import Row
from siglib.dataset import Dataset, Sample
from siglib.methods.base import Prediction, Result
from siglib.methods.calibrating import MAX_IMPOSTORS_NAMED, MIN_WRITERS
from siglib.methods.context import RunContext
from siglib.methods.hierarchy import studies, tables
from siglib.methods.hierarchy.description import STATIC, in_scan_pixels, size_free
from siglib.methods.hierarchy.evaluation import Fold, run_fold
from siglib.methods.hierarchy.fitting import fit, splits_for, transformed
from siglib.methods.hierarchy.identifying import calibrate_matcher, fit_matcher
from siglib.methods.hierarchy.selection import information_gains
from siglib.methods.hierarchy.settings import MIN_INSTANCES, HierarchySettings, genuine_by_writer
from siglib.methods.hierarchy.splits import Split, given_split
from siglib.methods.reporting import split_notes
from siglib.signature import Floats, Integers

FEATURES_DONE = 0.3  # shares of the progress bar
STUDIES_DONE = 0.95


def train(dataset: Dataset, settings: HierarchySettings, context: RunContext) -> Result:
    chosen = settings.chosen(dataset)
    writers = list(chosen)
    samples = [sample for own in chosen.values() for sample in own]
    labels = np.repeat(np.arange(len(writers)), [len(own) for own in chosen.values()])
    described = context.features(STATIC, samples, until=FEATURES_DONE)
    features = in_scan_pixels(described)

    stage = (STUDIES_DONE - FEATURES_DONE) / (1 + settings.learning_curves + settings.grid)

    def report(position: int, doing: str, share: float) -> None:
        context.progress(FEATURES_DONE + stage * (position + share), doing)

    folds = []
    given = given_split(samples, labels)
    splits = [given] if given else splits_for(labels, settings)
    parts = [(f"Fold {number} of {len(splits)}", split) for number, split in enumerate(splits, start=1)]
    for fold in context.map(partial(_fold, features, labels, settings), parts, context.part(FEATURES_DONE, stage)):
        folds.append(fold)
        context.curve("Accuracy by fold", len(folds), **_accuracies(fold, labels))
    studied: dict[str, list[Row]] = {}
    if settings.learning_curves:
        studied |= studies.learning_curves(features, labels, settings, partial(report, 1, "Learning curves"))
    if settings.grid:
        progress = partial(report, 1 + settings.learning_curves, "Clusters by instances")
        studied["grid"] = studies.grid(features, labels, settings, progress)

    tick = partial(context.progress, STUDIES_DONE, "Calibrating for Identify")
    values = transformed(features, settings)
    final = fit(values, labels, settings, tick)
    used = Dataset(dataset.name, tuple(samples), dataset.synthetic)
    trained = calibrate_matcher(used, size_free(described), labels, settings, tick)
    notes = _notes(dataset, chosen, settings)
    needs = "test signatures, and two for training from every writer: only a known writer can be named"
    notes += split_notes(dataset, followed=bool(given), needs=needs, by_writer=False)
    if given and (settings.learning_curves or settings.grid):
        notes.append("The learning curves and the grid make their own splits.")
    if trained is None:
        notes.append(
            f"This model cannot be used on Identify: that takes at least {MIN_WRITERS} writers, "
            f"and a test in which it names at most {MAX_IMPOSTORS_NAMED:.0%} of strangers."
        )
    return Result(
        metrics=tables.metrics_of(folds, labels, final),
        tables={
            "rivals": tables.rival_rows(folds, labels),
            "clusters": tables.cluster_rows(final),
            "map": tables.map_rows(final, values, labels, writers),
            "structures": tables.structure_rows(folds),
            "features": tables.feature_rows(folds, information_gains(values, labels)),
            "confusions": tables.confusion_rows(folds, labels, writers),
            **studied,
        },
        predictions=_predictions(folds, samples, writers),
        model=fit_matcher(size_free(described), labels, settings, tick).arrays(),
        trained=trained,
        notes=notes,
    )


def _fold(
    features: Floats, labels: Integers, settings: HierarchySettings, part: tuple[str, Split], context: RunContext
) -> Fold:
    title, split = part
    return run_fold(features, labels, split, settings, partial(context.progress, 0, title))


def _accuracies(fold: Fold, labels: Integers) -> dict[str, float]:
    named = {
        "End to end": fold.trials["accuracy"].predicted,
        "Within cluster": fold.within_cluster,
        "Flat Naive Bayes": fold.trials["accuracy_flat"].predicted,
    }
    return {name: float(np.mean(predicted == labels[fold.test])) for name, predicted in named.items()}


def _predictions(folds: Sequence[Fold], samples: Sequence[Sample], writers: Sequence[str]) -> list[Prediction]:
    return [
        Prediction(samples[row], index, writers[named], writers[named] == samples[row].writer, float(confidence))
        for index, fold in enumerate(folds)
        for row, named, confidence in zip(fold.test, fold.trials["accuracy"].predicted, fold.confidence, strict=True)
    ]


def _notes(dataset: Dataset, chosen: Mapping[str, Sequence[Sample]], settings: HierarchySettings) -> list[str]:
    notes = [
        "The accuracies come from a split by signature, among known writers, and use the signatures' size in pixels. "
        "On Identify the model works without sizes. Its error there is measured on unseen writers of this dataset: "
        "on another script or style of signing it can name far more strangers."
    ]
    if left_out := sum(len(own) < MIN_INSTANCES for own in genuine_by_writer(dataset).values()):
        notes.append(f"Writers left out for having fewer than {MIN_INSTANCES} genuine signatures: {left_out}.")
    if short := sum(len(own) < settings.instances_per_class for own in chosen.values()):
        notes.append(
            f"Writers with fewer than {settings.instances_per_class} distinct genuine signatures, "
            f"who gave all that they have: {short}."
        )
    return notes
