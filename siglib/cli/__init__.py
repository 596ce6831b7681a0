"""The `siglib` command."""

import atexit
import gc
import os
import sys
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits

from siglib.cli import backup, checks, people, training
from siglib.cli.common import Scheduler, exit_on_bad_input, say
from siglib.workspace.runs.cluster import SCHEDULER_VARIABLE, check_reachable

cli = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        say(version("siglib"))
        raise typer.Exit


@cli.callback()
def options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Verify and identify handwritten signatures."""


@cli.command()
@exit_on_bad_input()
def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free from 8501.")] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Use a separate workspace of synthetic people and runs, erased afterwards.")
    ] = False,
    phone_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For signing on a phone: a PEM certificate of your own.")
    ] = None,
    phone_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its key, if that is a file apart.")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Open the dashboard, on this computer alone."""
    from siglib.demo.session import demo_session
    from siglib.phone.certificates import CERTIFICATE_VARIABLE, KEY_VARIABLE, given_certificate
    from siglib.ui.server import serve

    for variable, path in ((CERTIFICATE_VARIABLE, phone_cert), (KEY_VARIABLE, phone_key)):
        if path:
            os.environ[variable] = str(path.resolve())
    given_certificate()  # a bad one is refused now, and not in front of an audience
    os.environ[SCHEDULER_VARIABLE] = scheduler or ""
    if scheduler is not None:
        check_reachable(scheduler)
    with demo_session() if demo else nullcontext():
        serve(port)


for command in (
    checks.verify,
    checks.identify,
    checks.batch,
    people.enrol,
    people.forget,
    training.train,
    training.generate,
    training.runs,
    backup.backup,
    backup.restore,
):
    cli.command()(command)
cli.command("import")(training.import_dataset)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # a Windows pipe may lack a name's letters
    threadpool_limits(1)  # our matrices are small, and threads that spin for them crawl while a job runs
    atexit.register(gc.freeze)  # or Python looks through all of the libraries' objects for cycles as it ends
    cli(prog_name="siglib")
