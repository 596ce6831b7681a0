"""Each demo works on a copy of a master workspace, and the copy is erased afterwards.

No dashboard opens the master. Only the demo's own jobs are carried back to it, so that they are trained once.
"""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from siglib.demo.contents import JOBS, DemoJob, add_people_and_checks
from siglib.errors import DamageError, InputError, WorkspaceError
from siglib.nn.hardware import torch_version
from siglib.synthetic import DEMO_DIGEST
from siglib.ui.frame import DEMO_VARIABLE
from siglib.workspace import Workspace
from siglib.workspace.store import new_id

POLL_SECONDS = 0.3


def demo_folder() -> Path:
    # Not under the name siglib: on Windows, that cache lies inside the user's workspace.
    return platformdirs.user_cache_path("siglib-demo", appauthor=False)


@contextmanager
def demo_session(jobs: tuple[DemoJob, ...] = JOBS) -> Iterator[Workspace]:
    """Meanwhile it is the workspace of this process, and the jobs that it lacks are trained in the background."""
    for name in ("SIGTERM", "SIGHUP"):  # by default these end the process on the spot, with nothing erased
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda *_: sys.exit())
    with _scratch() as workspace:
        master = _master()
        with master.store.locked():
            ignored = shutil.ignore_patterns("*.lock")
            shutil.copytree(master.store.home, workspace.store.home, ignore=ignored, dirs_exist_ok=True)
        os.environ.update({"SIGLIB_HOME": str(workspace.store.home), DEMO_VARIABLE: "1"})
        over = threading.Event()
        trainer = threading.Thread(target=_train_missing, args=(jobs, workspace, master, over))
        trainer.start()
        try:
            yield workspace
        finally:
            over.set()
            trainer.join()


def _master() -> Workspace:
    master = Workspace(demo_folder() / f"master-{version('siglib')}")
    with master.store.explained(), FileLock(demo_folder() / "master.lock", mode=0o600):
        if master.store.home.exists():
            try:
                master.people.names()
            except DamageError:  # it lies among caches, which cleaners thin out
                shutil.rmtree(master.store.home)
        if not master.store.home.exists():
            with _scratch() as fresh:
                add_people_and_checks(fresh)
                fresh.store.home.rename(master.store.home)  # so it is there whole or not at all
    return master


@contextmanager
def _scratch() -> Iterator[Workspace]:
    """Its lock tells it from the remains of a demo that was killed, which are erased first."""
    workspace = Workspace(demo_folder() / f"session-{new_id()}")
    with workspace.store.explained():
        demo_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        demo_folder().chmod(0o700)
    for left in demo_folder().glob("session-*/"):
        with suppress(Timeout), _locked_then_erased(left):
            pass
    with _locked_then_erased(workspace.store.home):
        yield workspace


@contextmanager
def _locked_then_erased(home: Path) -> Iterator[None]:
    """On leaving, the workspace is erased."""
    lock = home.with_suffix(".lock")
    try:
        with FileLock(lock, timeout=0, mode=0o600):
            try:
                yield
            finally:
                _erase(home)
    finally:
        if not home.exists():
            lock.unlink(missing_ok=True)


def _erase(home: Path) -> None:
    if home.exists():
        with suppress(WorkspaceError):  # a damaged database has to go too
            jobs = Workspace(home).jobs
            for job in jobs.active():
                jobs.cancel(job)
        shutil.rmtree(home, ignore_errors=True)  # Windows may still hold a file, which the next demo erases


def _train_missing(jobs: tuple[DemoJob, ...], workspace: Workspace, master: Workspace, over: threading.Event) -> None:
    """One at a time, as ordinary jobs: the pages show their progress, and the presenter's own go ahead of the rest."""
    ready = workspace.runs.all()
    for wanted in jobs if torch_version() else sorted(jobs, key=lambda job: job.needs_torch):
        while wanted.needs_torch and not torch_version():  # run.py adds it while the dashboard runs
            if over.wait(POLL_SECONDS):
                return
        with suppress(InputError, WorkspaceError):  # such as too many jobs; the next demo tries again
            if wanted.is_among(ready):
                continue
            job = workspace.jobs.submit(wanted.method, wanted.dataset, wanted.planned())
            while job.process():
                if over.wait(POLL_SECONDS):
                    return
            if wanted.is_among(workspace.runs.all(job.id)) and not wanted.is_among(master.runs.all()):
                _copy_caches(workspace, master)
                workspace.runs.copy_job(job.id, master.runs)


def _copy_caches(workspace: Workspace, master: Workspace) -> None:
    """The features and GANs of the demo set's signatures, and of no others."""
    with master.store.locked():
        for folder in (workspace.store.features, workspace.store.checkpoints):
            for path in folder.glob(f"{DEMO_DIGEST}*"):
                with suppress(FileNotFoundError):  # another job's file in the making
                    shutil.copyfile(path, master.store.home / folder.name / path.name)
