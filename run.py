"""Set up .venv if needed, then open the app (python run.py app) or run all checks and tests (python run.py test)."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
CHECKS = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]


def run(program: str, *arguments: str) -> None:
    status = subprocess.call([str(PROGRAMS / program), *arguments], cwd=ROOT)
    if status:
        sys.exit(status)


def install(requirements: str) -> None:
    """Skipped while the files that say what to install are unchanged."""
    sources = [*sorted(ROOT.glob("requirements*.txt")), ROOT / "pyproject.toml"]
    wanted = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    stamp = VENV / f"{requirements}.installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {requirements} into .venv. The first time takes a minute or two.", flush=True)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run("python", "-m", "pip", "install", "--quiet", "--requirement", requirements, "--editable", ".")
    run("python", "-m", "compileall", "-q", "siglib")  # as pip does for all but an editable package
    stamp.write_text(wanted)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036  (this file runs before anything is installed)
        sys.exit("Siglib needs Python 3.11 or newer.")
    command, arguments = sys.argv[1:2], sys.argv[2:]
    if command == ["app"]:
        install("requirements.txt")
        run("siglib", "app", *arguments)
    elif command == ["test"]:
        install("requirements-dev.txt")
        for check in CHECKS:
            run(*check)
        run("pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal", *arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
