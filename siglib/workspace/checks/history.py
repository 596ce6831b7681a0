"""The checks that were kept, with their inputs and what their verdicts said."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any, Literal

from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.verification.thresholds import Decision
from siglib.verification.verdict import Verdict
from siglib.workspace.checks.reuse import (
    SAME_SHEET,
    Occurrence,
    OccurrenceText,
    describe_occurrence,
    first_occurrence,
    insert_occurrences,
    seen_before,
)
from siglib.workspace.store import Store, new_id, now
from siglib.workspace.store.database import GIVEN_IDS, Connection, insert, query, scalars
from siglib.workspace.store.files import StoredFile, origin_cell

Task = Literal["verify", "identify"]

LISTING = """
    FROM checks LEFT JOIN people ON people.id = person_id
    JOIN check_inputs ON check_id = checks.id AND role = 'questioned'
"""

NOT_IN_HISTORY = "one whose check is not in History"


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
    verdict: Verdict | None  # as it was given. None for an identification, and for a check of formats 1 to 4.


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
    verdict: Verdict | None = None

    @classmethod
    def of_verdict(
        cls, verdict: Verdict, questioned: Upload, references: Sequence[Upload], person_id: str | None, note: str
    ) -> "NewCheck":
        version = verdict.model_version + ("" if verdict.strictness == "balanced" else f", {verdict.strictness}")
        outcome = (verdict.decision, verdict.score, version)
        return cls("verify", questioned, person_id, *outcome, note, references, verdict=verdict)

    @property
    def uploads(self) -> tuple[Upload, ...]:
        """As they are kept."""
        return tuple(upload.stripped() for upload in (self.questioned, *self.references))


@dataclass(frozen=True)
class Inputs:
    references: list[StoredFile]
    candidates: list[tuple[str, float]]


class History:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, *checks: NewCheck, replacing: Collection[str] = ()) -> list[str]:
        """All or none, in place of the checks in `replacing`. Returns their ids."""
        occurrences = [Occurrence.of(check.questioned) for check in checks]
        files = {upload.sha256 for check in checks for upload in check.uploads}
        files.update(one.fingerprint.sha256 for one in occurrences if one.fingerprint)
        notes = {check.note for check in checks}
        with self._store.connect() as database:
            if not (replacing and _held_only_by(database, replacing) - files - notes):
                return self._add(database, checks, occurrences, replacing)
        with self._store.connect(erasing=True) as database:
            return self._add(database, checks, occurrences, replacing)

    def _add(
        self,
        database: Connection,
        checks: Sequence[NewCheck],
        occurrences: list[Occurrence],
        replacing: Collection[str],
    ) -> list[str]:
        claimed = {check.person_id for check in checks if check.person_id}
        enrolled = query(database, f"SELECT 1 FROM people WHERE id IN {GIVEN_IDS}", ids=claimed)
        if len(enrolled) < len(claimed):
            raise InputError("That person has just been forgotten.")
        ids = [new_id() for _ in checks]
        insert_occurrences(self._store, database, dict(zip(ids, occurrences, strict=True)), replacing)
        if replacing:
            delete_checks(database, replacing)
        rows, inputs, candidates = [], [], []
        for key, check in zip(ids, checks, strict=True):
            synthetic = any(upload.signature.synthetic for upload in check.uploads)
            note = check.note.encode(errors="replace").decode()  # a terminal may hand over stray bytes
            outcome = (check.decision, check.score, check.model_version)
            remarks = check.verdict and _verdict_to_json(database, check.verdict)
            rows.append((key, now(), check.task, check.person_id, *outcome, synthetic, note, remarks))
            for position, upload in enumerate(check.uploads):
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
        sql = f"""SELECT {columns}, origin, remarks {LISTING}
                  WHERE checks.id IN {GIVEN_IDS} ORDER BY checked_at DESC, checks.id"""
        checks = []
        with self._store.connect() as database:
            for row in query(database, sql, ids=ids):
                key, at, task, person, decision, score, version, synthetic, note, *stored, remarks = row
                when, file = at.replace(tzinfo=UTC), StoredFile(self._store, *stored)
                verdict = _verdict_from_json(database, decision, score, version, remarks) if remarks else None
                checks.append(Check(key, when, task, person, decision, score, version, synthetic, note, file, verdict))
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

    def delete(self, check_ids: Sequence[str]) -> None:
        """Erases the entries, and those of their files that nothing else uses."""
        with self._store.connect(erasing=True) as database:
            delete_checks(database, check_ids)


def delete_checks(database: Connection, ids: Collection[str]) -> None:
    for table in ("check_inputs", "check_candidates", "sightings"):
        query(database, f"DELETE FROM {table} WHERE check_id IN {GIVEN_IDS}", ids=ids)
    query(database, f"DELETE FROM checks WHERE id IN {GIVEN_IDS}", ids=ids)


def _held_only_by(database: Connection, ids: Collection[str]) -> set[str]:
    """The files that nothing else uses, and the notes."""
    sql = f"""
        WITH used AS (SELECT check_id, file FROM check_inputs UNION ALL SELECT check_id, fingerprint FROM sightings)
        SELECT file FROM used WHERE check_id IN {GIVEN_IDS}
        EXCEPT SELECT file FROM used WHERE check_id NOT IN {GIVEN_IDS}
        EXCEPT SELECT file FROM enrolments
        UNION SELECT note FROM checks WHERE id IN {GIVEN_IDS}"""
    return set(filter(None, scalars(database, sql, ids=ids)))


def _matching(search: str) -> str:
    """A decision counts only from its start, so that "match" does not find every "no match"."""
    words = "lower(concat_ws(' ', name, file_name, origin->>'file', note))"
    found = f"contains({words}, lower($search)) OR starts_with(decision, lower($search))"
    return f"{LISTING} WHERE {found}" if search.strip() else "FROM checks WHERE $search = ''"


def _verdict_to_json(database: Connection, verdict: Verdict) -> str:
    """For the `remarks` column: numbers, flags and ids, and so nobody's name."""
    remarks = {name: value for name, value in numeric_fields(verdict).items() if name != "score" and value is not False}
    if isinstance(seen_on := verdict.seen_on, OccurrenceText):
        remarks["seen_on"] = first_occurrence(database, seen_on.place)
        if seen_on.in_another_file:
            remarks["in_another_file"] = True
    elif seen_on:
        remarks["seen_on"] = None
    for note in verdict.notes:
        if isinstance(note, OccurrenceText):
            remarks["seen_before"] = first_occurrence(database, note.place)
    return json.dumps(remarks, default=lambda number: number.item())  # some are NumPy's


def _verdict_from_json(
    database: Connection, decision: Decision, score: float, model_version: str, cell: str
) -> Verdict:
    """Without its error rates, and with no notes but those on where its signature was seen."""
    version, _, level = model_version.partition(", ")
    strictness: Any = level or "balanced"
    stored: dict[str, Any] = json.loads(cell)
    stored |= {name: tuple(one) for name, one in stored.items() if isinstance(one, list)}
    if "seen_on" in stored:
        stored["seen_on"] = describe_occurrence(database, stored["seen_on"]) or NOT_IN_HISTORY
    if stored.get("in_another_file"):
        stored["notes"] = (SAME_SHEET,)
    if where := describe_occurrence(database, stored.get("seen_before")):
        stored["notes"] = (seen_before(where),)
    known = {field.name: stored[field.name] for field in fields(Verdict) if field.name in stored}
    return Verdict(decision=decision, score=score, model_version=version, strictness=strictness, **known)


def numeric_fields(verdict: Verdict) -> dict[str, Any]:
    """Every field that is a flag, a number or a tuple of positions."""
    plain = (bool, int, float, tuple[int, ...])
    return {field.name: getattr(verdict, field.name) for field in fields(verdict) if field.type in plain}
