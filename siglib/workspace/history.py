"""The checks that were kept, with their inputs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from siglib.errors import InputError
from siglib.reading import Upload
from siglib.verification.verdict import Verdict
from siglib.workspace.database import GIVEN_IDS, Connection, insert, query
from siglib.workspace.files import StoredFile, origin_cell
from siglib.workspace.store import Store, new_id, now

Task = Literal["verify", "identify"]

LISTING = """
    FROM checks LEFT JOIN people ON people.id = person_id
    JOIN check_inputs ON check_id = checks.id AND role = 'questioned'
"""


@dataclass(frozen=True)
class Check:
    id: str
    checked_at: datetime
    task: Task
    person: str | None
    decision: str  # a verdict's, or for an identification "named" or "nobody"
    score: float | None
    model_version: str
    synthetic: bool
    note: str
    questioned: StoredFile


@dataclass(frozen=True)
class NewCheck:
    task: Task
    questioned: Upload
    person_id: str | None
    decision: str
    score: float | None
    model_version: str
    note: str
    references: Sequence[Upload] = ()
    candidates: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of_verdict(
        cls, verdict: Verdict, questioned: Upload, references: Sequence[Upload], person_id: str | None, note: str
    ) -> "NewCheck":
        version = verdict.model_version + f", {verdict.strictness}" * (verdict.strictness != "balanced")
        return cls("verify", questioned, person_id, verdict.decision, verdict.score, version, note, references)


@dataclass(frozen=True)
class Inputs:
    references: list[StoredFile]
    candidates: list[tuple[str, float]]


def delete_checks(database: Connection, ids: Sequence[str]) -> None:
    for table, column in (("check_inputs", "check_id"), ("check_candidates", "check_id"), ("checks", "id")):
        query(database, f"DELETE FROM {table} WHERE {column} IN {GIVEN_IDS}", ids=json.dumps(ids))


def _matching(search: str) -> str:
    """A decision counts only from its start, so that "match" does not find every "no match"."""
    words = "lower(concat_ws(' ', name, file_name, origin->>'file', note))"
    found = f"contains({words}, lower($search)) OR starts_with(decision, lower($search))"
    return f"{LISTING} WHERE {found}" if search.strip() else "FROM checks WHERE $search = ''"


class History:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, *checks: NewCheck) -> list[str]:
        """All or none. Returns their ids."""
        ids = [new_id() for _ in checks]
        rows, inputs, candidates = [], [], []
        with self._store.connect() as database:
            claimed = list({check.person_id for check in checks if check.person_id})
            if len(query(database, f"SELECT 1 FROM people WHERE id IN {GIVEN_IDS}", ids=json.dumps(claimed))) < len(
                claimed
            ):
                raise InputError("That person has just been forgotten.")
            for key, check in zip(ids, checks, strict=True):
                uploads = (check.questioned, *check.references)
                synthetic = any(upload.signature.synthetic for upload in uploads)
                note = check.note.encode(errors="replace").decode()  # a terminal may hand over stray bytes
                outcome = (check.decision, check.score, check.model_version)
                rows.append((key, now(), check.task, check.person_id, *outcome, synthetic, note, None))
                for position, upload in enumerate(uploads):
                    file = (self._store.keep(upload), upload.name, origin_cell(upload))
                    inputs.append((key, "reference" if position else "questioned", position, *file))
                candidates += [(key, *candidate) for candidate in check.candidates.items()]
            insert(database, "checks", rows)
            insert(database, "check_inputs", inputs)
            insert(database, "check_candidates", candidates)
        return ids

    def count(self, search: str = "") -> int:
        return int(self._store.query(f"SELECT count(*) {_matching(search)}", search=search.strip())[0][0])

    def ids(self, search: str = "", start: int = 0, most: int | None = None) -> list[str]:
        """Newest first, of the checks whose person, file name, note or decision holds `search`."""
        sql = f"SELECT checks.id {_matching(search)} ORDER BY checked_at DESC, checks.id LIMIT $most OFFSET $start"
        return [check for (check,) in self._store.query(sql, search=search.strip(), start=start, most=most)]

    def checks(self, ids: Sequence[str]) -> list[Check]:
        columns = "checks.id, checked_at, task, name, decision, score, model_version, synthetic, note, file, file_name"
        sql = f"SELECT {columns}, origin {LISTING} WHERE checks.id IN {GIVEN_IDS} ORDER BY checked_at DESC, checks.id"
        rows = self._store.query(sql, ids=json.dumps(ids))
        checks = []
        for check, at, task, person, decision, score, version, synthetic, note, *stored in rows:
            when, file = at.replace(tzinfo=UTC), StoredFile(self._store, *stored)
            checks.append(Check(check, when, task, person, decision, score, version, synthetic, note, file))
        return checks

    def inputs(self, check_id: str) -> Inputs:
        with self._store.connect() as database:
            sql = """SELECT file, file_name, origin FROM check_inputs
                     WHERE check_id = $id AND position > 0 ORDER BY position"""
            references = [StoredFile(self._store, *row) for row in query(database, sql, id=check_id)]
            sql = """SELECT name, score FROM check_candidates JOIN people ON id = person_id
                     WHERE check_id = $id ORDER BY score DESC"""
            return Inputs(references, query(database, sql, id=check_id))

    def note(self, check_id: str) -> str | None:
        """None once the check is deleted."""
        rows = self._store.query("SELECT note FROM checks WHERE id = $id", id=check_id)
        return rows[0][0] if rows else None

    def set_note(self, check_id: str, note: str) -> None:
        with self._store.connect(erasing=bool(self.note(check_id))) as database:
            query(database, "UPDATE checks SET note = $note WHERE id = $id", note=note, id=check_id)

    def drop_superseded(self, check_id: str) -> None:
        """A later check holds all of its files, so there is nothing to erase."""
        with self._store.connect() as database:
            delete_checks(database, [check_id])

    def delete(self, check_ids: Sequence[str]) -> None:
        """Erases the entries, and those of their files that nothing else uses."""
        with self._store.connect(erasing=True) as database:
            delete_checks(database, check_ids)
