"""Model selection: the splits, the choice of features, and the choice of the tree's shape.

Whatever is chosen here is chosen from the rows given, and no others.
"""
# ruff: noqa: N803

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from siglib.methods.hierarchy.features import logarithms
from siglib.methods.hierarchy.model import HierarchicalNB, Leaf, Scatter
from siglib.methods.hierarchy.settings import HierarchySettings, Selection
from siglib.signature import Floats, Integers, Mask

BINS = 10
WRAPPER_FOLDS = 5
WRAPPER_CELLS = 150_000  # of signatures x writers, which bounds its time and memory
PATIENCE = 5  # steps without a gain before the search stops, as in Weka
LEAF_SIZES = (40, 20, 10, 5)  # writers a leaf that the automatic choice aims at; the paper suggests 10
STRUCTURE_FOLDS = 3

Split = tuple[Integers, Integers]  # the rows to train on, and those to test
Heartbeat = Callable[[], None]  # called between the steps of a slow fit


def k_fold(labels: Integers, folds: int, seed: int) -> list[Split]:
    """Stratified by writer, who always keeps a signature to train on. StratifiedKFold refuses writers with too few."""
    order = np.lexsort([np.random.default_rng(seed).random(len(labels)), labels])
    fold = np.argsort(order) % folds
    fold[np.bincount(labels)[labels] == 1] = -1
    return [(np.flatnonzero(fold != index), np.flatnonzero(fold == index)) for index in np.unique(fold[fold >= 0])]


def eighty_twenty(labels: Integers, repeats: int, seed: int) -> list[Split]:
    return [k_fold(labels, 5, int(own))[0] for own in np.random.SeedSequence(seed).generate_state(repeats)]


def splits_for(labels: Integers, settings: HierarchySettings) -> list[Split]:
    return (k_fold if settings.split == "k-fold" else eighty_twenty)(labels, settings.folds, settings.seed)


@dataclass(frozen=True)
class SelectedModel:
    columns: Integers  # the selected features
    model: HierarchicalNB

    def predict(self, values: Floats) -> Integers:
        return self.model.predict(values[:, self.columns])


def transformed(features: Floats, settings: HierarchySettings) -> Floats:
    return logarithms(features) if settings.log_features else features


def make_hierarchy(settings: HierarchySettings, **changes: int) -> HierarchicalNB:
    model = HierarchicalNB(random_state=settings.seed)
    model.set_params(**settings.model_dump(include=set(model.get_params())) | changes)
    return model


def select_and_fit(
    values: Floats, labels: Integers, settings: HierarchySettings, heartbeat: Heartbeat
) -> SelectedModel:
    heartbeat()
    selector = FeatureSelector(settings.feature_selection, keep=settings.ranked_features, random_state=settings.seed)
    columns = selector.fit(values, labels).get_support(indices=True)
    values = values[:, columns]
    structure = _best_structure(values, labels, settings, heartbeat) if settings.automatic_structure else {}
    return SelectedModel(columns, make_hierarchy(settings, **structure).fit(values, labels))


def _best_structure(
    values: Floats, labels: Integers, settings: HierarchySettings, heartbeat: Heartbeat
) -> dict[str, int]:
    """The most accurate end to end, and of equals the one with the smallest leaves."""
    writers = len(np.unique(labels))
    shapes = {(math.ceil((writers / size) ** (1 / levels)), levels) for size in LEAF_SIZES for levels in (1, 2)}
    shapes = {shape for shape in shapes if shape[0] > 1} | {(1, 1)}
    splits = k_fold(labels, STRUCTURE_FOLDS, settings.seed)

    def merit(shape: tuple[int, int]) -> tuple[int, int, int]:
        clusters, levels = shape
        correct = 0
        for train, test in splits:
            heartbeat()
            model = make_hierarchy(settings, clusters=clusters, levels=levels).fit(values[train], labels[train])
            correct += int((model.predict(values[test]) == labels[test]).sum())
        return correct, clusters**levels, -levels

    return dict(zip(("clusters", "levels"), max(shapes, key=merit), strict=True))


@dataclass(repr=False, eq=False)
class FeatureSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """The feature selection of Bărbănțan, Lemnaru and Potolea (2010).

    Parameters
    ----------
    method : {"combined", "ranker", "cfs", "wrapper", "none"}, default "combined"
        "ranker" goes by information gain. "cfs" (correlation-based) and "wrapper" (Naive Bayes accuracy) search
        forward. "combined" extends what those two share, in the ranker's order, up to the best accuracy.
    keep : int, default 15
        How many features "ranker" keeps.
    random_state : int, default 0
        Seeds the wrapper's folds.

    Attributes
    ----------
    support_ : ndarray of bool, shape (features,)
        The selected features.

    Examples
    --------
    >>> X, y = [[5, 0], [7, 0], [5, 1], [7, 1]], ["Ada", "Ada", "Bo", "Bo"]
    >>> FeatureSelector("cfs").fit(X, y).get_support().tolist()
    [False, True]
    """

    method: Selection = "combined"
    _: KW_ONLY
    keep: int = 15
    random_state: int = 0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.method not in get_args(Selection):
            raise ValueError(f"method cannot be {self.method!r}. It must be one of {get_args(Selection)}.")
        values, y = validate_data(self, X, y, dtype=float)
        labels = np.unique(y, return_inverse=True)[1]
        self.support_ = np.isin(np.arange(values.shape[1]), self._choose(values, labels))
        return self

    def _choose(self, values: Floats, labels: Integers) -> list[int]:
        count = values.shape[1]
        if self.method == "none":
            return list(range(count))
        ranking: list[int] = np.argsort(-information_gains(values, labels), kind="stable").tolist()
        if self.method == "ranker":
            return ranking[: self.keep]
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def information_gains(values: Floats, labels: Integers) -> Floats:
    """Bits that each feature, cut into bins of equal frequency, tells about the writer."""
    return np.array([_entropy(bins) + _entropy(labels) - _entropy(labels * BINS + bins) for bins in _binned(values)])


def _binned(values: Floats) -> list[Integers]:
    edges = np.quantile(values, np.linspace(0, 1, BINS + 1)[1:-1], axis=0)
    return list((values[:, None] > edges).sum(axis=1).T)


def _entropy(codes: Integers) -> float:
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-shares @ np.log2(shares))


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
    max_rows = max(100, WRAPPER_CELLS // (WRAPPER_FOLDS * (int(labels.max()) + 1)))
    parts, truths = [], []
    for train, test in k_fold(labels, WRAPPER_FOLDS, seed):
        test = np.random.default_rng(seed).permutation(test)[:max_rows]
        leaf = Leaf.fit(Scatter.of(values[train], labels[train]))
        means, variances = leaf.means.T[:, None], leaf.variances.T[:, None]
        parts.append(((values[test].T[..., None] - means) ** 2 / variances + np.log(variances)).astype(np.float32))
        truths.append(labels[test])
    if not parts:
        return lambda subset: float(len(subset))  # one signature a writer is no ground for dropping a feature
    losses, truth = np.concatenate(parts, axis=1), np.concatenate(truths)  # (features, signatures, writers)
    sums: dict[tuple[int, ...], Floats] = {}

    def accuracy(subset: list[int]) -> float:
        start = tuple(subset[:-1])  # the search tries each feature in turn after the same start
        if start not in sums:
            sums.clear()
            sums[start] = losses[list(start)].sum(axis=0)
        return float(np.mean((sums[start] + losses[subset[-1]]).argmin(axis=1) == truth))

    return accuracy


def _forward_search(merit: Callable[[list[int]], float], count: int) -> list[int]:
    path: list[int] = []
    merits: list[float] = []
    best = 0  # the step with the highest merit
    while len(path) < count and len(path) - 1 - best < PATIENCE:
        options = {feature: merit([*path, feature]) for feature in range(count) if feature not in path}
        path.append(max(options, key=options.__getitem__))
        merits.append(options[path[-1]])
        best = int(np.argmax(merits))
    return path[: best + 1]
