"""A CSV or Excel list of files, each with the person who is said to have signed it."""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from siglib.errors import InputError
from siglib.limits import MAX_BATCH, MAX_FILE_BYTES, MAX_TEXT_BYTES
from siglib.readers import DOCUMENT_EXTENSIONS
from siglib.readers.table import HEADER_WITHIN_LINES, heading_key, split_cells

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
MOST_ROWS, MOST_COLUMNS = 2 * MAX_BATCH + HEADER_WITHIN_LINES, 100  # every second row may be empty
TOO_LONG = f"the list is too long: the limit is {MAX_BATCH:,} files."

Rows = list[list[str]]


class NoListError(InputError):
    """It can be read, but names no files."""


@dataclass(frozen=True)
class Line:
    number: int
    file: str
    person: str | None  # None if the list has no such column
    page: str
    overflows: bool  # it has more cells than the header
    is_result: bool  # of an earlier batch


def parse_list(data: bytes, *, needs_person: bool = True) -> list[Line]:
    if len(data) > MAX_TEXT_BYTES:
        raise NoListError(f"the list has {len(data) / 1e6:.0f} MB; the limit is {MAX_TEXT_BYTES / 1e6:.0f} MB.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old Excel file, or one with a password. Save it as .xlsx without one, or as CSV.")
    readings = list(_sheets(data) if data.startswith(b"PK") else _splittings(data))
    layouts = [(rows, layout) for rows in readings if (layout := _by_header(rows))]
    if needs_person or not layouts:  # else a second column may be anything
        layouts += [(rows, layout) for rows in readings if (layout := _by_content(rows))]
    if not layouts:
        raise NoListError("the list needs a column named file and one named person.")
    rows, (start, columns) = max(layouts, key=lambda found: len(found[1][1]))

    header = rows[max(start - 1, 0)]

    def line(number: int, row: Sequence[str]) -> Line:
        cells = {name: row[at] if at < len(row) else "" for name, at in columns.items()}
        overflows = any(row[max(len(header), max(columns.values()) + 1) :])
        return Line(number, cells["file"], cells.get("person"), cells.get("page", ""), overflows, "sha256" in header)

    lines = [line(number, row) for number, row in enumerate(rows[start:], start + 1) if any(row)]
    if len(lines) > MAX_BATCH or len(rows) > MOST_ROWS:
        raise InputError(TOO_LONG)
    return lines


def _by_header(rows: Rows) -> tuple[int, dict[str, int]] | None:
    """Where the lines start, and their columns."""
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


def _by_content(rows: Rows) -> tuple[int, dict[str, int]] | None:
    """Two columns need no header, or one in any language: the file's is the one that holds file names."""
    for number, row in enumerate(rows[:HEADER_WITHIN_LINES]):
        if files := [at for at, cell in enumerate(row) if FILE_NAME.fullmatch(cell)]:
            others = [at for at, cell in enumerate(row) if cell and at != files[0]]
            return (number, {"file": files[0], "person": others[0]}) if len(others) == len(files) == 1 else None
    return None


def _splittings(data: bytes) -> Iterator[Rows]:
    lines = data.decode(json.detect_encoding(data), errors="replace").splitlines(keepends=True)
    for delimiter in "\t;|,":
        with suppress(InputError):  # not with this delimiter
            yield _rows(split_cells(lines, delimiter))


def _sheets(data: bytes) -> Iterator[Rows]:
    import openpyxl

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_FILE_BYTES:
            raise InputError(TOO_LONG)
        with warnings.catch_warnings(action="ignore"):  # of formatting that it does not read
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                if sheet.sheet_state == "visible":
                    yield _rows(sheet.iter_rows(max_col=MOST_COLUMNS, values_only=True))
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError("this is no Excel workbook, or a damaged one. Save it as .xlsx or CSV.") from error


def _rows(rows: Iterator[Sequence[object]]) -> Rows:
    """Cut short, but with a last row if anything follows."""
    cells = (["" if cell is None else str(cell).strip() for cell in row[:MOST_COLUMNS]] for row in rows)
    return [*islice(cells, MOST_ROWS), *islice(filter(any, cells), 1)]
