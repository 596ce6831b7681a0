"""One run: cross-validate the hierarchy, then fit and calibrate it without sizes, for uploads of any resolution."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from siglib.core.tables import Row
from siglib.dataset import Dataset, Sample
from siglib.methods.base import Prediction, Result
from siglib.methods.calibrating import MAX_IMPOSTORS_NAMED, MIN_WRITERS, calibrate
from siglib.methods.context import RunContext
from siglib.methods.hierarchy import evaluate
from siglib.methods.hierarchy.evaluate import Fold
from siglib.methods.hierarchy.features import FEATURES, STATIC, in_scan_pixels, scale_invariant
from siglib.methods.hierarchy.matcher import HierarchyMatcher
from siglib.methods.hierarchy.selection import Heartbeat, Split, select_and_fit, splits_for, transformed
from siglib.methods.hierarchy.settings import MIN_INSTANCES, HierarchySettings, genuine_by_writer
from siglib.methods.reporting import split_notes
from siglib.signature import Floats, Integers
from siglib.verification.trained import CalibrationResult

FEATURES_DONE = 0.3  # shares of the progress bar
STUDIES_DONE = 0.95
WRITER_FOLDS = 3  # few, so that each holds enough people to be mistaken for each other


def train(dataset: Dataset, settings: HierarchySettings, context: RunContext) -> Result:
    chosen = settings.chosen(dataset)
    writers = list(chosen)
    samples = [sample for own in chosen.values() for sample in own]
    labels = np.repeat(np.arange(len(writers)), [len(own) for own in chosen.values()])
    vectors = context.features(STATIC, samples, until=FEATURES_DONE)
    features = in_scan_pixels(vectors)

    stages = ["folds", *(study for study in ("learning_curves", "grid") if getattr(settings, study))]
    length = (STUDIES_DONE - FEATURES_DONE) / len(stages)

    def report(stage: str, doing: str, share: float) -> None:
        context.progress(FEATURES_DONE + length * (stages.index(stage) + share), doing)

    folds = []
    given = _given_split(samples, labels)
    splits = [given] if given else splits_for(labels, settings)
    parts = [(f"Fold {number} of {len(splits)}", split) for number, split in enumerate(splits, start=1)]
    for fold in context.map(partial(_fold, features, labels, settings), parts, context.part(FEATURES_DONE, length)):
        folds.append(fold)
        context.curve("Accuracy by fold", len(folds), **_accuracies(fold))
    studied: dict[str, list[Row]] = {}
    if settings.learning_curves:
        progress = partial(report, "learning_curves", "Learning curves")
        studied |= evaluate.learning_curves(features, labels, settings, progress)
    if settings.grid:
        progress = partial(report, "grid", "Clusters by instances")
        studied["grid"] = evaluate.grid(features, labels, settings, progress)

    heartbeat = partial(context.progress, STUDIES_DONE, "Calibrating for Identify")
    values = transformed(features, settings)
    final = select_and_fit(values, labels, settings, heartbeat)
    used = Dataset(dataset.name, tuple(samples), dataset.synthetic)
    trained = _calibrate(used, scale_invariant(vectors), labels, settings, heartbeat)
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
    metrics, tables = evaluate.summarise(folds, final, values, labels, writers)
    matcher = _fit_matcher(scale_invariant(vectors), labels, settings, heartbeat)
    return Result(metrics, tables | studied, _predictions(folds, samples, writers), matcher.arrays(), trained, notes)


def _given_split(samples: Sequence[Sample], labels: Integers) -> Split | None:
    """The dataset's own, if it leaves every writer two signatures to train on."""
    tested = np.array([sample.split == "test" for sample in samples])
    is_usable = tested.any() and np.bincount(labels, ~tested).min() >= 2
    return (np.flatnonzero(~tested), np.flatnonzero(tested)) if is_usable else None


def _fold(
    features: Floats, labels: Integers, settings: HierarchySettings, part: tuple[str, Split], context: RunContext
) -> Fold:
    title, split = part
    return evaluate.run_fold(features, labels, split, settings, partial(context.progress, 0, title))


def _accuracies(fold: Fold) -> dict[str, float]:
    return {
        "End to end": float(fold.trials["accuracy"].correct.mean()),
        "Within cluster": float(fold.correct_within_cluster.mean()),
        "Flat Naive Bayes": float(fold.trials["accuracy_flat"].correct.mean()),
    }


def _fit_matcher(
    features: Floats, labels: Integers, settings: HierarchySettings, heartbeat: Heartbeat
) -> HierarchyMatcher:
    """Features are not selected: the choice was made with sizes, and the weights here do that work."""
    values = transformed(features if settings.identify_directions else features[:, : len(FEATURES)], settings)
    model = select_and_fit(values, labels, settings.model_copy(update={"feature_selection": "none"}), heartbeat).model
    axes = np.array(
        [np.diag(leaf.variances.mean(axis=0) ** -0.5) if leaf.axes is None else leaf.axes for leaf in model.leaves_]
    )
    # Whoever is enrolled can be asked about, so an axis counts by how well it separates all writers, not a leaf's few.
    variances = (((values - model.mean_) / model.scale_) @ axes).var(axis=1)
    weights = (1 - 1 / variances.clip(1)) + 1e-3
    return HierarchyMatcher(
        logs=np.array([int(settings.log_features)]),
        mean=model.mean_,
        scale=model.scale_,
        routing_axes=model.routing_axes_,
        centres=np.array([cluster.centre for cluster in model.root_.leaves()]),
        leaf_axes=axes,
        weights=weights / weights.sum(axis=1, keepdims=True),
    )


def _calibrate(
    dataset: Dataset, features: Floats, labels: Integers, settings: HierarchySettings, heartbeat: Heartbeat
) -> CalibrationResult | None:
    """`labels` index `dataset.writers`."""
    writers = dataset.writers
    folds = []
    for unseen in np.array_split(np.random.default_rng(settings.seed).permutation(len(writers)), WRITER_FOLDS):
        seen = ~np.isin(labels, unseen)
        folds.append((_fit_matcher(features[seen], labels[seen], settings, heartbeat), [writers[i] for i in unseen]))
    return calibrate(folds, dataset, features)


def _predictions(folds: Sequence[Fold], samples: Sequence[Sample], writers: Sequence[str]) -> list[Prediction]:
    return [
        Prediction(samples[row], index, writers[writer], writers[writer] == samples[row].writer, float(confidence))
        for index, fold in enumerate(folds)
        for row, writer, confidence in zip(fold.test, fold.predicted, fold.confidence, strict=True)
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
