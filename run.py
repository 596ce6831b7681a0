"""Install what Siglib needs into .venv, then:

python3 run.py app [--demo]    open the dashboard
python3 run.py test            run all checks and tests
python3 run.py torch [BUILD]   install torch, which trains networks; 'app' does so by itself
                               BUILD is cpu, cu126, cu130 or pypi; by default, what suits this computer
"""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

if sys.version_info < (3, 11):  # noqa: UP036  (this file keeps to the syntax of Python 3.6, so that this is seen)
    sys.exit("Siglib needs Python 3.11 to 3.14. Install Python 3.13 beside this one, and start run.py with that.")

ROOT = Path(__file__).resolve().parent
CHECKS = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]
PIP_INSTALL = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary=:all:"]
TORCH_INDEX = os.environ.get("SIGLIB_TORCH_INDEX", "https://download.pytorch.org/whl")
WINDOWS_MAX_PATH = 259
LONGEST_INSTALLED_PATH = len("/Lib/site-packages/") + 167  # a licence in torch's wheel
RECORD, LOCK = "siglib-installed.json", "siglib.lock"


class Computer(NamedTuple):
    system: str  # as sys.platform
    machine: str  # what this Python is built for: x86_64, arm64, or another
    python: tuple[int, int]
    release: tuple[int, ...] = ()  # of macOS, or of glibc on Linux
    standard_python: bool = True  # CPython, and not its free-threaded build


def this_computer() -> Computer:
    system, machine = sys.platform, platform.machine()
    release: tuple[int, ...] = ()
    if system == "win32":
        machine = sysconfig.get_platform()  # an emulated Python is told the real processor
    elif system == "darwin":
        release = (int(platform.release().split(".")[0]) - 9,)  # some Pythons are told that every macOS is 10.16
    elif platform.libc_ver()[0] == "glibc":
        release = tuple(map(int, platform.libc_ver()[1].split(".")[:2]))
    machine = {"win-amd64": "x86_64", "win-arm64": "arm64", "aarch64": "arm64"}.get(machine, machine)
    if sys.maxsize < 2**32:
        machine = "32-bit"
    standard = platform.python_implementation() == "CPython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
    return Computer(system, machine, sys.version_info[:2], release, standard)


def why_unsupported(computer: Computer) -> str | None:
    """And what to do. `python -m benchmarks.platforms` checks these rules against the wheels that exist."""
    system, machine, python, release, standard_python = computer
    if system not in ("linux", "darwin", "win32") or machine not in ("x86_64", "arm64"):
        return "Siglib needs Linux, macOS or Windows, and a 64-bit Python for an x86-64 or ARM processor."
    if system == "linux" and release < (2, 28):
        return "Siglib needs a Linux with glibc 2.28 or newer, such as Debian 10, Ubuntu 20.04 or RHEL 8."
    if system == "win32" and machine == "arm64":
        return (
            "pyarrow and typst, which Siglib needs, have no build for Python on ARM Windows. Install Python 3.14 with "
            "python.org's installer named '64-bit', which Windows 11 emulates, and start run.py with that."
        )
    newest = 14
    if system == "darwin":
        if release < ((13,) if machine == "arm64" else (14,)):
            return "Siglib needs macOS 13 or newer on Apple silicon, and 14 or newer on Intel. Update macOS."
        if machine == "x86_64" or release < (14,):
            newest = 13
    if not standard_python or python > (3, newest):
        command = f"py -3.{newest}" if system == "win32" else f"python3.{newest}"
        return (
            f"On this computer, Siglib's libraries have builds for the standard Python 3.11 to 3.{newest}, and this is "
            f"{'Python' if standard_python else 'another kind of Python'} {python[0]}.{python[1]}. "
            f"Install Python 3.{newest} beside it, and run: {command} run.py app"
        )
    return None


def torch_version(computer: Computer) -> str | None:
    """The one that the tests run on, or else the last with a wheel. None if there is none."""
    if computer.system != "darwin":
        return "2.13.0"
    if computer.machine == "x86_64":
        return None
    return "2.13.0" if computer.release >= (14,) else "2.11.0"


def torch_build(computer: Computer) -> str:
    """PyPI's torch has Apple's GPU on a Mac, none on Windows, and several GB of CUDA 13.0 on Linux."""
    if computer.system == "darwin":
        return "pypi"
    capability, driver = nvidia_card()
    if capability >= 10 or (capability >= 7.5 and driver >= 580):
        return "pypi" if computer.system == "linux" else "cu130"
    if capability >= 5 and driver >= 525:
        return "cu126"
    if capability:
        say("The NVIDIA card or its driver is too old for torch. After updating the driver, run 'run.py torch'.")
    return "cpu" if computer.system == "linux" else "pypi"


def nvidia_card() -> tuple[float, int]:
    """The first card's compute capability and its driver's major version, or zeros."""
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    try:
        answer = re.match(r"(\d+\.\d+), *(\d+)", subprocess.check_output(query, text=True, timeout=30))
    except (OSError, subprocess.SubprocessError):
        answer = None
    return (float(answer[1]), int(answer[2])) if answer else (0, 0)


def environment_folder(root: Path, computer: Computer) -> Path:
    """.venv, or a short path in the home folder where Windows could not hold torch's files in .venv."""
    own = ".siglib-venvs/" + hashlib.sha256(os.fsencode(root)).hexdigest()[:8]
    for folder in (root / ".venv", Path.home() / own):
        if computer.system != "win32" or len(str(folder)) + LONGEST_INSTALLED_PATH <= WINDOWS_MAX_PATH:
            return folder
    sys.exit(r"This folder's path is too long for Windows to install into. Move it to a short one, such as C:\siglib.")


class Environment:
    """A virtual environment. Its record says who made it and what was installed to the end."""

    def __init__(self, root: Path, computer: Computer) -> None:
        self.root, self.computer = root, computer
        self.folder = environment_folder(root, computer)
        self.programs = self.folder / ("Scripts" if os.name == "nt" else "bin")
        self.owner = f"Python {computer.python} for {computer.machine} in {Path(sys.base_prefix).resolve()}, for {root}"

    def call(self, program: str, *arguments: str, silent: bool = False) -> int:
        command = [str(self.programs / program), *arguments]
        process = subprocess.Popen(command, cwd=self.root, stderr=subprocess.DEVNULL if silent else None)
        try:
            return process.wait()
        except KeyboardInterrupt:  # it got Ctrl-C too, and subprocess.call would kill it before it has tidied up
            process.wait()
            raise

    def run(self, program: str, *arguments: str) -> None:
        status = self.call(program, *arguments)
        if status:
            sys.exit(status)

    def install(self, requirements: str) -> None:
        """Skipped while the files that say what to install are unchanged. Each includes requirements.txt."""
        sources = [*sorted(self.root.glob("requirements*.txt")), self.root / "pyproject.toml"]
        wanted = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
        if self._record().get(requirements) == wanted:
            return
        with self._locked():
            record = self._record()
            if record.get(requirements) == wanted:  # by the process that held the lock
                return
            say(f"Installing {requirements} into {self.folder}. The first time takes a minute or two.")
            self._save({})  # so that an install that is cut short leaves no record
            if not record:
                self._create()
            before = self._packages()
            if self.call("python", *PIP_INSTALL, "--requirement", requirements, "--editable", "."):
                if self._packages() == before:  # as when offline: what worked still does
                    self._save(record)
                sys.exit("Installing failed, for the reason that pip gives above. Run this again to retry.")
            self.run("python", "-m", "compileall", "-q", "siglib")  # as pip does for all but an editable package
            self._save({**record, "owner": self.owner, "requirements.txt": wanted, requirements: wanted})

    def has_torch(self) -> bool:
        return any(one.name.startswith("torch-") and (one / "INSTALLER").exists() for one in self._packages())

    def torch_is_outdated(self) -> bool:
        """One that the user installed has no record, and stays."""
        return self._record().get("torch") not in (None, torch_version(self.computer))

    def install_torch(self, build: str | None = None) -> bool:
        """Whether it worked. A failure leaves all else usable."""
        version = torch_version(self.computer)
        if version is None:
            say("torch has no build for Python on Intel Macs. All but training networks works without it.")
            return False
        with self._locked():
            for package in self._packages():
                if not (package / "INSTALLER").exists():  # pip writes that last, but would take this for installed
                    shutil.rmtree(package)
            build = build or torch_build(self.computer)
            say(f"Installing torch {version} ({build} build), which only training networks has to wait for.")
            pip = ["python", *PIP_INSTALL, "--constraint", "requirements.txt"]
            if build == "pypi":
                failed = self.call(*pip, f"torch==={version}")  # == would be content with any build
            else:
                wanted = f"torch=={version}+{build}"
                failed = self.call(*pip, wanted, silent=True)  # pip may be set up with a mirror that has it
                if failed:
                    failed = self.call(*pip, wanted, "--index-url", f"{TORCH_INDEX}/{build}")
            if failed:
                say(
                    "torch could not be installed. All but training networks works without it. 'run.py torch' tries "
                    "again, and 'run.py torch pypi' takes PyPI's build, which on Linux is several GB."
                )
                return False
            self._save({**self._record(), "torch": version})
        say("torch is installed: networks can be trained now.")
        return True

    def _packages(self) -> set[Path]:
        return {
            *self.folder.glob("Lib/site-packages/*.dist-info"),
            *self.folder.glob("lib/*/site-packages/*.dist-info"),
        }

    def _record(self) -> dict[str, str]:
        """Empty if the environment is unfinished, or was made by another Python or for another folder."""
        try:
            record: dict[str, str] = json.loads((self.folder / RECORD).read_bytes())
        except (OSError, ValueError):
            return {}
        has_python = shutil.which(str(self.programs / ("python.exe" if os.name == "nt" else "python")))
        return record if has_python and record.get("owner") == self.owner else {}

    def _save(self, record: dict[str, str]) -> None:
        draft = self.folder / f"{RECORD}.new"
        draft.write_text(json.dumps(record))
        os.replace(draft, self.folder / RECORD)

    def _create(self) -> None:
        for entry in self.folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            elif entry.name != LOCK:
                entry.unlink()
        python = getattr(sys, "_base_executable", sys.executable)  # this one may be from what was just deleted
        if subprocess.call([python, "-m", "venv", str(self.folder)]):
            sys.exit("Python could not make a virtual environment. On Debian or Ubuntu, install python3-venv.")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Or a second run.py would take the first one's install for an interrupted one."""
        if self.folder.is_symlink():  # what it points to is not ours to empty
            sys.exit(f"{self.folder} is a link. Remove the link, and run this again.")
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / LOCK).open("a") as file:
            if not try_lock(file.fileno()):
                say("Waiting for another run.py to finish installing.")
                while not try_lock(file.fileno()):
                    time.sleep(0.5)
            yield


def try_lock(descriptor: int) -> bool:
    """The system releases it when the file is closed, however the process ends."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # a network drive without locks
        pass
    return True


def say(message: str) -> None:
    print(message, flush=True)


def open_app(environment: Environment, arguments: list[str]) -> None:
    environment.install("requirements.txt")
    installer = None
    if environment.has_torch():
        if environment.torch_is_outdated():
            environment.install_torch()  # it cannot be replaced under a running dashboard
    elif torch_version(environment.computer):
        installer = subprocess.Popen([sys.executable, str(ROOT / "run.py"), "torch"])
    status = environment.call("siglib", "app", *arguments)
    if installer and installer.poll() is None:
        say("torch is still being installed. Ctrl-C stops that until the next start.")
        installer.wait()
    sys.exit(status)


def run_tests(environment: Environment, arguments: list[str]) -> None:
    if not torch_version(environment.computer):
        sys.exit("The tests need torch, which has no build for Python on Intel Macs.")
    environment.install("requirements-dev.txt")
    if (not environment.has_torch() or environment.torch_is_outdated()) and not environment.install_torch():
        sys.exit(1)
    for check in CHECKS:
        environment.run(*check)
    environment.run("pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal", *arguments)


def add_torch(environment: Environment, arguments: list[str]) -> None:
    if arguments and not re.fullmatch(r"cpu|pypi|cu\d+", " ".join(arguments)):
        sys.exit(__doc__)
    environment.install("requirements.txt")
    if not environment.install_torch(*arguments):
        sys.exit(1)


def main(arguments: list[str]) -> None:
    commands = {"app": open_app, "test": run_tests, "torch": add_torch}
    if not arguments or arguments[0] not in commands:
        sys.exit(__doc__)
    computer = this_computer()
    cause = why_unsupported(computer)
    if cause:
        sys.exit(cause)
    try:
        commands[arguments[0]](Environment(ROOT, computer), arguments[1:])
    except OSError as error:
        sys.exit(f"{error}\nClose whatever uses that file, or move Siglib to a folder that you can write to.")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(sys.argv[1:])
