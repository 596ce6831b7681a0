"""What an import would take from a folder or zip, going by its paths and manifests, with no signature opened."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from siglib.core.wording import counted
from siglib.dataset import LABELS, SPLITS, natural_order
from siglib.errors import InputError, blaming
from siglib.io import EXTENSIONS
from siglib.io.folders import folders_of, read_folders
from siglib.io.layouts import place_all
from siglib.io.manifests import MANIFEST, finder, parse_manifest
from siglib.io.placement import Placement, with_distinct_writers, writer_key
from siglib.io.sources import Entry, is_hidden

MAX_EXAMPLES = 8
NOWHERE = "its name and folder do not say whose it is."


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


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
        places, said = self.places.values(), []
        if len(writers := {place.writer for place in places}) == 1:
            said.append(f'All of them are taken for one writer\'s: "{writers.pop()}".')
        if len(labels := {place.label for place in places}) == 1:
            said.append(f"All of them are taken for {labels.pop()}.")
        return said + split_remarks([(place.writer, place.split) for place in places])

    @property
    def examples(self) -> dict[str, Placement]:
        """Of each label and split, from the first writer and the last."""
        kinds = defaultdict(list)
        for path, place in self.places.items():
            kinds[place.layout, place.label, place.split].append(path)
        paths = [*(own[0] for own in kinds.values()), *(own[-1] for own in kinds.values())]
        return {path: self.places[path] for path in sorted(set(paths[:MAX_EXAMPLES]), key=natural_order)}


def split_remarks(rows: Sequence[tuple[str, str | None]]) -> list[str]:
    """From each signature's writer and split."""
    if not (counts := Counter(split for _, split in rows if split)):
        return []
    said = [f"Split: {', '.join(f'{counts[split]:,} {split}' for split in SPLITS if counts[split])}."]
    tested = {writer for writer, split in rows if split == "test"}
    if both := tested & {writer for writer, split in rows if split != "test"}:
        said.append(
            f"On both sides of it: {counted(len(both), 'writer')}. "
            "A test on unseen writers keeps each of them wholly on one side."
        )
    return said


def plan_import(entries: Sequence[Entry]) -> Plan:
    """Raises InputError, with what to do, rather than guess a writer or a label."""
    entries = sorted(entries, key=lambda entry: natural_order(entry.path))
    manifests = [entry for entry in entries if MANIFEST.search(entry.path) and not _stray(entry.path)]
    reasons = {entry.path: _stray(entry.path) or entry.problem or _misnamed(entry.path) for entry in entries}
    for manifest in manifests:
        reasons.pop(manifest.path, None)
    paths = [path for path, reason in reasons.items() if not reason]
    places, absent = _listed(manifests, paths) if manifests else (place_all(paths), [])
    unplaced = "it is not in labels.csv." if manifests else NOWHERE
    skipped = [Skipped(path, reason or unplaced) for path, reason in reasons.items() if path not in places]
    return Plan({path: places[path] for path in paths if path in places}, absent + skipped)


def nothing_found(files: int, skipped: Sequence[Skipped]) -> InputError:
    telling = next((one for one in skipped if one.reason == NOWHERE), next(iter(skipped), None))
    said = f"No signatures were found among {counted(files, 'file')}."
    if telling:
        said += f" For example, {telling.path}: {telling.reason}"
    if telling and telling.reason == NOWHERE:
        said += " Give each writer a folder, or add a labels.csv with the columns file, writer and label."
    return InputError(said)


def _listed(manifests: Sequence[Entry], paths: Sequence[str]) -> tuple[dict[str, Placement], list[Skipped]]:
    """With the files that are listed and not there. Without a column for it, the folders give the split."""
    places: dict[str, Placement] = {}
    absent, readings = [], read_folders(paths)
    within = defaultdict(list)
    for path in paths if len(manifests) > 1 else ():
        for depth in range(len(folders := folders_of(path)) + 1):
            within[folders[:depth]].append(path)
    for manifest in (one for one in manifests if _is_text(one.path, manifests)):
        home = folders_of(manifest.path)
        with blaming(manifest.path):
            find, lines = (
                finder(within[home] if len(manifests) > 1 else paths, "/".join(home)),
                parse_manifest(manifest.read()),
            )
            has_splits = any(line.split for line in lines)
            for line in lines:
                if len(found := find(line.file)) > 1:
                    raise InputError(f"line {line.line} could mean {found[0]} or {found[1]}. Give the file's folder.")
                if not found:
                    absent.append(Skipped(line.file, f"line {line.line} of labels.csv names no signature file here."))
                    continue
                split = line.split if has_splits else readings[folders_of(found[0])].split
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
