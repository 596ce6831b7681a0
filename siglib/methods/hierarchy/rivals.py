"""The classifiers that the paper tried besides Naive Bayes."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from siglib.methods.hierarchy.leaf import FLOOR, Spread


class TreeAugmentedNB(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A Bayesian network in which each feature depends on the class and, linearly, on one other feature.

    The tree joins the pairs that are most correlated within classes. `shrinkage` is how many signatures' worth of
    everyone's covariance each class starts from.
    """

    def __init__(self, shrinkage: float = 5.0) -> None:
        self.shrinkage = shrinkage

    def fit(self, features: ArrayLike, y: ArrayLike) -> Self:
        values, y = validate_data(self, features, y, dtype=float)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.scaler_ = StandardScaler().fit(values)
        spread = Spread.of(self.scaler_.transform(values), labels)
        identity = np.eye(values.shape[1])
        pooled = spread.covariance(identity, weight=1) + FLOOR * identity
        squared_correlation = pooled**2 / np.outer(pooled.diagonal(), pooled.diagonal())
        tree = minimum_spanning_tree(2 - squared_correlation)  # a cost of 0 would mean no edge
        self.parents_ = parents = breadth_first_order(tree, 0, directed=False)[1].clip(0)

        def covariances(others: NDArray[Any]) -> NDArray[Any]:
            own = spread.sums(spread.residuals * spread.residuals[:, others])
            prior = self.shrinkage * pooled[np.arange(len(others)), others]
            return np.asarray((own + prior) / (spread.counts[:, None] + self.shrinkage))

        variances, shared = covariances(np.arange(len(parents))) + FLOOR, covariances(parents)
        shared[:, 0] = 0  # the root has no parent
        self.means_, self.slopes_ = spread.means, shared / variances[:, parents]
        self.variances_ = variances - self.slopes_ * shared
        self.offsets_ = np.log(spread.counts) - np.log(self.variances_).sum(axis=1) / 2
        return self

    def predict(self, features: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        values = self.scaler_.transform(validate_data(self, features, reset=False, dtype=float))
        misfits = []
        for mean, slopes, variances in zip(self.means_, self.slopes_, self.variances_, strict=True):
            deviations = values - mean
            misfits.append((deviations - slopes * deviations[:, self.parents_]) ** 2 @ (1 / variances))
        return np.asarray(self.classes_[(self.offsets_ - np.column_stack(misfits) / 2).argmax(axis=1)])


def perceptron(features: int, writers: int, seed: int) -> Any:
    """One hidden layer, as wide as Weka makes it."""
    width = (features + writers) // 2
    network = MLPClassifier((width,), alpha=0.03, learning_rate_init=0.01, max_iter=80, random_state=seed)
    return make_pipeline(StandardScaler(), network)
