"""The hierarchical classifier: k-means routes a signature to clusters of writers, each with its own Naive Bayes."""
# ruff: noqa: N803

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from siglib.signature import Floats, Integers, Mask

MAX_CELLS = 2_000_000  # of signatures x writers at a time, which bounds memory
VARIANCE_FLOOR = 1e-3  # of a feature's overall variance: a count may never vary for one writer, or copy another feature
COVARIANCE_PRIOR = 100  # a leaf's covariance starts from everyone's, weighted as this many signatures
VARIANCE_PRIOR = 20  # and a writer's variances from the leaf's


@dataclass(repr=False, eq=False)
class HierarchicalNB(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Gaussian Naive Bayes classifiers (leaves) under a k-means tree, for many classes, such as writers.

    Bărbănțan, Lemnaru and Potolea (2010) is `soft_routing=False, leaf_spaces=False`.

    Parameters
    ----------
    clusters : int, default 7
        At each level. 1 is flat Naive Bayes.
    levels : int, default 1
        How many times the clusters are split in turn.
    membership_threshold : float, default 1.0
        Besides its main cluster, a class joins each that holds over this share of its samples.
    soft_routing : bool, default True
        Ask every plausible leaf, not only the nearest.
    routing_reach : int, default 9
        A leaf is plausible if its probability is above `10 ** -routing_reach`.
    leaf_spaces : bool, default True
        Give the routing and each leaf linear discriminant axes of their own.
    random_state : int, optional
        Seeds k-means.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    mean_, scale_, routing_axes_ : ndarray
        Standardise the input, and project it to where it is clustered.
    root_ : Cluster
    leaves_ : list of Leaf
    members_ : ndarray of bool, shape (classes, leaves)
    main_leaves_ : ndarray of shape (classes,)
        Of each class's leaves, the one with most of its samples.
    impurity_ : float
        The share of training samples nearest to a leaf that lacks their class.

    Examples
    --------
    >>> X, y = [[0.0], [0.2], [1.0], [1.2], [9.0], [9.2]], ["Ada", "Ada", "Bo", "Bo", "Cy", "Cy"]
    >>> model = HierarchicalNB(clusters=2, random_state=0).fit(X, y)
    >>> model.predict([[1.1], [8.0]]).tolist(), model.impurity_
    (['Bo', 'Cy'], 0.0)
    """

    clusters: int = 7
    _: KW_ONLY
    levels: int = 1
    membership_threshold: float = 1.0
    soft_routing: bool = True
    routing_reach: int = 9
    leaf_spaces: bool = True
    random_state: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.mean_, self.scale_ = values.mean(axis=0), np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
        values = (values - self.mean_) / self.scale_

        everyone = Scatter.of(values, labels)
        within = everyone.covariance(np.eye(values.shape[1]), weight=1)
        if self.leaf_spaces:
            self.routing_axes_ = discriminant_axes(everyone.means, within)
        else:
            self.routing_axes_ = np.diag(1 / np.ptp(values, axis=0).clip(1))  # Weka's k-means scales to [0, 1]
        points = values @ self.routing_axes_
        self.root_ = self._build_tree(points, labels)
        self.leaves_ = []
        self.members_ = np.zeros((len(self.classes_), len(self.root_.leaves())), bool)
        for index, cluster in enumerate(self.root_.leaves()):
            self.members_[cluster.writers, index] = True
            rows = self.members_[labels, index]
            self.leaves_.append(Leaf.fit(Scatter.of(values[rows], labels[rows]), within if self.leaf_spaces else None))

        routed = everyone.sums(self.root_.route(points, soft=False))  # (writers, leaves)
        self.main_leaves_ = np.where(self.members_, routed, -1).argmax(axis=1)
        self.impurity_ = float(routed[~self.members_].sum() / len(labels))
        return self

    @property
    def size(self) -> int:
        """The number of fitted parameters."""
        axes = self.routing_axes_.size if self.leaf_spaces and self.root_.children else 0
        return int(2 * self.mean_.size + axes + self.root_.size + sum(leaf.size for leaf in self.leaves_))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        values = self._standardised(X)
        return self._likeliest(values, self._visits(values))

    def predict_within_cluster(self, X: ArrayLike, y: ArrayLike) -> NDArray[Any]:
        """The paper's measure: each signature goes to its true writer's cluster, as if routing never failed."""
        values = self._standardised(X)
        main_leaves = self.main_leaves_[np.searchsorted(self.classes_, np.asarray(y))]
        return self._likeliest(values, main_leaves[:, None] == np.arange(len(self.leaves_)))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """A writer in several of the visited leaves counts by the one that fits best."""
        values = self._standardised(X)
        joint = np.full((len(values), len(self.classes_)), -np.inf)
        for leaf, visiting in zip(self.leaves_, self._visits(values).T, strict=True):
            cells = np.ix_(visiting, leaf.writers)
            joint[cells] = np.maximum(joint[cells], leaf.log_joint(values[visiting]))
        return np.asarray(softmax(joint, axis=1))

    def confidence(self, features: Floats) -> Floats:
        """The probability of the writer that `predict` names, without holding everyone's for every signature."""
        batches = gen_batches(len(features), self._batch_size)
        return np.concatenate([self.predict_proba(features[batch]).max(axis=1) for batch in batches])

    def routing_points(self, X: ArrayLike) -> Floats:
        """The signatures in the space where they are clustered."""
        return np.asarray(self._standardised(X) @ self.routing_axes_)

    def _build_tree(self, points: Floats, labels: Integers) -> "Cluster":
        random = check_random_state(self.random_state)

        def split(centre: Floats, writers: Integers, levels: int) -> Cluster:
            count = min(self.clusters, len(writers))
            if levels == 0 or count < 2:
                return Cluster(centre, writers, [])
            rows = np.isin(labels, writers)
            with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # empty clusters are dropped
                k_means = KMeans(count, n_init=1, random_state=random).fit(points[rows])
            counts = np.zeros((len(writers), count))
            np.add.at(counts, (np.searchsorted(writers, labels[rows]), k_means.labels_), 1)
            member = counts > self.membership_threshold * counts.sum(axis=1, keepdims=True)
            member[np.arange(len(writers)), counts.argmax(axis=1)] = True
            children = [
                split(k_means.cluster_centers_[index], writers[member[:, index]], levels - 1)
                for index in np.flatnonzero(member.any(axis=0))
            ]
            return Cluster(centre, writers, children, max(k_means.inertia_ / points[rows].size, 1e-9))

        return split(points.mean(axis=0), np.unique(labels), self.levels)

    @property
    def _batch_size(self) -> int:
        return 1 + MAX_CELLS // len(self.classes_)

    def _standardised(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return np.asarray((validate_data(self, X, reset=False, dtype=float) - self.mean_) / self.scale_)

    def _visits(self, values: Floats) -> Mask:
        """(signatures, leaves). Routing only picks whom to ask: the leaves' own densities then decide."""
        routes = self.root_.route(values @ self.routing_axes_, soft=self.soft_routing)
        return np.asarray((routes > 10.0**-self.routing_reach) | (routes == routes.max(axis=1, keepdims=True)))

    def _likeliest(self, values: Floats, visits: Mask) -> NDArray[Any]:
        """Never touches the writers of a leaf that is not visited, which is the time that a hierarchy saves."""
        best, predicted = np.full(len(values), -np.inf), np.zeros(len(values), int)
        for leaf, visiting in zip(self.leaves_, visits.T, strict=True):
            visitors = np.flatnonzero(visiting)
            for rows in np.array_split(visitors, 1 + len(visitors) // self._batch_size):
                joint = leaf.log_joint(values[rows])
                top = joint.max(axis=1)
                predicted[rows] = np.where(top > best[rows], leaf.writers[joint.argmax(axis=1)], predicted[rows])
                best[rows] = np.maximum(best[rows], top)
        return np.asarray(self.classes_[predicted])


@dataclass(frozen=True)
class Cluster:
    """A node of the k-means tree."""

    centre: Floats
    writers: Integers
    children: list["Cluster"]
    variance: float = 1.0  # of signatures around the nearest child's centre, per axis

    def leaves(self) -> list["Cluster"]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    @property
    def size(self) -> int:
        return sum(child.centre.size + child.size for child in self.children)

    def route(self, points: Floats, *, soft: bool) -> Floats:
        """(points, leaves): the probability of each leaf, or 1 for the one reached by always taking the nearest."""
        if not self.children:
            return np.ones((len(points), 1))
        centres = np.array([child.centre for child in self.children])
        logits = points @ centres.T - (centres**2).sum(axis=1) / 2
        if soft:
            shares = np.exp((logits - logits.max(axis=1, keepdims=True)) / self.variance)
            shares /= shares.sum(axis=1, keepdims=True)
        else:
            shares = np.eye(len(centres))[logits.argmax(axis=1)]
        return np.hstack([shares[:, [i]] * child.route(points, soft=soft) for i, child in enumerate(self.children)])


@dataclass(frozen=True)
class Scatter:
    """Each writer's mean, and the within-class scatter around it."""

    writers: Integers
    counts: Integers
    means: Floats  # (writers, features)
    residuals: Floats  # (signatures, features)
    order: Integers  # of the signatures, writer by writer

    @classmethod
    def of(cls, features: Floats, labels: Integers) -> "Scatter":
        writers, index, counts = np.unique(labels, return_inverse=True, return_counts=True)
        order = np.argsort(index, kind="stable")
        means = np.add.reduceat(features[order], counts.cumsum() - counts) / counts[:, None]
        return cls(writers, counts, means, features - means[index], order)

    def sums(self, values: Floats) -> Floats:
        """(signatures, n) to (writers, n)."""
        return np.add.reduceat(values[self.order], self.counts.cumsum() - self.counts)

    def covariance(self, prior: Floats, weight: float) -> Floats:
        freedom = len(self.residuals) - len(self.writers)
        return np.asarray((self.residuals.T @ self.residuals + weight * prior) / (freedom + weight))


def discriminant_axes(means: Floats, within: Floats) -> Floats:
    """(features, features): along these a writer's signatures are uncorrelated and vary by 1, and the writers'
    means are uncorrelated too, the most telling axis first (Fisher's linear discriminants, none dropped)."""
    whitening = np.linalg.inv(np.linalg.cholesky(within + VARIANCE_FLOOR * np.eye(len(within)))).T
    between = (means - means.mean(axis=0)) @ whitening
    return np.asarray(whitening @ np.linalg.eigh(between.T @ between)[1][:, ::-1])


@dataclass(frozen=True)
class Leaf:
    """Gaussian Naive Bayes among a few writers, on standardised features or on axes of its own."""

    writers: Integers
    axes: Floats | None
    means: Floats  # (writers, features), along the axes
    variances: Floats
    offsets: Floats  # each writer's log prior and the log of their density's constant

    @classmethod
    def fit(cls, scatter: Scatter, shared_covariance: Floats | None = None) -> "Leaf":
        """With `shared_covariance`, everyone's, the leaf gets axes of its own."""
        counts = scatter.counts[:, None]
        if shared_covariance is None:
            axes, means, log_jacobian = None, scatter.means, 0.0
            variances = scatter.sums(scatter.residuals**2) / counts + VARIANCE_FLOOR
        else:
            axes = discriminant_axes(scatter.means, scatter.covariance(shared_covariance, COVARIANCE_PRIOR))
            means, squares = scatter.means @ axes, scatter.sums((scatter.residuals @ axes) ** 2)
            variances = (squares + VARIANCE_PRIOR) / (counts - 1 + VARIANCE_PRIOR)
            log_jacobian = np.linalg.slogdet(axes)[1]  # makes different leaves' densities comparable
        offsets = np.log(scatter.counts) + log_jacobian - np.log(variances).sum(axis=1) / 2
        return cls(scatter.writers, axes, means, variances, offsets)

    @property
    def size(self) -> int:
        return self.means.size + self.variances.size + self.offsets.size + (0 if self.axes is None else self.axes.size)

    def log_joint(self, features: Floats) -> Floats:
        """(signatures, writers): log p(signature, writer), up to a constant that all leaves share."""
        points = features if self.axes is None else features @ self.axes
        precisions = 1 / self.variances
        weighted = self.means * precisions
        distances = points**2 @ precisions.T - 2 * points @ weighted.T + (self.means * weighted).sum(axis=1)
        return np.asarray(self.offsets - distances / 2)
