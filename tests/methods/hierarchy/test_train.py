import json
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from safetensors.numpy import load, save
from streamlit.testing.v1 import AppTest

from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.methods.context import RunContext
from siglib.methods.hierarchy import METHOD, evaluate
from siglib.methods.hierarchy.selection import k_fold
from siglib.methods.hierarchy.settings import HierarchySettings
from siglib.scan.paper import resize
from siglib.signature import Scan
from siglib.ui.results import RunView
from siglib.verification.thresholds import naming_threshold
from siglib.verification.trained import FeatureModel
from tests.methods.hierarchy.conftest import writers
from tests.support.samples import AWKWARD_NAME, genuine


class Drawn(RunContext):
    """Stands in for the images, with vectors of the real length."""

    def __init__(self, spread=2.0):
        super().__init__()
        self.spread, self.shares, self.points = spread, [], []

    def features(self, features, samples, until=0.3):
        values = np.exp(0.1 * writers(30, 20, features=74, spread=self.spread)[0])
        return values[[20 * int(sample.writer) + int(sample.name) for sample in samples]]

    def progress(self, share, doing):
        self.shares.append(share)

    def curve(self, name, x, **values):
        self.points.append(x)


def dataset(*counts):
    samples = (
        Sample(str(writer), "genuine", str(index), "scan", f"{writer}-{index}", lambda: Scan(np.zeros((9, 9), "u1")))
        for writer, count in enumerate(counts)
        for index in range(count)
    )
    return Dataset("drawn", tuple(samples))


def train(data, context=None, preset="default", **changes):
    return METHOD.train(data, HierarchySettings.build(changes, preset), context or Drawn())


@pytest.fixture(scope="module")
def full_run():
    changes = {"clusters": 3, "folds": 2, "feature_selection": "combined", "automatic_structure": True}
    settings = HierarchySettings(**changes, rivals=True, grid=True, learning_curves=True)
    context = Drawn()
    return settings, METHOD.train(dataset(*[8] * 10), settings, context), context


def test_a_test_fold_has_no_say_in_selection_structure_or_validation():
    values, labels = writers(12, 10, features=25, spread=3)
    values = np.exp(values)
    split = k_fold(labels, 3, seed=0)[0]
    spoilt = values.copy()
    spoilt[split[1]] = np.random.default_rng(1).uniform(1, 50, spoilt[split[1]].shape)
    settings = HierarchySettings(feature_selection="combined", automatic_structure=True)
    one, other = (evaluate.run_fold(each, labels, split, settings, lambda: None) for each in (values, spoilt))
    assert one.validation == other.validation
    assert one.fitted.columns.tolist() == other.fitted.columns.tolist()
    assert one.fitted.model.routing_axes_.tolist() == other.fitted.model.routing_axes_.tolist()


def test_writers_who_do_not_differ_land_at_chance():
    metrics = train(dataset(*[20] * 10), Drawn(spread=40), folds=4, feature_selection="cfs").metrics
    assert max(metrics["accuracy"], metrics["validation_score"], metrics["accuracy_flat"]) < 0.2


def test_one_seed_fixes_a_run():
    first, again, other = (train(dataset(*[6] * 9), preset="paper", folds=3, seed=seed) for seed in (1, 1, 2))
    scores = [[prediction.score for prediction in run.predictions] for run in (first, again, other)]
    assert scores[0] == scores[1] != scores[2]
    assert (save(first.model), first.trained) == (save(again.model), again.trained)


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        ({"writers": 500}, "from 2 to 8"),
        ({"writers": 1}, "from 2 to 8"),
        ({"writers": 5, "clusters": 6}, "limit is 5"),
        ({"instances_per_class": 6}, "from 3 to 5"),
        ({"instances_per_class": 2}, "from 3 to 5"),
        ({"folds": 41}, "limit is 40"),
    ],
)
def test_impossible_settings_name_the_limit(changes, limit):
    with pytest.raises(InputError, match=limit):
        HierarchySettings.build(changes).check(dataset(*[5] * 8, 2))


def test_duplicates_forgeries_and_writers_with_too_few_are_left_out_and_noted():
    first, second, third, *rest = dataset(6, 6, 6, 2).samples
    data = Dataset("odd", (first, replace(second, digest=first.digest), replace(third, label="forged"), *rest))
    result = train(data, clusters=2, instances_per_class=6)
    assert len(result.predictions) == 4 + 6 + 6
    assert result.trained is None
    notes = " ".join(result.notes)
    assert all(part in notes for part in ("3 genuine signatures: 1", "they have: 1", "at least 6 writers"))


def test_a_run_with_every_study_is_plain_data_and_reports_as_it_goes(full_run):
    _, result, context = full_run
    stored = [result.metrics, result.tables]
    assert json.loads(json.dumps(stored, allow_nan=False)) == stored
    assert result.metrics.keys() == METHOD.metric_help.keys()
    assert np.mean([prediction.correct for prediction in result.predictions]) == result.metrics["accuracy"]
    assert {row["clusters"] for row in result.tables["grid"]} == set(range(1, 10))
    assert context.shares == sorted(context.shares)
    assert context.points == [1, 2]


def page(show, subject):
    show(subject)


@pytest.mark.parametrize(
    ("tab", "charts"),
    [("Rivals", 1), ("Clusters", 2), ("Confusions", 0), ("Features", 1), ("Learning curves", 3), ("Grid", 4)],
)
def test_each_tab_draws_its_charts(full_run, tab, charts):
    from siglib.ui.results.hierarchy import show

    settings, result, _ = full_run
    names, signatures = lambda _: AWKWARD_NAME, lambda *_: [genuine("scan").signature]
    view = RunView("run", settings.model_dump(), result.metrics, result.tables, names, signatures, None, None)
    app = AppTest.from_function(page, args=(show, view), default_timeout=30)
    app.session_state["run-view"] = tab
    assert not app.run().exception
    assert len(app.get("plotly_chart")) == charts
    assert not any(AWKWARD_NAME in each.value for each in [*app.markdown, *app.caption])


def test_the_steps_list_every_feature():
    from siglib.ui.lab.hierarchy_steps import show_steps

    app = AppTest.from_function(page, args=(show_steps, genuine("scan").signature), default_timeout=30).run()
    assert [table.value.count("\n") - 1 for table in app.markdown] == [8, 6, 4, 4, 3]


def test_identifying_with_a_stored_model_loads_no_scikit_learn(full_run, tmp_path):
    (tmp_path / "model").write_bytes(save(full_run[1].model))
    code = """import sys, safetensors.numpy, siglib.methods.hierarchy, siglib.synthetic
matcher = siglib.methods.hierarchy.METHOD.load(safetensors.numpy.load_file(sys.argv[1]))
features = matcher.prepare(siglib.synthetic.sign(31, 1))[None]
print(matcher.score(features, features).shape, "sklearn" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "model"], capture_output=True, text=True)
    assert done.stdout.strip() == "(1,) False", done.stderr


def test_importing_the_method_loads_no_slow_library():
    code = "import sys, siglib.methods.hierarchy; print(*{'sklearn', 'numba', 'skimage.morphology'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_on_cedar_it_beats_flat_and_serves_people_enrolled_later(public):
    def scan(writer, number):
        return public.cedar(writer, number).decoded()

    samples = [
        Sample(str(writer), "genuine", str(number), "scan", f"{writer}-{number}", partial(scan, writer, number))
        for writer in range(1, 31)
        for number in range(1, 11)
    ]
    result = train(Dataset("CEDAR", tuple(samples)), RunContext())
    assert result.metrics["accuracy"] >= max(0.96, result.metrics["accuracy_flat"])

    model = FeatureModel("test", METHOD.load(load(save(result.model))), result.trained)
    enrolled = [[model.prepare(scan(writer, number)) for number in range(1, 6)] for writer in range(31, 39)]

    def named(writer, number):
        questioned = model.prepare(Scan(resize(scan(writer, number).pixels, 1.5)))
        scores = [model.score_features(questioned, references) for references in enrolled]
        return 31 + np.argmax(scores) if max(scores) >= naming_threshold(len(scores)) else None

    assert sum(named(writer, number) == writer for writer in range(31, 39) for number in (6, 7)) >= 13
    assert sum(named(writer, 1) is not None for writer in range(39, 56)) <= 2
