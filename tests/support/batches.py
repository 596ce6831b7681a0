"""Run `siglib batch`, and write lists for it."""

import csv
import io

import typer
from typer.testing import CliRunner

from siglib.cli.checks import batch


def run(*arguments):
    command = typer.Typer()
    command.command()(batch)
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def as_text(rows, delimiter=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode(encoding)
