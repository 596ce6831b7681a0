"""The commands that import a dataset, train on it, and use the runs."""

import json
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from siglib.cli.common import AsJson, Scheduler, exit_on_bad_input, progress_bar, say
from siglib.core.wording import counted
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.methods import METHODS, method_named
from siglib.nn.downloads import Download
from siglib.workspace import Workspace
from siglib.workspace.datasets import image_dataset
from siglib.workspace.datasets.importing import preview
from siglib.workspace.runs import Run, ranked
from siglib.workspace.runs.cluster import check_reachable
from siglib.workspace.runs.jobs import Job

NOT_ALL_DONE = 1
Pairs = list[str] | None


@exit_on_bad_input()
def import_dataset(
    path: Path,
    name: Annotated[str, typer.Option(help="What to call the dataset.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show how the files are read, and stop.")] = False,
) -> None:
    """Import a folder or zip of signatures, labelled by their paths or by a labels.csv."""
    if dry_run:
        plan = preview(path)
        examples = (f"  {file}: writer {place.writer}, {place.label}" for file, place in plan.examples.items())
        skipped, said = plan.skipped, [plan.summary, *plan.remarks, *examples]
    else:
        with progress_bar() as show:
            stored = Workspace().datasets.import_from(path, name, lambda done, total: show(done / total, "Importing"))
        skipped, said = stored.skipped, [stored.summary]
    for file in skipped:
        say(f"Skipped {file.path}: {file.reason}", err=True)
    for line in said:
        say(line)


@exit_on_bad_input()
def train(
    method: Annotated[str, typer.Argument(help=f"One of: {', '.join(METHODS)}.")],
    dataset: Annotated[str | None, typer.Option(metavar="NAME", help="An imported or a built-in dataset.")] = None,
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="For singan: one signature instead.")] = None,
    preset: Annotated[str, typer.Option(metavar="NAME", help="Such as paper.")] = "default",
    changes: Annotated[Pairs, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")] = None,
    sweep: Annotated[Pairs, typer.Option(metavar="KEY=A,B,C-D", help="Try each of these values.")] = None,
    download: Annotated[bool | None, typer.Option(help="Whether to fetch FID's weights. By default it asks.")] = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Train a method and keep the run. Exits 0 if it is done, 2 on bad input, else 1. Ctrl+C cancels it."""
    from siglib.methods.running import forecast, parse_values, plan

    workspace, chosen = Workspace(), method_named(method)
    if image and not chosen.takes_one_image:
        raise InputError(f"{chosen.title} needs a dataset: give --dataset NAME.")
    if (dataset is None) == (image is None):
        wanted = "either --image FILE or --dataset NAME" if chosen.takes_one_image else "--dataset NAME"
        raise InputError(f"Give {wanted}.")
    upload = Upload.from_path(image) if image else None
    data = image_dataset(upload) if upload else workspace.datasets.for_training(dataset or "", chosen.kind)
    swept = {key: parse_values(key, text) for key, text in _pairs(sweep).items()}
    planned = plan(chosen, data, _pairs(changes), swept, preset, scheduler)
    if scheduler is not None:
        check_reachable(scheduler)
    elif chosen.download and not chosen.download.path():
        _offer(chosen.download, agreed=download)
    say(forecast(planned, data, scheduler), err=True)
    if upload:
        workspace.datasets.keep_image(upload)
    job = workspace.jobs.submit(chosen, data, planned, scheduler)
    try:
        _follow(workspace, job)
    except KeyboardInterrupt:
        workspace.jobs.cancel(job)
    workspace.jobs.active()  # notices if it died
    results = ranked(workspace.runs.all(job.id))
    for cause in dict.fromkeys(run.error for run in results if run.error):
        failed = [run.id for run in results if run.error == cause]
        say(f"{'Runs' if len(failed) > 1 else 'Run'} {', '.join(failed)} failed: {cause}", err=True)
    if not as_json:
        for run in results:
            say(" ".join([run.id, run.status, *(f"{key}={run.settings[key]}" for key in swept)]))
            for line in (*(f"{name}: {run.metric_text(name)}" for name in run.metrics), *run.notes):
                say(f"  {line}")
    if data.synthetic:
        say("The data is synthetic: these figures say nothing about accuracy on real signatures.", err=True)
    if as_json:
        typer.echo(json.dumps(list(map(_described, results)) if swept else _described(results[0]), indent=2))
    raise typer.Exit(0 if all(run.status == "done" for run in results) else NOT_ALL_DONE)


@exit_on_bad_input()
def generate(
    run: Annotated[str, typer.Argument(help="A run of singan.")],
    folder: Path,
    count: Annotated[int, typer.Option(min=1, help="Samples of each signature.")] = 10,
    start: Annotated[int | None, typer.Option(help="The starting scale. By default each signature's own.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Write samples from a run's GANs as PNG files, marked as generated."""
    from siglib.workspace.gans import RunGans

    gans = RunGans(Workspace(), run)
    for file in gans.files(range(len(gans.rows)), count, start, seed):
        try:
            (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / file.name).write_bytes(file.data)
        except OSError as error:
            raise InputError(f"{folder} cannot be written to ({error.strerror}).") from error
    say(f"Wrote {counted(count * len(gans.rows), 'image')} to {folder}.")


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
            outcome = f"{run.headline} {run.metric_text(run.headline)}"
        use = f"; can {run.task}" if run.task else ""
        say(f"{run.id}  {run.created_at.astimezone():%Y-%m-%d %H:%M}  {run.method} on {run.dataset}: {outcome}{use}")
    if not listed:
        say("No runs yet. See: siglib train --help")


def _offer(download: Download, *, agreed: bool | None) -> None:
    if agreed is None:
        say(download.offer, err=True)
        if not sys.stdin.isatty():
            say("To fetch them, add --download.", err=True)
        else:
            agreed = typer.confirm("Download them now?", err=True)
    if agreed:
        download.fetch()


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
            if progress := workspace.jobs.progress(job):
                show(progress.overall, "Queued" if progress.waiting else progress.doing)
            time.sleep(0.05)


def _described(run: Run) -> dict[str, object]:
    fields = ("id", "status", "seconds", "metrics", "method", "dataset", "synthetic", "settings", "device", "error")
    return {field: getattr(run, field) for field in fields}
