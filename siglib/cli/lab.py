"""The commands that train and list runs."""

import json
import time
from typing import Annotated

import typer

from siglib.cli.output import AsJson, exit_on_bad_input, progress_bar, say
from siglib.errors import InputError
from siglib.methods import MODULES, method_named
from siglib.methods.sweeps import forecast, parse_values, plan
from siglib.wording import metric_text
from siglib.workspace import Workspace
from siglib.workspace.jobs import Job
from siglib.workspace.runs import Run, ranked

NOT_ALL_DONE = 1
Pairs = list[str] | None


@exit_on_bad_input()
def train(
    method: Annotated[str, typer.Argument(help=f"One of: {', '.join(MODULES)}.")],
    dataset: Annotated[str, typer.Option(metavar="NAME", help="An imported or a built-in dataset.")],
    preset: Annotated[str, typer.Option(metavar="NAME", help="Such as paper.")] = "default",
    changes: Annotated[Pairs, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")] = None,
    sweep: Annotated[Pairs, typer.Option(metavar="KEY=A,B,C-D", help="Try each of these values.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train a method and keep the run. Exits 0 if it is done, 2 on bad input, else 1. Ctrl+C cancels it."""
    workspace, chosen = Workspace(), method_named(method)
    data = workspace.datasets.for_training(dataset, chosen.kind)
    swept = {key: parse_values(key, text) for key, text in _pairs(sweep).items()}
    planned = plan(chosen, data, _pairs(changes), swept, preset)
    say(forecast(planned, data), err=True)
    job = workspace.jobs.submit(chosen, data, planned)
    try:
        _follow(workspace, job)
    except KeyboardInterrupt:
        workspace.jobs.cancel(job)
    workspace.jobs.active()  # notices if it died
    results = ranked(workspace.runs.all(job.id))
    for run in results:
        if run.error:
            say(f"Run {run.id} failed: {run.error}", err=True)
        if not as_json:
            say(" ".join([run.id, run.status, *(f"{key}={run.settings[key]}" for key in swept)]))
            for line in (*(f"{name}: {metric_text(name, value)}" for name, value in run.metrics.items()), *run.notes):
                say(f"  {line}")
    if data.synthetic:
        say("The data is synthetic: these figures say nothing about accuracy on real signatures.", err=True)
    if as_json:
        typer.echo(json.dumps(list(map(_described, results)) if swept else _described(results[0]), indent=2))
    raise typer.Exit(0 if all(run.status == "done" for run in results) else NOT_ALL_DONE)


@exit_on_bad_input()
def runs(as_json: AsJson = False) -> None:
    """List the runs, newest first."""
    workspace = Workspace()
    workspace.jobs.active()  # notices jobs that died
    listed = workspace.runs.all()
    if as_json:
        typer.echo(json.dumps(list(map(_described, listed)), indent=2))
        return
    for run in listed:
        outcome: str = run.status
        if run.headline in run.metrics:
            outcome = f"{run.headline} {metric_text(run.headline, run.metrics[run.headline])}"
        use = f"; can {run.task}" if run.task else ""
        say(f"{run.id}  {run.created_at.astimezone():%Y-%m-%d %H:%M}  {run.method} on {run.dataset}: {outcome}{use}")
    if not listed:
        say("No runs yet. See: siglib train --help")


def _pairs(texts: Pairs) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts or []]
    if bad := next((key for key, equals, _ in pairs if not equals), None):
        raise InputError(f"{bad!r} is not of the form KEY=VALUE.")
    values = {key.strip(): value.strip() for key, _, value in pairs}
    if len(values) < len(pairs):
        raise InputError("A key is given twice. To try several values, write --sweep KEY=A,B.")
    return values


def _follow(workspace: Workspace, job: Job) -> None:
    with progress_bar() as show:
        while job.process():
            if live := workspace.jobs.live(job):
                show(live.overall, "Queued" if live.waiting else live.doing)
            time.sleep(0.05)


def _described(run: Run) -> dict[str, object]:
    fields = ("id", "status", "seconds", "metrics", "method", "dataset", "synthetic", "settings", "device", "error")
    return {field: getattr(run, field) for field in fields}
