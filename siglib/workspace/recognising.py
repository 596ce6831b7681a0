"""Find a person's signatures among stored files that no check has put down to anyone."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from siglib.arrays import Arrays, bytes_if_any, unpacked
from siglib.errors import InputError
from siglib.parallel import in_processes, processes_for
from siglib.signature import Floats, Scan, Signature
from siglib.verification import sketches
from siglib.verification.decisions import NAMING_MARGINS, NO_MATCH_UP_TO, naming_threshold
from siglib.verification.gallery import Gallery
from siglib.verification.identification import identify_among
from siglib.verification.matchers import CODE_VERSION
from siglib.verification.turning import turned
from siglib.workspace.files import StoredFile
from siglib.workspace.people import Person, Reference
from siglib.workspace.preparing import FromCache
from siglib.workspace.store import Store

MAX_MISSES = 30  # in a row, going from the nearest embedding outwards
MAX_CHANCES = 300  # the bar rises with the files, as with people in an identification, but must stay within reach
WORTH_PROCESSES = 200  # files
EMBEDDING = f"embedding-{CODE_VERSION}-{sketches.VERSION}"


@dataclass(frozen=True)
class Recognised:
    """Keys of files."""

    theirs: set[str] = field(default_factory=set)
    perhaps: set[str] = field(default_factory=set)


def recognise(
    store: Store, person: Person, others: Sequence[Person], files: Collection[str], linked: Collection[str]
) -> Recognised:
    """The `linked` files are taken for theirs, unless they look like another's. The rest have to look like theirs."""
    own = Gallery({person.id: person.references}, FromCache(store))
    rivals = Gallery({other.id: other.references for other in others}, FromCache(store))
    found = Recognised()
    for key in linked:
        signature = _signature(store, key)
        rival = _score(signature, rivals)
        if rival <= NO_MATCH_UP_TO or rival < _score(signature, own):
            found.theirs.add(key)
    rest = [key for key in files if key not in linked] if person.references else []
    for nearest_first in _shortlists(store, person, rest):
        misses = 0
        for key in nearest_first:
            signature, misses = _signature(store, key), misses + 1
            score = _score(signature, own)
            evidence = score - NAMING_MARGINS[signature.kind] if signature else score
            if evidence >= naming_threshold(1) and _score(signature, rivals) < score:
                sure = evidence >= naming_threshold(min(len(rest), MAX_CHANCES))
                (found.theirs if sure else found.perhaps).add(key)
                misses = 0
            if misses >= MAX_MISSES:
                break
    return found


def _signature(store: Store, key: str) -> Signature | None:
    """A damaged file must not stand in the way of forgetting."""
    with suppress(InputError):
        return StoredFile(store, key, "").open().signature
    return None


def _score(signature: Signature | None, gallery: Gallery[Reference]) -> float:
    """Of the best candidate. Ink set against scans says too little to erase by."""
    with suppress(InputError):
        candidates = identify_among(signature, gallery).candidates if signature and gallery.people else ()
        return max((one.score for one in candidates if not one.as_pictures), default=-np.inf)
    return -np.inf


def _shortlists(store: Store, person: Person, files: list[str]) -> Iterator[list[str]]:
    """For each kind, its files by their distance from the nearest of the person's references."""
    if len(files) <= MAX_MISSES:
        yield files
        return
    own: dict[str, list[Floats]] = {}
    for reference in person.references:
        if signature := _signature(store, reference.file.key):
            own.setdefault(reference.kind, []).extend(_every_way_up(signature))
    rows = {kind: np.array(theirs) for kind, theirs in own.items()}
    apart: dict[str, dict[str, float]] = {kind: {} for kind in rows}
    for key, embeddings in _embeddings(store, files):
        for kind in embeddings.keys() & rows.keys():
            apart[kind][key] = np.square(rows[kind] - embeddings[kind]).sum(axis=1).min()
    for distances in apart.values():
        yield sorted(distances, key=distances.__getitem__)


def _every_way_up(signature: Signature) -> Iterator[Floats]:
    turns = [turned(signature, quarters) for quarters in (1, 2, 3)] if isinstance(signature, Scan) else []
    return chain.from_iterable(sketches.sketches_of(one, one.kind) for one in (signature, *turns))


def _embeddings(store: Store, files: list[str]) -> Iterator[tuple[str, Arrays]]:
    """Each is made once, and cached for as long as its file is kept."""
    missing = []
    for key in files:
        if cached := unpacked(bytes_if_any(store.cache / f"{key}.{EMBEDDING}")):
            yield key, cached
        else:
            missing.append(key)
    processes = processes_for(len(missing), worth_it=WORTH_PROCESSES)
    yield from zip(missing, in_processes(_embed, ((store.home, key) for key in missing), processes), strict=True)


def _embed(home: Path, key: str) -> Arrays:
    file = StoredFile(Store(home), key, "")

    def compute() -> Arrays:
        signature = file.signature()
        return {signature.kind: sketches.sketches_of(signature, signature.kind)[0].astype(np.float16)}

    with suppress(InputError):
        return file.cached(EMBEDDING, compute)
    return {}
