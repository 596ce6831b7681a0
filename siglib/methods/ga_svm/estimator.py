"""The genetic search and its SVM as one scikit-learn estimator, which every run fits."""
# ruff: noqa: N803

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from siglib.methods.ga_svm.model import Kernel, Problem
from siglib.methods.ga_svm.search import Generation, evolve
from siglib.methods.ga_svm.settings import Fitness, GaSvmSettings, Selection
from siglib.methods.ga_svm.solver import CrossValidation, InnerSplit, fit_svm, inner_splits
from siglib.signature import Floats, Mask

DEFAULT = GaSvmSettings.build({})


@dataclass(frozen=True)
class Draws:
    """All that a fit leaves to chance. A run draws its folds' in turn, so that they can be fitted side by side."""

    search: list[InnerSplit]
    seed: int  # of the genetic algorithm
    validation: list[InnerSplit]  # fresh, since the winner is partly the subset that was luckiest on the search's

    @classmethod
    def of(cls, problems: Sequence[Problem], folds: int, random: np.random.Generator) -> Self:
        search, seed = inner_splits(problems, folds, random), int(random.integers(2**32))
        return cls(search, seed, inner_splits(problems, folds, random))


@dataclass(repr=False, eq=False)
class GeneticSVC(ClassifierMixin, SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """An SVM for two classes, on the features that a genetic algorithm selects. Scale its input.

    Parameters
    ----------
    population, generations : int, default 40 and 20
        Feature subsets in each generation, and rounds of breeding.
    crossover, mutation : float, default 0.9 and 0.02
        The chance that two parents mix their features, and that each feature of a child is switched.
    selection : {"tournament", "roulette", "truncation"}, default "tournament"
    elitism : int, default 2
        The best subsets that pass unchanged to the next generation.
    fitness : {"agreement", "accuracy"}, default "agreement"
        Agreement with the labels and an SVM on all features, or balanced accuracy.
    penalty : float, default 0.0001
        Fitness lost for each feature used.
    max_features : int, default 30
        The largest subset, up to 75.
    inner_folds : int, default 3
        Of the cross-validation that gives the fitness.
    kernel : {"rbf", "linear", "poly"}, default "rbf"
    C, gamma : float, default 2.0 and 3.0
        As in `SVC` with balanced class weights, but `gamma` is divided by the number of features.
    random_state : int, optional
    per_group : bool, default False
        Fit an SVM for each of the `groups`, all on one subset. Predicting then takes `groups` too.
    bounded : bool, default False
        Give the first class to a sample further from 0 than 99% of the second. For inputs that are differences.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
    support_ : ndarray of bool, shape (features,)
        The selected features.
    svms_ : list of Svm
        One, or one for each of `groups_`, which is None without `per_group`.
    history_ : list of Generation
        Each one's `best` and `mean` fitness.
    validation_score_ : float
        Balanced accuracy on fresh inner folds. It runs high, since the search saw those samples.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(150, 8))
    >>> model = GeneticSVC(max_features=2, random_state=0).fit(X, X[:, 2] + X[:, 7] > 0)
    >>> model.get_support(indices=True).tolist()
    [2, 7]
    """

    population: int = DEFAULT.population
    generations: int = DEFAULT.generations
    crossover: float = DEFAULT.crossover
    mutation: float = DEFAULT.mutation
    selection: Selection = DEFAULT.selection
    elitism: int = DEFAULT.elitism
    fitness: Fitness = DEFAULT.fitness
    penalty: float = DEFAULT.penalty
    max_features: int = DEFAULT.max_features
    inner_folds: int = DEFAULT.inner_folds
    kernel: Kernel = DEFAULT.kernel
    C: float = DEFAULT.C
    gamma: float = DEFAULT.gamma
    random_state: int | None = None
    per_group: bool = False
    bounded: bool = False

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        draws: Draws | None = None,
        on_subset: Callable[[int], None] = lambda _: None,
        on_generation: Callable[[int, Generation], None] = lambda *_: None,
    ) -> Self:
        """Without `per_group`, a subset is scored on `groups`, such as writers, that its SVM was not fitted on.

        `draws` replace `random_state`, and the sampling of large data. The callbacks get the generation's number.
        """
        names = GaSvmSettings.model_fields.keys() & self.get_params()
        settings = GaSvmSettings.build({name: getattr(self, name) for name in names})
        settings.check_search()
        problems = self._problems_of(X, y, groups)
        if draws is None:
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
            random = np.random.default_rng(seed)
            problems = [problem.capped(random) for problem in problems]
            draws = replace(Draws.of(problems, settings.inner_folds, random), seed=seed)

        search = CrossValidation(problems, draws.search, settings)
        history: list[Generation] = []

        def fitness(subset: Mask) -> float:
            on_subset(len(history))
            return search.fitness(subset)

        for generation in evolve(fitness, self.n_features_in_, settings, draws.seed):
            on_generation(len(history), generation)
            history.append(generation)
        self.history_, self._problems, self._settings = history, problems, settings
        self.validation_score_ = CrossValidation(problems, draws.validation, settings).accuracy(history[-1].fittest)
        return self._fit_svms(history[-1].fittest)

    def with_support(self, support: Mask) -> Self:
        """A copy whose SVMs are fitted on these features, to compare the selected ones with."""
        check_is_fitted(self)
        return copy(self)._fit_svms(support)

    def decision_function(self, X: ArrayLike, groups: ArrayLike | None = None) -> Floats:
        """Above 0 for the second class."""
        check_is_fitted(self)
        inputs = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        if self.groups_ is None:
            return self.svms_[0].score(inputs)
        if groups is None or not np.isin(groups, self.groups_).all():
            raise ValueError("With per_group, each sample needs one of the groups that were fitted.")
        check_consistent_length(inputs, groups)
        scores = np.empty(len(inputs))
        for group, svm in zip(self.groups_, self.svms_, strict=True):
            rows = np.asarray(groups) == group
            scores[rows] = svm.score(inputs[rows])
        return scores

    def predict(self, X: ArrayLike, groups: ArrayLike | None = None) -> NDArray[np.generic]:
        is_second = self.decision_function(X, groups) > 0
        return np.asarray(self.classes_[is_second.astype(int)])

    def _problems_of(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None) -> list[Problem]:
        inputs, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        check_consistent_length(inputs, groups)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise ValueError(f"Only binary classification is supported, and y has {len(self.classes_)} class(es).")
        genuine = labels == self.classes_[1]
        names, group = (None, None) if groups is None else np.unique(groups, return_inverse=True)
        self.groups_ = names if self.per_group else None
        if not self.per_group:
            return [Problem(inputs, genuine, group)]
        if names is None:
            raise ValueError("With per_group, fit needs groups.")
        return [Problem(inputs[group == index], genuine[group == index]) for index in range(len(names))]

    def _fit_svms(self, support: Mask) -> Self:
        self.support_ = support
        self.svms_ = [fit_svm(problem, support, self._settings, bounded=self.bounded) for problem in self._problems]
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
