"""A CSV or Excel list of files, each with the person who is said to have signed it."""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from siglib.core.limits import MAX_BATCH, MAX_FILE_BYTES, MAX_TEXT_BYTES
from siglib.errors import InputError, blaming
from siglib.io.decoding import DOCUMENT_EXTENSIONS
from siglib.io.text import HEADER_WITHIN_LINES, WINDOWS_TEXT, heading_key, split_cells

LIST_EXTENSIONS = ("csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods")
SPELLINGS = {  # the first pattern that any heading matches counts
    "file": ("(signature|image|document)?(files?(name|path)?|path)", "document|image|scan|signature"),
    "person": (
        "(claimed)?(person|signer|signatory|writer)(name)?|claimed(name)?|signedby",
        "(customer|client|full)?name",
    ),
    "page": ("page(no|number)?",),
}
FILE_NAME = re.compile(rf".+\.({'|'.join(DOCUMENT_EXTENSIONS)})", re.IGNORECASE)
ANY_FILE_NAME = re.compile(r".+\.[a-z][a-z0-9]{2,3}", re.IGNORECASE)
RESULT_COLUMNS = ("file", "person", "page", "box", "decision", "score", "remark", "model", "sha256")
MAX_ROWS, MAX_COLUMNS = 2 * MAX_BATCH + HEADER_WITHIN_LINES, 100  # every second row may be empty
EXCEL_ROWS = 2**20
TOO_LONG = f"the list is too long: the limit is {MAX_BATCH:,} files."

Rows = list[list[str]]
Layout = tuple[int, dict[str, int]]  # where the lines start, and their columns


class NoListError(InputError):
    """It can be read, but names no files."""


@dataclass(frozen=True)
class Line:
    place: str  # in words, with its sheet if there are several
    file: str
    person: str | None  # None if the list has no such column
    page: str = ""
    problem: str = ""  # why it cannot be taken at its word


def parse_list(data: bytes, *, needs_person: bool = True) -> list[Line]:
    """Of every sheet. A file that is named outside the list's columns gets a line too, with the problem."""
    if len(data) > MAX_TEXT_BYTES:
        raise NoListError(f"the list has {len(data) / 1e6:.0f} MB; the limit is {MAX_TEXT_BYTES / 1e6:.0f} MB.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old Excel file, or one with a password. Save it as .xlsx without one, or as CSV.")
    sheets = (
        {title: [rows] for title, rows in _sheets(data)}
        if data.startswith(b"PK")
        else {"": [*_split_by_each_delimiter(data)]}
    )
    lines, is_list = list[Line](), False
    for title, readings in sheets.items():
        sheet = f'sheet "{title}"' if len(sheets) > 1 else ""
        place = f"{sheet}, line" if sheet else "line"
        with blaming(sheet):
            found = _best_reading(readings, needs_person=needs_person)
        if found:
            is_list = True
            lines += _lines(*found, place)
        elif title:
            lines += _strays(readings[0], place, "the sheet needs a column named file and one named person.")
        if len(lines) > MAX_BATCH or (found and len(found[0]) > MAX_ROWS):
            raise InputError(TOO_LONG)
    if not is_list:
        raise NoListError("the list needs a column named file and one named person.")
    return lines


def is_results(data: bytes) -> bool:
    """Whether a batch wrote this, as CSV, Excel or JSON, and so it is neither a list nor a signature."""
    if b'"sha256": ' in data:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return tuple(json.loads(data)[0]) == RESULT_COLUMNS
    if data.startswith(b"PK"):
        with suppress(InputError):
            return {_heads_results(rows) for _, rows in _sheets(data) if any(map(any, rows))} == {True}
        return False
    return any(map(_heads_results, _split_by_each_delimiter(data[:1000])))


def _heads_results(rows: Rows) -> bool:
    return bool(rows) and set(RESULT_COLUMNS) <= set(rows[0])


def _best_reading(readings: Sequence[Rows], *, needs_person: bool) -> tuple[Rows, Layout] | None:
    layouts = [(rows, layout) for rows in readings if (layout := _by_header(rows))]
    if needs_person or not layouts:  # else a second column may be anything
        layouts += [(rows, layout) for rows in readings if (layout := _by_content(rows))]
    return max(layouts, key=lambda found: len(found[1][1]), default=None)


def _lines(rows: Rows, layout: Layout, place: str) -> Iterator[Line]:
    start, columns = layout
    width = max(len(rows[max(start - 1, 0)]), max(columns.values()) + 1)
    yield from _strays(rows[:start], place, "it stands above the list's header.")
    for number, row in enumerate(rows[start:], start + 1):
        if any(row):
            cells = {name: row[at] if at < len(row) else "" for name, at in columns.items()}
            overflow = "it has more cells than the header. Is a name with a comma not in quotes?"
            problem = overflow if any(row[width:]) else ""
            yield Line(f"{place} {number}", cells["file"], cells.get("person"), cells.get("page", ""), problem)


def _strays(rows: Rows, place: str, problem: str) -> Iterator[Line]:
    """Of the rows that name a signature's file. A title may well name the list's own."""
    for number, row in enumerate(rows, start=1):
        named = filter(FILE_NAME.fullmatch, row)
        if file := next((cell for cell in named if not cell.lower().endswith(".csv")), None):
            yield Line(f"{place} {number}", file, None, problem=problem)


def _by_header(rows: Rows) -> Layout | None:
    found = []
    for number, row in enumerate(rows[:HEADER_WITHIN_LINES], start=1):
        keys, columns = list(map(heading_key, row)), {}
        for name, patterns in SPELLINGS.items():
            matches = ([at for at, key in enumerate(keys) if re.fullmatch(pattern, key)] for pattern in patterns)
            if first := next(filter(None, matches), None):
                columns[name] = first
        if "file" in columns and not any(map(FILE_NAME.fullmatch, row)):
            for name, places in columns.items():
                if len(places) > 1:
                    twins = " and ".join(repr(row[at]) for at in places[:2])
                    raise InputError(f"the columns {twins} could both be the {name}. Remove or rename one.")
            found.append((number, {name: places[0] for name, places in columns.items()}))
    return max(found, key=lambda one: len(one[1]), default=None)


def _by_content(rows: Rows) -> Layout | None:
    """Two columns need no header, or one in any language: the file's is the one that holds file names."""
    for number, row in enumerate(rows[:HEADER_WITHIN_LINES]):
        if files := [at for at, cell in enumerate(row) if FILE_NAME.fullmatch(cell)]:
            others = [at for at, cell in enumerate(row) if cell and at != files[0]]
            if not len(others) == len(files) == 1:
                return None
            # The first lines may name files of a kind that cannot be checked, which then get their error.
            earlier = (at for at in range(number) if any(map(ANY_FILE_NAME.fullmatch, rows[at][files[0] :][:1])))
            start = next((at for at in earlier if sum(map(bool, rows[at])) == 2), number)
            return start, {"file": files[0], "person": others[0]}
    return None


def _split_by_each_delimiter(data: bytes) -> Iterator[Rows]:
    """Each cut short, but with a last row if anything follows."""
    lines = data.decode(json.detect_encoding(data), errors=WINDOWS_TEXT).splitlines(keepends=True)
    for delimiter in "\t;|,":
        with suppress(InputError):  # not with this delimiter
            unread = iter(lines)
            rows = list(map(_cells, islice(split_cells(unread, delimiter), MAX_ROWS)))
            more = re.search(rf'[^\s"{delimiter}]', "".join(unread))  # millions of blank lines are too many to split
            yield [*rows, [more[0]]] if more else rows


def _sheets(data: bytes) -> Iterator[tuple[str, Rows]]:
    import openpyxl

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_FILE_BYTES:
            raise InputError(TOO_LONG)
        with warnings.catch_warnings(action="ignore"):  # of formatting that it does not read
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                yield sheet.title, _rows(sheet.iter_rows(max_col=MAX_COLUMNS, values_only=True))
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError("this is no Excel workbook, or a damaged one. Save it as .xlsx or CSV.") from error


def _rows(rows: Iterator[Sequence[object]]) -> Rows:
    """Cut short, but with a last row if anything follows. A damaged sheet can claim any number of empty rows."""
    first = list(map(_cells, islice(rows, MAX_ROWS)))
    rest = map(_cells, filter(any, islice(rows, EXCEL_ROWS - MAX_ROWS)))
    return [*first, *islice(chain(filter(any, rest), map(_cells, rows)), 1)]


def _cells(row: Sequence[object]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in row[:MAX_COLUMNS]]
