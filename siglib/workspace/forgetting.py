"""Erase a person from wherever the workspace has put them."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from siglib.dataset import content_digest
from siglib.errors import InputError
from siglib.ink.rendering import as_scan
from siglib.wording import counted
from siglib.workspace.database import GIVEN_IDS, query
from siglib.workspace.datasets import ENROLLED, ONE_IMAGE, drop_samples
from siglib.workspace.files import StoredFile
from siglib.workspace.history import delete_checks
from siglib.workspace.jobs import Jobs
from siglib.workspace.people import Person
from siglib.workspace.redacting import REDACTED, Name, redact
from siglib.workspace.store import Store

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
    checks: int  # that mentioned them

    @property
    def said(self) -> list[str]:
        runs = ", ".join(f"{what} (run {key})" for key, what in self.runs.items())
        said = [f"{counted(len(self.runs), 'model')} learnt from their signatures: {runs}."] * bool(runs)
        for name in self.datasets:
            said.append(f"The imported dataset {name} holds their name or signatures. The Datasets page can delete it.")
        if self.checks:
            said.append(
                f"Their name was taken out of {counted(self.checks, 'check')} that stay. "
                f"In case a file there is their signature, search History for {REDACTED}."
            )
        return said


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
        name = Name(person.name)
        checks = redact(database, name)
        sql = f"SELECT dataset_id FROM samples WHERE {THEIR_SAMPLES} OR lower(writer) = lower($name)"
        holding = {key for (key,) in query(database, sql, name=person.name, **theirs)}
        holding.update(key for _, key in name.mentions(database, "samples", "path", "dataset_id"))
        holding.update(key for _, key in name.mentions(database, "datasets", "name", "id"))
        sql = f"SELECT name FROM datasets WHERE id IN {GIVEN_IDS} ORDER BY name"
        datasets = [called for (called,) in query(database, sql, ids=json.dumps(list(holding)))]
    # A run of the GAN holds none: they are the checkpoints.
    models = {key: f"{method} on {data}" for key, _, method, data in runs if method != "singan"}
    return Remains(models, datasets, len(checks))


def _digests(store: Store, person: Person) -> Collection[str]:
    """Of their signatures, and of their ink as the pictures that a GAN learns from."""
    digests = set()
    for (key,) in store.query(THEIR_FILES, person=person.id):
        with suppress(InputError):
            signature = StoredFile(store, key, "").signature()
            digests |= {content_digest(signature), content_digest(as_scan(signature))}
    return digests
