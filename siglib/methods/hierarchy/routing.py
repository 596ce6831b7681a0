"""Split writers into clusters by k-means, over one level or several, and send a signature to its clusters."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from siglib.signature import Floats, Integers


@dataclass(frozen=True)
class Cluster:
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
        nearness = points @ centres.T - (centres**2).sum(axis=1) / 2
        if soft:
            shares = np.exp((nearness - nearness.max(axis=1, keepdims=True)) / self.variance)
            shares /= shares.sum(axis=1, keepdims=True)
        else:
            shares = np.eye(len(centres))[nearness.argmax(axis=1)]
        return np.hstack([shares[:, [i]] * child.route(points, soft=soft) for i, child in enumerate(self.children)])


def grow(
    points: Floats, labels: Integers, *, clusters: int, levels: int, threshold: float, random: np.random.RandomState
) -> Cluster:
    """A writer joins the cluster that holds most of their signatures, and any that holds over `threshold` of them."""

    def split(centre: Floats, writers: Integers, levels: int) -> Cluster:
        count = min(clusters, len(writers))
        if levels == 0 or count < 2:
            return Cluster(centre, writers, [])
        theirs = np.isin(labels, writers)
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # empty clusters are dropped
            k_means = KMeans(count, n_init=1, random_state=random).fit(points[theirs])
        held = np.zeros((len(writers), count))
        np.add.at(held, (np.searchsorted(writers, labels[theirs]), k_means.labels_), 1)
        member = held > threshold * held.sum(axis=1, keepdims=True)
        member[np.arange(len(writers)), held.argmax(axis=1)] = True
        children = [
            split(k_means.cluster_centers_[index], writers[member[:, index]], levels - 1)
            for index in np.flatnonzero(member.any(axis=0))
        ]
        return Cluster(centre, writers, children, max(k_means.inertia_ / points[theirs].size, 1e-9))

    return split(points.mean(axis=0), np.unique(labels), levels)
