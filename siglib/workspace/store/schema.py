"""The database's tables, and their upgrade. A released migration is never edited: a new format is a new entry."""

import hashlib
from contextlib import suppress
from pathlib import Path

from siglib.core.files import write_atomically
from siglib.core.parallel import in_processes, processes_for
from siglib.detection.upload import bare_file
from siglib.errors import InputError, WorkspaceError
from siglib.io.decoding import decode
from siglib.io.images.pdf import is_pdf
from siglib.io.images.raster import encode_png
from siglib.signature import Scan
from siglib.workspace.store.database import GIVEN_PAIRS, Connection, query, scalars
from siglib.workspace.store.layout import THINNED, Layout

# Times are UTC. A `file` is the SHA-256 of what is kept of an upload, which lies under that name in files/.
MIGRATIONS = [
    """
    CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT NOT NULL, added_at TIMESTAMP NOT NULL);
    CREATE TABLE enrolments (
        id TEXT PRIMARY KEY, person_id TEXT NOT NULL, position INTEGER NOT NULL,
        file TEXT NOT NULL, file_name TEXT NOT NULL, kind TEXT NOT NULL, digest TEXT NOT NULL,
        synthetic BOOLEAN NOT NULL, added_at TIMESTAMP NOT NULL
    );
    CREATE TABLE checks (
        id TEXT PRIMARY KEY, checked_at TIMESTAMP NOT NULL, task TEXT NOT NULL, person_id TEXT,
        decision TEXT NOT NULL, score DOUBLE, model_version TEXT NOT NULL, synthetic BOOLEAN NOT NULL,
        note TEXT NOT NULL
    );
    CREATE TABLE check_inputs (
        check_id TEXT NOT NULL, role TEXT NOT NULL, position INTEGER NOT NULL,
        file TEXT NOT NULL, file_name TEXT NOT NULL
    );
    CREATE TABLE check_candidates (check_id TEXT NOT NULL, person_id TEXT NOT NULL, score DOUBLE NOT NULL);
    CREATE TABLE datasets (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, layout TEXT NOT NULL, fingerprint TEXT NOT NULL,
        synthetic BOOLEAN NOT NULL, imported_at TIMESTAMP NOT NULL
    );
    CREATE TABLE samples (
        dataset_id TEXT NOT NULL, position INTEGER NOT NULL, writer TEXT NOT NULL, label TEXT NOT NULL,
        path TEXT NOT NULL, kind TEXT NOT NULL, digest TEXT NOT NULL
    );
    CREATE TABLE skipped_files (
        dataset_id TEXT NOT NULL, position INTEGER NOT NULL, path TEXT NOT NULL, reason TEXT NOT NULL
    );
    """,
    """
    CREATE TABLE jobs (id TEXT PRIMARY KEY, pid BIGINT NOT NULL, process_started DOUBLE NOT NULL);
    CREATE TABLE runs (
        id TEXT PRIMARY KEY, job_id TEXT NOT NULL, position INTEGER NOT NULL, created_at TIMESTAMP NOT NULL,
        method TEXT NOT NULL, dataset TEXT NOT NULL, fingerprint TEXT NOT NULL, synthetic BOOLEAN NOT NULL,
        settings JSON NOT NULL, seed BIGINT NOT NULL, status TEXT NOT NULL, error TEXT, seconds DOUBLE, device TEXT,
        versions JSON NOT NULL, notes JSON NOT NULL, matcher JSON
    );
    CREATE TABLE metrics (run_id TEXT NOT NULL, name TEXT NOT NULL, value DOUBLE NOT NULL);
    CREATE TABLE run_tables (run_id TEXT NOT NULL, name TEXT NOT NULL, content JSON NOT NULL);
    CREATE TABLE predictions (
        run_id TEXT NOT NULL, writer TEXT NOT NULL, label TEXT NOT NULL, signature TEXT NOT NULL, digest TEXT NOT NULL,
        fold INTEGER NOT NULL, predicted TEXT NOT NULL, correct BOOLEAN NOT NULL, score DOUBLE NOT NULL
    );
    """,
    # Of a generated image, the digest of the signature that it was made from.
    "ALTER TABLE samples ADD COLUMN source TEXT;",
    # Of a signature that was lifted from a document: that file's name and SHA-256, the page and the box.
    "ALTER TABLE enrolments ADD COLUMN origin JSON; ALTER TABLE check_inputs ADD COLUMN origin JSON;",
    """
    -- Which of a person's ways of signing a reference shows.
    ALTER TABLE enrolments ADD COLUMN style INTEGER DEFAULT 0;
    -- What the verdict said beside its decision.
    ALTER TABLE checks ADD COLUMN remarks JSON;
    -- The part of the dataset that its manifest puts a signature in.
    ALTER TABLE samples ADD COLUMN split TEXT;
    -- Of its file. An older row has none until that file has been read again and found fit to train on.
    ALTER TABLE samples ADD COLUMN sha256 TEXT;
    -- What forgetting a person has to look for after a rename, or once a reference is removed.
    CREATE TABLE former_names (person_id TEXT NOT NULL, name TEXT NOT NULL);
    CREATE TABLE former_references (person_id TEXT NOT NULL, file TEXT NOT NULL, digest TEXT NOT NULL);
    -- Where each check's signature stood, so that it is known again on another document. `fingerprint` is a `file`.
    CREATE TABLE sightings (
        id TEXT NOT NULL, check_id TEXT NOT NULL, seen_at TIMESTAMP NOT NULL, place TEXT NOT NULL,
        kind TEXT NOT NULL, embedding TEXT NOT NULL, fingerprint TEXT
    );
    """,
]
FORMAT_VERSION = len(MIGRATIONS)

WORTH_PROCESSES, AT_A_TIME = 40, 64  # PDFs
AS_GIVEN = "SELECT file FROM enrolments WHERE origin IS NULL UNION SELECT file FROM check_inputs WHERE origin IS NULL"
ONE_IMAGES = "SELECT id, position FROM samples JOIN datasets ON id = dataset_id WHERE layout = 'one image'"


def migrate(database: Connection) -> None:
    """Bring the database to the current format. Runs inside the caller's transaction."""
    ours = "SELECT 1 FROM duckdb_tables() WHERE table_name = 'store_format' AND database_name = current_database()"
    version = scalars(database, "SELECT version FROM store_format")[0] if query(database, ours) else 0
    if version > FORMAT_VERSION:
        raise WorkspaceError(
            f"The workspace has format {version}, and this Siglib reads up to {FORMAT_VERSION}. Upgrade Siglib."
        )
    if version < FORMAT_VERSION:
        for migration in MIGRATIONS[version:]:
            database.execute(migration)
        database.execute(f"CREATE OR REPLACE TABLE store_format AS SELECT {FORMAT_VERSION} AS version")
    replace_stored_pdfs(database)  # whatever the version, since a backup may have been upgraded without its files


def replace_stored_pdfs(database: Connection) -> None:
    """Formats 1 to 4 stored a PDF whole if its page showed one signature alone. Put each one's picture in its place.

    The PDFs go only with the garbage collection that follows the transaction, so a kill loses nothing.
    """
    (path,) = scalars(database, "SELECT path FROM duckdb_databases() WHERE database_name = current_database()")
    layout = Layout(Path(path).parent) if path else None
    if layout and layout.files.is_dir():  # or else it is a copy, to be read
        _replace_uploaded_pdfs(database, layout)
        _replace_dataset_pdfs(database, layout)


def _replace_uploaded_pdfs(database: Connection, layout: Layout) -> None:
    pdfs = [layout.files / key for key in scalars(database, AS_GIVEN) if _holds_pdf(layout.files / key)]
    processes, changes = processes_for(len(pdfs), worth_it=WORTH_PROCESSES), []
    for start in range(0, len(pdfs), AT_A_TIME):
        chunk = pdfs[start : start + AT_A_TIME]
        for pdf, picture in zip(chunk, in_processes(_picture_of, ((pdf,) for pdf in chunk), processes), strict=True):
            if picture:
                key = hashlib.sha256(picture).hexdigest()
                changes.append((pdf.name, key))
                write_atomically(layout.files / key, picture)
                layout.erasing_mark.touch()
    for table in ("enrolments", "check_inputs") if changes else ():
        replace = f"UPDATE {table} SET file = pair[2], origin = json_object('sha256', file)"
        query(database, f"{replace} FROM {GIVEN_PAIRS} WHERE file = pair[1]", pairs=changes)


def _replace_dataset_pdfs(database: Connection, layout: Layout) -> None:
    for key, position in query(database, ONE_IMAGES):
        folder = layout.datasets / key
        if scan := _page_of(folder / str(position)):  # the whole picture, whose digest its GANs go by
            write_atomically(folder / str(position + 1), picture := encode_png(scan))
            sql = "UPDATE samples SET position = position + 1, sha256 = $sha256 WHERE dataset_id = $id"
            query(database, sql, sha256=hashlib.sha256(picture).hexdigest(), id=key)
            (folder / THINNED).touch()
            layout.erasing_mark.touch()


def _holds_pdf(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return is_pdf(file.read(1024))
    return False


def _picture_of(path: Path) -> bytes | None:
    scan = _page_of(path, path.name)
    return bare_file(scan) if scan else None


def _page_of(path: Path, sha256: str | None = None) -> Scan | None:
    """None if it is no PDF. One that is missing or damaged is left for whoever opens it to report."""
    with suppress(OSError, InputError):
        data = path.read_bytes()
        if is_pdf(data) and sha256 in (None, hashlib.sha256(data).hexdigest()):
            page = decode(data)
            return page if isinstance(page, Scan) else None
    return None
