"""A whole workspace as one zip, and back."""

import os
import re
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path

import duckdb

from siglib.errors import InputError, WorkspaceError
from siglib.readers.sources import DAMAGED
from siglib.workspace.database import attached, log_of, query
from siglib.workspace.jobs import Jobs
from siglib.workspace.schema import migrate
from siglib.workspace.store import Store, new_id
from siglib.workspace.sweeping import FILES_IN_USE

DATABASE = "siglib.duckdb"
KEPT = re.compile(  # all but the caches, and never a path that leads elsewhere
    r"siglib\.duckdb|files/[0-9a-f]{64}|datasets/[0-9a-f]{32}/[0-9]+|models/[0-9a-f]{8}\.safetensors"
    r"|checkpoints/\w[\w-]*\.[\w-]+"
)
NAMED_FILES = f"""
    SELECT 'files/' || file FROM ({FILES_IN_USE})
    UNION ALL SELECT 'datasets/' || dataset_id || '/' || position FROM samples
    UNION ALL SELECT 'models/' || id || '.safetensors' FROM runs WHERE status = 'done'"""
ROWS = "SELECT " + " + ".join(f"(SELECT count(*) FROM {table})" for table in ("people", "checks", "datasets", "runs"))

Progress = Callable[[float], object]


def back_up(store: Store, target: Path, progress: Progress = lambda _: None) -> list[str]:
    """As it is at one moment, while others go on using it. Returns the files that the workspace itself has lost."""
    if target.exists():
        raise InputError(f"{target} exists already. Choose another name.")
    if target.resolve().is_relative_to(store.home):
        raise InputError("A backup inside the workspace would be lost with it. Choose another folder.")
    with store.snapshot() as snapshot:
        with attached(snapshot) as database:
            names = [name for (name,) in query(database, NAMED_FILES)]
        names += filter(KEPT.fullmatch, (f"checkpoints/{path.name}" for path in store.checkpoints.iterdir()))
        partial, lost = target.with_name(f"{target.name}.{new_id()[:8]}.partial"), []
        try:
            with open(partial, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                    archive.write(snapshot, DATABASE, zipfile.ZIP_DEFLATED, 1)
                    for done, name in enumerate(names):
                        progress(done / len(names))
                        try:
                            archive.write(store.home / name, name)
                        except FileNotFoundError:
                            lost.append(name)
                file.flush()
                os.fsync(file.fileno())
            lost = [name for name in lost if not name.startswith("checkpoints/")]
            if set(lost) - {name for (name,) in store.query(NAMED_FILES)}:
                raise WorkspaceError("Something was erased while the backup was being made. Make it again.")
            os.replace(partial, target)
        except OSError as error:
            raise InputError(f"{target} cannot be written ({error.strerror}).") from error
        finally:
            partial.unlink(missing_ok=True)
    return lost


def restore(store: Store, source: Path, *, replace: bool = False, progress: Progress = lambda _: None) -> None:
    """The workspace changes in one step, once all of the backup has been read and found good."""
    if Jobs(store).active():
        raise InputError("A job is under way in this workspace. Wait for it, or cancel it.")
    _check_replaceable(store, replace=replace)
    with store.scratch() as folder:
        names = _unpack(source, folder, progress)
        try:
            with attached(folder / DATABASE) as database:
                query(database, "SELECT version FROM store_format")
                migrate(database)
                query(database, "UPDATE jobs SET process_started = 0")  # no process is this workspace's
                query(database, "CHECKPOINT")
        except duckdb.Error as error:
            raise InputError(f"{source.name}: its database cannot be opened. Was it made by a newer Siglib?") from error
        _check_replaceable(store, replace=replace)
        with store.locked():  # files before the rows that name them, as always
            for name in sorted(names, key=lambda name: name == DATABASE):
                (store.home / name).parent.mkdir(exist_ok=True)
                if name == DATABASE:
                    log_of(store.database_path).unlink(missing_ok=True)
                os.replace(folder / name, store.home / name)
    with store.connect(erasing=True):  # whatever the backup replaced
        pass


def _check_replaceable(store: Store, *, replace: bool) -> None:
    if not replace and store.query(ROWS) != [(0,)]:
        raise InputError(f"The workspace in {store.home} is not empty. --replace erases what it holds.")


def _unpack(source: Path, folder: Path, progress: Progress) -> list[str]:
    try:
        with zipfile.ZipFile(source) as archive:
            members = {member.filename: member for member in archive.infolist() if KEPT.fullmatch(member.filename)}
            if DATABASE not in members:
                raise InputError(f"{source.name}: this is no backup of a Siglib workspace.")
            if (size := sum(member.file_size for member in members.values())) > shutil.disk_usage(folder).free:
                raise InputError(f"{source.name}: it needs {size / 1e9:.1f} GB, and the disk has less free.")
            for done, member in enumerate(members.values()):
                progress(done / len(members))
                archive.extract(member, folder)
            return list(members)
    except InputError:
        raise
    except (*DAMAGED, RuntimeError) as error:
        raise InputError(f"{source.name}: the backup is damaged or cut off.") from error
    except OSError as error:
        raise InputError(f"{source.name} cannot be unpacked ({error.strerror}).") from error
