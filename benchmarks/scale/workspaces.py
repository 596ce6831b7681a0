"""Large workspaces, kept in .cache/: a gallery of invented people, and that with a great many of all else.

Making 100,000 signatures, 10,000 runs and 100,000 checks one by one would take days. So a few are made by the product,
and their rows are multiplied.
"""

import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from siglib.core.arrays import flattened
from siglib.dataset import content_digest
from siglib.demo.contents import JOBS
from siglib.detection.upload import Upload
from siglib.io.sources import Entry
from siglib.signature import Floats, Kind
from siglib.synthetic import on_paper, sign
from siglib.verification.matchers import built_in_matcher, template_of
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from siglib.workspace.runs import RESULT_TABLES
from siglib.workspace.store import Store, new_id, now
from siglib.workspace.store.database import insert, query
from siglib.workspace.store.files import StoredFile
from training.material.public_sets import CACHE, REFERENCES

SEED = 2027  # nothing was tuned on this seed's writers
QUESTIONS = 200
BLOCK = 100  # people made or matched at a time

PEOPLE, SIGNATURES, RUNS, CHECKS = 10_000, 100_000, 10_000, 100_000
PER_WRITER = 50


def invented(kind: Kind, writer: int, attempt: int, *, forged: bool = False) -> Upload:
    ink = sign(writer, attempt, forged=forged, seed=SEED)
    return Upload.from_signature(
        ink if kind == "ink" else on_paper(ink, seed=writer * 100 + attempt), f"{writer}-{attempt}"
    )


def name_of(writer: int) -> str:
    return f"Writer {writer:05}"


def gallery_workspace(kind: Kind, people: int) -> Workspace:
    """Resumable. It is written in bulk, as enrolling would write it."""
    workspace = Workspace(CACHE / f"crowd-{kind}-{people}")
    enrolled = {name for (name,) in workspace.store.query("SELECT name FROM people")}
    blocks = (
        range(people)[first : first + BLOCK] for first in range(0, people, BLOCK) if name_of(first) not in enrolled
    )
    Parallel(-1)(delayed(_enrol)(workspace.store.home, kind, block) for block in blocks)
    workspace.identify(invented(kind, 0, REFERENCES + 1), workspace.people.all())  # which writes the index
    return workspace


def _enrol(home: Path, kind: Kind, writers: range) -> None:
    store, people, rows = Store(home), [], []
    for writer in writers:
        people.append((person := new_id(), name_of(writer), now()))
        for position in range(1, REFERENCES + 1):
            upload = invented(kind, writer, position)
            file = StoredFile(store, store.keep(upload), upload.name)
            file.cache(built_in_matcher(kind).version, flattened(template_of(upload.signature)))
            digest = content_digest(upload.decoded())
            rows.append((new_id(), person, position, file.key, file.name, kind, digest, True, now(), None, 0))
    with store.connect() as database:
        insert(database, "people", people)
        insert(database, "enrolments", rows)


def questions(kind: Kind, people: int) -> dict[int, Upload]:
    """A sixth signature of some of the gallery, by writer."""
    writers: list[int] = np.random.default_rng(SEED).choice(people, min(QUESTIONS, people), replace=False).tolist()
    return {writer: invented(kind, writer, REFERENCES + 1) for writer in writers}


def exhaustive_distances(kind: Kind, people: int) -> Floats:
    """(questions, people): to each person's nearest reference, with none passed over."""
    path = CACHE / f"crowd-{built_in_matcher(kind).version}-{people}-{QUESTIONS}.npy"
    if not path.exists():
        asked = list(questions(kind, people).values())
        files = [[one.file for one in person.references] for person in gallery_workspace(kind, people).people.all()]
        blocks = (files[first : first + BLOCK] for first in range(0, people, BLOCK))
        np.save(path, np.hstack(Parallel(-1)(delayed(_distances)(kind, asked, block) for block in blocks)))
    return np.asarray(np.load(path))


def _distances(kind: Kind, questioned: Sequence[Upload], people: list[list[StoredFile]]) -> Floats:
    matcher = built_in_matcher(kind)
    templates = [[file.template(kind) for file in files] for files in people]
    asked = (template_of(upload.signature) for upload in questioned)
    return np.array([[min(matcher.distance(one, known) for known in own) for own in templates] for one in asked])


def linked_copy(home: Path, to: Path) -> Workspace:
    """The store never changes a file in place, but for the database."""
    shutil.copytree(home, to, copy_function=os.link, ignore=shutil.ignore_patterns("siglib.*"))
    shutil.copy(home / "siglib.duckdb", to)
    return Workspace(to)


def large_store() -> Workspace:
    home, unfinished = CACHE / "large-store", CACHE / "large-store-unfinished"
    if not home.exists():
        shutil.rmtree(unfinished, ignore_errors=True)
        workspace = linked_copy(gallery_workspace("ink", PEOPLE).store.home, unfinished)
        for add in (_add_dataset, _add_checks, _add_runs):
            add(workspace)
        unfinished.rename(home)
    return Workspace(home)


def _add_dataset(workspace: Workspace) -> None:
    files = {
        f"w/{'forged' if n % 2 else 'genuine'}/{n}.png": invented("scan", 0, n, forged=n % 2 == 1).data
        for n in range(PER_WRITER)
    }
    workspace.datasets.import_entries([Entry(path, len(data), data.__bytes__) for path, data in files.items()], "Large")
    with workspace.store.connect() as database:
        sql = """INSERT INTO samples SELECT dataset_id, position + n * $each, n::TEXT, label, n || '/' || path, kind,
                 md5(digest || n), NULL, NULL, sha256 FROM samples, range(1, $writers) AS copies(n) ORDER BY 2"""
        query(database, sql, each=PER_WRITER, writers=SIGNATURES // PER_WRITER)
    (folder,) = (path for path in workspace.store.datasets.iterdir() if path.is_dir())
    for position in range(PER_WRITER, SIGNATURES):
        os.link(folder / str(position % PER_WRITER), folder / str(position))


def _add_checks(workspace: Workspace) -> None:
    """Each is of one of a person's signatures, against all five."""
    person, questioned = workspace.people.all()[0], invented("ink", 0, REFERENCES + 1)
    verdict = Verifier(one.signature for one in person.uploads()).verify(questioned.signature)
    workspace.keep_verdict(verdict, questioned, person.uploads(), person)
    with workspace.store.connect() as database:
        sql = """INSERT INTO checks SELECT md5(people.id || n), checked_at - to_days(1 + n::INT),
                 task, people.id, decision, random(), model_version, synthetic, 'Case ' || hash(people.id, n) % 99999,
                 remarks FROM checks, people, range($each) AS copies(n)"""
        query(database, sql, each=CHECKS // PEOPLE)
        sql = """INSERT INTO check_inputs SELECT md5(person_id || n), role, position * (role = 'reference')::INT,
                 file, file_name, NULL FROM enrolments, range($each) AS copies(n),
                 unnest(['questioned', 'reference']) AS roles(role)
                 WHERE role = 'reference' OR position = 1 ORDER BY 1"""
        query(database, sql, each=CHECKS // PEOPLE)


def _add_runs(workspace: Workspace) -> None:
    """The demo's, with all their metrics, charts and predictions."""
    for wanted in JOBS:
        job = workspace.jobs.submit(wanted.method, wanted.dataset, wanted.planned())
        while job.process():
            time.sleep(0.1)
    runs = workspace.runs.all()
    assert {run.status for run in runs} == {"done"}
    copies, new = f"range(1, {-(-RUNS // len(runs))}) AS copies(n)", "printf('%08x', 100 * n + list_position($ids, {}))"
    with workspace.store.connect() as database:
        changed = (
            f"{new.format('id')} AS id, left(md5(job_id || n), 8) AS job_id, created_at - to_hours(n) AS created_at"
        )
        ids = [run.id for run in runs]
        query(database, f"INSERT INTO runs SELECT runs.* REPLACE ({changed}) FROM runs, {copies}", ids=ids)
        for table in RESULT_TABLES:
            rows = f"SELECT {table}.* REPLACE ({new.format('run_id')} AS run_id) FROM {table}, {copies} ORDER BY 1"
            query(database, f"INSERT INTO {table} {rows}", ids=ids)
