"""What a method can ask of whoever runs it. It needs no workspace."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from siglib.core.arrays import Arrays, packed, unpacked
from siglib.core.files import bytes_if_any, write_atomically
from siglib.dataset import Sample
from siglib.errors import blaming
from siglib.signature import Pixels, Signature

BATCH = 64
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Progress = Callable[[float, str], None]  # the share done, and what is being done
CacheKind = Literal["features", "checkpoints"]


@dataclass(frozen=True)
class FeatureSet:
    """A way to describe a signature, for `RunContext.features`.

    Parameters
    ----------
    name : str
        Keys the cache, so it ends in a version.
    compute : callable
        From a signature to one vector, of the same length every time.
    dtype : data-type, default float

    Examples
    --------
    >>> duration = FeatureSet("duration-1", lambda ink: np.array([ink.duration]))
    """

    name: str
    compute: Callable[[Signature], NDArray[Any]]
    dtype: DTypeLike = float


class RunContext:
    """Progress, caches and parallel work. A job and a cluster's worker each pass `train` a subclass.

    Parameters
    ----------
    cache, checkpoints : Path, optional
        Folders for features and for checkpoints. Without them, nothing outlasts the run.

    Examples
    --------
    >>> context = RunContext()
    >>> context.part(0.3, 0.7, "Fold 1")(0.5, "Fitting")  # reports 0.65, "Fold 1: Fitting"
    >>> context.curve("Loss by step", 10, Training=0.4)
    """

    def __init__(self, cache: Path | None = None, checkpoints: Path | None = None) -> None:
        self._folders: dict[CacheKind, Path | None] = {"features": cache, "checkpoints": checkpoints}
        self._known: dict[str, NDArray[Any]] = {}
        self.features_ready = 0.0  # by `clock`

    def clock(self) -> float:
        """In seconds. It stands still while a job waits its turn."""
        return time.monotonic()

    def progress(self, share: float, doing: str) -> None:
        """Report the `share` done, from 0 to 1. Call it every second or two: a job also waits its turn here."""

    def part(self, start: float, length: float, title: str = "") -> Progress:
        """A `progress` that runs from 0 to 1 while the whole goes from `start` to `start + length`."""
        return subprogress(self.progress, start, length, title)

    def inside(self, progress: Progress, *, charts: bool = False) -> Self:
        """For a part of this run: it shares the caches, reports to `progress`, and draws only with `charts`."""
        inner = copy(self)
        vars(inner)["progress"] = progress
        if not charts:
            vars(inner).update(dict.fromkeys(("curve", "picture"), lambda *_, **__: None))
        return inner

    def map(
        self, work: Callable[[Item, "RunContext"], Outcome], items: Sequence[Item], progress: Progress
    ) -> Iterator[Outcome]:
        """`work(item, context)` for each item, in order. On a cluster they are worked on side by side.

        Parameters
        ----------
        work, items : callable, sequence
            They must pickle, and share no state, such as a random generator.
        progress : callable
            Such as from `part`.

        Examples
        --------
        >>> list(RunContext().map(lambda fold, context: 2 * fold, [1, 2], progress=print))
        [2, 4]
        """
        for done, item in enumerate(items):
            yield work(item, self.inside(subprogress(progress, done / len(items), 1 / len(items)), charts=True))

    def curve(self, name: str, x: float, **values: float) -> None:
        """Add a point to the live chart `name`, one line per keyword. A smaller `x` than the last starts it over."""

    def picture(self, caption: str, pixels: Pixels) -> None:
        """Show a small picture while the run goes on, in place of any with the same caption."""

    def checkpoint(self, owner: str, name: str) -> Arrays | None:
        """What this or an earlier run saved, unless it is damaged."""
        return unpacked(*self.recall("checkpoints", [f"{owner}.{name}"])) or None

    def save_checkpoint(self, owner: str, name: str, arrays: Arrays | None) -> None:
        """Keep arrays to resume from.

        Parameters
        ----------
        owner : str
            The digest of the signature, or the fingerprint of the dataset, learnt from. They are erased with it.
        name : str
            Must change with whatever would change the arrays.
        arrays : dict of str to ndarray, or None to erase them

        Examples
        --------
        >>> context = RunContext(checkpoints=Path())
        >>> context.save_checkpoint("a1", "mean-1", {"mean": np.ones(2)})
        >>> context.checkpoint("a1", "mean-1")
        {'mean': array([1., 1.])}
        """
        self.keep("checkpoints", {f"{owner}.{name}": b"" if arrays is None else packed(arrays)})

    def features(self, features: FeatureSet, samples: Sequence[Sample], until: float = 0.3) -> NDArray[Any]:
        """A row for each sample, computed once per signature.

        Parameters
        ----------
        features, samples : FeatureSet, sequence of Sample
        until : float, default 0.3
            The share that progress reaches meanwhile.

        Examples
        --------
        >>> from siglib.synthetic import demo_dataset
        >>> duration = FeatureSet("duration-1", lambda ink: np.array([ink.duration]))
        >>> RunContext().features(duration, demo_dataset("ink").samples[:3]).shape
        (3, 1)
        """

        def computed(sample: Sample) -> bytes:
            with blaming(sample.name):
                return np.asarray(features.compute(sample.load()), features.dtype).tobytes()

        names = [f"{sample.digest}.{features.name}" for sample in samples]
        wanted = {name: sample for name, sample in zip(names, samples, strict=True) if name not in self._known}
        unknown = list(wanted)
        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
            for start in range(0, len(unknown), BATCH):
                self.progress(until * start / len(unknown), "Computing features")
                batch = unknown[start : start + BATCH]
                cached = dict(zip(batch, self.recall("features", batch), strict=True))
                missing = [name for name in batch if not cached[name]]
                fresh = dict(zip(missing, pool.map(computed, map(wanted.__getitem__, missing)), strict=True))
                self.keep("features", fresh)
                self._known |= {name: np.frombuffer(data, features.dtype) for name, data in (cached | fresh).items()}
        self.features_ready = self.clock()
        return np.array([self._known[name] for name in names])

    def recall(self, kind: CacheKind, names: Sequence[str]) -> list[bytes]:
        """Read cached files: empty bytes for those that are not there."""
        folder = self._folders[kind]
        return [bytes_if_any(folder / name) if folder else b"" for name in names]

    def keep(self, kind: CacheKind, files: Mapping[str, bytes]) -> None:
        """Write cached files, and erase those given as empty."""
        if folder := self._folders[kind]:
            for name, data in files.items():
                if data:
                    write_atomically(folder / name, data, durable=False)
                else:
                    (folder / name).unlink(missing_ok=True)


def subprogress(progress: Progress, start: float, length: float, title: str = "") -> Progress:
    return lambda share, doing: progress(start + length * share, f"{title}: {doing}" if title else doing)
