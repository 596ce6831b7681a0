"""Hierarchical Naive Bayes (Bărbănțan, Lemnaru and Potolea, 2010): which of many writers made a scanned signature."""

from importlib import import_module
from typing import Any

from siglib.dataset import Dataset
from siglib.methods.base import Method, Result
from siglib.methods.context import RunContext
from siglib.methods.hierarchy.matcher import HierarchyMatcher
from siglib.methods.hierarchy.settings import HierarchySettings

_ESTIMATORS = {"HierarchicalNB": "model", "FeatureSelector": "selection", "TreeAugmentedNB": "baselines"}


def __getattr__(name: str) -> Any:
    """The estimators load scikit-learn, which listing runs or using a stored model must not wait for."""
    if name not in _ESTIMATORS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_ESTIMATORS[name]}"), name)


def _train(dataset: Dataset, settings: HierarchySettings, context: RunContext) -> Result:
    from siglib.methods.hierarchy.train import train

    return train(dataset, settings, context)


METHOD = Method(
    name="hierarchy",
    title="Hierarchical Naive Bayes",
    kind="scan",
    settings=HierarchySettings,
    train=_train,
    load=lambda arrays: HierarchyMatcher(**arrays),
    metric_units={"n_features": "count", "n_leaves": "count", "fit_seconds": "seconds", "predict_seconds": "seconds"},
    metric_help={
        "accuracy": "End to end: the share of test signatures given to the right writer, routing included.",
        "accuracy_within_cluster": "The paper's measure: each signature goes straight to its writer's cluster.",
        "accuracy_flat": "One Naive Bayes classifier for all writers, on the plain features.",
        "impurity": "The share of training signatures that fall in a cluster that their writer is not in.",
        "accuracy_flat_transformed": "Flat Naive Bayes with the hierarchy's logarithms and discriminant axes.",
        "accuracy_bayes_net": "A tree-augmented Bayesian network on the same folds.",
        "accuracy_mlp": "A multilayer perceptron on the same folds.",
        "validation_score": "End-to-end accuracy on a fifth held out of each training fold. Sweeps rank by it.",
        "n_features": "Features kept by the selection, of 25.",
        "n_leaves": "Clusters at the lowest level that hold a writer.",
        "model_size": "The number of fitted parameters.",
        "fit_seconds": "Time to fit one fold.",
        "predict_seconds": "Time to name the writers of one test fold.",
    },
)
