"""Gaussian Naive Bayes among a few writers, on the features as they are or on axes of its own."""

from dataclasses import dataclass

import numpy as np

from siglib.signature import Floats, Integers

FLOOR = 1e-3  # of a feature's overall variance: a count may never vary for one writer, or copy another feature
COVARIANCE_PRIOR = 100  # a leaf's covariance starts from everyone's, weighted as this many signatures
VARIANCE_PRIOR = 20  # and a writer's variances from the leaf's


@dataclass(frozen=True)
class Spread:
    """How signatures lie around their writers' means."""

    writers: Integers
    counts: Integers
    means: Floats  # (writers, features)
    residuals: Floats  # (signatures, features)
    order: Integers  # of the signatures, writer by writer

    @classmethod
    def of(cls, features: Floats, labels: Integers) -> "Spread":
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
    whitening = np.linalg.inv(np.linalg.cholesky(within + FLOOR * np.eye(len(within)))).T
    between = (means - means.mean(axis=0)) @ whitening
    return np.asarray(whitening @ np.linalg.eigh(between.T @ between)[1][:, ::-1])


@dataclass(frozen=True)
class Leaf:
    """It takes standardised features."""

    writers: Integers
    axes: Floats | None
    means: Floats  # (writers, features), along the axes
    variances: Floats
    offsets: Floats  # each writer's log prior and the log of their density's constant

    @classmethod
    def fit(cls, spread: Spread, shared_covariance: Floats | None = None) -> "Leaf":
        """With `shared_covariance`, everyone's, the leaf gets axes of its own."""
        counts = spread.counts[:, None]
        if shared_covariance is None:
            axes, means, stretch = None, spread.means, 0.0
            variances = spread.sums(spread.residuals**2) / counts + FLOOR
        else:
            axes = discriminant_axes(spread.means, spread.covariance(shared_covariance, COVARIANCE_PRIOR))
            means, squares = spread.means @ axes, spread.sums((spread.residuals @ axes) ** 2)
            variances = (squares + VARIANCE_PRIOR) / (counts - 1 + VARIANCE_PRIOR)
            stretch = np.linalg.slogdet(axes)[1]  # the Jacobian, which makes different leaves' densities comparable
        offsets = np.log(spread.counts) + stretch - np.log(variances).sum(axis=1) / 2
        return cls(spread.writers, axes, means, variances, offsets)

    @property
    def size(self) -> int:
        return self.means.size + self.variances.size + self.offsets.size + (0 if self.axes is None else self.axes.size)

    def log_joint(self, features: Floats) -> Floats:
        """(signatures, writers): log p(signature, writer), up to a constant that all leaves share."""
        points = features if self.axes is None else features @ self.axes
        precisions = 1 / self.variances
        pulls = self.means * precisions
        distances = points**2 @ precisions.T - 2 * points @ pulls.T + (self.means * pulls).sum(axis=1)
        return np.asarray(self.offsets - distances / 2)
