import json
import os

import psutil
import pytest

from siglib.errors import InputError
from siglib.methods import method_named
from siglib.methods.context import FeatureSet, RunContext
from siglib.methods.running import parse_values, plan
from siglib.workspace.runs import jobs, ranked, worker
from siglib.workspace.runs.jobs import SHORT_JOB_SECONDS, JobProgress
from tests.support.command import run as command
from tests.support.lab import DEMO, ENDLESS, QUICK, ended, submit, trained, until
from tests.support.samples import files_holding, forged, references, zipped


def test_a_sweep_stores_everything_and_the_same_seed_repeats(workspace):
    first, second = ended(workspace, submit(workspace, "ga-svm", sweep={"seed": [1, 2]}))
    again = trained(workspace, "ga-svm", changes=QUICK["ga-svm"] | {"seed": 1})

    def outcome(run):
        return {
            name: value for name, value in run.metrics.items() if "seconds" not in name
        }, workspace.runs.predictions(run)

    assert outcome(first) == outcome(again) != outcome(second)
    assert first.fingerprint == workspace.datasets.open(DEMO["ga-svm"]).dataset.fingerprint
    assert (first.settings["seed"], first.device[:3], first.synthetic) == (1, "cpu", True)
    assert first.seconds > 0
    assert "scikit-learn" in first.versions
    assert workspace.runs.tables(first)
    assert ranked([first, second])[0].metrics["validation_score"] == max(
        run.metrics["validation_score"] for run in (first, second)
    )

    workspace.runs.delete([first.id, second.id])
    assert (
        [run.id for run in workspace.runs.all()]
        == [path.stem for path in workspace.store.models.iterdir()]
        == [again.id]
    )


def test_a_short_job_overtakes_a_long_one_which_can_be_cancelled(workspace):
    long = submit(workspace, "ga-svm", ENDLESS)
    live = until(lambda: (live := workspace.jobs.progress(long)) and live.curves and live)
    assert 0 < live.overall < 1
    assert trained(workspace, "ga-svm").metrics
    assert workspace.jobs.active() == [long] == [submit(workspace, "ga-svm", ENDLESS)]
    with pytest.raises(InputError, match="Cancel it first"):
        workspace.runs.delete([run.id for run in workspace.runs.all()])
    workspace.jobs.cancel(long)
    assert long.process() is None
    assert [run.status for run in workspace.runs.all()] == ["done", "cancelled"]


def test_a_job_waits_for_earlier_ones_until_they_have_run_long(tmp_path, monkeypatch):
    other = psutil.Process(os.getppid())
    earlier = JobProgress(other.pid, other.create_time(), runs=1, arrived=1)
    earlier.save(tmp_path / "earlier.json")
    context = worker.JobContext(tmp_path / "ours.json", JobProgress(os.getpid(), 0, runs=1, arrived=2), tmp_path)
    waits = []

    def time_passes(_):
        waits.append(context.live.waiting)
        earlier.worked += SHORT_JOB_SECONDS * 0.4
        earlier.save(tmp_path / "earlier.json")

    monkeypatch.setattr(worker, "MAX_THREADS", 1)
    monkeypatch.setattr(worker.time, "sleep", time_passes)
    context.wait_turn()
    assert waits == [True] * 3


def test_a_live_curve_starts_over_and_stays_short(tmp_path):
    context = worker.JobContext(tmp_path / "ours.json", JobProgress(os.getpid(), 0, runs=1, arrived=2), tmp_path)
    for x in range(5000):
        context.curve("Loss", x, value=x)
    points = context.live.curves["Loss"]
    assert (points[0]["x"], points[-1]["x"], len(points) <= worker.MAX_POINTS) == (0, 4999, True)
    context.curve("Loss", 0, value=1)
    assert context.live.curves["Loss"] == [{"x": 0, "value": 1}]


def test_a_spare_process_takes_the_next_job_or_ends_unused(workspace, monkeypatch):
    workspace.jobs.get_ready(method_named("ga-svm"))
    spare = jobs._spares[workspace.store.home]
    job = submit(workspace, "ga-svm")
    assert (job.pid, ended(workspace, job)[0].status) == (spare.pid, "done")
    monkeypatch.setattr(jobs, "SPARE_SECONDS", 2)
    workspace.jobs.get_ready(method_named("ga-svm"))
    assert jobs._spares[workspace.store.home].wait(60) == 0


def test_a_job_that_died_shows_as_failed(workspace):
    job = submit(workspace, "ga-svm", ENDLESS, sweep={"seed": [1, 2]})
    until(lambda: workspace.jobs.progress(job))
    job.process().kill()
    assert [(run.status, "ended unexpectedly" in run.error) for run in ended(workspace, job)] == [("failed", True)] * 2


def test_a_run_that_raises_names_the_cause(workspace):
    files = {f"{w}/{one.name}": one.data for w in range(1, 7) for one in references("ink", w, 8)}
    files |= {f"{w}_forg/{n}.json": forged("ink", n, w).data for w in range(1, 7) for n in range(1, 6)}
    workspace.datasets.import_from(zipped(files), "Mine")
    next(workspace.store.datasets.glob("*/3")).write_bytes(b"")
    (run,) = ended(workspace, submit(workspace, "ga-svm", dataset="Mine"))
    assert run.status == "failed"
    assert "the file is empty" in run.error


def test_features_are_computed_once(workspace, tmp_path):
    calls = []
    features = FeatureSet("test-1", lambda ink: calls.append(ink) or [ink.duration, 2])
    samples = workspace.datasets.open(DEMO["ga-svm"]).dataset.samples[:5]
    first, second = (RunContext(tmp_path).features(features, samples) for _ in range(2))
    assert (len(calls), first.shape, first.tolist()) == (5, (5, 2), second.tolist())


def test_a_run_on_enrolled_people_never_holds_their_names(workspace, home):
    for writer in (5, 8, 10):
        workspace.people.enrol(f"Secret {writer}", references("scan", writer, 10))
    run = trained(workspace, "hierarchy", changes={"clusters": 2}, dataset="Enrolled people")
    gone = workspace.people.named("Secret 5")
    workspace.forget(gone)
    assert len(workspace.runs.predictions(run)) == 20
    assert not files_holding(home, b"Secret 5") + files_holding(home, b"synthetic-5-")
    cached = {path.name[:32] for path in workspace.store.features.iterdir()}
    assert cached
    assert not cached & {reference.digest for reference in gone.references}


@pytest.mark.parametrize(
    ("changes", "sweep", "cause"),
    [
        ({"clusters": 21}, {}, "20"),
        ({"instances_per_class": 21}, {}, "20"),
        ({}, {"writers": [10, 99]}, "20"),
        ({"clusters": "many"}, {}, "clusters cannot be 'many'"),
        ({"colour": 1}, {}, "no setting 'colour'"),
        ({}, {"seed": range(100), "clusters": range(1, 7)}, "limit is 500"),
    ],
)
def test_impossible_settings_are_caught_with_the_limit(workspace, changes, sweep, cause):
    with pytest.raises(InputError, match=cause):
        plan(method_named("hierarchy"), workspace.datasets.open(DEMO["hierarchy"]).dataset, changes, sweep)


def test_sweep_values():
    assert parse_values("x", " 1, 3-5,0.5, 1e-3, rbf,") == ["1", "3", "4", "5", "0.5", "1e-3", "rbf"]
    for text in ("", "1-9999999999"):
        with pytest.raises(InputError):
            parse_values("x", text)


def test_train_and_runs_on_the_command_line():
    quick = [f"--set={key}={value}" for key, value in QUICK["ga-svm"].items()]
    result = command("train", "ga-svm", "--dataset", DEMO["ga-svm"], *quick, "--json")
    run = json.loads(result.stdout)
    assert (result.exit_code, run["status"], run["settings"]["population"]) == (0, "done", 8)
    assert {"accuracy", "accuracy_all_features", "n_features", "eer"} <= run["metrics"].keys()
    assert json.loads(command("runs", "--json").stdout) == [run]
    for arguments, cause in (
        (["nothing", "--dataset", DEMO["ga-svm"]], "no method"),
        (["ga-svm", "--dataset", DEMO["hierarchy"]], "needs ink"),
        (["ga-svm", "--dataset", "absent"], "No dataset"),
        (["ga-svm", "--dataset", DEMO["ga-svm"], "--set", "seed"], "KEY=VALUE"),
        (["ga-svm", "--dataset", DEMO["ga-svm"], "--preset", "x"], "no preset"),
    ):
        result = command("train", *arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True)
