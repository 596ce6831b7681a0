"""Import a folder or zip in two passes: `plan_import` goes by paths and manifests, and `survey` opens the files."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from siglib.core.parallel import in_processes, processes_for
from siglib.core.wording import counted
from siglib.dataset import LABELS, SPLITS, Sample, content_digest, natural_order
from siglib.errors import InputError, blaming
from siglib.io.datasets.folders import folders_of, read_folders, writer_key
from siglib.io.datasets.layouts import Placement, place_all, with_distinct_writers
from siglib.io.datasets.manifests import MANIFEST, file_finder, parse_manifest
from siglib.io.decoding import EXTENSIONS, decode
from siglib.io.sources import Entry, is_hidden
from siglib.signature import Kind, Signature, source_of

MAX_EXAMPLES = 8
NO_LAYOUT = "its name and folder do not say whose it is."

BATCH_FILES, BATCH_BYTES = 256, 50_000_000  # in flight, which bounds memory
MIN_FILES_FOR_PROCESSES = 200  # files


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str
    fits_no_layout: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Plan:
    places: dict[str, Placement]  # in natural order
    skipped: list[Skipped]

    @property
    def summary(self) -> str:
        places = self.places.values()
        labels, writers = Counter(place.label for place in places), {place.writer for place in places}
        counts = "".join(f", {labels[label]:,} {label}" for label in LABELS if labels[label])
        layouts = ", ".join(sorted({place.layout for place in places}))
        return f"Read as {layouts}: {counted(len(writers), 'writer')}{counts}; {len(self.skipped):,} to be skipped."

    @property
    def remarks(self) -> list[str]:
        """What to look at before going on."""
        places, remarks = self.places.values(), []
        if len(writers := {place.writer for place in places}) == 1:
            remarks.append(f'All of them are taken for one writer\'s: "{writers.pop()}".')
        if len(labels := {place.label for place in places}) == 1:
            remarks.append(f"All of them are taken for {labels.pop()}.")
        return remarks + split_remarks([(place.writer, place.split) for place in places])

    @property
    def examples(self) -> dict[str, Placement]:
        """Of each label and split, from the first writer and the last."""
        kinds = defaultdict(list)
        for path, place in self.places.items():
            kinds[place.layout, place.label, place.split].append(path)
        paths = [*(own[0] for own in kinds.values()), *(own[-1] for own in kinds.values())]
        return {path: self.places[path] for path in sorted(set(paths[:MAX_EXAMPLES]), key=natural_order)}


@dataclass(frozen=True)
class FileFacts:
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
    facts: FileFacts
    data: bytes


def split_remarks(rows: Sequence[tuple[str, str | None]]) -> list[str]:
    """From each signature's writer and split."""
    if not (counts := Counter(split for _, split in rows if split)):
        return []
    remarks = [f"Split: {', '.join(f'{counts[split]:,} {split}' for split in SPLITS if counts[split])}."]
    tested = {writer for writer, split in rows if split == "test"}
    if both := tested & {writer for writer, split in rows if split != "test"}:
        remarks.append(
            f"On both sides of it: {counted(len(both), 'writer')}. "
            "A test on unseen writers keeps each of them wholly on one side."
        )
    return remarks


def plan_import(entries: Sequence[Entry]) -> Plan:
    """Raises InputError, with what to do, rather than guess a writer or a label."""
    entries = sorted(entries, key=lambda entry: natural_order(entry.path))
    manifests = [entry for entry in entries if MANIFEST.search(entry.path) and not _stray(entry.path)]
    reasons = {entry.path: _stray(entry.path) or entry.problem or _misnamed(entry.path) for entry in entries}
    for manifest in manifests:
        reasons.pop(manifest.path, None)
    paths = [path for path, reason in reasons.items() if not reason]
    places, absent = _by_manifests(manifests, paths) if manifests else (place_all(paths), [])
    unplaced = "it is not in labels.csv." if manifests else NO_LAYOUT
    skipped = [
        Skipped(path, reason or unplaced, fits_no_layout=not (reason or manifests))
        for path, reason in reasons.items()
        if path not in places
    ]
    return Plan({path: places[path] for path in paths if path in places}, absent + skipped)


def nothing_found(files: int, skipped: Sequence[Skipped]) -> InputError:
    example = next((one for one in skipped if one.fits_no_layout), next(iter(skipped), None))
    message = f"No signatures were found among {counted(files, 'file')}."
    if example:
        message += f" For example, {example.path}: {example.reason}"
    if example and example.fits_no_layout:
        message += " Give each writer a folder, or add a labels.csv with the columns file, writer and label."
    return InputError(message)


def _by_manifests(manifests: Sequence[Entry], paths: Sequence[str]) -> tuple[dict[str, Placement], list[Skipped]]:
    """With the files that are listed and not there. Without a column for it, the folders give the split."""
    places: dict[str, Placement] = {}
    absent, infos = [], read_folders(paths)
    within = defaultdict(list)
    for path in paths if len(manifests) > 1 else ():
        for depth in range(len(folders := folders_of(path)) + 1):
            within[folders[:depth]].append(path)
    for manifest in (one for one in manifests if _is_text(one.path, manifests)):
        home = folders_of(manifest.path)
        with blaming(manifest.path):
            find = file_finder(within[home] if len(manifests) > 1 else paths, "/".join(home))
            lines = parse_manifest(manifest.read())
            has_splits = any(line.split for line in lines)
            for line in lines:
                if len(found := find(line.file)) > 1:
                    raise InputError(f"line {line.line} could mean {found[0]} or {found[1]}. Give the file's folder.")
                if not found:
                    absent.append(Skipped(line.file, f"line {line.line} of labels.csv names no signature file here."))
                    continue
                split = line.split if has_splits else infos[folders_of(found[0])].split
                place = Placement("labels.csv", line.writer, line.label, split=split)
                first = places.setdefault(found[0], place)
                if (writer_key(first.writer), first.label, first.split) != (writer_key(line.writer), line.label, split):
                    raise InputError(f"line {line.line} lists {line.file} again, in another way.")
    return with_distinct_writers(places), absent


def _is_text(path: str, manifests: Sequence[Entry]) -> bool:
    """A workbook is passed over only beside the CSV that was saved from it."""
    if path.lower().endswith("sv"):
        return True
    if not any(folders_of(one.path) == folders_of(path) and one.path.lower().endswith("sv") for one in manifests):
        raise InputError(f"{path}: save it as labels.csv, which is what an import reads.")
    return False


def _stray(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or name[1:3] == ":/":
        return "its path leads out of the archive."
    return "it is a hidden or system file." if is_hidden(name) else ""


def _misnamed(name: str) -> str:
    return "" if PurePosixPath(name).suffix[1:].lower() in EXTENSIONS else "it is not named as an image or ink file."


def survey(
    entries: list[Entry], check: Callable[[Signature], object], known: Mapping[str, FileFacts] | None = None
) -> Iterator[Found | Skipped]:
    """A result for each file, in natural order. `check` raises InputError for what is no usable signature."""
    plan, known = plan_import(entries), known or {}
    skipped = {one.path: one for one in plan.skipped}
    entries = [entry for entry in entries if entry.path in plan.places or entry.path in skipped]
    paths = {entry.path for entry in entries}
    yield from (one for one in plan.skipped if one.path not in paths)  # listed in a manifest, and not there
    processes = processes_for(len(plan.places) - len(known), worth_it=MIN_FILES_FOR_PROCESSES)
    for batch in _batches(sorted(entries, key=lambda entry: natural_order(entry.path))):
        contents = [_content(entry) if entry.path in plan.places else skipped[entry.path] for entry in batch]
        fresh = [(*one, check) for one in contents if isinstance(one, tuple) and one[0] not in known]
        examined = in_processes(_examine, fresh, processes)
        for entry, content in zip(batch, contents, strict=True):
            if isinstance(content, Skipped):
                yield content
            elif isinstance(facts := known.get(content[0]) or next(examined), str):
                yield Skipped(entry.path, facts)
            else:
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


def _content(entry: Entry) -> tuple[str, bytes] | Skipped:
    """Its SHA-256 and its bytes."""
    try:
        data = entry.read()
    except InputError as error:
        return Skipped(entry.path, str(error))
    return hashlib.sha256(data).hexdigest(), data


def _examine(sha256: str, data: bytes, check: Callable[[Signature], object]) -> FileFacts | str:
    """Or why it is skipped."""
    try:
        signature = decode(data)
        check(signature)
    except InputError as error:
        return str(error)
    source = source_of(signature)
    return FileFacts(sha256, signature.kind, content_digest(signature), source, signature.synthetic and not source)


def _load(entry: Entry) -> Signature:
    return decode(entry.read(), entry.path)
