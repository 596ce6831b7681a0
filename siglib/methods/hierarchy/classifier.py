"""The hierarchical classifier: k-means on top, and a Naive Bayes classifier for each cluster's writers."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from siglib.methods.hierarchy.leaf import Leaf, Spread, discriminant_axes
from siglib.methods.hierarchy.routing import grow
from siglib.signature import Floats, Mask

MAX_CELLS = 2_000_000  # of signatures x writers at a time, which bounds memory


class HierarchicalNB(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Bărbănțan, Lemnaru and Potolea (2010), which is `soft_routing=False, leaf_spaces=False`.

    With one cluster it is flat Naive Bayes. The parameters are described in HierarchySettings.
    """

    def __init__(
        self,
        clusters: int = 7,
        *,
        levels: int = 1,
        membership_threshold: float = 1.0,
        soft_routing: bool = True,
        routing_reach: int = 9,
        leaf_spaces: bool = True,
        random_state: int | None = None,
    ) -> None:
        self.clusters = clusters
        self.levels = levels
        self.membership_threshold = membership_threshold
        self.soft_routing = soft_routing
        self.routing_reach = routing_reach
        self.leaf_spaces = leaf_spaces
        self.random_state = random_state

    def fit(self, features: ArrayLike, y: ArrayLike) -> Self:
        values, y = validate_data(self, features, y, dtype=float)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.mean_, self.scale_ = values.mean(axis=0), np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
        values = (values - self.mean_) / self.scale_

        everyone = Spread.of(values, labels)
        self.within_ = everyone.covariance(np.eye(values.shape[1]), weight=1)
        if self.leaf_spaces:
            self.routing_axes_ = discriminant_axes(everyone.means, self.within_)
        else:
            self.routing_axes_ = np.diag(1 / np.ptp(values, axis=0).clip(1))  # Weka's k-means scales to [0, 1]
        points = values @ self.routing_axes_
        self.root_ = grow(
            points,
            labels,
            clusters=self.clusters,
            levels=self.levels,
            threshold=self.membership_threshold,
            random=check_random_state(self.random_state),
        )
        self.leaves_ = []
        self.members_ = np.zeros((len(self.classes_), len(self.root_.leaves())), bool)
        for index, cluster in enumerate(self.root_.leaves()):
            self.members_[cluster.writers, index] = True
            theirs = self.members_[labels, index]
            spread = Spread.of(values[theirs], labels[theirs])
            self.leaves_.append(Leaf.fit(spread, self.within_ if self.leaf_spaces else None))

        landed = everyone.sums(self.root_.route(points, soft=False))  # (writers, leaves)
        self.homes_ = np.where(self.members_, landed, -1).argmax(axis=1)
        self.impurity_ = float(landed[~self.members_].sum() / len(labels))
        return self

    @property
    def size(self) -> int:
        """The number of fitted parameters."""
        routing = self.root_.size + (self.routing_axes_.size if self.leaf_spaces and self.root_.children else 0)
        return int(2 * self.mean_.size + routing + sum(leaf.size for leaf in self.leaves_))

    def predict(self, features: ArrayLike) -> NDArray[Any]:
        values = self._standardised(features)
        return self._likeliest(values, self._visits(values))

    def predict_within_cluster(self, features: ArrayLike, y: ArrayLike) -> NDArray[Any]:
        """The paper's measure: each signature goes to its true writer's cluster, as if routing never failed."""
        values = self._standardised(features)
        homes = self.homes_[np.searchsorted(self.classes_, np.asarray(y))]
        return self._likeliest(values, homes[:, None] == np.arange(len(self.leaves_)))

    def predict_proba(self, features: ArrayLike) -> Floats:
        """A writer in several of the visited leaves counts by the one that fits best."""
        values = self._standardised(features)
        joint = np.full((len(values), len(self.classes_)), -np.inf)
        for leaf, visiting in zip(self.leaves_, self._visits(values).T, strict=True):
            cells = np.ix_(visiting, leaf.writers)
            joint[cells] = np.maximum(joint[cells], leaf.log_joint(values[visiting]))
        return np.asarray(softmax(joint, axis=1))

    def confidence(self, features: Floats) -> Floats:
        """The probability of the writer that `predict` names, without holding everyone's for every signature."""
        batches = gen_batches(len(features), self._rows_at_once)
        return np.concatenate([self.predict_proba(features[batch]).max(axis=1) for batch in batches])

    def routing_points(self, features: ArrayLike) -> Floats:
        """The signatures in the space where they are clustered."""
        return np.asarray(self._standardised(features) @ self.routing_axes_)

    @property
    def _rows_at_once(self) -> int:
        return 1 + MAX_CELLS // len(self.classes_)

    def _standardised(self, features: ArrayLike) -> Floats:
        check_is_fitted(self)
        return np.asarray((validate_data(self, features, reset=False, dtype=float) - self.mean_) / self.scale_)

    def _visits(self, values: Floats) -> Mask:
        """(signatures, leaves). Routing only picks whom to ask: the leaves' own densities then decide."""
        routes = self.root_.route(values @ self.routing_axes_, soft=self.soft_routing)
        return np.asarray((routes > 10.0**-self.routing_reach) | (routes == routes.max(axis=1, keepdims=True)))

    def _likeliest(self, values: Floats, visits: Mask) -> NDArray[Any]:
        """Never touches the writers of a leaf that is not visited, which is the time that a hierarchy saves."""
        best, named = np.full(len(values), -np.inf), np.zeros(len(values), int)
        for leaf, visiting in zip(self.leaves_, visits.T, strict=True):
            visitors = np.flatnonzero(visiting)
            for rows in np.array_split(visitors, 1 + len(visitors) // self._rows_at_once):
                joint = leaf.log_joint(values[rows])
                top = joint.max(axis=1)
                named[rows] = np.where(top > best[rows], leaf.writers[joint.argmax(axis=1)], named[rows])
                best[rows] = np.maximum(best[rows], top)
        return np.asarray(self.classes_[named])
