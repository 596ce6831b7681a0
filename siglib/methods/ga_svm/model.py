"""The SVM in NumPy alone: the data that it learns from, its kernels, and its scores once fitted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from siglib.signature import Floats, Integers, Mask

Kernel = Literal["rbf", "linear", "poly"]  # the polynomial is cubic

MAX_ROWS = 3000  # that one SVM trains on
BATCH = 1024
RADIUS_QUANTILE = 0.99
STEEPNESS = 4  # of the ceiling on scores, which then spares a typical genuine signature's


@dataclass(frozen=True)
class Problem:
    """What one SVM learns from."""

    inputs: Floats  # (rows, features), scaled
    genuine: Mask
    groups: Integers | None = None  # rows of one group stay on one side of every split

    def take(self, rows: Integers) -> "Problem":
        return Problem(self.inputs[rows], self.genuine[rows], None if self.groups is None else self.groups[rows])

    def subsample(self, limit: int, random: np.random.Generator) -> Integers:
        """About `limit` rows at most, with both classes of every group among them."""
        if len(self.genuine) <= limit:
            return np.arange(len(self.genuine))
        strata = self.genuine + (0 if self.groups is None else 2 * self.groups)
        members = (random.permutation(np.flatnonzero(strata == stratum)) for stratum in np.unique(strata))
        return np.concatenate([rows[: max(2, len(rows) * limit // len(strata))] for rows in members])

    def capped(self, random: np.random.Generator) -> "Problem":
        return self.take(self.subsample(MAX_ROWS, random))


def assign_folds(strata: Integers | Mask, groups: Integers | None, folds: int, random: np.random.Generator) -> Integers:
    """A fold for each row, at random: the same for all of a group, or else with each stratum spread evenly."""
    if groups is not None:
        names, group = np.unique(groups, return_inverse=True)
        return assign_folds(np.zeros(len(names), int), None, folds, random)[group]
    fold = np.empty(len(strata), int)
    fold[np.lexsort((random.random(len(strata)), strata))] = np.arange(len(strata)) % folds
    return fold


def balanced_mean(values: Floats | Mask, genuine: Mask) -> float:
    return float(values[genuine].mean() + values[~genuine].mean()) / 2


def balanced_accuracy(scores: Floats, genuine: Mask) -> float:
    return balanced_mean((scores > 0) == genuine, genuine)


def kernel_matrix(kernel: Kernel, gamma: float, left: Floats, right: Floats, out: Floats | None = None) -> Floats:
    """(left, right). `gamma` is divided by the number of features, so that one value suits subsets of any size."""
    gamma = float(gamma) / left.shape[1]
    product: Floats
    if kernel == "linear":
        product = np.matmul(left / left.shape[1], right.T, out=out)
    elif kernel == "poly":
        product = np.matmul(gamma * left, right.T, out=out)
        product += 1
        product *= np.square(product)
    else:
        # -gamma |a - b|² as one matrix product, since every further pass over the matrix costs as much again.
        left_norms, right_norms = (np.square(side).sum(axis=1) for side in (left, right))
        widened = np.column_stack([2 * gamma * left, -gamma * left_norms, np.full_like(left_norms, -gamma)])
        product = np.matmul(widened, np.column_stack([right, np.ones_like(right_norms), right_norms]).T, out=out)
        np.exp(product, out=product)
    return product


@dataclass(frozen=True)
class Svm:
    chosen: Mask
    kernel: Kernel
    gamma: float
    support: Floats  # (vectors, chosen features)
    weights: Floats
    bias: float
    radius: float  # inputs further than this from 0 score below 0; infinite unless the inputs are differences

    @property
    def size(self) -> int:
        return self.support.size + self.weights.size + 1

    def score(self, inputs: Floats) -> Floats:
        """Above 0 for genuine. It computes in the precision of `inputs`."""
        inputs, support = inputs[:, self.chosen], self.support.astype(inputs.dtype, copy=False)
        batches = np.split(inputs, range(BATCH, len(inputs), BATCH))
        sums = [kernel_matrix(self.kernel, self.gamma, batch, support) @ self.weights for batch in batches]
        decisions: Floats = np.concatenate(sums).astype(float) + self.bias
        if np.isinf(self.radius):
            return decisions
        # Far from all it has seen, an SVM's answer is arbitrary: an RBF's returns to the bias.
        return np.asarray(np.minimum(decisions, ceiling(inputs, self.radius)))


def radius_of(genuine: Floats) -> float:
    """How far from their references nearly all these genuine signatures' differences lie."""
    return float(np.quantile(_distance(genuine), RADIUS_QUANTILE)) + 1e-6


def ceiling(differences: Floats, radius: float) -> Floats:
    return STEEPNESS * (1 - _distance(differences) / radius)


def _distance(differences: Floats) -> Floats:
    return np.asarray(np.sqrt(np.square(differences).mean(axis=1)))
