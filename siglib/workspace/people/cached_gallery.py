"""Enrolled references, as identification wants them, from the workspace's caches."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from siglib.core.files import write_atomically
from siglib.core.parallel import in_processes, processes_for
from siglib.errors import InputError
from siglib.signature import Floats, Kind
from siglib.verification import embeddings
from siglib.verification.gallery import Gallery
from siglib.verification.matchers import CODE_VERSION, MATCHER_TYPES, built_in_matcher
from siglib.verification.trained import FeatureModel
from siglib.workspace.people import Person, Reference
from siglib.workspace.store import Store
from siglib.workspace.store.database import scalars
from siglib.workspace.store.files import StoredFile
from siglib.workspace.store.layout import INDEX_PREFIX, index_bytes, read_index

WORTH_SAVING = 100  # new embeddings; fewer are made again faster than the index is written
WORTH_PROCESSES = 200  # files


def gallery_of(store: Store, people: Sequence[Person]) -> Gallery[Reference]:
    """By their ids, and without the references that can no longer be checked."""
    prepared = CachedFeatures(store)
    refused = prepared.refused([one for person in people for one in person.references])
    usable = {person.id: [one for one in person.references if one.file.key not in refused] for person in people}
    return Gallery(usable, prepared)


class CachedFeatures:
    distinct = True  # enrolling leaves copies out

    def __init__(self, store: Store) -> None:
        self._store = store

    def template(self, reference: Reference, kind: Kind) -> Any:
        return reference.file.template(kind)

    def features(self, reference: Reference, model: FeatureModel) -> Floats:
        return reference.file.features(model)

    def embeddings(self, references: Sequence[Reference], kind: Kind) -> Floats:
        rows = self._embedded(references, kind)
        for file in (one.file for one in references if one.file.key not in rows):
            rows[file.key] = _embedding(file, kind)  # which raises the reason
        return np.array([rows[one.file.key] for one in references], np.float32)

    def refused(self, references: Sequence[Reference]) -> set[str]:
        """The keys of those that are whole and can no longer be checked. One with a template or an embedding can."""
        cached = set(os.listdir(self._store.cache)) if self._store.cache.is_dir() else set()  # noqa: PTH208
        refused = set()
        for kind in MATCHER_TYPES:
            own = [one for one in references if one.kind == kind]
            if untried := [one for one in own if f"{one.file.key}.{built_in_matcher(kind).version}" not in cached]:
                rows = self._embedded(untried, kind)
                refused |= {one.file.key for one in untried if one.file.key not in rows and one.file.refusal(kind)}
        return refused

    def _embedded(self, references: Sequence[Reference], kind: Kind) -> dict[str, Floats]:
        """The index, with each of `references` that can be embedded."""
        path = self._store.cache / f"{INDEX_PREFIX}{kind}-{CODE_VERSION}-{embeddings.EMBEDDING_VERSION}"
        rows = read_index(path)
        missing = list({one.file.key: one.file for one in references if one.file.key not in rows}.values())
        slow = sum(not file.has_template(kind) for file in missing)
        processes = processes_for(slow, worth_it=WORTH_PROCESSES)
        made = zip(missing, in_processes(_embedding_if_any, ((file, kind) for file in missing), processes), strict=True)
        fresh = {file.key: row for file, row in made if row is not None}
        rows |= fresh
        if len(fresh) >= WORTH_SAVING and not self._store.read_only:
            with self._store.connect() as database, suppress(OSError):  # not of anyone who has been forgotten meanwhile
                enrolled = scalars(database, "SELECT file FROM enrolments")
                write_atomically(path, index_bytes({key: rows[key] for key in enrolled if key in rows}))
        return rows


def _embedding(file: StoredFile, kind: Kind) -> Floats:
    """It needs no network, so no template is made for it."""
    if not file.has_template(kind):
        return np.asarray(embeddings.embeddings_of(file.signature(), kind)[0], np.float16)
    template = file.template(kind)
    return np.asarray(embeddings.embed(template.trace if kind == "ink" else template.outline)[0], np.float16)


def _embedding_if_any(file: StoredFile, kind: Kind) -> Floats | None:
    with suppress(InputError):
        return _embedding(file, kind)
    return None
