"""Small training runs for the tests."""

import time

from siglib.methods import method_named
from siglib.methods.sweeps import plan

DEMO = {"hierarchy": "Demo scans (synthetic)", "ga-svm": "Demo ink (synthetic)"}
DEMO |= dict.fromkeys(("singan", "signet"), DEMO["hierarchy"])
QUICK = {
    "hierarchy": {"writers": 12, "instances_per_class": 10, "clusters": 2},
    "singan": {"iterations": 2, "samples": 2, "compared": 0, "threads": 1},
    "signet": {
        "steps": 20,
        "width": 0.1,
        "training_writers": 3,
        "validation_writers": 3,
        "test_writers": 3,
        "per_writer": 4,
        "per_tested_writer": 6,
        "batch_genuine": 4,
        "threads": 1,
    },
    "ga-svm": {"population": 8, "generations": 2},
}
ENDLESS = {"population": 500, "generations": 500}


def submit(workspace, name, changes=None, sweep=None, dataset=None, scheduler=None):
    method = method_named(name)
    data = workspace.datasets.for_training(dataset or DEMO[name], method.kind)
    return workspace.jobs.submit(
        method, data, plan(method, data, QUICK[name] if changes is None else changes, sweep), scheduler
    )


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def ended(workspace, job):
    until(lambda: job.process() is None)
    workspace.jobs.active()
    return workspace.runs.all(job.id)


def trained(workspace, name, **options):
    (run,) = ended(workspace, submit(workspace, name, **options))
    assert run.status == "done", run.error
    return run
