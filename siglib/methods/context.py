"""What a method can ask of whoever runs it. On its own it reports to nobody and needs no workspace."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import DTypeLike, NDArray

from siglib.dataset import Sample
from siglib.errors import blaming
from siglib.signature import Pixels, Signature
from siglib.verification.matchers import Arrays

BATCH = 64


@dataclass(frozen=True)
class FeatureSet:
    name: str  # keys the cache, so it ends in a version
    compute: Callable[[Signature], NDArray[Any]]  # one vector, the same length every time
    dtype: DTypeLike = float  # pictures are kept as bytes


class RunContext:
    def __init__(self, cache: Path | None = None, checkpoints: Path | None = None) -> None:
        self._cache, self._checkpoints = cache, checkpoints
        self._known: dict[tuple[str, str], NDArray[Any]] = {}

    def progress(self, share: float, doing: str) -> None:
        """Call it at least every second or two: this is also where a job waits its turn."""

    def part(self, start: float, length: float, title: str = "") -> Callable[[float, str], None]:
        """A `progress` that runs from 0 to 1 within one stretch of the whole."""

        def progress(share: float, doing: str) -> None:
            self.progress(start + length * share, f"{title}: {doing}" if title else doing)

        return progress

    def inside(self, progress: Callable[[float, str], None]) -> "RunContext":
        """For a method that runs as a part of this one: it shares the caches, and reports to `progress` alone."""
        inner = RunContext(self._cache, self._checkpoints)
        vars(inner)["progress"] = progress
        return inner

    def curve(self, name: str, x: float, **values: float) -> None:
        """Add a point to the live chart `name`, one line per keyword. A smaller `x` than the last starts it over."""

    def picture(self, caption: str, pixels: Pixels) -> None:
        """Show a small picture while the run goes on, in place of any with the same caption."""

    def checkpoint(self, owner: str, name: str) -> Arrays | None:
        """What this or an earlier run saved, unless it is damaged."""
        try:
            path = self._checkpoints and self._checkpoints / f"{owner}.{name}"
            return safetensors.numpy.load(path.read_bytes()) if path else None
        except (OSError, safetensors.SafetensorError):
            return None

    def save_checkpoint(self, owner: str, name: str, arrays: Arrays | None) -> None:
        """`owner` is the digest of the signature, or the fingerprint of the dataset, that it was learnt from.

        It is erased with its owner, or by saving None. `name` must change with whatever would change the arrays.
        """
        if self._checkpoints is None:
            return
        path = self._checkpoints / f"{owner}.{name}"
        if arrays is None:
            path.unlink(missing_ok=True)
            return
        partial = path.with_name(f"{path.name}.{os.getpid()}")
        partial.write_bytes(safetensors.numpy.save({key: np.array(one, order="C") for key, one in arrays.items()}))
        os.replace(partial, path)

    def features(self, features: FeatureSet, samples: Sequence[Sample], until: float = 0.3) -> NDArray[Any]:
        """(samples, features), computed once per signature. Meanwhile progress runs up to `until`."""

        def fetch(sample: Sample) -> NDArray[Any]:
            key = (features.name, sample.digest)
            if key not in self._known:
                self._known[key] = self._cached_or_computed(features, sample)
            return self._known[key]

        rows: list[NDArray[Any]] = []
        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
            for start in range(0, len(samples), BATCH):
                self.progress(until * start / len(samples), "Computing features")
                rows += pool.map(fetch, samples[start : start + BATCH])
        return np.array(rows)

    def _cached_or_computed(self, features: FeatureSet, sample: Sample) -> NDArray[Any]:
        path = self._cache and self._cache / f"{sample.digest}.{features.name}"
        if path and path.exists() and (data := path.read_bytes()):
            return np.frombuffer(data, features.dtype)
        with blaming(sample.name):
            vector = np.asarray(features.compute(sample.load()), features.dtype)
        if path:
            path.write_bytes(vector.tobytes())  # one small write: a killed job leaves the file whole or empty
        return vector
