"""The search and its SVM as one scikit-learn estimator."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from siglib.methods.ga_svm.fitting import CrossValidation, Problem, fit_svm
from siglib.methods.ga_svm.kernels import Kernel
from siglib.methods.ga_svm.protocols import MAX_ROWS
from siglib.methods.ga_svm.search import evolve
from siglib.methods.ga_svm.settings import Fitness, GaSvmSettings, Selection
from siglib.signature import Floats, Mask

DEFAULT = GaSvmSettings.build({})


@dataclass(repr=False, eq=False)
class GeneticSVC(ClassifierMixin, SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of two classes, and a feature selector. Scale its input. GaSvmSettings explains the fields."""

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

    def fit(self, features: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """With `groups`, such as writers, a subset is scored on groups that its SVM was not fitted on."""
        inputs, labels = validate_data(self, features, y)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise ValueError(f"GeneticSVC tells 2 classes apart, and y has {len(self.classes_)}.")
        parameters = self.get_params()
        seed = int(check_random_state(parameters.pop("random_state")).randint(2**31 - 1))
        settings = GaSvmSettings.build(parameters)
        settings.check_search()
        random = np.random.default_rng(seed)
        group = None if groups is None else np.unique(groups, return_inverse=True)[1]
        problem = Problem(inputs, labels == self.classes_[1], group).sampled(MAX_ROWS, random)
        validation = CrossValidation([problem], np.ones(inputs.shape[1], bool), settings, random)
        self.history_ = list(evolve(validation.fitness, inputs.shape[1], settings, seed))
        self.svm_ = fit_svm(problem, self.history_[-1].fittest, settings)
        return self

    def decision_function(self, features: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.svm_.score(validate_data(self, features, reset=False))

    def predict(self, features: ArrayLike) -> NDArray[np.generic]:
        is_second = self.decision_function(features) > 0
        return np.asarray(self.classes_[is_second.astype(int)])

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.svm_.chosen
