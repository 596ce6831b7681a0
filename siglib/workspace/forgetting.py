"""Erase a person from wherever the workspace has put them."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from siglib.dataset import content_digest
from siglib.errors import InputError
from siglib.ink.rendering import as_scan
from siglib.wording import counted
from siglib.workspace.database import GIVEN_IDS, Connection, query
from siglib.workspace.datasets import ENROLLED, ONE_IMAGE, drop_samples
from siglib.workspace.files import StoredFile
from siglib.workspace.history import delete_checks
from siglib.workspace.jobs import Jobs
from siglib.workspace.people import Person
from siglib.workspace.store import Store

REDACTED = "[forgotten]"
SHORTEST_REDACTED = 3  # letters; a shorter name, or a number, turns up in text that is not about them
TEXTS = (("checks", "note"), ("check_inputs", "file_name"), ("enrolments", "file_name"))

# A person owns their references, now or at the time of a check, and what was found to be theirs.
# A file that someone else owns too, as when one person was enrolled twice, is spared.
THEIR_FILES = """
    WITH owned AS (
        SELECT person_id, file FROM enrolments
        UNION
        SELECT person_id, file FROM check_inputs JOIN checks ON id = check_id
        WHERE role = 'reference' OR decision IN ('match', 'copy', 'named')
    )
    SELECT file FROM owned WHERE person_id = $person EXCEPT SELECT file FROM owned WHERE person_id != $person"""
THEIR_CHECKS = f"""
    SELECT id FROM checks WHERE person_id = $person
    UNION SELECT check_id FROM check_inputs WHERE file IN ({THEIR_FILES})"""
THEIR_SAMPLES = f"(digest IN {GIVEN_IDS} OR source IN {GIVEN_IDS} OR writer = $person)"
DERIVED = f"(source IS NOT NULL OR dataset_id IN (SELECT id FROM datasets WHERE layout = '{ONE_IMAGE}'))"
LEARNT_FROM_THEM = f"""
    SELECT id, job_id, method, dataset FROM runs
    WHERE dataset = '{ENROLLED}'
      AND (status != 'done' OR created_at >= (SELECT added_at FROM people WHERE id = $person))
       OR dataset IN (SELECT name FROM datasets JOIN samples ON id = dataset_id WHERE {THEIR_SAMPLES})
       OR id IN (SELECT run_id FROM predictions WHERE writer = $person OR digest IN {GIVEN_IDS})
    ORDER BY created_at"""


@dataclass(frozen=True)
class Remains:
    """What is other people's as well, and so is left for the user to decide on."""

    runs: dict[str, str]  # what each is, by its id
    datasets: list[str]

    @property
    def said(self) -> list[str]:
        runs = ", ".join(f"{what} (run {key})" for key, what in self.runs.items())
        return [f"{counted(len(self.runs), 'model')} learnt from their signatures: {runs}."] * bool(runs) + [
            f"The imported dataset {name} holds their name or signatures. The Datasets page can delete it."
            for name in self.datasets
        ]


def forget(store: Store, person: Person) -> Remains:
    digests, jobs = _digests(store, person), Jobs(store)
    theirs = {"ids": json.dumps(list(digests)), "person": person.id}
    runs = store.query(LEARNT_FROM_THEM, **theirs)
    for job in jobs.active():
        if job.id in {job_id for _, job_id, _, _ in runs}:  # it would go on writing what it learns
            jobs.cancel(job)
    with store.connect(erasing=True) as database:
        delete_checks(database, [check for (check,) in query(database, THEIR_CHECKS, person=person.id)])
        query(database, f"DELETE FROM predictions WHERE writer = $person OR digest IN {GIVEN_IDS}", **theirs)
        for table, column in (("check_candidates", "person_id"), ("enrolments", "person_id"), ("people", "id")):
            query(database, f"DELETE FROM {table} WHERE {column} = $id", id=person.id)
        drop_samples(store, database, f"{THEIR_SAMPLES} AND {DERIVED}", theirs)
        for folder in (store.checkpoints, store.features):  # even where an imported dataset has the same signature
            for path in folder.iterdir():
                if path.name.partition(".")[0] in digests:
                    path.unlink(missing_ok=True)
        _redact(database, person.name)
        sql = f"""SELECT DISTINCT name FROM datasets JOIN samples ON id = dataset_id
                  WHERE {THEIR_SAMPLES} OR lower(writer) = lower($name) ORDER BY name"""
        datasets = [name for (name,) in query(database, sql, name=person.name, **theirs)]
    # A run of the GAN holds none: they are the checkpoints.
    return Remains({key: f"{method} on {data}" for key, _, method, data in runs if method != "singan"}, datasets)


def _digests(store: Store, person: Person) -> Collection[str]:
    """Of their signatures, and of their ink as the pictures that a GAN learns from."""
    digests = set()
    for (key,) in store.query(THEIR_FILES, person=person.id):
        with suppress(InputError):
            signature = StoredFile(store, key, "").signature()
            digests |= {content_digest(signature), content_digest(as_scan(signature))}
    return digests


def _redact(database: Connection, name: str) -> None:
    """In others' notes and file names, unless the name is a part of another person's."""
    sql = "SELECT 1 FROM people WHERE regexp_matches(name, $pattern, 'i')"
    pattern = r"(^|[^\pL\pN])" + r"[\s_.-]*".join(map(re.escape, name.split())) + r"($|[^\pL])"
    if sum(map(str.isalpha, name)) < SHORTEST_REDACTED or query(database, sql, pattern=pattern):
        return

    def redacted(text: str) -> str:
        return f"regexp_replace({text}, $pattern, '\\1{REDACTED}\\2', 'gi')"

    for table, column in TEXTS:
        where = f"WHERE regexp_matches({column}, $pattern, 'i')"
        query(database, f"UPDATE {table} SET {column} = {redacted(column)} {where}", pattern=pattern)
    for table in ("check_inputs", "enrolments"):
        file = "(origin->>'file')"
        patch = f"json_merge_patch(origin, json_object('file', {redacted(file)}))"
        query(
            database,
            f"UPDATE {table} SET origin = {patch} WHERE regexp_matches({file}, $pattern, 'i')",
            pattern=pattern,
        )
