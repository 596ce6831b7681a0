"""Go through a folder's or zip's files: which are signatures, whose, and why the others are skipped."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from siglib.dataset import Sample, content_digest, natural_order
from siglib.errors import InputError
from siglib.readers import EXTENSIONS, decode
from siglib.readers.layouts import Placement, place_all
from siglib.readers.sources import Entry, is_hidden
from siglib.signature import Kind, Signature, source_of

BATCH = 32  # files in flight, which bounds memory


@dataclass(frozen=True)
class Facts:
    """What takes decoding and checking a file to know."""

    sha256: str
    kind: Kind
    digest: str
    source: str | None
    synthetic: bool  # of an invented writer


@dataclass(frozen=True)
class Found:
    sample: Sample
    layout: str
    facts: Facts
    data: bytes


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


def survey(
    entries: list[Entry], check: Callable[[Signature], object], known: Mapping[str, Facts] | None = None
) -> Iterator[Found | Skipped]:
    """One result per entry, in natural order. `check` raises InputError for what is no usable signature."""
    entries = sorted(entries, key=lambda entry: natural_order(entry.path))
    places = place_all(entry.path for entry in entries if not _reason_by_name(entry.path))
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        for start in range(0, len(entries), BATCH):
            batch = entries[start : start + BATCH]
            yield from pool.map(lambda entry: _examine(entry, places.get(entry.path), check, known or {}), batch)


def _reason_by_name(name: str) -> str | None:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or name[1:3] == ":/":
        return "its path leads out of the archive."
    if is_hidden(name):
        return "it is a hidden or system file."
    if path.suffix[1:].lower() not in EXTENSIONS:
        return "it is not named as an image or ink file."
    return None


def _examine(
    entry: Entry, place: Placement | None, check: Callable[[Signature], object], known: Mapping[str, Facts]
) -> Found | Skipped:
    if place is None:
        return Skipped(entry.path, _reason_by_name(entry.path) or "its name and folder do not say whose it is.")
    try:
        data = entry.read()
        sha256 = hashlib.sha256(data).hexdigest()
        if not (facts := known.get(sha256)):
            signature = decode(data)
            check(signature)
            source = source_of(signature)
            facts = Facts(sha256, signature.kind, content_digest(signature), source, signature.synthetic and not source)
    except InputError as error:
        return Skipped(entry.path, str(error))
    sample = Sample(
        place.writer, place.label, entry.path, facts.kind, facts.digest, partial(_load, entry), facts.source
    )
    return Found(sample, place.layout, facts, data)


def _load(entry: Entry) -> Signature:
    return decode(entry.read(), entry.path)
