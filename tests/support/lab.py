"""Small training runs for the tests."""

import re
import time

from siglib.methods import method_named
from siglib.methods.running import plan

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
PERCENTAGE = r"(100|\d\d?)\.\d%"
SHOWN_AS = {  # a metric's name, and its text
    r"\w+_seconds": r"[\d.e+]+ m?s",
    r"n_\w+|model_size": r"[\d,]+(\.\d\d?)?",
    r"ssim(_ink)?|variety|fid|cllr": r"-?\d+\.\d{3}",
    r"psnr": r"\d+\.\d dB",
    r"\w*(accuracy|eer)\w*|\w+_(accepted|rejected)|inconclusive|impurity|blank_paper|validation_score": PERCENTAGE,
}


def assert_units(name, metrics):
    """A metric of a new sort needs a line in SHOWN_AS, so that none is shown as a share by oversight."""
    for metric, value in metrics.items():
        forms = [form for names, form in SHOWN_AS.items() if re.fullmatch(names, metric)]
        text = method_named(name).metric_text(metric, value)
        assert any(re.fullmatch(form, text) for form in forms), f"{name} shows {metric} as {text}"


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
    runs = workspace.runs.all(job.id)
    for run in runs:
        assert_units(run.method, run.metrics)
    return runs


def trained(workspace, name, **options):
    (run,) = ended(workspace, submit(workspace, name, **options))
    assert run.status == "done", run.error
    return run
