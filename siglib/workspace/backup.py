"""A whole workspace as one zip, and back. Either way, each file that the database names is checked."""

import hashlib
import os
import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb

from siglib.core.arrays import is_intact
from siglib.core.files import bytes_if_any
from siglib.core.wording import counted
from siglib.errors import DamageError, InputError, WorkspaceError
from siglib.io.sources import DAMAGED
from siglib.workspace.runs.jobs import Jobs, living_process, read_progress
from siglib.workspace.store import Store, new_id
from siglib.workspace.store.database import Connection, attached, in_memory, is_damage, log_of, query, scalars
from siglib.workspace.store.files import is_decodable
from siglib.workspace.store.schema import migrate

DATABASE = "siglib.duckdb"
CHECKSUMS = "SHA256SUMS"  # of the undamaged files, as sha256sum reads them
BACKED_UP = re.compile(  # all but the caches, and never a path that leads elsewhere
    r"siglib\.duckdb|SHA256SUMS|files/[0-9a-f]{64}|datasets/[0-9a-f]{32}/[0-9]+|models/[0-9a-f]{8}\.safetensors"
    r"|checkpoints/\w[\w-]*\.[\w-]+"
)
ROWS = "SELECT " + " + ".join(f"(SELECT count(*) FROM {table})" for table in ("people", "checks", "datasets", "runs"))
COLUMNS = "SELECT table_name, column_name FROM duckdb_columns() WHERE database_name = current_database()"
UNREADABLE = (*DAMAGED, RuntimeError)  # the last of a member that is marked as encrypted
MAX_LISTED = 5

Progress = Callable[[float], object]

NAMED_FILES = """
    SELECT path, arg_min(role, rank), min(sha256) FROM (
        SELECT 'files/' || file, concat('reference ', file_name, ' of ', name), NULL, 1
        FROM enrolments LEFT JOIN people ON people.id = person_id
        UNION ALL SELECT 'files/' || file, concat(file_name, ' in History'), NULL, 2 FROM check_inputs
        UNION ALL SELECT 'files/' || fingerprint, 'the fingerprint of a document in History', NULL, 2
        FROM sightings WHERE fingerprint NOT NULL
        UNION ALL SELECT concat('datasets/', dataset_id, '/', position), concat(path, ' in dataset ', name), sha256, 3
        FROM samples LEFT JOIN datasets ON datasets.id = dataset_id
        UNION ALL SELECT 'models/' || id || '.safetensors', 'the model of run ' || id, NULL, 4
        FROM runs WHERE status = 'done'
    ) AS named(path, role, sha256, rank) GROUP BY path ORDER BY min(rank), path"""


@dataclass(frozen=True, slots=True)
class NamedFile:
    path: str  # within the workspace
    role: str  # what it is to the user
    sha256: str | None = None  # of a dataset's file, unless formats 1 to 4 imported it

    def is_valid(self, data: bytes) -> bool:
        folder, _, name = self.path.partition("/")
        if folder == "files":
            return hashlib.sha256(data).hexdigest() == name
        if folder == "models":
            return is_intact(data)
        if self.sha256:
            return hashlib.sha256(data).hexdigest() == self.sha256
        return folder != "datasets" or is_decodable(data)


@dataclass(frozen=True)
class Damage:
    file: NamedFile
    missing: bool

    def __str__(self) -> str:
        return f"{self.file.role} is {'missing' if self.missing else 'damaged'} ({self.file.path})"


def back_up(
    store: Store, target: Path, progress: Progress = lambda _: None, *, allow_damage: bool = False
) -> list[Damage]:
    """As it is at one moment, while others go on using it. With `allow_damage`, damaged files are saved as they are."""
    if target.exists():
        raise InputError(f"{target} exists already. Choose another name.")
    if target.resolve().is_relative_to(store.home):
        raise InputError("A backup inside the workspace would be lost with it. Choose another folder.")
    with store.snapshot() as snapshot:
        with attached(snapshot) as database:
            _read_every_row(database)
            files = _named_files(database)
        checkpoints = _checkpoints(f"checkpoints/{path.name}" for path in store.checkpoints.glob("*"))
        partial = target.with_name(f"{target.name}.{new_id()[:8]}.partial")
        try:
            with open(partial, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                    archive.write(snapshot, DATABASE, zipfile.ZIP_DEFLATED, 1)
                    damage = _pack(archive, store.home, files + checkpoints, progress)
                file.flush()
                os.fsync(file.fileno())
            damage = [one for one in damage if one.file not in checkpoints]  # jobs delete theirs as they go
            if damage:
                _check_still_named(store, damage)
            if damage and not allow_damage:
                raise DamageError(
                    f"The workspace is damaged, so no backup was made. {_listed(damage)} "
                    "Restore an earlier backup, or save all that is left with --allow-damage."
                )
            os.replace(partial, target)
        except OSError as error:
            raise InputError(f"{target} cannot be written ({error.strerror}).") from error
        finally:
            partial.unlink(missing_ok=True)
    return damage


def restore(
    store: Store,
    source: Path,
    *,
    replace: bool = False,
    allow_damage: bool = False,
    progress: Progress = lambda _: None,
) -> list[Damage]:
    """The workspace changes in one step, once all of the backup has been read and found good.

    With `allow_damage`, a file that is damaged in the backup never takes the place of the workspace's own.
    """
    store.check_writable()
    _check_replaceable(store, replace=replace)
    with store.scratch() as folder:
        names = _unpack(source, folder, lambda share: progress(share / 2))
        checksums = _read_checksums(folder / CHECKSUMS)
        files = _upgrade(folder / DATABASE, source) + _checkpoints({*names, *checksums})
        damage = _inspect(folder, files, checksums, lambda share: progress((1 + share) / 2))
        if damage and not allow_damage:
            raise InputError(
                f"{source.name}: the backup is damaged, so nothing was changed. {_listed(damage)} "
                "Use another, or restore all that is left of it with --allow-damage."
            )
        _check_replaceable(store, replace=replace)
        with store.locked():  # files before the rows that name them, as always
            spared = {one.file for one in damage if one.missing or (store.home / one.file.path).exists()}
            for path in (file.path for file in files if file not in spared):
                (store.home / path).parent.mkdir(exist_ok=True)
                os.replace(folder / path, store.home / path)
            store.erasing_mark.touch()
            log_of(store.database_path).unlink(missing_ok=True)
            os.replace(folder / DATABASE, store.database_path)
    with store.connect(erasing=True):  # whatever the backup replaced
        pass
    return damage


def _checkpoints(paths: Iterable[str]) -> list[NamedFile]:
    ours = (path for path in sorted(paths) if path.startswith("checkpoints/") and BACKED_UP.fullmatch(path))
    return [NamedFile(path, "a checkpoint") for path in ours]


def _listed(damage: Sequence[Damage]) -> str:
    rest = [f"and {counted(len(damage) - MAX_LISTED, 'more file')}"] if len(damage) > MAX_LISTED else []
    return f"In it, {'; '.join([*map(str, damage[:MAX_LISTED]), *rest])}."


def _pack(archive: zipfile.ZipFile, home: Path, files: Sequence[NamedFile], progress: Progress) -> list[Damage]:
    """The very bytes that are checked are saved."""
    damage, checksums = [], []
    for done, file in enumerate(files):
        progress(done / len(files))
        try:
            data = (home / file.path).read_bytes()
        except OSError as error:
            damage.append(Damage(file, missing=isinstance(error, FileNotFoundError)))
            continue
        archive.writestr(file.path, data)
        if file.is_valid(data):
            checksums.append(f"{hashlib.sha256(data).hexdigest()}  {file.path}\n")
        else:
            damage.append(Damage(file, missing=False))
    archive.writestr(CHECKSUMS, "".join(checksums), zipfile.ZIP_DEFLATED)
    return damage


def _check_still_named(store: Store, damage: Sequence[Damage]) -> None:
    with store.connect() as database:
        if {one.file.path for one in damage} - {file.path for file in _named_files(database)}:
            raise WorkspaceError("Something was erased while the backup was being made. Make it again.")


def _check_replaceable(store: Store, *, replace: bool) -> None:
    try:
        busy, empty = bool(Jobs(store).active()), store.query(ROWS) == [(0,)]
    except (DamageError, duckdb.Error) as error:  # the second, of tables that another program has changed
        if not replace:
            raise DamageError(
                f"The database in {store.home} is damaged or missing. --replace erases what is left of that workspace."
            ) from error
        jobs = filter(None, map(read_progress, store.jobs.glob("*.json")))
        busy, empty = any(living_process(job.pid, job.process_started) for job in jobs), False
    if busy:
        raise InputError("A job is under way in this workspace. Wait for it, or cancel it.")
    if not (empty or replace):
        raise InputError(f"The workspace in {store.home} is not empty. --replace erases what it holds.")


def _unpack(source: Path, folder: Path, progress: Progress) -> list[str]:
    """Returns the names of its members. One that cannot be read is left empty."""
    try:
        with zipfile.ZipFile(source) as archive:
            members = {member.filename: member for member in archive.infolist() if BACKED_UP.fullmatch(member.filename)}
            if DATABASE not in members:
                raise InputError(f"{source.name}: this is no backup of a Siglib workspace.")
            if (size := sum(member.file_size for member in members.values())) > shutil.disk_usage(folder).free:
                raise InputError(f"{source.name}: it needs {size / 1e9:.1f} GB, and the disk has less free.")
            for done, (name, member) in enumerate(members.items()):
                progress(done / len(members))
                try:
                    archive.extract(member, folder)
                except UNREADABLE:
                    (folder / name).write_bytes(b"")
            return list(members)
    except InputError:
        raise
    except UNREADABLE as error:
        raise InputError(f"{source.name}: the backup is damaged or cut off.") from error
    except OSError as error:
        raise InputError(f"{source.name} cannot be unpacked ({error.strerror}).") from error


def _read_checksums(path: Path) -> dict[str, str]:
    """By path. Backups of 0.5.0 and earlier have none."""
    return {line[66:]: line[:64] for line in bytes_if_any(path).decode(errors="replace").splitlines()}


def _upgrade(path: Path, source: Path) -> list[NamedFile]:
    """Make the backup's database ready for use, and return the files that it names."""
    damaged = InputError(f"{source.name}: its database is damaged and cannot be opened, so nothing was changed.")
    try:
        with attached(path) as database:
            query(database, "SELECT version FROM store_format")[0]
            migrate(database)
            _read_every_row(database)
            files = _named_files(database)
            if not (_has_every_column(database) and all(BACKED_UP.fullmatch(file.path) for file in files)):
                raise damaged
            query(database, "UPDATE jobs SET process_started = 0")  # no process is this workspace's
            query(database, "CHECKPOINT")
            return files
    except (duckdb.Error, IndexError) as error:
        if isinstance(error, duckdb.OperationalError | duckdb.FatalException) and not is_damage(error):
            raise  # such as a full disk, which the store explains
        raise damaged from error


def _has_every_column(database: Connection) -> bool:
    with in_memory() as fresh:
        migrate(fresh)
        return set(query(fresh, COLUMNS)) <= set(query(database, COLUMNS))


def _inspect(folder: Path, files: Sequence[NamedFile], checksums: dict[str, str], progress: Progress) -> list[Damage]:
    """By the backup's checksums, since checkpoints and older datasets have no others."""
    damage = []
    for done, file in enumerate(files):
        progress(done / len(files))
        try:
            data = (folder / file.path).read_bytes()
        except FileNotFoundError:
            damage.append(Damage(file, missing=True))
            continue
        known = None if file.path.startswith("files/") else checksums.get(file.path)
        valid = hashlib.sha256(data).hexdigest() == known if known else data and file.is_valid(data)
        if not valid:
            damage.append(Damage(file, missing=False))
    return damage


def _named_files(database: Connection) -> list[NamedFile]:
    return [NamedFile(*row) for row in query(database, NAMED_FILES)]


def _read_every_row(database: Connection) -> None:
    """DuckDB checks a block against its checksum only when it reads it."""
    for table in scalars(database, "SHOW TABLES"):
        query(database, 'SELECT bit_xor(hash(COLUMNS(*))) FROM "{}"'.format(table.replace('"', '""')))
