"""Go through a folder's or zip's files: which are signatures, whose, and why the others are skipped."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from siglib.dataset import Sample, content_digest, natural_order
from siglib.errors import InputError
from siglib.parallel import in_processes, processes_for
from siglib.readers import EXTENSIONS, decode
from siglib.readers.layouts import place_all
from siglib.readers.sources import Entry, is_hidden
from siglib.signature import Kind, Signature, source_of

BATCH_FILES, BATCH_BYTES = 256, 50_000_000  # in flight, which bounds memory
WORTH_PROCESSES = 200  # files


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
    entries, known = sorted(entries, key=lambda entry: natural_order(entry.path)), known or {}
    places = place_all(entry.path for entry in entries if not _reason_by_name(entry.path))
    processes = processes_for(len(places) - len(known), worth_it=WORTH_PROCESSES)
    for batch in _batches(entries):
        contents = [_content(entry, placed=entry.path in places) for entry in batch]
        fresh = [(*one, check) for one in contents if isinstance(one, tuple) and one[0] not in known]
        examined = in_processes(_examine, fresh, processes)
        for entry, content in zip(batch, contents, strict=True):
            facts = content if isinstance(content, str) else known.get(content[0]) or next(examined)
            if isinstance(facts, str):
                yield Skipped(entry.path, facts)
            else:
                assert isinstance(content, tuple)
                place, load = places[entry.path], partial(_load, entry)
                sample = Sample(place.writer, place.label, entry.path, facts.kind, facts.digest, load, facts.source)
                yield Found(sample, place.layout, facts, content[1])


def _batches(entries: list[Entry]) -> Iterator[list[Entry]]:
    batch, size = list[Entry](), 0
    for entry in entries:
        batch.append(entry)
        size += entry.size
        if len(batch) == BATCH_FILES or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _reason_by_name(name: str) -> str | None:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or name[1:3] == ":/":
        return "its path leads out of the archive."
    if is_hidden(name):
        return "it is a hidden or system file."
    if path.suffix[1:].lower() not in EXTENSIONS:
        return "it is not named as an image or ink file."
    return None


def _content(entry: Entry, *, placed: bool) -> tuple[str, bytes] | str:
    """Its SHA-256 and its bytes, or why it is skipped."""
    if not placed:
        return _reason_by_name(entry.path) or "its name and folder do not say whose it is."
    try:
        data = entry.read()
    except InputError as error:
        return str(error)
    return hashlib.sha256(data).hexdigest(), data


def _examine(sha256: str, data: bytes, check: Callable[[Signature], object]) -> Facts | str:
    """Or why it is skipped."""
    try:
        signature = decode(data)
        check(signature)
    except InputError as error:
        return str(error)
    source = source_of(signature)
    return Facts(sha256, signature.kind, content_digest(signature), source, signature.synthetic and not source)


def _load(entry: Entry) -> Signature:
    return decode(entry.read(), entry.path)
