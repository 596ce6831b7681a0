"""Know a signature again, so that one that is pasted on a second document is a copy there."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.signature import Floats, Kind, Signature
from siglib.verification.reuse import is_copy, quantised_embeddings, same_place
from siglib.verification.verdict import Verdict
from siglib.workspace.people import Person
from siglib.workspace.sighted import Seen, all_kept, catch_up, described, first_id, kept_at, place_of, where_and_when
from siglib.workspace.store import Store, now

# Between embeddings: the distances within which most copies lie, and nearly all, and the worst that was seen.
DISTANCES: dict[Kind, tuple[float, float, float]] = {"scan": (110, 220, 320), "ink": (25, 50, 60)}
MAX_SHORTLIST = 1000
MAX_MISSES, MAX_MISSES_FOR_A_NOTE = 8, 2  # near embeddings that prove to be of other signatures
MAX_HELD = 300  # signatures in memory, ready to be compared

SAME_SHEET = (
    "One sheet that was scanned anew, stamped or written on counts as another document too. "
    "If that is the case here, delete the earlier check from History and check this one again."
)


def seen_before(where: str) -> str:
    return f"This very signature has been seen before: {where}."


@dataclass
class _Shelf:
    """Sightings of one kind, oldest first."""

    places: list[str]
    printed: list[bool]  # whether each has its document's fingerprint
    rows: Floats  # with room for more

    def __post_init__(self) -> None:
        self._squares = np.einsum("ij,ij->i", self.rows, self.rows)

    def add(self, place: str, printed: bool, embedding: Floats) -> None:
        if (count := len(self.places)) == len(self.rows):
            self.rows, self._squares = (
                np.pad(self.rows, [(0, count + 1), (0, 0)]),
                np.pad(self._squares, (0, count + 1)),
            )
        self.rows[count], self._squares[count] = embedding, embedding @ embedding
        self.places.append(place)
        self.printed.append(printed)

    def near(self, ways: Floats, reach: float) -> list[tuple[float, str, bool, int]]:
        """Nearest first: distance, place, whether it has a fingerprint, and age."""
        rows, squares = self.rows[: len(self.places)], self._squares[: len(self.places)]
        apart = np.sqrt(np.min([squares - 2 * (rows @ way) + way @ way for way in ways], axis=0).clip(0))
        within = np.flatnonzero(apart < reach)
        if len(within) > MAX_SHORTLIST:
            within = np.sort(np.argpartition(apart, MAX_SHORTLIST)[:MAX_SHORTLIST])
        order = within[np.argsort(apart[within], kind="stable")].tolist()
        return [(apart[at], self.places[at], self.printed[at], at) for at in order]


class Sightings:
    """What History holds, and what this object has judged itself, whether that is kept or not."""

    def __init__(self, store: Store, replacing: Collection[str] = ()) -> None:
        self._store, self._replacing = store, replacing
        self._shelves: dict[Kind, _Shelf] = {}
        self._judged: dict[Kind, list[tuple[str, bool, Floats]]] = {"scan": [], "ink": []}
        self._words: dict[str, str] = {}  # by place, as are the next two
        self._lifted: dict[str, Upload] = {}
        self._held: dict[str, Signature] = {}
        self._caught_up: set[str | None] = set()

    def judge(self, verdict: Verdict, questioned: Upload, person: Person | None = None) -> Verdict:
        """`verdict` as it stands, given where its signature has been seen before.

        The first document that a signature was seen on keeps its verdict, and on any other it is a copy. Where it
        cannot be told whether there are two documents, there is a note. A rejection stays one.
        """
        person_id = person.id if person else None
        if questioned.origin and person_id not in self._caught_up:
            self._caught_up.add(person_id)
            if catch_up(self._store, person_id):
                self._shelves.pop("scan", None)
        # A co-signer's stamp or a letterhead is on many documents, and is not the claimed person's concern.
        # Nor can one simple mark be told from a copy of another.
        needless = verdict.decision == "copy" or verdict.unrelated or verdict.too_simple
        first = None if needless else self._first_place(questioned)
        judged = self._given(verdict, questioned, first) if first else verdict
        self._remember(questioned, person)
        return judged

    def _given(self, verdict: Verdict, questioned: Upload, first: str) -> Verdict:
        earlier = self._upload(first) if questioned.origin else None
        same = same_place(questioned, earlier) if earlier else None
        if same or not (where := self._where(first)):
            return verdict
        if earlier is None or same is None or verdict.decision == "no match":
            return replace(verdict, notes=(Seen(seen_before(where)).at(first), *verdict.notes))
        notes = () if earlier.given_sha256 == questioned.given_sha256 else (SAME_SHEET,)
        return replace(verdict, decision="copy", seen_on=Seen(where).at(first), notes=notes + verdict.notes, advice=())

    def _first_place(self, questioned: Upload) -> str | None:
        """Of the oldest sighting of this very signature, on a document that can be compared if there is any."""
        signature, own = questioned.signature, place_of(questioned)
        *distances, reach = DISTANCES[signature.kind]
        most = MAX_MISSES if questioned.origin else MAX_MISSES_FOR_A_NOTE
        first, best, others = None, (True, np.inf), set[str]()
        for apart, place, printed, age in self._shelf(signature.kind).near(_ways(signature), reach):
            if len(others) >= np.interp(apart, distances, (most, 1)):
                break
            rank = (not (printed or place == own), age)
            if rank < best and place not in others:  # so of a thousand copies only a few are compared
                if place == own or self._is_copy(signature, place):
                    first, best = place, rank
                else:
                    others.add(place)
        return first

    def _is_copy(self, signature: Signature, place: str) -> bool:
        with suppress(InputError):
            if earlier := self._signature(place, partial(self._read, place)):
                return is_copy(signature, earlier)
        return False

    def _read(self, place: str) -> Signature | None:
        upload = self._upload(place)
        return replace(upload).signature if upload else None  # of a twin, since an upload holds on to its signature

    def _upload(self, place: str) -> Upload | None:
        return self._lifted.get(place) or kept_at(self._store, place)

    def _signature(self, place: str, read: Callable[[], Signature | None]) -> Signature | None:
        if signature := self._held.pop(place, None) or read():
            self._held[place] = signature
            if len(self._held) > MAX_HELD:
                del self._held[next(iter(self._held))]
        return signature

    def _where(self, place: str) -> str:
        """Empty if its check has just been deleted."""
        with self._store.connect() as database:
            return described(database, first_id(database, place)) or self._words.get(place, "")

    def _remember(self, questioned: Upload, person: Person | None) -> None:
        signature, origin, place = questioned.signature, questioned.origin, place_of(questioned)
        if place in self._words:
            return
        file, page = (origin.file, origin.page) if origin else (questioned.name, None)
        self._words[place] = where_and_when(file, page, now(), person.name if person else None)
        if origin:  # a bare signature may be a large photo, and can only ever lead to a note
            self._lifted[place] = replace(questioned)
        self._signature(place, lambda: signature)
        sighting = (place, bool(questioned.fingerprint), _ways(signature)[0])
        self._shelf(signature.kind).add(*sighting)
        self._judged[signature.kind].append(sighting)

    def _shelf(self, kind: Kind) -> _Shelf:
        if kind not in self._shelves:
            self._shelves[kind] = _Shelf(*all_kept(self._store, kind, self._replacing))
            for sighting in self._judged[kind]:
                self._shelves[kind].add(*sighting)
        return self._shelves[kind]


def _ways(signature: Signature) -> Floats:
    return quantised_embeddings(signature).astype(np.float32)
