"""The paper's feature selection: an information-gain ranker, CFS, a Naive Bayes wrapper, and their combination."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from siglib.methods.hierarchy.leaf import Leaf, Spread
from siglib.methods.hierarchy.settings import Selection
from siglib.methods.hierarchy.splits import k_fold
from siglib.signature import Floats, Integers, Mask

BINS = 10
WRAPPER_FOLDS = 5
WRAPPER_CELLS = 150_000  # of signatures x writers, which bounds its time and memory
PATIENCE = 5  # steps without a gain before the search stops, as in Weka


class FeatureSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, method: Selection = "combined", *, keep: int = 15, random_state: int = 0) -> None:
        self.method = method
        self.keep = keep
        self.random_state = random_state

    def fit(self, features: ArrayLike, y: ArrayLike) -> Self:
        values, y = validate_data(self, features, y, dtype=float)
        labels = np.unique(y, return_inverse=True)[1]
        self.support_ = np.isin(np.arange(values.shape[1]), self._choose(values, labels))
        return self

    def _choose(self, values: Floats, labels: Integers) -> list[int]:
        count = values.shape[1]
        ranking: list[int] = np.argsort(-information_gains(values, labels), kind="stable").tolist()
        if self.method in ("none", "ranker"):
            return ranking[: self.keep if self.method == "ranker" else None]
        if self.method == "cfs":
            return _forward_search(_cfs_merit(values, labels), count)
        accuracy = _wrapper_merit(values, labels, self.random_state)
        wrapped = _forward_search(accuracy, count)
        if self.method == "wrapper":
            return wrapped
        common = sorted(set(wrapped) & set(_forward_search(_cfs_merit(values, labels), count)))
        order = common + [feature for feature in ranking if feature not in common]
        return max((order[:length] for length in range(max(1, len(common)), count + 1)), key=accuracy)

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_


def information_gains(values: Floats, labels: Integers) -> Floats:
    """Bits that each feature, cut into bins of equal frequency, tells about the writer."""
    return np.array([_shared_bits(column, labels) for column in _binned(values)])


def _binned(values: Floats) -> list[Integers]:
    edges = np.quantile(values, np.linspace(0, 1, BINS + 1)[1:-1], axis=0)
    return list((values[:, None] > edges).sum(axis=1).T)


def _entropy(codes: Integers) -> float:
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-shares @ np.log2(shares))


def _shared_bits(binned: Integers, other: Integers) -> float:
    return _entropy(binned) + _entropy(other) - _entropy(other * BINS + binned)


def _cfs_merit(values: Floats, labels: Integers) -> Callable[[list[int]], float]:
    """Hall (2000): the features' summed correlations with the class, over the root of those with each other.

    Correlation is symmetric uncertainty, 2 I(a; b) / (H(a) + H(b)).
    """
    binned = _binned(values)
    columns = [*binned, labels]
    entropies = np.array([_entropy(column) for column in columns])
    joint = np.array([[_entropy(other * BINS + column) for other in columns] for column in binned])
    correlation = 2 - 2 * (joint + 1e-12) / (entropies[:-1, None] + entropies + 1e-12)
    np.fill_diagonal(correlation, 1)
    return lambda subset: float(correlation[subset, -1].sum() / np.sqrt(correlation[np.ix_(subset, subset)].sum()))


def _wrapper_merit(values: Floats, labels: Integers, seed: int) -> Callable[[list[int]], float]:
    """Cross-validated accuracy of Naive Bayes. Its evidence adds up over features, so no subset needs a fit."""
    values = (values - values.mean(axis=0)) / values.std(axis=0).clip(1e-12)
    most = max(100, WRAPPER_CELLS // (WRAPPER_FOLDS * (int(labels.max()) + 1)))
    parts, truths = [], []
    for train, test in k_fold(labels, WRAPPER_FOLDS, seed):
        test = np.random.default_rng(seed).permutation(test)[:most]
        leaf = Leaf.fit(Spread.of(values[train], labels[train]))
        means, variances = leaf.means.T[:, None], leaf.variances.T[:, None]
        parts.append(((values[test].T[..., None] - means) ** 2 / variances + np.log(variances)).astype(np.float32))
        truths.append(labels[test])
    if not parts:
        return lambda subset: float(len(subset))  # one signature a writer is no ground for dropping a feature
    misfits, truth = np.concatenate(parts, axis=1), np.concatenate(truths)  # (features, signatures, writers)
    sums: dict[tuple[int, ...], Floats] = {}

    def accuracy(subset: list[int]) -> float:
        start = tuple(subset[:-1])  # the search tries each feature in turn after the same start
        if start not in sums:
            sums.clear()
            sums[start] = misfits[list(start)].sum(axis=0)
        return float(np.mean((sums[start] + misfits[subset[-1]]).argmin(axis=1) == truth))

    return accuracy


def _forward_search(merit: Callable[[list[int]], float], count: int) -> list[int]:
    path: list[int] = []
    merits: list[float] = []
    while len(path) < count and (not merits or len(merits) - 1 - np.argmax(merits) < PATIENCE):
        options = {feature: merit([*path, feature]) for feature in range(count) if feature not in path}
        path.append(max(options, key=options.__getitem__))
        merits.append(options[path[-1]])
    return path[: np.argmax(merits) + 1]
