"""Erase a person from wherever the workspace has put them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from siglib.core.wording import counted
from siglib.dataset import content_digest
from siglib.errors import InputError
from siglib.ink.rendering import as_scan
from siglib.workspace.checks.history import delete_checks
from siglib.workspace.datasets import ENROLLED, ONE_IMAGE, drop_samples
from siglib.workspace.forgetting.redaction import REDACTED, Mentions, redact
from siglib.workspace.forgetting.search import FoundFiles, find_signatures_of
from siglib.workspace.people import People, Person, Reference
from siglib.workspace.runs.jobs import Jobs
from siglib.workspace.store import Store
from siglib.workspace.store.database import GIVEN_IDS, Connection, query, scalars
from siglib.workspace.store.files import StoredFile

MAX_SUBSTITUTES = 5  # of their past signatures, to know them by where no reference of that kind is left
MAX_LISTED = 10

# A person owns their references, now or at the time of a check, and what was found to be theirs.
OWNED = """
    SELECT person_id, file FROM enrolments
    UNION
    SELECT person_id, file FROM check_inputs JOIN checks ON id = check_id
    WHERE person_id IS NOT NULL AND (role = 'reference' OR decision IN ('match', 'copy', 'named'))"""
# Each with whether someone else owns it too, as when one person was enrolled twice. Such a file is spared.
THEIR_FILES = f"""
    WITH owned AS ({OWNED})
    SELECT file, file IN (SELECT file FROM owned WHERE person_id != $person)
    FROM (FROM owned UNION SELECT person_id, file FROM former_references) WHERE person_id = $person ORDER BY file"""
# Each with whether the check puts it down to someone who is not enrolled.
UNOWNED_INPUTS = f"""
    SELECT file, person_id, concat_ws('; ', file_name, origin->>'file'), role = 'reference' OR decision = 'match'
    FROM check_inputs JOIN checks ON id = check_id WHERE file NOT IN (SELECT file FROM ({OWNED})) ORDER BY file"""
THEIR_CHECKS = f"""
    SELECT id FROM checks WHERE person_id = $person UNION SELECT check_id FROM check_inputs WHERE file IN {GIVEN_IDS}"""
DATASET_TEXTS = (("samples", "path", "dataset_id"), ("samples", "writer", "dataset_id"), ("datasets", "name", "id"))
PERSONAL_TABLES = ("check_candidates", "enrolments", "former_names", "former_references")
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
    doubtful: list[str]  # the file names of checks that may hold their signature
    co_owners: list[str]  # people who have one of their files as a reference

    @property
    def messages(self) -> list[str]:
        runs = ", ".join(f"{what} (run {key})" for key, what in self.runs.items())
        said = [f"{counted(len(self.runs), 'model')} learnt from their signatures: {runs}."] if runs else []
        for name in self.datasets:
            said.append(f"The imported dataset {name} holds their name or signatures. The Datasets page can delete it.")
        if self.checks:
            checks = counted(self.checks, "check that stays", "checks that stay")
            said.append(f"Their name was taken out of {checks}. Search History for {REDACTED} to look.")
        if self.doubtful:
            checks = counted(len(self.doubtful), "check that stays", "checks that stay")
            files = ", ".join(self.doubtful[:MAX_LISTED]) + (" and more" if self.doubtful[MAX_LISTED:] else "")
            said.append(f"Their signature may be in {checks}, which History can delete: {files}.")
        if self.co_owners:
            said.append(f"Some of their signatures stay, as references of {' and '.join(self.co_owners)}.")
        return said


def forget(store: Store, person: Person) -> Remains:
    (files, digests), jobs = _their_signatures(store, person), Jobs(store)
    theirs = {"ids": digests, "person": person.id}
    runs = store.query(LEARNT_FROM_THEM, **theirs)
    for job in jobs.active():
        if job.id in {job_id for _, job_id, _, _ in runs}:  # it would go on writing what it learns
            jobs.cancel(job)
    with store.connect(erasing=True) as database:
        mentions = Mentions.of(database, person)
        delete_checks(database, scalars(database, THEIR_CHECKS, ids=files.theirs, person=person.id))
        query(database, f"DELETE FROM former_references WHERE file IN {GIVEN_IDS}", ids=files.theirs)
        query(database, f"DELETE FROM predictions WHERE writer = $person OR digest IN {GIVEN_IDS}", **theirs)
        for table in PERSONAL_TABLES:
            query(database, f"DELETE FROM {table} WHERE person_id = $id", id=person.id)
        query(database, "DELETE FROM people WHERE id = $id", id=person.id)
        drop_samples(store, database, f"{THEIR_SAMPLES} AND {DERIVED}", theirs)
        for folder in (store.checkpoints, store.features):  # even where an imported dataset has the same signature
            for path in folder.iterdir():
                if path.name.partition(".")[0] in digests:
                    path.unlink(missing_ok=True)
        checks = redact(database, mentions)
        runs += _runs_naming(database, mentions)
        datasets = _datasets_holding(database, mentions, theirs)
        doubtful, co_owners = _holders(database, files.perhaps)
    # A run of the GAN holds none: they are the checkpoints.
    models = {key: f"{method} on {data}" for key, _, method, data in runs if method != "singan"}
    return Remains(models, datasets, len(checks), doubtful, co_owners)


def _their_signatures(store: Store, person: Person) -> tuple[FoundFiles, set[str]]:
    """Their files, and the digests of those and of their ink as the pictures that a GAN learns from."""
    with store.connect() as database:
        mentions = Mentions.of(database, person)
        shared = dict(query(database, THEIR_FILES, person=person.id))
        inputs = query(database, UNOWNED_INPUTS)
        sql = """SELECT digest FROM former_references WHERE person_id = $id
                 UNION SELECT digest FROM enrolments WHERE person_id = $id
                 EXCEPT SELECT digest FROM enrolments WHERE person_id != $id"""
        digests = set(scalars(database, sql, id=person.id))
    owned = [key for key in shared if not shared[key]]
    past = _read(store, owned, digests)
    inputs = [row for row in inputs if row[0] not in shared]
    linked = {key for key, claimed, name, _ in inputs if claimed == person.id or mentions.without(name) != name}
    linked -= {key for key, _, _, someones in inputs if someones}
    found = FoundFiles()
    if inputs:
        everyone = People(store).all()
        enrolled = (one for known in everyone if known.id == person.id for one in known.references)
        references = [one for one in enrolled if not one.file.refusal(one.kind)]
        for kind in {one.kind for one in past} - {one.kind for one in references}:
            substitutes = (one for one in past if one.kind == kind and not one.file.refusal(kind))
            references += islice(substitutes, MAX_SUBSTITUTES)
        others = [other for other in everyone if other.id != person.id]
        unowned = dict.fromkeys(key for key, *_ in inputs)
        found = find_signatures_of(store, replace(person, references=tuple(references)), others, unowned, linked)
        _read(store, found.theirs, digests)
    return FoundFiles({*owned, *found.theirs}, {*found.perhaps, *(key for key in shared if shared[key])}), digests


def _read(store: Store, keys: Iterable[str], digests: set[str]) -> list[Reference]:
    """Those that are still there and can be read. Their digests are added to `digests`."""
    read = []
    for key in keys:
        with suppress(InputError):
            file = StoredFile(store, key, "")
            signature = file.signature()
            digests |= {content_digest(signature), content_digest(as_scan(signature))}
            read.append(Reference(key, file, signature.kind, content_digest(signature), signature.synthetic))
    return read


def _runs_naming(database: Connection, mentions: Mentions) -> list[tuple[Any, ...]]:
    """Trained on an imported dataset in which a writer has their name."""
    sql = f"""SELECT id, job_id, method, dataset FROM runs
              WHERE id IN (SELECT run_id FROM predictions WHERE writer IN {GIVEN_IDS}) ORDER BY created_at"""
    return query(database, sql, ids=mentions.among(database, "predictions", "writer"))


def _datasets_holding(database: Connection, mentions: Mentions, theirs: Mapping[str, object]) -> list[str]:
    holding = set(scalars(database, f"SELECT dataset_id FROM samples WHERE {THEIR_SAMPLES}", **theirs))
    for key, text in query(database, "SELECT DISTINCT dataset_id, writer FROM samples"):
        if mentions.is_name(text) and not text.isdecimal():  # most datasets number their writers
            holding.add(key)
    for table, column, key in DATASET_TEXTS:
        sql = f"SELECT {key} FROM {table} WHERE {column} IN {GIVEN_IDS}"
        holding.update(scalars(database, sql, ids=mentions.among(database, table, column)))
    sql = f"SELECT name FROM datasets WHERE id IN {GIVEN_IDS} ORDER BY name"
    return scalars(database, sql, ids=holding)


def _holders(database: Connection, files: set[str]) -> tuple[list[str], list[str]]:
    """The questioned files' names of the checks, and the names of the people, that hold any of `files`."""
    checks = f"""SELECT coalesce(origin->>'file', file_name) FROM check_inputs WHERE role = 'questioned'
                 AND check_id IN (SELECT check_id FROM check_inputs WHERE file IN {GIVEN_IDS}) ORDER BY 1"""
    people = f"""SELECT name FROM people
                 WHERE id IN (SELECT person_id FROM enrolments WHERE file IN {GIVEN_IDS}) ORDER BY name"""
    return scalars(database, checks, ids=files), scalars(database, people, ids=files)
