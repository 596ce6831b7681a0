"""Test the hierarchy and its rivals on the same splits."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from siglib.methods.hierarchy.fitting import Fitted, Tick, fit, flat_naive_bayes, hierarchy, transformed
from siglib.methods.hierarchy.settings import HierarchySettings
from siglib.methods.hierarchy.splits import Split, eighty_twenty
from siglib.signature import Floats, Integers


@dataclass(frozen=True)
class Trial:
    """One model on one fold."""

    predicted: Integers
    fit_seconds: float
    predict_seconds: float


@dataclass(frozen=True)
class Fold:
    test: Integers
    fitted: Fitted
    trials: dict[str, Trial]  # by the metric that each one gives
    confidence: Floats  # the hierarchy's probability for the writer that it names
    within_cluster: Integers
    validation: float


def run_fold(features: Floats, labels: Integers, split: Split, settings: HierarchySettings, tick: Tick) -> Fold:
    train, test = split
    values = transformed(features, settings)
    started = time.perf_counter()
    fitted = fit(values[train], labels[train], settings, tick)
    ready = time.perf_counter()
    predicted = fitted.predict(values[test])
    trials = {"accuracy": Trial(predicted, ready - started, time.perf_counter() - ready)}

    plain, chosen = features[:, fitted.columns], values[:, fitted.columns]
    rivals = {
        "accuracy_flat": (flat_naive_bayes(), plain),
        "accuracy_flat_transformed": (hierarchy(settings, clusters=1), chosen),
    }
    if settings.rivals:
        from siglib.methods.hierarchy.rivals import TreeAugmentedNB, perceptron

        rivals["accuracy_bayes_net"] = (TreeAugmentedNB(), chosen)
        rivals["accuracy_mlp"] = (perceptron(chosen.shape[1], int(labels.max()) + 1, settings.seed), chosen)
    for metric, (model, inputs) in rivals.items():
        tick()
        trials[metric] = trial(model, inputs, labels, split)
    return Fold(
        test,
        fitted,
        trials,
        confidence=fitted.model.confidence(chosen[test]),
        within_cluster=fitted.model.predict_within_cluster(chosen[test], labels[test]),
        validation=_validate(values[train], labels[train], settings, tick),
    )


def trial(model: Any, values: Floats, labels: Integers, split: Split) -> Trial:
    train, test = split
    started = time.perf_counter()
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # the MLP's epochs are a budget
        model.fit(values[train], labels[train])
    ready = time.perf_counter()
    return Trial(model.predict(values[test]), ready - started, time.perf_counter() - ready)


def _validate(values: Floats, labels: Integers, settings: HierarchySettings, tick: Tick) -> float:
    """The whole fit again, selection included, on four fifths of a training fold, and its accuracy on the rest."""
    if np.bincount(labels).max() < 2:
        return 0.0
    [(train, held)] = eighty_twenty(labels, 1, settings.seed)
    return float(np.mean(fit(values[train], labels[train], settings, tick).predict(values[held]) == labels[held]))
