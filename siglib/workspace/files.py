"""Uploads in the store, and their cached templates."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from siglib.errors import InputError
from siglib.readers import read_bytes
from siglib.reading import Upload
from siglib.signature import Kind, Signature
from siglib.verification.matchers import MATCHERS, template_of
from siglib.workspace.store import Store, write_whole


@dataclass(frozen=True)
class StoredFile:
    store: Store
    key: str
    name: str

    def open(self) -> Upload:
        try:
            return Upload(self.name, read_bytes(self.store.files / self.key))
        except InputError as error:
            raise InputError(f"{self.name}: the file is no longer in the workspace.") from error

    def signature(self) -> Signature:
        return self.open().decoded()

    def template(self, kind: Kind) -> Any:
        try:
            return MATCHERS[kind].template_type(**safetensors.numpy.load(self._cache_path(kind).read_bytes()))
        except (OSError, safetensors.SafetensorError):
            template = template_of(self.signature(), kind)
        with self.store.locked():
            if (self.store.files / self.key).exists():  # not erased in the meantime
                self.cache_template(kind, template)
        return template

    def cache_template(self, kind: Kind, template: Any) -> None:
        arrays = {name: np.array(array, order="C") for name, array in vars(template).items()}
        write_whole(self._cache_path(kind), safetensors.numpy.save(arrays))

    def _cache_path(self, kind: Kind) -> Path:
        return self.store.cache / f"{self.key}.{MATCHERS[kind].version}"
