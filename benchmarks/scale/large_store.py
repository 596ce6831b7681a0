"""The crowd's workspace with 100,000 signatures, 10,000 runs and 100,000 checks more.

Making those one by one would take days. So a few are made by the product, and their rows are multiplied.
"""

import os
import shutil
import time
from pathlib import Path

from benchmarks.scale.crowd import crowd, invented
from siglib.demo.contents import JOBS
from siglib.io.sources import Entry
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from siglib.workspace.runs import RESULT_TABLES
from siglib.workspace.store.database import query
from training.material.public_sets import CACHE, REFERENCES

PEOPLE, SIGNATURES, RUNS, CHECKS = 10_000, 100_000, 10_000, 100_000
A_WRITER = 50


def linked_copy(home: Path, to: Path) -> Workspace:
    """The store never changes a file in place, but for the database."""
    shutil.copytree(home, to, copy_function=os.link, ignore=shutil.ignore_patterns("siglib.*"))
    shutil.copy(home / "siglib.duckdb", to)
    return Workspace(to)


def large_store() -> Workspace:
    """Kept in .cache/."""
    home, unfinished = CACHE / "large-store", CACHE / "large-store-unfinished"
    if not home.exists():
        shutil.rmtree(unfinished, ignore_errors=True)
        workspace = linked_copy(crowd("ink", PEOPLE).store.home, unfinished)
        for add in (_add_dataset, _add_checks, _add_runs):
            add(workspace)
        unfinished.rename(home)
    return Workspace(home)


def _add_dataset(workspace: Workspace) -> None:
    files = {
        f"w/{'forged' if n % 2 else 'genuine'}/{n}.png": invented("scan", 0, n, forged=n % 2 == 1).data
        for n in range(A_WRITER)
    }
    workspace.datasets.import_entries([Entry(path, len(data), data.__bytes__) for path, data in files.items()], "Large")
    with workspace.store.connect() as database:
        sql = """INSERT INTO samples SELECT dataset_id, position + n * $each, n::TEXT, label, n || '/' || path, kind,
                 md5(digest || n), NULL, NULL, sha256 FROM samples, range(1, $writers) AS copies(n) ORDER BY 2"""
        query(database, sql, each=A_WRITER, writers=SIGNATURES // A_WRITER)
    (folder,) = (path for path in workspace.store.datasets.iterdir() if path.is_dir())
    for position in range(A_WRITER, SIGNATURES):
        os.link(folder / str(position % A_WRITER), folder / str(position))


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
