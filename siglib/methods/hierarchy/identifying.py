"""Fit the hierarchy without sizes and calibrate it, so that Identify can use it on uploads of any resolution."""

import numpy as np

from siglib.dataset import Dataset
from siglib.methods.calibrating import calibrate
from siglib.methods.hierarchy.fitting import Tick, fit, transformed
from siglib.methods.hierarchy.matcher import HierarchyMatcher
from siglib.methods.hierarchy.settings import HierarchySettings
from siglib.methods.hierarchy.static_features import FEATURES
from siglib.signature import Floats, Integers
from siglib.verification.trained import CalibrationResult

WRITER_FOLDS = 3  # few, so that each holds enough people to be mistaken for each other


def fit_matcher(features: Floats, labels: Integers, settings: HierarchySettings, tick: Tick) -> HierarchyMatcher:
    """Features are not selected: the choice was made with sizes, and the weights here do that work."""
    values = transformed(features if settings.identify_directions else features[:, : len(FEATURES)], settings)
    model = fit(values, labels, settings.model_copy(update={"feature_selection": "none"}), tick).model
    axes = np.array(
        [np.diag(leaf.variances.mean(axis=0) ** -0.5) if leaf.axes is None else leaf.axes for leaf in model.leaves_]
    )
    # Whoever is enrolled can be asked about, so an axis counts by how well it parts all writers, not the leaf's few.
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


def calibrate_matcher(
    dataset: Dataset, features: Floats, labels: Integers, settings: HierarchySettings, tick: Tick
) -> CalibrationResult | None:
    """`labels` index `dataset.writers`."""
    writers = dataset.writers
    folds = []
    for unseen in np.array_split(np.random.default_rng(settings.seed).permutation(len(writers)), WRITER_FOLDS):
        seen = ~np.isin(labels, unseen)
        folds.append((fit_matcher(features[seen], labels[seen], settings, tick), [writers[i] for i in unseen]))
    return calibrate(folds, dataset, features)
