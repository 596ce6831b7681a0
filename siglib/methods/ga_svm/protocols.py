"""The four ways to split signatures into training and test. Whatever is scaled, is scaled by the training part."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from siglib.dataset import Dataset
from siglib.methods.ga_svm.differences import differences, usual_spread
from siglib.methods.ga_svm.feature_names import MOVEMENT
from siglib.methods.ga_svm.fitting import Problem, deal, deal_groups, fit_svm
from siglib.methods.ga_svm.matcher import DifferenceMatcher
from siglib.methods.ga_svm.settings import MIN_PER_CLASS, GaSvmSettings
from siglib.methods.ga_svm.svm import Svm, reach_of
from siglib.signature import Floats, Integers, Mask

MAX_ROWS = 3000  # that one SVM trains on


@dataclass(frozen=True)
class Labelled:
    """A row for each signature, each writer's in the order of signing."""

    features: Floats
    genuine: Mask
    writer: Integers


@dataclass(frozen=True)
class Fold:
    """One problem and its test inputs; under the protocol 'per-writer', one of each for every writer."""

    problems: list[Problem]
    test_inputs: list[Floats]
    test_rows: Integers  # of all those inputs, in order
    spread: Floats | None = None  # if the inputs are differences from references

    def fit(self, chosen: Mask, settings: GaSvmSettings) -> list[Svm]:
        return [fit_svm(problem, chosen, settings, differences=self.spread is not None) for problem in self.problems]

    def test_scores(self, svms: list[Svm]) -> Floats:
        return np.concatenate([svm.score(inputs) for svm, inputs in zip(svms, self.test_inputs, strict=True)])

    def matcher(self, svm: Svm) -> DifferenceMatcher | None:
        if self.spread is None:
            return None
        (problem,) = self.problems
        return DifferenceMatcher(svm, self.spread, reach_of(problem.inputs[problem.genuine][:, MOVEMENT]))


def given_test(dataset: Dataset, data: Labelled, settings: GaSvmSettings, tested_writers: set[str]) -> Mask | None:
    """The rows that the dataset's own split tests, if the protocol can do with what that leaves."""
    if settings.unseen_writers:
        tested = np.array([sample.writer in tested_writers for sample in dataset.samples])
        return tested if tested.any() and len(set(data.writer[~tested])) >= 2 else None
    tested = np.array([sample.split == "test" for sample in dataset.samples])
    classes = data.genuine + (2 * data.writer if settings.protocol == "per-writer" else 0)
    every_svm_is_tested = len(set(classes[tested] // 2)) == len(set(classes // 2))
    can_learn = np.bincount(classes, ~tested).min() >= MIN_PER_CLASS - 1
    return tested if can_learn and every_svm_is_tested and len(set(data.genuine[tested])) == 2 else None


def outer_folds(data: Labelled, settings: GaSvmSettings, random: np.random.Generator) -> Iterator[Fold]:
    if settings.unseen_writers:
        fold = deal_groups(data.writer, settings.folds, random)
    else:
        fold = deal(data.genuine * (data.writer.max() + 1) + data.writer, settings.folds, random)
    for index in range(settings.folds):
        yield split(data, fold == index, settings, random)


def split(data: Labelled, tested: Mask, settings: GaSvmSettings, random: np.random.Generator) -> Fold:
    if settings.protocol == "references":
        return _against_references(data, tested, settings.references, random)
    everyone = np.ones(len(tested), bool)
    parts = [data.writer == one for one in np.unique(data.writer)] if settings.protocol == "per-writer" else [everyone]
    problems, test_inputs = [], []
    for part in parts:
        training = data.features[part & ~tested]
        deviation = training.std(axis=0)
        # arcsinh reins in the long tails of ratios and counts.
        scaled = np.arcsinh((data.features[part] - training.mean(axis=0)) / np.where(deviation > 1e-9, deviation, 1))
        groups = data.writer[~tested] if settings.protocol == "pooled-unseen" else None
        problem = Problem(scaled[~tested[part]], data.genuine[part & ~tested], groups)
        problems.append(problem.sampled(MAX_ROWS, random))
        test_inputs.append(scaled[tested[part]])
    return Fold(problems, test_inputs, np.concatenate([np.flatnonzero(part & tested) for part in parts]))


def _against_references(data: Labelled, tested: Mask, references: int, random: np.random.Generator) -> Fold:
    genuine_of = {one: np.flatnonzero((data.writer == one) & data.genuine) for one in np.unique(data.writer)}
    spread = usual_spread(data.features[genuine_of[one]] for one in np.unique(data.writer[~tested]))
    inputs, questioned = np.empty_like(data.features), np.ones(len(tested), bool)
    for one, rows in genuine_of.items():
        own = data.writer == one
        inputs[own] = differences(data.features[own], data.features[rows[:references]], spread)
        questioned[rows[:references]] = False
    training, test = questioned & ~tested, questioned & tested
    problem = Problem(inputs[training], data.genuine[training], data.writer[training])
    return Fold([problem.sampled(MAX_ROWS, random)], [inputs[test]], np.flatnonzero(test), spread)
