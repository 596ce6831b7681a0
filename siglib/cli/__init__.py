"""The `siglib` command."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits

from siglib.cli import checking, keeping, lab
from siglib.cli.output import say

cli = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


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
def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free from 8501.")] = None,
) -> None:
    """Open the dashboard, on this computer alone."""
    from siglib.ui.server import serve

    serve(port)


for command in (checking.verify, checking.identify, keeping.enrol, keeping.forget, lab.train, lab.generate, lab.runs):
    cli.command()(command)
cli.command("import")(keeping.import_dataset)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # a Windows pipe may lack a name's letters
    threadpool_limits(1)  # our matrices are small, and threads that spin for them crawl while a job runs
    cli(prog_name="siglib")
