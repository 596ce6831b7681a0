import json
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from safetensors.numpy import load, save
from streamlit.testing.v1 import AppTest

from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.methods.context import RunContext
from siglib.methods.ga_svm import METHOD
from siglib.methods.ga_svm.estimator import GeneticSVC
from siglib.methods.ga_svm.evaluate import Labelled, outer_folds
from siglib.methods.ga_svm.features import DYNAMIC_FEATURES, PRESSURE, TILT
from siglib.methods.ga_svm.matcher import differences
from siglib.methods.ga_svm.settings import PROTOCOLS, GaSvmSettings
from siglib.signature import Ink
from siglib.synthetic import demo_dataset, sign
from siglib.ui.results import RunView
from training.material.public_sets import SVC, open_set

CONTEXT = RunContext()  # shared, so that features are computed once


def settings(**changes):
    return GaSvmSettings.build({"population": 8, "generations": 3, **changes})


def demo(writers=10, keep=lambda sample: True):
    everyone = demo_dataset("ink")
    samples = tuple(s for s in everyone.samples if s.writer in everyone.writers[:writers] and keep(s))
    return replace(everyone, samples=samples)


@cache
def trained(**changes):
    return METHOD.train(demo(), settings(**changes), CONTEXT)


@pytest.fixture(scope="module")
def svc(public):
    with open_set(SVC, SVC.test) as dataset:
        yield dataset


def test_verifying_with_a_stored_model_loads_no_scikit_learn(tmp_path):
    (tmp_path / "model").write_bytes(save(trained(protocol="references").model))
    code = """import sys, safetensors.numpy, siglib.methods.ga_svm.evaluate, siglib.synthetic
matcher = siglib.methods.ga_svm.METHOD.load(safetensors.numpy.load_file(sys.argv[1]))
features = matcher.prepare(siglib.synthetic.sign(31, 1))[None]
print(matcher.score(features, features).shape, "sklearn" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "model"], capture_output=True, text=True)
    assert done.stdout.strip() == "(1,) False", done.stderr


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_run_reports_the_features_of_the_estimators_that_it_fits(protocol, monkeypatch):
    fit, fitted = GeneticSVC.fit, []

    def watched(self, *arguments, **options):
        fitted.append(self)
        return fit(self, *arguments, **options)

    monkeypatch.setattr(GeneticSVC, "fit", watched)
    result = METHOD.train(demo(4), settings(protocol=protocol, folds=2, sensors="none"), CONTEXT)
    supports = [model.get_support().tolist() for model in fitted]
    if protocol == "references":
        assert supports[2:] == [result.model["chosen"][:63].tolist()]
    else:
        assert supports == result.model["chosen_by_fold"][:, :63].tolist()


def test_importing_the_method_is_cheap():
    code = "import sys, siglib.methods.ga_svm; print({'sklearn', 'numba', 'deap', 'scipy'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"


def test_a_penalty_gives_fewer_features():
    def features(penalty):
        return trained(protocol="pooled", folds=2, penalty=penalty, generations=8).metrics["n_features"]

    assert features(0.05) < features(0) - 4


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_no_test_signature_shapes_what_is_trained_on(protocol):
    samples = demo().samples
    genuine, writer = np.array([s.label == "genuine" for s in samples]), np.repeat(np.arange(10), 30)
    features = CONTEXT.features(DYNAMIC_FEATURES, samples)

    def first_fold(features):
        data = Labelled(features, genuine, writer)
        return next(outer_folds(data, settings(protocol=protocol), np.random.default_rng(0)))

    fold = first_fold(features)
    unseen = protocol in ("references", "pooled-unseen")
    tested = np.isin(writer, writer[fold.test_rows]) if unseen else np.isin(np.arange(300), fold.test_rows)
    assert tested.sum() == 60
    spoilt = first_fold(np.where(tested[:, None], features[::-1], features))
    for problem, again in zip(fold.problems, spoilt.problems, strict=True):
        assert np.array_equal(problem.inputs, again.inputs, equal_nan=True)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_shuffled_labels_land_at_chance(protocol):
    dataset = demo(20)
    # The signatures move and the labels stay. Otherwise the first "genuine" ones would mostly be truly genuine.
    order = np.random.default_rng(1).permuted(np.arange(600).reshape(20, 30), axis=1)
    samples = tuple(
        replace(dataset.samples[i], label=s.label) for s, i in zip(dataset.samples, order.flat, strict=True)
    )
    chosen = settings(protocol=protocol, folds=2, population=16, generations=8, fitness="accuracy")
    assert 0.44 < METHOD.train(replace(dataset, samples=samples), chosen, CONTEXT).metrics["accuracy"] < 0.56


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_run_reports_what_its_predictions_say(protocol):
    result = trained(protocol=protocol)
    names = [prediction.sample.name for prediction in result.predictions]
    assert len(set(names)) == len(names) == (250 if protocol == "references" else 300)
    right = [[p.correct for p in result.predictions if p.sample.label == label] for label in ("genuine", "forged")]
    assert result.metrics["accuracy"] == pytest.approx(np.mean([np.mean(own) for own in right]))
    assert result.metrics["accuracy"] > 0.7
    assert result.metrics.keys() == METHOD.metric_help.keys()
    assert json.loads(json.dumps(result.tables, allow_nan=False)) == result.tables
    assert len(result.tables["groups"]) == 63
    assert result.tables["groups"][-1]["accuracy"] == result.metrics["accuracy_all_features"]
    assert len(result.tables["features"]) == 67  # the demo set has no tilt
    if protocol != "references":
        assert result.trained is None
        assert "cannot be chosen on Verify" in result.notes[-1]
        with pytest.raises(InputError, match="references"):
            METHOD.load(result.model)


def test_one_seed_fixes_a_run_and_progress_is_reported():
    class Listening(RunContext):
        features = CONTEXT.features

        def progress(self, share, doing):
            shares.append(share)

        def curve(self, name, x, **values):
            points.append(values)

    shares, points = [], []
    again = METHOD.train(demo(), settings(), Listening())
    assert again.tables == trained(protocol="references").tables != trained(seed=1).tables
    assert shares == sorted(shares)
    assert 0.9 < shares[-2] <= shares[-1] <= 1
    assert len(points) == 6 * 4
    assert all(point["best"] >= point["mean"] for point in points)


def test_ink_without_pressure_or_tilt_uses_the_other_features():
    def bare(sample):
        return replace(sample, digest=f"bare-{sample.digest}", load=lambda: replace(sample.load(), pressure=None))

    dataset = demo(5)
    result = METHOD.train(replace(dataset, samples=tuple(map(bare, dataset.samples))), settings(), CONTEXT)
    assert [row["number"] for row in result.tables["features"]] == list(range(1, 64))
    assert result.trained is None
    assert "lack pressure and tilt" in result.notes[1]
    assert "6 writers" in result.notes[-1]


def test_duplicates_disguises_and_writers_without_forgeries_are_left_out():
    dataset = demo(6, lambda sample: (sample.writer, sample.label) != ("Synthetic 6", "forged"))
    extra = (replace(dataset.samples[0]), replace(dataset.samples[1], label="disguised", digest="other"))
    assert settings().usable(Dataset("", dataset.samples + extra)).samples == demo(5).samples


@pytest.mark.parametrize(
    ("dataset", "changes", "message"),
    [
        (demo(keep=lambda sample: sample.label == "genuine"), {}, "forgeries"),
        (demo(4), {}, "folds can be at most 4"),
        (demo(3), {"folds": 2}, "folds must be at least 3"),
        (demo(2), {"folds": 2, "protocol": "pooled-unseen"}, "needs 3"),
        (demo(), {"references": 20}, "references can be at most 19"),
        (demo(), {"elitism": 8}, "elitism can be at most 7"),
        (demo(), {"protocol": "per-writer", "folds": 11}, "The most here is 10"),
        (demo(1), {"protocol": "pooled", "folds": 11}, "there are 10"),
        (demo_dataset("scan"), {}, "needs ink"),
    ],
)
def test_impossible_settings_name_the_limit(dataset, changes, message):
    with pytest.raises(InputError, match=message):
        settings(**changes).check(dataset)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_smallest_dataset_that_passes_the_check_trains(protocol):
    dataset = demo(3, lambda sample: int(sample.name.split("-")[-1]) <= 4)
    folds = 2 if protocol in ("pooled", "per-writer") else 3
    result = METHOD.train(dataset, settings(protocol=protocol, folds=folds, references=3, inner_folds=10), CONTEXT)
    assert np.isfinite(list(result.metrics.values())).all()


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("references", [1, 5])
def test_the_saved_model_verifies_new_people_and_turns_strangers_away(kernel, references):
    matcher = METHOD.load(load(save(trained(kernel=kernel).model)))
    people = np.array([[matcher.prepare(sign(writer, n)) for n in range(1, 8)] for writer in range(31, 35)])
    scores = np.array([[matcher.score(asked[5:], known[:references]) for asked in people] for known in people])
    own = np.eye(4, dtype=bool)
    assert np.mean(scores[own] > 0) > 0.7
    assert scores[~own].max() < 0


def test_a_model_of_one_feature_still_turns_strangers_away():
    assert max(rates.random_accepted for rates in trained(max_features=1).trained.error_rates) < 0.02


def test_a_model_says_which_channel_it_misses():
    matcher = METHOD.load(trained(protocol="references").model)
    with_pen, without = (matcher.prepare(replace(sign(31, 1), **lost))[None] for lost in ({}, {"pressure": None}))
    needy = replace(matcher, svm=replace(matcher.svm, chosen=PRESSURE))
    with pytest.raises(InputError, match="pressure, which the questioned signature lacks"):
        needy.score(without, with_pen)
    with pytest.raises(InputError, match="pressure, which a reference lacks"):
        needy.score(with_pen, np.vstack([with_pen, without]))
    assert np.isfinite(METHOD.load(trained(sensors="none").model).score(without, without)).all()


def on_a_pad(ink, rate, scale, shift):
    time = np.concatenate(
        [np.linspace(*ink.time[own[[0, -1]]], max(2, round(np.ptp(ink.time[own]) * rate) + 1)) for own in ink.strokes()]
    )
    x, y, pressure, tilt_x, tilt_y, stroke = (
        np.interp(time, ink.time, channel)
        for channel in (ink.x, ink.y, ink.pressure, ink.tilt_x, ink.tilt_y, ink.stroke)
    )
    return Ink(scale * x + shift, scale * y - shift, time, stroke.astype(int), pressure / 1024, tilt_x, tilt_y)


@pytest.fixture(scope="module")
def svc_run(svc):
    return METHOD.train(svc, settings(folds=3), CONTEXT)


def test_a_short_search_on_svc2004_beats_the_paper_and_stops_random_forgeries(svc_run):
    assert svc_run.metrics["accuracy"] > 0.85
    assert svc_run.metrics["n_features"] <= 30
    assert len(svc_run.predictions) == 40 * 35
    assert svc_run.trained.reference_counts[0] == 1
    assert max(rates.random_accepted for rates in svc_run.trained.error_rates) < 0.005
    assert svc_run.model["chosen"][TILT].any()


@pytest.mark.parametrize("rate", [60, 100, 250])
def test_units_position_and_rate_hardly_move_a_score(svc, svc_run, rate):
    matcher, moved, changed = METHOD.load(svc_run.model), [], []
    for writer in svc.writers[:6]:
        inks = [sample.load() for sample in svc.samples if sample.writer == writer][:30]
        tablet = np.array([matcher.prepare(ink) for ink in inks])
        pad = np.array([matcher.prepare(on_a_pad(ink, rate, 0.03 + n / 1000, 10 * n)) for n, ink in enumerate(inks)])
        moved.append(matcher.score(pad[5:], pad[:5]) - matcher.score(tablet[5:], tablet[:5]))
        changed.append(np.subtract(*(differences(own[5:], own[:5], matcher.spread) for own in (pad, tablet))))
    assert np.median(np.abs(moved)) < 0.1
    assert np.median(np.abs(changed), axis=(0, 1)).max() < 0.15


@pytest.mark.parametrize("protocol", ["pooled", "references"])
def test_the_page_shows_a_run(protocol):
    def page(run):
        from siglib.ui.results.ga_svm import show

        show(run)

    result = trained(protocol=protocol)
    run = RunView(
        "a", settings(protocol=protocol).model_dump(), result.metrics, result.tables, str, lambda *_: [], None, None
    )
    app = AppTest.from_function(page, args=(run,), default_timeout=30)
    for tab, charts in {"Search": 2, "Features": 1, "Errors": 2, "Groups": 0}.items():
        app.session_state["a-view"] = tab
        assert not app.run().exception
        assert len(app.get("plotly_chart")) == charts
    assert app.table[0].value.iloc[-1].tolist() == [
        "all 67 features",
        f"{100 * result.metrics['accuracy_all_features']:.1f}",
        "83.4",
    ]
