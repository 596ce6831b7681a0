"""The table of sightings: where the signature of each kept check stood, and what finds it again."""

import base64
import hashlib
import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from siglib.detection.upload import Upload
from siglib.errors import InputError, WorkspaceError
from siglib.signature import Floats, Kind
from siglib.verification.reuse import EMBEDDING_SIZE, quantised_embeddings
from siglib.workspace.database import GIVEN_IDS, Connection, insert, query
from siglib.workspace.files import StoredFile
from siglib.workspace.store import Store, new_id, now

MAX_CAUGHT_UP = 100  # older checks at a time, which takes a few seconds
QUESTIONED = "JOIN check_inputs ON check_inputs.check_id = checks.id AND role = 'questioned'"
SIGHTED = f"FROM sightings JOIN checks ON checks.id = sightings.check_id {QUESTIONED}"


class Seen(str):
    """Words on an earlier sighting. History keeps which one that is, and not the words, which hold names."""

    __slots__ = ("place",)
    place: str

    def at(self, place: str) -> "Seen":
        self.place = place
        return self


@dataclass(frozen=True)
class NewSighting:
    place: str
    kind: Kind
    embedding: str
    fingerprint: Upload | None

    @classmethod
    def of(cls, upload: Upload) -> "NewSighting":
        embedding = base64.b64encode(quantised_embeddings(upload.signature)[0].tobytes()).decode()
        fingerprint = Upload("", upload.fingerprint) if upload.fingerprint else None
        return cls(place_of(upload), upload.signature.kind, embedding, fingerprint)


def place_of(upload: Upload) -> str:
    """The same for the same box in the same file."""
    origin = upload.origin
    spot = [origin.sha256, origin.page, *map(int, origin.box)] if origin else [upload.given_sha256]
    return hashlib.sha256(json.dumps(spot).encode()).hexdigest()[:16]


def record(store: Store, database: Connection, by_check: Mapping[str, NewSighting], replacing: Collection[str]) -> None:
    """One that takes the place of a replaced check's keeps that one's id and time, and so stays the first."""
    sql = f"SELECT place, id, seen_at FROM sightings WHERE check_id IN {GIVEN_IDS}"
    replaced = query(database, sql, ids=json.dumps(list(replacing))) if replacing else []
    inherited, rows = {place: (key, at) for place, key, at in replaced}, []
    for check, one in by_check.items():
        key, at = inherited.pop(one.place, (new_id(), now()))
        rows.append(
            (key, check, at, one.place, one.kind, one.embedding, one.fingerprint and store.keep(one.fingerprint))
        )
    insert(database, "sightings", rows)


def catch_up(store: Store, person_id: str | None) -> bool:
    """Enter a person's signatures from documents that format 4 kept, with no fingerprint. Returns whether any were."""
    sql = f"""SELECT checks.id, checked_at, file, file_name, origin FROM checks {QUESTIONED}
              WHERE person_id IS NOT DISTINCT FROM $person AND (origin->>'page') NOT NULL
              AND checks.id NOT IN (SELECT check_id FROM sightings) ORDER BY checked_at DESC LIMIT {MAX_CAUGHT_UP}"""
    rows = {}
    for check, at, *file in store.query(sql, person=person_id):
        with suppress(InputError):
            one = NewSighting.of(StoredFile(store, *file).open())
            rows[check] = (new_id(), check, at, one.place, one.kind, one.embedding, None)
    if not rows:
        return False
    with suppress(WorkspaceError), store.connect() as database:  # a full or read-only disk stops no check
        sql = f"SELECT id FROM checks WHERE id IN {GIVEN_IDS} EXCEPT SELECT check_id FROM sightings"
        insert(database, "sightings", [rows[check] for (check,) in query(database, sql, ids=json.dumps(list(rows)))])
    return True


def all_kept(store: Store, kind: Kind, replacing: Collection[str]) -> tuple[list[str], list[bool], Floats]:
    """Oldest first: each one's place, whether it has a fingerprint, and its embedding.

    A check that is being replaced still shows which document came first, but is nothing to tell the user of.
    """
    sql = f"""SELECT place, fingerprint NOT NULL AS printed, embedding FROM sightings
              WHERE kind = $kind AND (printed OR check_id NOT IN {GIVEN_IDS}) ORDER BY seen_at, rowid"""
    with store.connect() as database:
        columns = database.execute(sql, {"kind": kind, "ids": json.dumps(list(replacing))}).fetchnumpy()
    rows = np.frombuffer(base64.b64decode("".join(columns["embedding"])), np.int8).reshape(-1, EMBEDDING_SIZE)
    return columns["place"].tolist(), columns["printed"].tolist(), rows.astype(np.float32)


def kept_at(store: Store, place: str) -> Upload | None:
    """With its document's fingerprint. None if it has been deleted, or is damaged."""
    sql = f"""SELECT file, file_name, origin, fingerprint {SIGHTED} WHERE place = $place
              ORDER BY fingerprint IS NULL, seen_at LIMIT 1"""
    for *file, key in store.query(sql, place=place):
        with suppress(InputError):
            upload = StoredFile(store, *file).open()
            with suppress(InputError):
                return replace(upload, fingerprint=StoredFile(store, key, "").open().data) if key else upload
            return upload
    return None


def first_id(database: Connection, place: str) -> str | None:
    ((key,),) = query(database, "SELECT arg_min(id, seen_at) FROM sightings WHERE place = $place", place=place)
    return str(key) if key else None


def described(database: Connection, key: str | None) -> str:
    """Empty once its check is deleted."""
    sql = f"""SELECT coalesce(origin->>'file', file_name), origin->>'page', seen_at, if(task = 'verify', name, NULL)
              {SIGHTED} LEFT JOIN people ON people.id = person_id WHERE sightings.id = $id"""
    rows = query(database, sql, id=key) if key else []
    return where_and_when(*rows[0]) if rows else ""


def where_and_when(file: str, page: int | None, at: datetime, person: str | None) -> str:
    when = f"{at.replace(tzinfo=UTC).astimezone():%d %b %Y at %H:%M}"
    return f"{file}{f', page {page}' if page else ''}, checked{f' against {person}' if person else ''} on {when}"
