"""Fit an SVM on a subset of the features, or score the subset by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from siglib.methods.ga_svm.kernels import kernel_matrix
from siglib.methods.ga_svm.settings import GaSvmSettings
from siglib.methods.ga_svm.solver import solve
from siglib.methods.ga_svm.svm import Svm, reach_of
from siglib.signature import Floats, Integers, Mask

MAX_ROWS_SEARCHED = 1500  # the kernel matrix grows with the square
LABEL_SHARE = 0.3  # of the target that the fitness 'agreement' aims at


@dataclass(frozen=True)
class Problem:
    """What one SVM learns from."""

    inputs: Floats  # (rows, features), scaled
    genuine: Mask
    groups: Integers | None = None  # rows of one group stay on one side of every split

    def sampled(self, most: int, random: np.random.Generator) -> "Problem":
        """About `most` rows at most, with both classes of every group among them."""
        if len(self.genuine) <= most:
            return self
        strata = self.genuine + (0 if self.groups is None else 2 * self.groups)
        members = (random.permutation(np.flatnonzero(strata == stratum)) for stratum in np.unique(strata))
        rows = np.concatenate([own[: max(2, len(own) * most // len(strata))] for own in members])
        return Problem(self.inputs[rows], self.genuine[rows], None if self.groups is None else self.groups[rows])


def deal(strata: Integers | Mask, folds: int, random: np.random.Generator) -> Integers:
    """A fold for each item, at random, with each stratum spread evenly over the folds."""
    fold = np.empty(len(strata), int)
    fold[np.lexsort((random.random(len(strata)), strata))] = np.arange(len(strata)) % folds
    return fold


def deal_groups(groups: Integers, folds: int, random: np.random.Generator) -> Integers:
    names, group = np.unique(groups, return_inverse=True)
    return deal(np.zeros(len(names), int), folds, random)[group]


def balanced_mean(values: Floats | Mask, genuine: Mask) -> float:
    return float(values[genuine].mean() + values[~genuine].mean()) / 2


def balanced_accuracy(scores: Floats, genuine: Mask) -> float:
    return balanced_mean((scores > 0) == genuine, genuine)


def fit_svm(problem: Problem, chosen: Mask, settings: GaSvmSettings, *, differences: bool = False) -> Svm:
    inputs = problem.inputs[:, chosen].astype(np.float32)
    kernel = kernel_matrix(settings.kernel, settings.gamma, inputs, inputs)
    weights, bias, _ = solve(kernel, _signs(problem), _bounds(problem, np.ones(len(inputs), bool), settings.C))
    reach = reach_of(inputs[problem.genuine]) if differences else np.inf
    used = weights != 0
    return Svm(chosen, settings.kernel, settings.gamma, inputs[used], weights[used], float(bias), reach)


class CrossValidation:
    """Fixed inner splits of one or several problems. All folds of a problem share one kernel matrix."""

    def __init__(
        self, problems: Sequence[Problem], available: Mask, settings: GaSvmSettings, random: np.random.Generator
    ) -> None:
        self._available, self._settings = available, settings
        self._parts = []
        problems = [problem.sampled(MAX_ROWS_SEARCHED, random) for problem in problems]
        for problem in problems:
            if problem.groups is None:
                fold = deal(problem.genuine, settings.inner_folds, random)
            else:
                fold = deal_groups(problem.groups, settings.inner_folds, random)
            splits = [(fold == index, _bounds(problem, fold != index, settings.C)) for index in np.unique(fold)]
            self._parts.append((problem.inputs.astype(np.float32), _signs(problem), splits))
        self._genuine = np.concatenate([problem.genuine for problem in problems])

    def accuracy(self, chosen: Mask) -> float:
        return balanced_accuracy(self._held_out_scores(chosen), self._genuine)

    def fitness(self, chosen: Mask) -> float:
        if self._settings.fitness == "accuracy":
            merit = self.accuracy(chosen)
        else:
            merit = 1 - balanced_mean(np.square(self._beliefs(chosen) - self._target), self._genuine)
        return merit - self._settings.penalty * int(chosen.sum())

    @cached_property
    def _space(self) -> Floats:
        """Reused, since a fresh matrix takes longer to allocate than to fill."""
        return np.empty(max(len(inputs) for inputs, _, _ in self._parts) ** 2, np.float32)

    @cached_property
    def _target(self) -> Floats:
        """Labels alone reward a subset for flukes on a few writers. The SVM on all features is a steadier guide."""
        return np.asarray(LABEL_SHARE * self._genuine + (1 - LABEL_SHARE) * self._beliefs(self._available))

    def _beliefs(self, chosen: Mask) -> Floats:
        """From 0 for surely forged to 1 for surely genuine."""
        return np.asarray((1 + np.tanh(2 * self._held_out_scores(chosen))) / 2)

    def _held_out_scores(self, chosen: Mask) -> Floats:
        scores = []
        for inputs, signs, splits in self._parts:
            subset, rows = inputs[:, chosen], len(inputs)
            space = self._space[: rows * rows].reshape(rows, rows)
            kernel = kernel_matrix(self._settings.kernel, self._settings.gamma, subset, subset, space)
            scores.append(sum(held_out * solve(kernel, signs, bounds)[2] for held_out, bounds in splits))
        return np.concatenate(scores)


def _signs(problem: Problem) -> Floats:
    return np.where(problem.genuine, 1, -1).astype(np.float32)


def _bounds(problem: Problem, training: Mask, cost: float) -> Floats:
    """Each row's C, weighted so that both classes count alike."""
    share = problem.genuine[training].mean()
    if share in (0, 1):
        raise ValueError("Every training split needs both classes.")
    return np.asarray(cost * training / np.where(problem.genuine, 2 * share, 2 * (1 - share)), np.float32)
