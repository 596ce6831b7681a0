"""A dataset's labels.csv, which says whose each file is and what, whatever the files are called."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from siglib.core.limits import MAX_ARCHIVE_FILES, MAX_NAME_LENGTH
from siglib.dataset import Label, Split
from siglib.errors import InputError
from siglib.io.datasets.folders import parse_name
from siglib.io.text import HEADER_WITHIN_LINES, WINDOWS_TEXT, heading_key, split_cells

MANIFEST = re.compile(r"(?:^|/)labels\.(?:csv|tsv|xlsx?|ods|numbers)$", re.IGNORECASE)
SPELLINGS = {
    "file": "(signature|image)?(files?(name|path)?|path)|image",
    "writer": "(writer|person|signer|user|subject)(id|name)?",
    "label": "label|class",
    "split": "split|subset|partition",
}
REQUIRED = ("file", "writer", "label")
INITIALS: dict[str, Label] = {"g": "genuine", "f": "forged", "d": "disguised"}


@dataclass(frozen=True)
class ManifestRow:
    line: int
    file: str
    writer: str
    label: Label
    split: Split | None


def parse_manifest(data: bytes) -> list[ManifestRow]:
    lines = data.decode(json.detect_encoding(data), errors=WINDOWS_TEXT).splitlines(keepends=True)
    start, delimiter, header, columns = _header(lines)
    rows = enumerate(split_cells(lines[start + 1 :], delimiter), start=start + 2)
    filled = ((number, cells) for number, row in rows if any(cells := [" ".join(cell.split()) for cell in row]))
    parsed = []
    for number, row in islice(filled, MAX_ARCHIVE_FILES + 1):
        if any(row[len(header) :]):
            raise InputError(f"line {number} has more cells than the header. Is a name with a comma not in quotes?")
        if not row[0].startswith("# ") and row != header:
            parsed.append(_parse_row(number, {name: "".join(row[at : at + 1]) for name, at in columns.items()}))
    if not 0 < len(parsed) <= MAX_ARCHIVE_FILES:
        raise InputError(f"it has to list from 1 to {MAX_ARCHIVE_FILES:,} files.")
    return parsed


def file_finder(paths: Iterable[str], folder: str) -> Callable[[str], list[str]]:
    """Finds the files that a cell means: from the manifest's folder, by the end of their path, or by a whole one."""
    beside: dict[tuple[str, ...], list[str]] = defaultdict(list)
    ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
    home = _parts(folder)
    for path in paths:
        for parts in {_parts(path), _parts(path.rpartition(".")[0])}:
            if parts[: len(home)] == home:
                beside[parts[len(home) :]].append(path)
            for start in range(len(parts)):
                ending[parts[start:]].append(path)

    def find(cell: str) -> list[str]:
        wanted = _parts(cell)
        is_whole = bool(re.match(r'"?([a-zA-Z]:)?[/\\]', cell))
        tails = (beside.get(wanted[start:]) for start in range(1, len(wanted) if is_whole else 0))
        found = beside.get(wanted) or ending.get(wanted) or next(filter(None, tails), [])
        return [path for path in found if path.endswith(cell)] or found  # of several, those spelt just so

    return find


def _header(lines: list[str]) -> tuple[int, str, list[str], dict[str, int]]:
    missing = list(REQUIRED)
    for number, delimiter, header in _first_rows(lines):
        keys = list(map(heading_key, header))
        found = {name: [at for at, key in enumerate(keys) if key == name] for name in SPELLINGS}
        for name, pattern in SPELLINGS.items():
            found[name] = found[name] or [at for at, key in enumerate(keys) if re.fullmatch(pattern, key)]
        missing = min(missing, [name for name in REQUIRED if not found[name]], key=len)
        if not missing:
            for name, places in found.items():
                if len(places) > 1:
                    twins = " and ".join(repr(header[at]) for at in places[:2])
                    raise InputError(f"the columns {twins} could both be the {name}. Remove or rename one.")
            return number, delimiter, header, {name: places[0] for name, places in found.items() if places}
    raise InputError(f"it has no column named {' or '.join(missing)}. It needs file, writer and label.")


def _first_rows(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for delimiter in ",;\t|":
            with suppress(InputError):
                yield number, delimiter, [cell.strip() for cell in next(split_cells([line], delimiter), [])]


def _parse_row(number: int, cells: dict[str, str]) -> ManifestRow:
    if empty := [name for name in REQUIRED if not cells[name]]:
        raise InputError(f"line {number} has no {empty[0]}.")
    if len(cells["writer"]) > MAX_NAME_LENGTH:
        raise InputError(f"line {number} has a writer of over {MAX_NAME_LENGTH} characters.")
    stated, part = (parse_name(unicodedata.normalize("NFKC", cells.get(name, ""))) for name in ("label", "split"))
    label = INITIALS.get(cells["label"].lower()) or (None if stated.rest else stated.label)
    # TRUE may answer "is it genuine?" or "is it forged?", just as 1 may.
    if label is None or label == "questioned" or cells["label"].lower() in ("true", "false"):
        raise InputError(f"line {number} has the label {cells['label'][:30]!r}. Write genuine, forged or disguised.")
    if part.rest or part.label:
        raise InputError(f"line {number} has the split {cells['split'][:30]!r}. Write train, validation or test.")
    writer = re.sub(r"^(\d+)[.,]00?$", r"\1", unicodedata.normalize("NFC", cells["writer"]))
    return ManifestRow(number, cells["file"], writer, label, part.split)


def _parts(path: str) -> tuple[str, ...]:
    text = " ".join(unicodedata.normalize("NFC", path).casefold().split()).strip('"')
    return tuple(part for part in re.split(r"[/\\]", text) if part not in ("", ".", ".."))
