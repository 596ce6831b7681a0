import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from siglib.methods.hierarchy import FeatureSelector, HierarchicalNB, TreeAugmentedNB
from siglib.methods.hierarchy.selection import eighty_twenty, information_gains, k_fold
from tests.methods.hierarchy.conftest import writers

PAPER = {"soft_routing": False, "leaf_spaces": False}


def accuracy(model, values, labels):
    return model.fit(values[::2], labels[::2]).score(values[1::2], labels[1::2])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator", [HierarchicalNB(), HierarchicalNB(2, **PAPER), TreeAugmentedNB(), FeatureSelector()]
)
def test_the_models_are_scikit_learn_estimators(estimator):
    check_estimator(estimator)


def test_a_grid_search_tunes_a_pipeline():
    values, labels = writers()
    pipeline = make_pipeline(FeatureSelector("ranker"), HierarchicalNB(3, random_state=0))
    grid = {"featureselector__keep": [1, 8], "hierarchicalnb__leaf_spaces": [False, True]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(values, labels.astype(str))
    assert search.best_params_ == {"featureselector__keep": 8, "hierarchicalnb__leaf_spaces": True}


def test_one_cluster_is_gaussian_naive_bayes():
    values, labels = writers()
    ours, theirs = (
        model.fit(values, labels).predict_proba(values) for model in (HierarchicalNB(1, **PAPER), GaussianNB())
    )
    assert ours == pytest.approx(theirs, abs=0.02)


def test_hard_routing_loses_what_soft_routing_or_shared_writers_win_back_and_leaf_spaces_beat_flat():
    def score(clusters=6, **changes):
        return accuracy(HierarchicalNB(clusters, **PAPER | changes, random_state=0), *writers(each=30, spread=1))

    assert score(soft_routing=True, routing_reach=100) == score(clusters=1)
    assert score(soft_routing=True, routing_reach=0) == score()
    assert score(membership_threshold=0.1) > score() + 0.03
    assert score(soft_routing=True, leaf_spaces=True) > score(clusters=1) + 0.1 > score() + 0.1


def test_impurity_membership_and_the_papers_measure_on_a_known_layout():
    places = {"a": [0.0] * 4, "b": [1.0] * 3 + [100.0], "c": [101.0] * 4}
    values, names = np.concatenate(list(places.values()))[:, None], np.repeat(list(places), 4)
    model = HierarchicalNB(2, **PAPER, random_state=0).fit(values, names)
    assert model.impurity_ == 1 / 12
    assert (model.predict([[100]])[0], model.predict_within_cluster([[100]], ["b"])[0]) == ("c", "b")
    shared = model.set_params(membership_threshold=0.2).fit(values, names)
    assert (shared.members_.sum(axis=1).tolist(), shared.impurity_) == ([1, 2, 1], 0)


def test_levels_split_the_clusters_again():
    values, labels = writers(spread=0.1)
    model = HierarchicalNB(2, levels=3, **PAPER, random_state=0).fit(values, labels)
    assert 4 < len(model.leaves_) <= 8
    assert model.members_.sum(axis=1).tolist() == [1] * 24
    assert model.score(values, labels) > 0.9
    assert model.classes_[model.predict_proba(values).argmax(axis=1)].tolist() == model.predict(values).tolist()


@pytest.mark.parametrize("method", ["ranker", "cfs", "wrapper", "combined"])
def test_selection_keeps_what_tells_writers_apart(method):
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(16), 20)
    values = random.normal(size=(len(labels), 6))
    values[:, [1, 4]] += 12 * np.column_stack(np.divmod(labels, 4))
    assert FeatureSelector(method, keep=2).fit(values, labels).get_support(indices=True).tolist() == [1, 4]


def test_an_unknown_selection_is_refused():
    with pytest.raises(ValueError, match="method cannot be 'best'"):
        FeatureSelector("best").fit(*writers())


def test_cfs_drops_a_copy_that_the_ranker_keeps():
    labels = np.repeat(np.arange(16), 10)
    values = np.column_stack([labels // 4, labels // 4, labels % 4]).astype(float)
    assert information_gains(values, labels) == pytest.approx([2, 2, 2])
    assert FeatureSelector("ranker", keep=2).fit(values, labels).get_support().tolist() == [True, True, False]
    assert FeatureSelector("cfs").fit(values, labels).get_support().tolist() == [True, False, True]


def test_the_bayesian_network_sees_a_dependence_that_naive_bayes_cannot():
    random = np.random.default_rng(0)
    labels = np.repeat([0, 1], 200)
    first = random.normal(size=400)
    values = np.column_stack([first, first * (2 * labels - 1) + 0.05 * random.normal(size=400)])
    assert accuracy(TreeAugmentedNB(), values, labels) > 0.85 > 0.6 > accuracy(GaussianNB(), values, labels)


def test_splits_keep_every_writer_in_training():
    labels = np.repeat(np.arange(4), [20, 20, 7, 3])
    folds, repeats = k_fold(labels, 10, seed=1), eighty_twenty(labels, 4, seed=1)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(50))
    assert [len(test) for _, test in repeats] == [10] * 4
    assert len({tuple(test) for _, test in repeats}) == 4
    assert all(set(labels[train]) == {0, 1, 2, 3} and not set(train) & set(test) for train, test in folds + repeats)
