"""Fit the SVM, and cross-validate it on a subset of the features, which the search does tens of thousands of times.

It is libsvm's problem, by sequential minimal optimisation on the maximal violating pair (Keerthi et al., 2001). All
folds share one kernel matrix: held-out rows have a bound of 0, and their decision values fall out of the gradient.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from siglib.core.compiling import compiled
from siglib.methods.ga_svm import model
from siglib.methods.ga_svm.model import Problem, Svm, kernel_matrix
from siglib.methods.ga_svm.settings import GaSvmSettings
from siglib.signature import Floats, Integers, Mask

MAX_ROWS_SEARCHED = 1500  # the kernel matrix grows with the square
LABEL_SHARE = 0.3  # of the target that the fitness 'agreement' aims at
TOLERANCE = 0.02  # of a margin of 1; libsvm's 0.001 takes longer, and moves hardly a decision
MAX_STEPS = 30  # per row, which bounds the time that a huge C can take
BARRED, FREE = np.float32(1e9), np.float32(0)  # penalties that keep a row at its bound from being picked

InnerSplit = tuple[Integers, Integers]  # the rows of a problem that are used, and each one's fold


def fit_svm(problem: Problem, chosen: Mask, settings: GaSvmSettings, *, bounded: bool = False) -> Svm:
    inputs = problem.inputs[:, chosen].astype(np.float32)
    kernel = kernel_matrix(settings.kernel, settings.gamma, inputs, inputs)
    weights, bias, _ = solve(kernel, _signs(problem), _bounds(problem, np.ones(len(inputs), bool), settings.C))
    radius = model.radius_of(inputs[problem.genuine]) if bounded else np.inf
    used = weights != 0
    return Svm(chosen, settings.kernel, settings.gamma, inputs[used], weights[used], float(bias), radius)


def inner_splits(problems: Sequence[Problem], folds: int, random: np.random.Generator) -> list[InnerSplit]:
    samples = [problem.subsample(MAX_ROWS_SEARCHED, random) for problem in problems]
    parts = zip(samples, map(Problem.take, problems, samples), strict=True)
    return [(rows, model.assign_folds(part.genuine, part.groups, folds, random)) for rows, part in parts]


class CrossValidation:
    """Scores subsets of the features on fixed splits of one or several problems."""

    def __init__(self, problems: Sequence[Problem], splits: Sequence[InnerSplit], settings: GaSvmSettings) -> None:
        self._settings, self._features = settings, problems[0].inputs.shape[1]
        self._parts = []
        for whole, (rows, fold) in zip(problems, splits, strict=True):
            problem = whole.take(rows)
            folds = [(fold == index, _bounds(problem, fold != index, settings.C)) for index in np.unique(fold)]
            self._parts.append((problem.inputs.astype(np.float32), _signs(problem), folds))
        self._genuine = np.concatenate([signs > 0 for _, signs, _ in self._parts])
        # Reused, since a fresh kernel matrix takes longer to allocate than to fill.
        self._buffer = np.empty(max(len(rows) for rows, _ in splits) ** 2, np.float32)

    def accuracy(self, chosen: Mask) -> float:
        return model.balanced_accuracy(self._held_out_scores(chosen), self._genuine)

    def fitness(self, chosen: Mask) -> float:
        if self._settings.fitness == "accuracy":
            merit = self.accuracy(chosen)
        else:
            merit = 1 - model.balanced_mean(np.square(self._soft_scores(chosen) - self._target), self._genuine)
        return merit - self._settings.penalty * int(chosen.sum())

    @cached_property
    def _target(self) -> Floats:
        """Labels alone reward a subset for flukes on a few writers. The SVM on all features is a steadier guide."""
        teacher = self._soft_scores(np.ones(self._features, bool))
        return np.asarray(np.where(self._genuine, LABEL_SHARE, 0) + (1 - LABEL_SHARE) * teacher)

    def _soft_scores(self, chosen: Mask) -> Floats:
        """From 0 for surely forged to 1 for surely genuine."""
        return np.asarray((1 + np.tanh(2 * self._held_out_scores(chosen))) / 2)

    def _held_out_scores(self, chosen: Mask) -> Floats:
        scores = []
        for inputs, signs, folds in self._parts:
            subset, rows = inputs[:, chosen], len(inputs)
            buffer = self._buffer[: rows * rows].reshape(rows, rows)
            kernel = kernel_matrix(self._settings.kernel, self._settings.gamma, subset, subset, buffer)
            scores.append(np.empty(rows, np.float32))
            for held_out, bounds in folds:
                np.copyto(scores[-1], solve(kernel, signs, bounds)[2], where=held_out)
        return np.concatenate(scores)


def _signs(problem: Problem) -> Floats:
    return np.where(problem.genuine, 1, -1).astype(np.float32)


def _bounds(problem: Problem, training: Mask, cost: float) -> Floats:
    """Each row's C, weighted so that both classes count alike."""
    share = problem.genuine[training].mean()
    if share in (0, 1):
        raise ValueError("Every training split needs both classes.")
    weighted = cost / np.where(problem.genuine, 2 * share, 2 * (1 - share))
    return np.where(training, weighted, 0).astype(np.float32)


@compiled(fastmath=True, error_model="numpy")
def solve(kernel: Floats, signs: Floats, bounds: Floats) -> tuple[Floats, float, Floats]:
    """Fit on the rows whose bound (their C) is above 0. All is float32, and genuine has the sign 1.

    Returns each row's weight, the bias, and each row's decision value.
    """
    rows = len(signs)
    weights = np.zeros(rows, np.float32)  # sign x alpha
    residual = signs.copy()  # sign - kernel @ weights
    ceiling, floor = np.maximum(signs * bounds, np.float32(0)), np.minimum(signs * bounds, np.float32(0))
    cannot_rise, cannot_fall = np.where(ceiling == 0, BARRED, FREE), np.where(floor == 0, BARRED, FREE)
    rising, falling = np.empty(rows, np.float32), np.empty(rows, np.float32)
    up, down, step = 0, 0, np.float32(0)
    for _ in range(MAX_STEPS * rows):
        for row in range(rows):
            residual[row] -= step * (kernel[up, row] - kernel[down, row])
        for row in range(rows):
            rising[row] = residual[row] - cannot_rise[row]
            falling[row] = -residual[row] - cannot_fall[row]
        up, down = _argmax(rising), _argmax(falling)
        gap = rising[up] + falling[down]
        if gap < TOLERANCE:
            break
        curvature = max(kernel[up, up] + kernel[down, down] - 2 * kernel[up, down], 1e-6)
        step = np.float32(min(gap / curvature, ceiling[up] - weights[up], weights[down] - floor[down]))
        weights[up] += step
        weights[down] -= step
        for row in (up, down):
            cannot_rise[row] = BARRED if ceiling[row] - weights[row] < 1e-6 * bounds[row] else FREE
            cannot_fall[row] = BARRED if weights[row] - floor[row] < 1e-6 * bounds[row] else FREE
    bias = (residual[up] + residual[down]) / np.float32(2)
    return weights, bias, signs - residual + bias


@compiled(inline="always")
def _argmax(values: Floats) -> int:
    """argmax, on the floats' bits with the index beside them: a maximum of integers vectorises, and argmax does not."""
    bits = values.view(np.int32)
    best = np.int64(-(2**62) * 2)
    for index in range(len(bits)):
        ordered = np.int64(bits[index] ^ ((bits[index] >> 31) & 0x7FFFFFFF))
        best = max(best, (ordered << 32) | index)
    return int(best & 0xFFFFFFFF)
