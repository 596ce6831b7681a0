"""Named columns of numbers, out of delimited text as spreadsheets save it."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np

from siglib.errors import InputError
from siglib.signature import Floats

DELIMITERS = ",;\t| "
HEADER_WITHIN_LINES = 50
UNIT = re.compile(r"[(\[](.*)[)\]]")
WORDS = {"true": "1", "false": "0", "yes": "1", "no": "0", "down": "1", "up": "0"}
# Spaces and apostrophes only ever group digits. Spreadsheets also write a typographic minus.
PLAIN = str.maketrans("\u2212", "-", " '\u2019")
NOTATIONS = {
    decimal: re.compile(rf"[-+]?(?=.?\d)(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*)(?:[{decimal}]\d*)?(?:e[-+]?\d+)?")
    for decimal, group in (".,", ",.")
}


@dataclass(frozen=True)
class Table:
    columns: dict[str, Floats]
    headings: dict[str, str]  # as the file spells them, in lower case


def read_table(text: str, spellings: Mapping[str, str], required: tuple[str, ...], max_rows: int) -> Table:
    """The columns whose heading, less unit and punctuation, matches one of the patterns in `spellings`."""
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
    if first is not None and not re.search(r"\d", "".join(rows[first])):  # units, on a row of their own
        header = [f"{name} {unit}" for name, unit in zip_longest(header, rows.pop(first), fillvalue="")]
    if len(rows) > max_rows:
        raise InputError(f"the table has too many points: the limit is {max_rows:,}.")
    cells = {name: _cells(rows, index) for name, index in found.items()}
    cells = {name: column for name, column in cells.items() if name in required or any(column)}
    _check_rows(rows, header, cells)
    columns = _to_numbers(cells, list(rows), required)
    return Table(columns, {name: header[found[name]].strip().lower() for name in columns})


def heading_key(heading: str) -> str:
    """Without unit, punctuation and capitals."""
    return re.sub(r"[\W_]", "", UNIT.sub("", heading.lower()))


def split_cells(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    except csv.Error as error:
        raise InputError(f"the text is not a readable table ({error}).") from error


def _find_header(
    lines: list[str], spellings: Mapping[str, str], required: tuple[str, ...]
) -> tuple[int, str, dict[str, int]]:
    missing = list(required)
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for delimiter in DELIMITERS:
            headings = next(split_cells([line[:10_000]], delimiter), [])
            keys = list(map(heading_key, headings))
            found = {
                name: [index for index, key in enumerate(keys) if re.fullmatch(pattern, key)]
                for name, pattern in spellings.items()
            }
            missing = min(missing, [name for name in required if not found[name]], key=len)
            if missing:
                continue
            for name in required:
                if len(found[name]) > 1:
                    twins = " and ".join(repr(headings[index]) for index in found[name][:2])
                    raise InputError(f"the columns {twins} could both be {name}. Remove or rename one.")
            return number, delimiter, {name: indices[0] for name, indices in found.items() if indices}
    if len(missing) < len(required):
        raise InputError(f"the table has no column named {' or '.join(missing)}.")
    raise InputError(f"this is not an image, SVC text, JSON ink, or a table with columns named {', '.join(required)}.")


def _cells(rows: dict[int, list[str]], index: int) -> list[str]:
    cells = (row[index].strip().lower().translate(PLAIN) if index < len(row) else "" for row in rows.values())
    return [WORDS.get(cell, cell) for cell in cells]


def _check_rows(rows: dict[int, list[str]], header: list[str], cells: dict[str, list[str]]) -> None:
    for number, row in rows.items():
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(f"line {number} has more values than the header has names. Are there decimal commas?")
    widths = [len(row) for row in rows.values()]
    if len(widths) > 1 and widths[-1] < min(widths[:-1]):
        raise InputError(f"the file is cut off: line {max(rows)} is incomplete.")
    for name, column in cells.items():
        if "" in column:
            raise InputError(f"line {list(rows)[column.index('')]} has no value for {name}.")


def _to_numbers(cells: dict[str, list[str]], lines: list[int], required: tuple[str, ...]) -> dict[str, Floats]:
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
        raise InputError(f"line {line} has {cell[:30]!r} for {name}, which is not a number like the others.")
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
