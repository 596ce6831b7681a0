"""Go through a folder's or zip's files: which are signatures, whose, and why the others are skipped."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from siglib.dataset import Sample, content_digest, natural_order
from siglib.errors import InputError
from siglib.readers import EXTENSIONS, decode
from siglib.readers.layouts import Placement, place_all
from siglib.readers.sources import Entry, is_hidden
from siglib.signature import Signature, source_of

BATCH = 32  # files in flight, which bounds memory


@dataclass(frozen=True)
class Found:
    sample: Sample
    layout: str
    synthetic: bool  # of an invented writer
    data: bytes


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


def survey(entries: list[Entry], check: Callable[[Signature], object]) -> Iterator[Found | Skipped]:
    """One result per entry, in natural order. `check` raises InputError for what is no usable signature."""
    entries = sorted(entries, key=lambda entry: natural_order(entry.path))
    places = place_all(entry.path for entry in entries if not _reason_by_name(entry.path))
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        for start in range(0, len(entries), BATCH):
            batch = entries[start : start + BATCH]
            yield from pool.map(lambda entry: _examine(entry, places.get(entry.path), check), batch)


def _reason_by_name(name: str) -> str | None:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or name[1:3] == ":/":
        return "its path leads out of the archive."
    if is_hidden(name):
        return "it is a hidden or system file."
    if path.suffix[1:].lower() not in EXTENSIONS:
        return "it is not named as an image or ink file."
    return None


def _examine(entry: Entry, place: Placement | None, check: Callable[[Signature], object]) -> Found | Skipped:
    if place is None:
        return Skipped(entry.path, _reason_by_name(entry.path) or "its name and folder do not say whose it is.")
    try:
        data = entry.read()
        signature = decode(data)
        check(signature)
    except InputError as error:
        return Skipped(entry.path, str(error))
    load, source = partial(_load, entry), source_of(signature)
    sample = Sample(place.writer, place.label, entry.path, signature.kind, content_digest(signature), load, source)
    return Found(sample, place.layout, signature.synthetic and not source, data)


def _load(entry: Entry) -> Signature:
    return decode(entry.read(), entry.path)
