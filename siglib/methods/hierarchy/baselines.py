"""The classifiers that the hierarchy is compared with, as in the paper."""
# ruff: noqa: N803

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

from siglib.methods.hierarchy.model import VARIANCE_FLOOR, HierarchicalNB, Scatter


def flat_naive_bayes() -> HierarchicalNB:
    return HierarchicalNB(1, leaf_spaces=False)


def mlp(features: int, writers: int, seed: int) -> Any:
    """One hidden layer, as wide as Weka makes it."""
    width = (features + writers) // 2
    network = MLPClassifier((width,), alpha=0.03, learning_rate_init=0.01, max_iter=80, random_state=seed)
    return make_pipeline(StandardScaler(), network)


class TreeAugmentedNB(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A Bayesian network in which each feature depends on the class and, linearly, on one other feature.

    Parameters
    ----------
    shrinkage : float, default 5.0
        How many samples' worth of the pooled covariance each class starts from.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    scaler_ : StandardScaler
    parents_ : ndarray of shape (features,)
        The tree, which joins the features most correlated within classes. Feature 0 is its root.
    means_, slopes_, variances_ : ndarray of shape (classes, features)
        Of each feature's regression on its parent.
    offsets_ : ndarray of shape (classes,)
        The log prior plus the log of the density's constant.

    Examples
    --------
    >>> X = [[-2, -2], [-1, -1], [1, 1], [2, 2], [-2, 2], [-1, 1], [1, -1], [2, -2]]
    >>> TreeAugmentedNB().fit(X, ["rising"] * 4 + ["falling"] * 4).predict([[3, 3], [3, -3]]).tolist()
    ['rising', 'falling']
    """

    def __init__(self, shrinkage: float = 5.0) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.scaler_ = StandardScaler().fit(values)
        scatter = Scatter.of(self.scaler_.transform(values), labels)
        identity = np.eye(values.shape[1])
        pooled = scatter.covariance(identity, weight=1) + VARIANCE_FLOOR * identity
        squared_correlation = pooled**2 / np.outer(pooled.diagonal(), pooled.diagonal())
        tree = minimum_spanning_tree(2 - squared_correlation)  # a cost of 0 would mean no edge
        self.parents_ = parents = breadth_first_order(tree, 0, directed=False)[1].clip(0)

        def covariances(others: NDArray[Any]) -> NDArray[Any]:
            own = scatter.sums(scatter.residuals * scatter.residuals[:, others])
            prior = self.shrinkage * pooled[np.arange(len(others)), others]
            return np.asarray((own + prior) / (scatter.counts[:, None] + self.shrinkage))

        variances, shared = covariances(np.arange(len(parents))) + VARIANCE_FLOOR, covariances(parents)
        shared[:, 0] = 0  # the root has no parent
        self.means_, self.slopes_ = scatter.means, shared / variances[:, parents]
        self.variances_ = variances - self.slopes_ * shared
        self.offsets_ = np.log(scatter.counts) - np.log(self.variances_).sum(axis=1) / 2
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        values = self.scaler_.transform(validate_data(self, X, reset=False, dtype=float))
        distances = []
        for mean, slopes, variances in zip(self.means_, self.slopes_, self.variances_, strict=True):
            deviations = values - mean
            distances.append((deviations - slopes * deviations[:, self.parents_]) ** 2 @ (1 / variances))
        return np.asarray(self.classes_[(self.offsets_ - np.column_stack(distances) / 2).argmax(axis=1)])
