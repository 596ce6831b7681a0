"""A job's process. Its arguments are libraries to load while it waits for the job's id on standard input."""

import faulthandler
import json
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module

import psutil

from siglib.core.wording import counted
from siglib.methods import method_named
from siglib.methods.attempts import Finished, Order, attempt, cause_of
from siglib.methods.base import Result
from siglib.nn.hardware import Hardware
from siglib.workspace import Workspace
from siglib.workspace.job_context import JobContext
from siglib.workspace.live import Live
from siglib.workspace.permissions import OTHERS


def work(job_id: str, scheduler: str | None) -> None:
    process, workspace = psutil.Process(), Workspace()
    store, runs = workspace.store, workspace.runs.all(job_id)
    log = (store.jobs / f"{job_id}.log").open("wb")
    os.dup2(log.fileno(), sys.stderr.fileno())
    faulthandler.enable()
    live = Live(process.pid, process.create_time(), len(runs), arrived=time.time(), threads=0 if scheduler else 1)
    context = JobContext(store.jobs / f"{job_id}.json", live, store.features, store.checkpoints)

    refused: set[str] = set()

    def rereading(done: int, total: int) -> None:
        context.progress(0, f"Reading the dataset again after an upgrade: {done:,} of {total:,} files")

    def outcomes() -> Iterator[tuple[int, Finished | str]]:
        orders = [Order(run.method, run.settings) for run in runs]
        dataset = workspace.datasets.for_training(runs[0].dataset, method_named(runs[0].method).kind)
        refused.update(workspace.datasets.refused(runs[0].dataset, rereading) & {one.digest for one in dataset.samples})
        fingerprint = dataset.fingerprint  # by which a run finds its dataset again
        if refused:
            dataset = replace(dataset, samples=tuple(one for one in dataset.samples if one.digest not in refused))
            vars(dataset)["fingerprint"] = fingerprint

        def began(position: int, hardware: Hardware, versions: dict[str, str]) -> None:
            live.device = hardware.name + " of a cluster" * bool(scheduler)
            live.threads = 0 if scheduler else hardware.threads
            workspace.runs.start(runs[position], dataset.fingerprint, live.device, versions)

        if scheduler:
            from siglib.workspace.cluster.dispatch import attempts_on

            yield from attempts_on(scheduler, orders, dataset, context, began)
            return
        for position, order in enumerate(orders):
            context.wait_turn()
            context.report()
            yield position, attempt(order, dataset, context, partial(began, position))

    try:
        for position, outcome in outcomes() if runs else ():  # none if its starter died before storing them
            if isinstance(outcome, str):
                workspace.runs.fail([runs[position]], outcome)
            else:
                workspace.runs.finish(runs[position], _noting(outcome.result, len(refused)), outcome.seconds)
            live.ended, live.share, live.curves, live.pictures = live.ended + 1, 0.0, {}, {}
    except Exception as error:
        workspace.runs.fail(runs, cause_of(error))
    context.path.unlink(missing_ok=True)


def _noting(result: Result, refused: int) -> Result:
    said = f"Left out: {counted(refused, 'signature')} that an earlier release stored, and this one refuses."
    return replace(result, notes=[*result.notes, said]) if refused else result


def main() -> None:
    os.umask(OTHERS)  # all that it writes is the workspace's
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None) or min(process.nice() + 10, 19))
    for library in sys.argv[1:]:
        import_module(library)
    if job := sys.stdin.read():
        work(*json.loads(job))


if __name__ == "__main__":
    main()
