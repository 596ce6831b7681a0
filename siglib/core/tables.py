"""Tables as plain lists of rows, and as files for other programs."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Row = dict[str, Any]  # of numbers, text and None


def columns_of(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def as_csv(rows: Sequence[Row]) -> bytes:
    """Text is quoted, and gets an apostrophe where a spreadsheet would run it as a formula."""

    def escaped(cell: object) -> object:
        cell = _flat(cell)
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell

    text, columns = io.StringIO(), columns_of(rows)
    table: list[Sequence[object]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([escaped(cell) for cell in line] for line in table)
    return text.getvalue().encode("utf-8-sig")  # the mark tells Excel that it is UTF-8


def as_excel(rows: Sequence[Row]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    def cell_of(value: object) -> object:
        if not isinstance(value := _flat(value), str):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        cell.data_type = "s"  # or else text that starts with = is a formula
        return cell

    book, columns, file = Workbook(write_only=True), columns_of(rows), io.BytesIO()
    sheet = book.create_sheet()
    sheet.append(columns)
    for row in rows:
        sheet.append([cell_of(row.get(column)) for column in columns])
    book.save(file)
    return file.getvalue()


def as_json(rows: Sequence[Row]) -> bytes:
    return json.dumps(rows, indent=2).encode()


def as_parquet(rows: Sequence[Row]) -> bytes:
    import pyarrow.parquet

    file = io.BytesIO()
    columns = {name: [row.get(name) for row in rows] for name in columns_of(rows)}
    pyarrow.parquet.write_table(pyarrow.table(columns), file)
    return file.getvalue()


def _flat(cell: object) -> object:
    return json.dumps(cell) if isinstance(cell, tuple) else cell
