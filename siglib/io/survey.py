"""Go through a folder's or zip's files: which are signatures, whose, and why the others are skipped."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from siglib.core.parallel import in_processes, processes_for
from siglib.dataset import Sample, content_digest, natural_order
from siglib.errors import InputError
from siglib.io import decode
from siglib.io.planning import Skipped, plan_import
from siglib.io.sources import Entry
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


def survey(
    entries: list[Entry], check: Callable[[Signature], object], known: Mapping[str, Facts] | None = None
) -> Iterator[Found | Skipped]:
    """A result for each file, in natural order. `check` raises InputError for what is no usable signature."""
    plan, known = plan_import(entries), known or {}
    reasons = {one.path: one.reason for one in plan.skipped}
    entries = [entry for entry in entries if entry.path in plan.places or entry.path in reasons]
    paths = {entry.path for entry in entries}
    yield from (one for one in plan.skipped if one.path not in paths)  # listed in a manifest, and not there
    processes = processes_for(len(plan.places) - len(known), worth_it=WORTH_PROCESSES)
    for batch in _batches(sorted(entries, key=lambda entry: natural_order(entry.path))):
        contents = [_content(entry) if entry.path in plan.places else reasons[entry.path] for entry in batch]
        fresh = [(*one, check) for one in contents if isinstance(one, tuple) and one[0] not in known]
        examined = in_processes(_examine, fresh, processes)
        for entry, content in zip(batch, contents, strict=True):
            facts = content if isinstance(content, str) else known.get(content[0]) or next(examined)
            if isinstance(facts, str):
                yield Skipped(entry.path, facts)
            else:
                assert isinstance(content, tuple)
                place, load = plan.places[entry.path], partial(_load, entry)
                signature = (facts.kind, facts.digest, load, facts.source)
                sample = Sample(place.writer, place.label, entry.path, *signature, place.split)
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


def _content(entry: Entry) -> tuple[str, bytes] | str:
    """Its SHA-256 and its bytes, or why it is skipped."""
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
