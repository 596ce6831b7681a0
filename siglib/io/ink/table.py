"""Named columns of numbers, out of delimited text as spreadsheets save it."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np

from siglib.errors import InputError
from siglib.io.ink.clock import times_of_day
from siglib.io.ink.points import AmbiguousInkError
from siglib.io.text import HEADER_WITHIN_LINES, heading_key, split_cells
from siglib.signature import Floats

DELIMITERS = ",;\t| "
WORDS = {"true": "1", "false": "0", "yes": "1", "no": "0", "down": "1", "up": "0"}
# Spaces and apostrophes only ever group digits. Spreadsheets also write a typographic minus.
PLAIN = str.maketrans("\u2212", "-", " '\u2019")
NOTATIONS = {
    decimal: re.compile(rf"[-+]?(?=.?\d)(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*)(?:[{decimal}]\d*)?(?:e[-+]?\d+)?")
    for decimal, group in (".,", ",.")
}


Spellings = Mapping[str, Sequence[str]]  # for each column, patterns of its heading, the most telling first


class MissingColumnsError(InputError):
    def __init__(self, message: str, missing: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.missing = list(missing)


@dataclass(frozen=True)
class Table:
    columns: dict[str, Floats]
    labels: dict[str, list[str]]  # the columns of words, in lower case
    headings: dict[str, str]  # as the file spells them, in lower case

    def reversed(self) -> "Table":
        columns = {name: column[::-1] for name, column in self.columns.items()}
        return Table(columns, {name: column[::-1] for name, column in self.labels.items()}, self.headings)


def read_table(text: str, spellings: Spellings, required: Sequence[str], labels: Sequence[str], max_rows: int) -> Table:
    """The columns that `spellings` names. `labels` stay words, as does an optional column without a number."""
    lines = unicodedata.normalize("NFKC", text).splitlines()
    start, delimiter, found = _find_header(lines, spellings, required)
    reader = split_cells(lines[start:], delimiter)
    header = next(reader)
    numbered = (
        (number, row)
        for number, row in enumerate(reader, start=start + 2)
        if any(cell.strip() for cell in row) and not row[0].startswith("# ")
    )
    rows = dict(islice(numbered, max_rows + 2))
    first = next(iter(rows), None)
    if first is not None and not re.search(r"\d", " ".join(rows[first]).replace("100 ns", "")):  # a row of units
        header = [f"{name} {unit}" for name, unit in zip_longest(header, rows.pop(first), fillvalue="")]
    if len(rows) > max_rows:
        raise InputError(f"the table has too many points: the limit is {max_rows:,}.")
    texts = {name: _texts(rows, index) for name, index in found.items()}
    texts = {name: column for name, column in texts.items() if name in required or any(column)}
    words = {
        name: column for name, column in texts.items() if name in labels or (name not in required and are_words(column))
    }
    _check_rows(rows, header, {name: column for name, column in texts.items() if name not in words}, required)
    headings = {name: header[found[name]].strip().lower() for name in texts}
    clocks = {}
    if (seconds := times_of_day(texts["time"])) is not None:
        clocks["time"], headings["time"] = seconds, "time (s)"
    cells = {name: _plain(column) for name, column in texts.items() if name not in words and name not in clocks}
    numbers = _to_numbers(cells, list(rows), [name for name in required if name in cells])
    return Table(numbers | clocks, words, headings)


def find_columns(headings: Sequence[str], spellings: Spellings, required: Sequence[str]) -> dict[str, int]:
    """Where each column is, by its heading less unit and punctuation."""
    keys = ["" if "{" in heading else heading_key(heading[:100]) for heading in headings]
    found: dict[str, list[int]] = {}
    for name, patterns in spellings.items():
        matching = ([index for index, key in enumerate(keys) if re.fullmatch(one, key)] for one in patterns)
        found[name] = next(filter(None, matching), [])
    for name in required:
        if len(found[name]) > 1 and all(found[one] for one in required):
            twins = " and ".join(repr(headings[index]) for index in found[name][:2])
            raise AmbiguousInkError(f"the columns {twins} could both be {name}. Remove or rename one.")
    return {name: indices[0] for name, indices in found.items() if indices}


def are_words(cells: Sequence[str]) -> bool:
    """Other than those that stand for 0 and 1."""
    return not (WORDS.keys() >= set(cells)) and all(re.fullmatch(r"\D+", cell) for cell in set(cells))


def _find_header(lines: list[str], spellings: Spellings, required: Sequence[str]) -> tuple[int, str, dict[str, int]]:
    missing = list(required)
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for delimiter in DELIMITERS:
            found = find_columns(next(split_cells([line[:10_000]], delimiter), []), spellings, required)
            missing = min(missing, [name for name in required if name not in found], key=len)
            if not missing:
                return number, delimiter, found
    if len(missing) < len(required):
        raise MissingColumnsError(f"the table has no column named {' or '.join(missing)}.", missing)
    raise InputError(f"this is not an image, ink, or a table with columns named {', '.join(required)}.")


def _texts(rows: dict[int, list[str]], index: int) -> list[str]:
    return [row[index].strip().lower() if index < len(row) else "" for row in rows.values()]


def _plain(texts: list[str]) -> list[str]:
    return [WORDS.get(text) or text.translate(PLAIN) for text in texts]


def _check_rows(
    rows: dict[int, list[str]], header: list[str], cells: dict[str, list[str]], required: Sequence[str]
) -> None:
    for number, row in rows.items():
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(f"line {number} has more values than the header has names. Are there decimal commas?")
    widths = [len(row) for row in rows.values()]
    if len(widths) > 1 and widths[-1] < min(widths[:-1]):
        raise InputError(f"the file is cut off: line {max(rows)} is incomplete.")
    for name, column in cells.items():
        if "" in column:
            fault = InputError if name in required else AmbiguousInkError
            raise fault(f"line {list(rows)[column.index('')]} has no value for {name}.")


def _to_numbers(cells: dict[str, list[str]], lines: list[int], required: Sequence[str]) -> dict[str, Floats]:
    """Read all cells with one decimal mark: the one under which every cell is a number."""

    def misfits(decimal: str) -> list[tuple[int, str, str]]:
        is_number = NOTATIONS[decimal].fullmatch
        return [
            (line, name, cell)
            for name, column in cells.items()
            for line, cell in zip(lines, column, strict=True)
            if not is_number(cell)
        ]

    bad = {decimal: misfits(decimal) for decimal in NOTATIONS}
    if all(bad.values()):
        fewest = min(bad.values(), key=len)
        line, name, cell = min(fewest)
        fault = InputError if name in required else AmbiguousInkError
        raise fault(f"line {line} has {cell[:30]!r} for {name}, which is not a number like the others.")
    decimal = "," if bad["."] else "."
    if not any(bad.values()):  # every mark is followed by exactly three digits
        for name in required:
            marked = [(line, cell) for line, cell in zip(lines, cells[name], strict=True) if re.search("[.,]", cell)]
            if 0 < len(marked) < len(lines):
                raise InputError(
                    f"line {marked[0][0]} has {marked[0][1]!r} for {name}, which may be a decimal or a thousand. "
                    "Save the table without thousands separators."
                )
            if marked and "," in marked[0][1]:
                decimal = ","
    group = "." if decimal == "," else ","
    return {
        name: np.array([cell.replace(group, "").replace(decimal, ".") for cell in column], dtype=float)
        for name, column in cells.items()
    }
