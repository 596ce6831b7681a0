"""What a method can ask of whoever runs it. On its own it reports to nobody and needs no workspace."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from siglib.dataset import Sample
from siglib.errors import blaming
from siglib.signature import Floats, Signature

BATCH = 64


@dataclass(frozen=True)
class FeatureSet:
    name: str  # keys the cache, so it ends in a version
    compute: Callable[[Signature], Floats]  # one vector, the same length every time


class RunContext:
    def __init__(self, cache: Path | None = None) -> None:
        self._cache = cache
        self._known: dict[tuple[str, str], Floats] = {}

    def progress(self, share: float, doing: str) -> None:
        """Call it at least every second or two: this is also where a job waits its turn."""

    def curve(self, name: str, x: float, **values: float) -> None:
        """Add a point to the live chart `name`, one line per keyword."""

    def features(self, features: FeatureSet, samples: Sequence[Sample], until: float = 0.3) -> Floats:
        """(samples, features), computed once per signature. Meanwhile progress runs up to `until`."""

        def fetch(sample: Sample) -> Floats:
            key = (features.name, sample.digest)
            if key not in self._known:
                self._known[key] = self._cached_or_computed(features, sample)
            return self._known[key]

        rows: list[Floats] = []
        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
            for start in range(0, len(samples), BATCH):
                self.progress(until * start / len(samples), "Computing features")
                rows += pool.map(fetch, samples[start : start + BATCH])
        return np.array(rows)

    def _cached_or_computed(self, features: FeatureSet, sample: Sample) -> Floats:
        path = self._cache and self._cache / f"{sample.digest}.{features.name}"
        if path and path.exists() and (data := path.read_bytes()):
            return np.frombuffer(data)
        with blaming(sample.name):
            vector = np.asarray(features.compute(sample.load()), float)
        if path:
            path.write_bytes(vector.tobytes())  # one small write: a killed job leaves the file whole or empty
        return vector
