"""The database's tables. A released migration is never edited: a change of format is a new entry."""

from duckdb import DuckDBPyConnection

from siglib.errors import WorkspaceError
from siglib.workspace.whole_pdfs import replace_whole_pdfs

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


def migrate(database: DuckDBPyConnection) -> None:
    """Bring the database to the current format. Runs inside the caller's transaction."""
    ours = "SELECT 1 FROM duckdb_tables() WHERE table_name = 'store_format' AND database_name = current_database()"
    exists = database.execute(ours).fetchall()
    version = database.execute("SELECT version FROM store_format").fetchall()[0][0] if exists else 0
    if version > FORMAT_VERSION:
        raise WorkspaceError(
            f"The workspace has format {version}, and this Siglib reads up to {FORMAT_VERSION}. Upgrade Siglib."
        )
    if version < FORMAT_VERSION:
        for migration in MIGRATIONS[version:]:
            database.execute(migration)
        database.execute(f"CREATE OR REPLACE TABLE store_format AS SELECT {FORMAT_VERSION} AS version")
    replace_whole_pdfs(database)  # whatever the version, since a backup may have been upgraded without its files
