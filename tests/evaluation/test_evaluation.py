import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_curve

from siglib.evaluation.calibration import MAX_FLUENCY, distance_evidence, fit_calibration
from siglib.evaluation.metrics import cllr, equal_error_rate, interval_over_writers
from siglib.methods.matchers.trials import draws
from training.matcher_networks import CROSS_VALIDATION, FITS, LEFT_OUT, fold_writers
from training.material.public_sets import SCAN_SETS, SVC


@st.composite
def scores(draw):
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    digits, apart = draw(st.integers(0, 3)), draw(st.floats(-1, 3))  # few digits make ties
    genuine, forged = (random.normal(mean, 1, draw(st.integers(2, 200))).round(digits) for mean in (apart, 0))
    return genuine, forged, np.arange(len(genuine) + len(forged)) < len(genuine)


@given(scores())
def test_equal_error_rate_agrees_with_scikit_learn(case):
    genuine, forged, labels = case
    false_positive, true_positive, _ = roc_curve(labels, np.append(genuine, forged))
    expected = brentq(lambda rate: 1 - rate - np.interp(rate, false_positive, true_positive), -0.1, 1.1, xtol=1e-9)
    assert equal_error_rate(genuine, forged) == pytest.approx(expected, abs=1e-6)


@given(scores())
def test_cllr_agrees_with_scikit_learn(case):
    genuine, forged, labels = case
    weights = np.where(labels, 1 / len(genuine), 1 / len(forged))
    expected = log_loss(labels, 1 / (1 + 10 ** -np.append(genuine, forged)), sample_weight=weights) / np.log(2)
    assert cllr(genuine, forged) == pytest.approx(expected)


def test_the_interval_reflects_differences_between_writers():
    random = np.random.default_rng(0)
    forged = [random.normal(0, 1, 200) for _ in range(10)]
    alike, unlike = ([random.normal(mean, 1, 200) for mean in means] for means in ([2] * 10, [0, 4] * 5))
    narrow, wide = (np.ptp(interval_over_writers(equal_error_rate, own, forged, rounds=100)) for own in (alike, unlike))
    assert 0 < 3 * narrow < wide


def test_calibration_agrees_with_scikit_learn_whatever_the_class_sizes():
    random = np.random.default_rng(0)
    labels = np.arange(6000) < 1000
    distance, spread = (
        random.normal(2.0 * ~labels, 1)[:, None],
        (random.random(6000) < 0.4 + 0.2 * labels)[:, None] * 1.0,
    )
    ours = fit_calibration(distance, spread, labels, np.ones(6000)).score(distance, spread)
    evidence = np.hstack([distance, spread])
    theirs = LogisticRegression(class_weight="balanced", C=1e4).fit(evidence, labels).decision_function(evidence)
    assert ours == pytest.approx(theirs / np.log(10), abs=0.03)


def test_calibration_never_rewards_a_larger_difference():
    labels = np.arange(200) < 100
    misleading = np.random.default_rng(0).normal(labels, 1)[:, None]
    assert fit_calibration(misleading, np.empty((200, 0)), labels, np.ones(200)).distance_weights == [0]


def test_distance_is_the_average_of_the_nearest_and_the_mean():
    costs = np.array([[1.0], [2.0], [6.0]])
    assert np.exp(distance_evidence(costs, np.empty(0), np.empty((3, 0)))) == pytest.approx([2.0])


def test_hesitation_counts_in_full_and_haste_only_a_little():
    evidence = distance_evidence(np.ones((2, 1)), np.array([3.0, -3.0]), np.array([[0.0, 0.0], [2.0, 2.0]]))
    assert evidence[1:] == pytest.approx([2.0, -MAX_FLUENCY])


@pytest.mark.parametrize("protocol", ["random draws", "first signatures", "competition", "one session"])
def test_no_reference_is_questioned(protocol):
    for references, questioned in draws(protocol, 20, 5, count=5, seed=0):
        assert len(references) == 5
        assert len(questioned) >= 10
        assert not set(references) & set(questioned)


def test_no_test_writer_is_a_training_writer():
    assert all(public.test and not set(public.test) & set(public.training) for public in SCAN_SETS)
    assert all(left not in fit.network.sets for left, fit in LEFT_OUT.items())
    for fold, fit in enumerate(CROSS_VALIDATION):
        learnt = [network.writers[SVC] for network in (fit.network, *fit.calibrating.values())]
        calibrating = [fold_writers(SVC, other) for other in fit.calibrating]
        assert not set(fold_writers(SVC, fold)) & set(np.concatenate(learnt + calibrating))


def test_no_network_calibrates_on_writers_that_it_learnt_from():
    for fold, network in (pair for fit in FITS for pair in fit.calibrating.items()):
        assert all(not set(fold_writers(public, fold)) & set(own) for public, own in network.writers.items())
