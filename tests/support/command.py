from typer.testing import CliRunner

from siglib.cli import cli


def run(*arguments, **options):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False, **options)


def refs(names):
    return [f"--ref={name}" for name in names]
