"""Know a signature again, so that one that is pasted on a second document is a copy there.

An occurrence is a signature at its place: a file, or a box on a page. The `sightings` table holds each kept check's.
"""

import base64
import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

import numpy as np

from siglib.detection.boxes import shared
from siglib.detection.fingerprint import Spot, same_spot
from siglib.detection.upload import Upload
from siglib.errors import InputError, WorkspaceError
from siglib.signature import Floats, Kind, Signature
from siglib.verification.embeddings import EMBEDDING_SIZE, quantised_embeddings
from siglib.verification.matchers import built_in_matcher, is_copy, template_of
from siglib.verification.model import outline_model
from siglib.verification.verdict import Verdict
from siglib.workspace.people import Person
from siglib.workspace.store import Store, new_id, now
from siglib.workspace.store.database import GIVEN_IDS, Connection, insert, query, scalars
from siglib.workspace.store.files import StoredFile

MAX_BACKFILLED = 100  # older checks at a time, which takes a few seconds
QUESTIONED = "JOIN check_inputs ON check_inputs.check_id = checks.id AND role = 'questioned'"
WITH_CHECKS = f"FROM sightings JOIN checks ON checks.id = sightings.check_id {QUESTIONED}"

# Between embeddings: the distances within which most copies lie, and nearly all, and the worst that was seen.
DISTANCES: dict[Kind, tuple[float, float, float]] = {"scan": (110, 220, 320), "ink": (25, 50, 60)}
MAX_SHORTLIST = 1000
MAX_MISSES, MAX_MISSES_FOR_A_NOTE = 8, 2  # near embeddings that prove to be of other signatures
MAX_LOADED = 300  # signatures in memory, ready to be compared

SAME_SHEET = (
    "One sheet that was scanned anew, stamped or written on counts as another document too. "
    "If that is the case here, delete the earlier check from History and check this one again."
)


class OccurrenceText(str):
    """Words on an earlier occurrence. History keeps which one that is, and not the words, which hold names."""

    place: str
    in_another_file: bool

    @classmethod
    def of(cls, words: str, place: str, *, in_another_file: bool = False) -> "OccurrenceText":
        text = cls(words)
        text.place, text.in_another_file = place, in_another_file
        return text


@dataclass(frozen=True)
class Occurrence:
    place: str
    kind: Kind
    embedding: str
    fingerprint: Upload | None

    @classmethod
    def of(cls, upload: Upload) -> "Occurrence":
        embedding = base64.b64encode(quantised_embeddings(upload.signature)[0].tobytes()).decode()
        fingerprint = Upload("", upload.fingerprint) if upload.fingerprint else None
        return cls(_place_of(upload), upload.signature.kind, embedding, fingerprint)


@dataclass
class _EmbeddingIndex:
    """Occurrences of one kind, oldest first."""

    places: list[str]
    fingerprinted: list[bool]  # whether each has its document's fingerprint
    rows: Floats  # with room for more

    def __post_init__(self) -> None:
        self._squares = np.einsum("ij,ij->i", self.rows, self.rows)

    def add(self, place: str, fingerprinted: bool, embedding: Floats) -> None:
        if (count := len(self.places)) == len(self.rows):
            self.rows = np.pad(self.rows, [(0, count + 1), (0, 0)])
            self._squares = np.pad(self._squares, (0, count + 1))
        self.rows[count], self._squares[count] = embedding, embedding @ embedding
        self.places.append(place)
        self.fingerprinted.append(fingerprinted)

    def near(self, queries: Floats, radius: float) -> list[tuple[float, str, bool, int]]:
        """Nearest first: distance, place, whether it has a fingerprint, and age."""
        rows, squares = self.rows[: len(self.places)], self._squares[: len(self.places)]
        distance = np.sqrt(np.min([squares - 2 * (rows @ row) + row @ row for row in queries], axis=0).clip(0))
        within = np.flatnonzero(distance < radius)
        if len(within) > MAX_SHORTLIST:
            within = np.sort(np.argpartition(distance, MAX_SHORTLIST)[:MAX_SHORTLIST])
        order = within[np.argsort(distance[within], kind="stable")].tolist()
        return [(distance[at], self.places[at], self.fingerprinted[at], at) for at in order]


class ReuseDetector:
    """What History holds, and what this object has judged itself, whether that is kept or not."""

    def __init__(self, store: Store, replacing: Collection[str] = ()) -> None:
        self._store, self._replacing = store, replacing
        self._indexes: dict[Kind, _EmbeddingIndex] = {}
        self._judged: dict[Kind, list[tuple[str, bool, Floats]]] = {"scan": [], "ink": []}
        self._descriptions: dict[str, str] = {}  # by place, as are the next two
        self._extracted: dict[str, Upload] = {}
        self._loaded: dict[str, Signature] = {}
        self._backfilled: set[str | None] = set()

    def judge(self, verdict: Verdict, questioned: Upload, person: Person | None = None) -> Verdict:
        """`verdict` as it stands, given where its signature has been seen before.

        The first document that a signature was seen on keeps its verdict, and on any other it is a copy. Where it
        cannot be told whether there are two documents, there is a note. A rejection stays one.
        """
        person_id = person.id if person else None
        if questioned.origin and person_id not in self._backfilled:
            self._backfilled.add(person_id)
            if _backfill(self._store, person_id):
                self._indexes.pop("scan", None)
        # A co-signer's stamp or a letterhead is on many documents, and is not the claimed person's concern.
        # Nor can one simple mark be told from a copy of another.
        needless = verdict.decision == "copy" or verdict.unrelated or verdict.too_simple
        first = None if needless else self._first_place(questioned)
        judged = self._with_earlier(verdict, questioned, first) if first else verdict
        self._remember(questioned, person)
        return judged

    def _with_earlier(self, verdict: Verdict, questioned: Upload, first: str) -> Verdict:
        earlier = self._upload(first) if questioned.origin else None
        same = same_place(questioned, earlier) if earlier else None
        if same or not (where := self._where(first)):
            return verdict
        if earlier is None or same is None or verdict.decision == "no match":
            return replace(verdict, notes=(OccurrenceText.of(seen_before(where), first), *verdict.notes))
        seen_on = OccurrenceText.of(where, first, in_another_file=earlier.given_sha256 != questioned.given_sha256)
        notes = (SAME_SHEET, *verdict.notes) if seen_on.in_another_file else verdict.notes
        return replace(verdict, decision="copy", seen_on=seen_on, notes=notes, advice=())

    def _first_place(self, questioned: Upload) -> str | None:
        """Of the oldest occurrence of this very signature, on a document that can be compared if there is any."""
        signature, own = questioned.signature, _place_of(questioned)
        *distances, radius = DISTANCES[signature.kind]
        max_misses = MAX_MISSES if questioned.origin else MAX_MISSES_FOR_A_NOTE
        first, best, others = None, (True, np.inf), set[str]()
        for distance, place, fingerprinted, age in self._index(signature.kind).near(_embeddings(signature), radius):
            if len(others) >= np.interp(distance, distances, (max_misses, 1)):
                break
            rank = (not (fingerprinted or place == own), age)
            if rank < best and place not in others:  # so of a thousand copies only a few are compared
                if place == own or self._is_copy(signature, place):
                    first, best = place, rank
                else:
                    others.add(place)
        return first

    def _is_copy(self, signature: Signature, place: str) -> bool:
        with suppress(InputError):
            if earlier := self._signature(place, partial(self._read, place)):
                return _same_signature(signature, earlier)
        return False

    def _read(self, place: str) -> Signature | None:
        upload = self._upload(place)
        return replace(upload).signature if upload else None  # of a copy, since an upload holds on to its signature

    def _upload(self, place: str) -> Upload | None:
        return self._extracted.get(place) or _stored_upload(self._store, place)

    def _signature(self, place: str, read: Callable[[], Signature | None]) -> Signature | None:
        if signature := self._loaded.pop(place, None) or read():
            self._loaded[place] = signature
            if len(self._loaded) > MAX_LOADED:
                del self._loaded[next(iter(self._loaded))]
        return signature

    def _where(self, place: str) -> str:
        """Empty if its check has just been deleted."""
        with self._store.connect() as database:
            return describe_occurrence(database, first_occurrence(database, place)) or self._descriptions.get(place, "")

    def _remember(self, questioned: Upload, person: Person | None) -> None:
        signature, origin, place = questioned.signature, questioned.origin, _place_of(questioned)
        if place in self._descriptions:
            return
        file, page = (origin.file, origin.page) if origin else (questioned.name, None)
        self._descriptions[place] = _where_and_when(file, page, now(), person.name if person else None)
        if origin:  # a bare signature may be a large photo, and can only ever lead to a note
            self._extracted[place] = replace(questioned)
        self._signature(place, lambda: signature)
        occurrence = (place, bool(questioned.fingerprint), _embeddings(signature)[0])
        self._index(signature.kind).add(*occurrence)
        self._judged[signature.kind].append(occurrence)

    def _index(self, kind: Kind) -> _EmbeddingIndex:
        if kind not in self._indexes:
            self._indexes[kind] = _EmbeddingIndex(*_stored_embeddings(self._store, kind, self._replacing))
            for occurrence in self._judged[kind]:
                self._indexes[kind].add(*occurrence)
        return self._indexes[kind]


def insert_occurrences(
    store: Store, database: Connection, by_check: Mapping[str, Occurrence], replacing: Collection[str]
) -> None:
    """One that takes the place of a replaced check's keeps that one's id and time, and so stays the first."""
    sql = f"SELECT place, id, seen_at FROM sightings WHERE check_id IN {GIVEN_IDS}"
    replaced = query(database, sql, ids=replacing) if replacing else []
    inherited, rows = {place: (key, at) for place, key, at in replaced}, []
    for check, one in by_check.items():
        key, at = inherited.pop(one.place, (new_id(), now()))
        fingerprint = one.fingerprint and store.keep(one.fingerprint)
        rows.append((key, check, at, one.place, one.kind, one.embedding, fingerprint))
    insert(database, "sightings", rows)


def first_occurrence(database: Connection, place: str) -> str | None:
    (key,) = scalars(database, "SELECT arg_min(id, seen_at) FROM sightings WHERE place = $place", place=place)
    return str(key) if key else None


def describe_occurrence(database: Connection, key: str | None) -> str:
    """Empty once its check is deleted."""
    sql = f"""SELECT coalesce(origin->>'file', file_name), origin->>'page', seen_at, if(task = 'verify', name, NULL)
              {WITH_CHECKS} LEFT JOIN people ON people.id = person_id WHERE sightings.id = $id"""
    rows = query(database, sql, id=key) if key else []
    return _where_and_when(*rows[0]) if rows else ""


def _same_signature(first: Signature, second: Signature) -> bool:
    """By the built-in matchers, and for scans without the network, which has no say in it."""
    matcher = outline_model().matcher if first.kind == "scan" else built_in_matcher("ink")
    return is_copy(matcher, template_of(first, matcher), template_of(second, matcher))


def same_place(first: Upload, second: Upload) -> bool | None:
    """None if that cannot be told: one is a bare signature, or they are of two files and a fingerprint is lacking."""
    if not (first.origin and second.origin):
        return None
    ours, theirs = first.origin, second.origin
    if ours.sha256 == theirs.sha256:  # a box that the user drew differs from the one that was found
        return ours.page == theirs.page and max(shared(ours.box, theirs.box), shared(theirs.box, ours.box)) > 0.5
    if not (first.fingerprint and second.fingerprint):
        return None
    return same_spot(
        Spot.of(first.fingerprint, ours.page, ours.box), Spot.of(second.fingerprint, theirs.page, theirs.box)
    )


def seen_before(where: str) -> str:
    return f"This very signature has been seen before: {where}."


def _place_of(upload: Upload) -> str:
    """The same for the same box in the same file."""
    origin = upload.origin
    spot = [origin.sha256, origin.page, *map(int, origin.box)] if origin else [upload.given_sha256]
    return hashlib.sha256(json.dumps(spot).encode()).hexdigest()[:16]


def _backfill(store: Store, person_id: str | None) -> bool:
    """Enter a person's signatures from documents that format 4 kept, with no fingerprint. Returns whether any were."""
    sql = f"""SELECT checks.id, checked_at, file, file_name, origin FROM checks {QUESTIONED}
              WHERE person_id IS NOT DISTINCT FROM $person AND (origin->>'page') NOT NULL
              AND checks.id NOT IN (SELECT check_id FROM sightings) ORDER BY checked_at DESC LIMIT {MAX_BACKFILLED}"""
    rows = {}
    for check, at, *file in store.query(sql, person=person_id):
        with suppress(InputError):
            one = Occurrence.of(StoredFile(store, *file).open())
            rows[check] = (new_id(), check, at, one.place, one.kind, one.embedding, None)
    if not rows:
        return False
    with suppress(WorkspaceError), store.connect() as database:  # a full or read-only disk stops no check
        sql = f"SELECT id FROM checks WHERE id IN {GIVEN_IDS} EXCEPT SELECT check_id FROM sightings"
        insert(database, "sightings", [rows[check] for check in scalars(database, sql, ids=rows)])
    return True


def _stored_embeddings(store: Store, kind: Kind, replacing: Collection[str]) -> tuple[list[str], list[bool], Floats]:
    """Oldest first: each one's place, whether it has a fingerprint, and its embedding.

    A check that is being replaced still shows which document came first, but is nothing to tell the user of.
    """
    sql = f"""SELECT place, fingerprint NOT NULL AS fingerprinted, embedding FROM sightings
              WHERE kind = $kind AND (fingerprinted OR check_id NOT IN {GIVEN_IDS}) ORDER BY seen_at, rowid"""
    with store.connect() as database:
        columns = database.execute(sql, {"kind": kind, "ids": json.dumps(list(replacing))}).fetchnumpy()
    rows = np.frombuffer(base64.b64decode("".join(columns["embedding"])), np.int8).reshape(-1, EMBEDDING_SIZE)
    return columns["place"].tolist(), columns["fingerprinted"].tolist(), rows.astype(np.float32)


def _stored_upload(store: Store, place: str) -> Upload | None:
    """With its document's fingerprint. None if it has been deleted, or is damaged."""
    sql = f"""SELECT file, file_name, origin, fingerprint {WITH_CHECKS} WHERE place = $place
              ORDER BY fingerprint IS NULL, seen_at LIMIT 1"""
    for *file, key in store.query(sql, place=place):
        with suppress(InputError):
            upload = StoredFile(store, *file).open()
            with suppress(InputError):
                return replace(upload, fingerprint=StoredFile(store, key, "").open().data) if key else upload
            return upload
    return None


def _where_and_when(file: str, page: int | None, at: datetime, person: str | None) -> str:
    on_page = f", page {page}" if page else ""
    against = f" against {person}" if person else ""
    return f"{file}{on_page}, checked{against} on {at.replace(tzinfo=UTC).astimezone():%d %b %Y at %H:%M}"


def _embeddings(signature: Signature) -> Floats:
    return quantised_embeddings(signature).astype(np.float32)
