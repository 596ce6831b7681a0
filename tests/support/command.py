"""The `siglib` command, in this process or in one of its own."""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from typer.testing import CliRunner, Result

from siglib.cli import cli


def run(*arguments: object, **options: Any) -> Result:
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False, **options)


def refs(names: Iterable[object]) -> list[str]:
    return [f"--ref={name}" for name in names]


def start_command(home: Path, *arguments: object) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "siglib", *map(str, arguments)]
    environment = os.environ | {"SIGLIB_HOME": str(home)}
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
