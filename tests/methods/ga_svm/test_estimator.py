import random

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC as LIBSVM
from sklearn.utils.estimator_checks import check_estimator

from siglib.methods.ga_svm.estimator import GeneticSVC
from siglib.methods.ga_svm.model import Problem
from siglib.methods.ga_svm.search import evolve
from siglib.methods.ga_svm.settings import GaSvmSettings
from siglib.methods.ga_svm.solver import CrossValidation, fit_svm, inner_splits


def settings(**changes):
    return GaSvmSettings.build({"population": 8, "generations": 3, **changes})


def two_telling_features(rows=150):
    inputs = np.random.default_rng(0).normal(size=(rows, 12))
    return inputs, inputs[:, 2] + inputs[:, 7] > 0.5


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks():
    check_estimator(GeneticSVC(population=6, generations=2))


def test_the_estimator_works_in_a_pipeline_and_a_grid_search():
    inputs, genuine = two_telling_features()
    labels = np.where(genuine, "genuine", "forged")
    pipeline = make_pipeline(StandardScaler(), GeneticSVC(population=16, generations=8, random_state=0))
    search = GridSearchCV(pipeline, {"geneticsvc__max_features": [1, 2]}, cv=3).fit(inputs, labels)
    assert search.best_score_ > 0.9
    assert search.best_estimator_[-1].get_support(indices=True).tolist() == [2, 7]
    selecting = make_pipeline(GeneticSVC(generations=3, max_features=2, random_state=0), LIBSVM()).fit(inputs, labels)
    assert selecting[-1].n_features_in_ == 2


def test_an_svm_for_each_group_learns_rules_that_contradict_each_other():
    inputs, genuine = two_telling_features(rows=300)
    groups = np.tile(["Ada", "Bo"], 150)
    genuine[groups == "Bo"] ^= True
    model = GeneticSVC(population=16, generations=8, max_features=2, per_group=True, random_state=0)
    model.fit(inputs[:200], genuine[:200], groups[:200])
    assert np.mean(model.predict(inputs[200:], groups[200:]) == genuine[200:]) > 0.9
    assert model.predict(inputs[:1], ["Ada"]) == genuine[:1]
    for wrong in (None, ["Cy"]):
        with pytest.raises(ValueError, match="groups"):
            model.predict(inputs[:1], wrong)
    with pytest.raises(ValueError, match="groups"):
        model.fit(inputs, genuine)


def test_other_features_are_fitted_on_a_copy():
    inputs, genuine = two_telling_features()
    model = GeneticSVC(population=16, generations=8, max_features=2, random_state=0).fit(inputs, genuine)
    assert model.with_support(np.arange(12) < 2).score(inputs, genuine) < 0.7 < 0.9 < model.score(inputs, genuine)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_the_solver_agrees_with_libsvm(kernel):
    inputs, genuine = two_telling_features()
    genuine[::7] ^= True
    ours = fit_svm(Problem(inputs[:100], genuine[:100]), np.ones(12, bool), settings(kernel=kernel, C=2, gamma=1))
    scaled = inputs / np.sqrt(12) if kernel == "linear" else inputs
    theirs = LIBSVM(kernel=kernel, C=2, gamma=1 / 12, coef0=1, class_weight="balanced").fit(scaled[:100], genuine[:100])
    assert ours.score(inputs) == pytest.approx(theirs.decision_function(scaled), abs=0.06)


def test_inner_folds_keep_a_group_together():
    group, everything = np.repeat(np.arange(60), 4), np.ones(12, bool)
    inputs = np.random.default_rng(0).normal(size=(60, 12))[group]  # only memory can tell the classes apart

    def accuracy(groups):
        problem = Problem(inputs, group % 2 == 0, groups)
        splits = inner_splits([problem], 3, np.random.default_rng(0))
        return CrossValidation([problem], splits, settings()).accuracy(everything)

    assert accuracy(None) > 0.9
    assert accuracy(group) < 0.7


@pytest.mark.parametrize("selection", ["tournament", "roulette", "truncation"])
def test_the_search_improves_within_its_cap_and_scores_no_subset_twice(selection):
    asked = []

    def fitness(chosen):
        asked.append(tuple(chosen))
        return chosen[:5].sum() - 0.1 * chosen[5:].sum()

    state = random.getstate()
    history = list(evolve(fitness, 30, settings(population=30, generations=25, max_features=8, selection=selection), 0))
    assert np.flatnonzero(history[-1].fittest).tolist() == [0, 1, 2, 3, 4]
    assert (np.diff([generation.best for generation in history]) >= 0).all()
    assert len(asked) == len(set(asked))
    assert {sum(subset) for subset in asked} <= set(range(1, 9))
    assert random.getstate() == state


def test_without_crossover_and_mutation_nothing_new_is_bred():
    asked = []
    list(evolve(lambda chosen: asked.append(chosen) or 0.0, 30, settings(crossover=0, mutation=0), 0))
    assert len(asked) == 8
