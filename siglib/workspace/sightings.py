"""Where signatures have been seen, so that one that is pasted on a second document is known for a copy."""

import base64
import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from siglib.errors import InputError
from siglib.reading import Upload
from siglib.reading.sameness import EMBEDDING_SIZE, Embedding, embeddings, is_copy, same_place
from siglib.signature import Kind
from siglib.verification.verdict import Verdict
from siglib.workspace.database import GIVEN_IDS, Connection, insert, query
from siglib.workspace.files import StoredFile
from siglib.workspace.people import Person
from siglib.workspace.store import Store, new_id, now

MAX_MISSES = 4
SIGHTED = """
    FROM sightings JOIN checks ON checks.id = sightings.check_id LEFT JOIN people ON people.id = person_id
    JOIN check_inputs ON check_inputs.check_id = checks.id AND role = 'questioned'"""


class Seen(str):
    """Words on an earlier sighting. History keeps which one that is, and not the words, which hold names."""

    place: str

    def at(self, place: str) -> "Seen":
        self.place = place
        return self


@dataclass(frozen=True)
class Sighting:
    upload: Upload
    kind: Kind
    embedding: Embedding

    @classmethod
    def of(cls, upload: Upload) -> "Sighting":
        return cls(upload, upload.signature.kind, embeddings(upload.signature)[0])

    @property
    def fingerprint_key(self) -> str:
        return Upload("", self.upload.fingerprint).sha256


def place_of(upload: Upload) -> str:
    """The same for the same spot in the same file."""
    spot = (upload.origin.sha256, upload.origin.page, *map(int, upload.origin.box)) if upload.origin else upload.sha256
    return hashlib.sha256(str(spot).encode()).hexdigest()[:16]


def record(store: Store, database: Connection, by_check: Mapping[str, Sighting], replacing: Collection[str]) -> None:
    """One that takes the place of a replaced check's keeps that one's id and time, and so stays the first."""
    sql = f"SELECT place, id, seen_at FROM sightings WHERE check_id IN {GIVEN_IDS}"
    replaced = query(database, sql, ids=json.dumps(list(replacing))) if replacing else []
    inherited, rows = {place: kept for place, *kept in replaced}, []
    for check, one in by_check.items():
        place, fingerprint = place_of(one.upload), one.upload.fingerprint
        key, at = inherited.pop(place, (new_id(), now()))
        file = store.keep(Upload("", fingerprint)) if fingerprint else None
        rows.append((key, check, at, place, one.kind, base64.b64encode(one.embedding.tobytes()).decode(), file))
    insert(database, "sightings", rows)


def id_at(database: Connection, place: str) -> str | None:
    return query(database, "SELECT arg_min(id, seen_at) FROM sightings WHERE place = $place", place=place)[0][0]


def described(database: Connection, key: str | None) -> str:
    """Empty once its check is deleted."""
    sql = f"SELECT file_name, origin->>'file', origin->>'page', seen_at, task, name {SIGHTED} WHERE sightings.id = $id"
    for name, file, page, at, task, person in query(database, sql, id=key) if key else ():
        return _words(file or name, page, at, person if task == "verify" else None)
    return ""


def seen_before(where: str) -> str:
    return f"This very signature has been seen before: {where}."


def _words(file: str, page: int | None, at: datetime, person: str | None) -> str:
    when = f"{at.replace(tzinfo=UTC).astimezone():%d %b %Y at %H:%M}"
    return f"{file}{f', page {page}' if page else ''}, checked{f' against {person}' if person else ''} on {when}"


class Sightings:
    def __init__(self, store: Store, replacing: Collection[str] = ()) -> None:
        self._store, self._replacing = store, replacing
        self._seen: dict[Kind, tuple[list[Any], Any]] = {}

    def judge(self, verdict: Verdict, questioned: Upload, person: Person | None = None) -> Verdict:
        """`verdict`, as it stands given where its signature was seen before: in History, or by this object."""
        kind = questioned.signature.kind
        seen, rows = self._seen.get(kind) or self._kept(kind)
        ways = embeddings(questioned.signature)
        nearest = np.argsort(np.min([((rows - way) ** 2).sum(axis=1) for way in ways.astype(np.float32)], axis=0))
        copies = [
            (at, *one)
            for at in nearest[:MAX_MISSES]
            for one in self._opened(seen[at])
            if one[0] is not questioned and is_copy(questioned.signature, one[0].signature)
        ]
        origin = questioned.origin
        words = _words(
            origin.file if origin else questioned.name, origin and origin.page, now(), person and person.name
        )
        self._seen[kind] = [*seen, (questioned, words)], np.vstack([rows, ways[:1]])
        if not copies or verdict.decision == "copy" or verdict.unrelated:
            return verdict
        _, first, where = min(copies, key=lambda one: (not one[1].fingerprint, one[0]))
        if questioned.fingerprint and first.fingerprint:
            if same_place(questioned, first):
                return verdict
            if verdict.decision != "no match":
                return replace(verdict, decision="copy", seen_on=Seen(where).at(place_of(first)), advice=())
        return replace(verdict, notes=(Seen(seen_before(where)).at(place_of(first)), *verdict.notes))

    def _kept(self, kind: Kind) -> tuple[list[Any], Any]:
        sql = f"""SELECT id, embedding FROM sightings WHERE kind = $kind
                  AND (fingerprint NOT NULL OR check_id NOT IN {GIVEN_IDS}) ORDER BY seen_at, rowid"""
        rows = self._store.query(sql, kind=kind, ids=json.dumps(list(self._replacing)))
        cells = np.frombuffer(base64.b64decode("".join(row[1] for row in rows)), np.int8)
        return [row[0] for row in rows], cells.reshape(-1, EMBEDDING_SIZE).astype(np.float32)

    def _opened(self, seen: Any) -> Iterator[tuple[Upload, str]]:
        if not isinstance(seen, str):
            yield seen
            return
        with self._store.connect() as database:
            sql = f"SELECT file, file_name, origin, fingerprint {SIGHTED} WHERE sightings.id = $id"
            rows, words = query(database, sql, id=seen), described(database, seen)
        for *file, key in rows:
            with suppress(InputError):
                fingerprint = StoredFile(self._store, key, "").open().data if key else b""
                yield replace(StoredFile(self._store, *file).open(), fingerprint=fingerprint), words
