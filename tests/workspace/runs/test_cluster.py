import os
import socket

import pytest

from siglib.workspace import Workspace
from siglib.workspace.runs import cluster as clusters
from tests.support.cluster import local_cluster
from tests.support.command import run as command
from tests.support.lab import DEMO, ENDLESS, QUICK, ended, submit, until
from tests.support.samples import references, zipped


def outcomes(workspace, job):
    runs = ended(workspace, job)
    assert [(run.status, run.error) for run in runs] == [("done", None)] * len(runs)
    return [
        (
            {name: value for name, value in run.metrics.items() if "seconds" not in name},
            workspace.runs.predictions(run),
            (workspace.store.models / f"{run.id}.safetensors").read_bytes(),
        )
        for run in runs
    ]


def gans(workspace):
    return {path.name: path.read_bytes() for path in workspace.store.checkpoints.iterdir()}


def test_sweeps_folds_and_gans_equal_the_local_ones_though_a_worker_is_killed(workspace, tmp_path):
    local = Workspace(tmp_path / "local")
    files = {f"{w}/{n}.png": one.data for w in (5, 8, 10) for n, one in enumerate(references("scan", w))}
    for each in (workspace, local):
        each.datasets.import_from(zipped(files), "Mine")
    jobs = [
        {"name": "ga-svm", "changes": QUICK["ga-svm"] | {"folds": 3}, "sweep": {"seed": [1, 2]}},
        {"name": "hierarchy", "changes": {"clusters": 2, "folds": 3}, "dataset": "Mine"},
        {"name": "singan", "changes": QUICK["singan"] | {"images": 2}, "dataset": "Mine"},
    ]
    with local_cluster(tmp_path / "cluster", 2) as cluster:
        sweep = submit(workspace, **jobs[0], scheduler=cluster.address)
        with clusters.connected(cluster.address) as client:
            pids = client.run(os.getpid)
            busy = until(lambda: [address for address, keys in client.processing().items() if "do_part" in str(keys)])
        next(worker for worker in cluster.workers if worker.pid == pids[busy[0]]).kill()
        assert sweep.process()

        for options in jobs:
            here = submit(local, **options)
            there = sweep if options is jobs[0] else submit(workspace, **options, scheduler=cluster.address)
            assert outcomes(workspace, there) == outcomes(local, here)
            if options is jobs[0]:  # and a cancelled job must let go of the worker that is left
                endless = submit(workspace, "ga-svm", ENDLESS, scheduler=cluster.address)
                until(lambda: (live := workspace.jobs.progress(endless)) and "parts done" in live.doing)  # noqa: B023
                workspace.jobs.cancel(endless)

        orphan = submit(workspace, "ga-svm", ENDLESS, scheduler=cluster.address)
        until(lambda: (live := workspace.jobs.progress(orphan)) and "parts done" in live.doing)
        assert not any("JobGone" in log.read_text() for log in (tmp_path / "cluster").glob("*.log"))
        cluster.scheduler.kill()
        assert "connection to the scheduler was lost" in ended(workspace, orphan)[0].error

    assert len(gans(workspace)) == 2
    assert gans(workspace) == gans(local)
    assert workspace.runs.all()[0].device.endswith("of a cluster")
    assert not (tmp_path / "cluster" / "no-workspace").exists()


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "post://127.0.0.1:{}", ""])
def test_a_wrong_address_is_refused_before_a_job_starts(workspace, monkeypatch, form):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.2)
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        address = form.format(nobody.getsockname()[1])
        result = command("train", "ga-svm", "--dataset", DEMO["ga-svm"], "--scheduler", address)
    assert (result.exit_code, "An address looks like" in result.stderr, workspace.runs.all()) == (2, True, [])
