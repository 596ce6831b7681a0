"""Find a person's signatures among stored files that no check has put down to anyone."""

import base64
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from siglib.core.arrays import Arrays, unpacked
from siglib.core.files import bytes_if_any
from siglib.core.parallel import in_processes, processes_for
from siglib.errors import InputError
from siglib.scan.trace import turned
from siglib.signature import Scan, Signature
from siglib.verification.embeddings import EMBEDDING_SIZE, EMBEDDING_VERSION, Embedding, quantised_embeddings
from siglib.verification.gallery import Gallery
from siglib.verification.identification import identify_among
from siglib.verification.matchers import CODE_VERSION
from siglib.verification.thresholds import NAMING_MARGINS, NO_MATCH_UP_TO, naming_threshold
from siglib.workspace.people import Person, Reference
from siglib.workspace.people.cached_gallery import gallery_of
from siglib.workspace.store import Store
from siglib.workspace.store.database import GIVEN_IDS
from siglib.workspace.store.files import StoredFile

MAX_MISSES = 30  # in a row, going from the nearest embedding outwards
MAX_TRIALS = 300  # the bar rises with the files, as with people in an identification, but must stay within reach
WORTH_PROCESSES = 200  # files
CACHED_AS = f"embedding-{CODE_VERSION}-{EMBEDDING_VERSION}"
STORED_EMBEDDINGS = f"""SELECT file, kind, embedding FROM sightings JOIN check_inputs USING (check_id)
              WHERE role = 'questioned' AND file IN {GIVEN_IDS}"""


@dataclass(frozen=True)
class FoundFiles:
    """Keys of files."""

    theirs: set[str] = field(default_factory=set)
    perhaps: set[str] = field(default_factory=set)


def find_signatures_of(
    store: Store, person: Person, others: Sequence[Person], files: Collection[str], linked: Collection[str]
) -> FoundFiles:
    """The `linked` files are taken for theirs, unless they look like another's. The rest have to look like theirs."""
    own, everyone_else = gallery_of(store, [person]), gallery_of(store, others)
    found = FoundFiles()
    for key in linked:
        signature = _signature(store, key)
        others_score = _score(signature, everyone_else)
        if others_score <= NO_MATCH_UP_TO or others_score < _score(signature, own):
            found.theirs.add(key)
    rest = [key for key in files if key not in linked] if own.people else []
    for nearest_first in _shortlists(store, person, rest):
        misses = 0
        for key in nearest_first:
            signature, misses = _signature(store, key), misses + 1
            score = _score(signature, own)
            evidence = score - NAMING_MARGINS[signature.kind] if signature else score
            if evidence >= naming_threshold(1) and _score(signature, everyone_else) < score:
                sure = evidence >= naming_threshold(min(len(rest), MAX_TRIALS))
                (found.theirs if sure else found.perhaps).add(key)
                misses = 0
            if misses >= MAX_MISSES:
                break
    return found


def _signature(store: Store, key: str) -> Signature | None:
    """A damaged file must not stand in the row of forgetting."""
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
    known = dict(_embeddings(store, files))
    references = list(filter(None, (_signature(store, one.file.key) for one in person.references)))
    for kind in {reference.kind for reference in references}:
        keys = [key for key in known if kind in known[key]]
        rows = np.array([known[key][kind] for key in keys], np.float32).reshape(-1, EMBEDDING_SIZE)
        own = (row for one in references if one.kind == kind for row in _rotated_embeddings(one))
        yield [keys[at] for at in np.argsort(np.min([np.square(rows - row).sum(axis=1) for row in own], axis=0))]


def _rotated_embeddings(signature: Signature) -> Embedding:
    rotations = [turned(signature, quarters) for quarters in (1, 2, 3)] if isinstance(signature, Scan) else []
    return np.concatenate([quantised_embeddings(one) for one in (signature, *rotations)])


def _embeddings(store: Store, files: list[str]) -> Iterator[tuple[str, Arrays]]:
    """Under its kind. A check keeps its questioned signature's. The rest are made once, and cached."""
    stored = {key: (kind, cell) for key, kind, cell in store.query(STORED_EMBEDDINGS, ids=files)}
    missing = []
    for key in files:
        if key in stored:
            yield key, {stored[key][0]: np.frombuffer(base64.b64decode(stored[key][1]), np.int8)}
        elif cached := unpacked(bytes_if_any(store.cache / f"{key}.{CACHED_AS}")):
            yield key, cached
        else:
            missing.append(key)
    processes = processes_for(len(missing), worth_it=WORTH_PROCESSES)
    yield from zip(missing, in_processes(_embed, ((store, key) for key in missing), processes), strict=True)


def _embed(store: Store, key: str) -> Arrays:
    file = StoredFile(store, key, "")

    def compute() -> Arrays:
        signature = file.signature()
        return {signature.kind: quantised_embeddings(signature)[0]}

    with suppress(InputError):
        return file.cached(CACHED_AS, compute)
    return {}
