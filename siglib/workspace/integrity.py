"""Whether the files that the database names are there, and are what they were when they were stored."""

import hashlib
from dataclasses import dataclass

from siglib.core.arrays import is_intact
from siglib.errors import InputError
from siglib.io.decoding import decode_to_show
from siglib.workspace.database import Connection, query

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

    def is_sound(self, data: bytes) -> bool:
        folder, _, name = self.path.partition("/")
        if folder == "files":
            return hashlib.sha256(data).hexdigest() == name
        if folder == "models":
            return is_intact(data)
        if self.sha256:
            return hashlib.sha256(data).hexdigest() == self.sha256
        return folder != "datasets" or is_whole(data)


@dataclass(frozen=True)
class Damage:
    file: NamedFile
    missing: bool

    def __str__(self) -> str:
        return f"{self.file.role} is {'missing' if self.missing else 'damaged'} ({self.file.path})"


def is_whole(data: bytes) -> bool:
    """A digest cannot tell: it is of the pixels or points, which depend on the release that reads them."""
    try:
        decode_to_show(data)
    except InputError:
        return False
    return True


def named_files(database: Connection) -> list[NamedFile]:
    return [NamedFile(*row) for row in query(database, NAMED_FILES)]


def read_every_row(database: Connection) -> None:
    """DuckDB checks a block against its checksum only when it reads it."""
    for (table,) in query(database, "SHOW TABLES"):
        query(database, 'SELECT bit_xor(hash(COLUMNS(*))) FROM "{}"'.format(table.replace('"', '""')))
