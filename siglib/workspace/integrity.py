"""Whether the files that the database names are there, and are what they were when they were stored."""

import hashlib
from dataclasses import dataclass

from siglib.arrays import is_intact
from siglib.dataset import content_digest
from siglib.errors import InputError
from siglib.readers import decode
from siglib.workspace.database import Connection, query

NAMED_FILES = """
    SELECT path, arg_min(role, rank), min(digest) FROM (
        SELECT 'files/' || file, concat('reference ', file_name, ' of ', name), NULL, 1
        FROM enrolments LEFT JOIN people ON people.id = person_id
        UNION ALL SELECT 'files/' || file, concat(file_name, ' in History'), NULL, 2 FROM check_inputs
        UNION ALL SELECT 'files/' || fingerprint, 'the fingerprint of a document in History', NULL, 2
        FROM sightings WHERE fingerprint NOT NULL
        UNION ALL SELECT concat('datasets/', dataset_id, '/', position), concat(path, ' in dataset ', name), digest, 3
        FROM samples LEFT JOIN datasets ON datasets.id = dataset_id
        UNION ALL SELECT 'models/' || id || '.safetensors', 'the model of run ' || id, NULL, 4
        FROM runs WHERE status = 'done'
    ) AS named(path, role, digest, rank) GROUP BY path ORDER BY min(rank), path"""


@dataclass(frozen=True, slots=True)
class NamedFile:
    path: str  # within the workspace
    role: str  # what it is to the user
    digest: str | None = None  # of a dataset's signature

    def is_sound(self, data: bytes) -> bool:
        folder, _, name = self.path.partition("/")
        if folder == "files":
            return hashlib.sha256(data).hexdigest() == name
        if folder == "models":
            return is_intact(data)
        try:
            return self.digest is None or content_digest(decode(data)) == self.digest
        except InputError:
            return False


@dataclass(frozen=True)
class Damage:
    file: NamedFile
    missing: bool

    def __str__(self) -> str:
        return f"{self.file.role} is {'missing' if self.missing else 'damaged'} ({self.file.path})"


def named_files(database: Connection) -> list[NamedFile]:
    return [NamedFile(*row) for row in query(database, NAMED_FILES)]


def read_every_row(database: Connection) -> None:
    """DuckDB checks a block against its checksum only when it reads it."""
    for (table,) in query(database, "SHOW TABLES"):
        query(database, 'SELECT bit_xor(hash(COLUMNS(*))) FROM "{}"'.format(table.replace('"', '""')))
