"""Enrolled references, as identification wants them, from the workspace's caches."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from siglib.signature import Floats, Kind
from siglib.verification import sketches
from siglib.verification.matchers import CODE_VERSION
from siglib.verification.trained import ChosenModel
from siglib.workspace.database import query
from siglib.workspace.index import PREFIX, index_bytes, read_index
from siglib.workspace.people import Reference
from siglib.workspace.store import Store
from siglib.writing import write_whole

WORTH_SAVING = 100  # new sketches; fewer are made again faster than the index is written


class FromCache:
    distinct = True  # enrolling leaves copies out

    def __init__(self, store: Store) -> None:
        self._store = store

    def template(self, reference: Reference, kind: Kind) -> Any:
        return reference.file.template(kind)

    def features(self, reference: Reference, model: ChosenModel) -> Floats:
        return reference.file.features(model)

    def sketches(self, references: Sequence[Reference], kind: Kind) -> Floats:
        path = self._store.cache / f"{PREFIX}{kind}-{CODE_VERSION}-{sketches.VERSION}"
        rows = read_index(path)
        missing = {one.file.key: one for one in references if one.file.key not in rows}
        rows |= {key: self._sketch(one, kind) for key, one in missing.items()}
        if len(missing) >= WORTH_SAVING:
            with self._store.connect() as database, suppress(OSError):  # not of anyone who has been forgotten meanwhile
                enrolled = (key for (key,) in query(database, "SELECT file FROM enrolments"))
                write_whole(path, index_bytes({key: rows[key] for key in enrolled if key in rows}))
        return np.array([rows[one.file.key] for one in references], np.float32)

    def _sketch(self, reference: Reference, kind: Kind) -> Floats:
        template = self.template(reference, kind)
        return np.asarray(sketches.sketches(template.trace if kind == "ink" else template.outline)[0], np.float16)
