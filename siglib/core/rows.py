"""Tables as plain lists of rows."""

from collections.abc import Sequence
from typing import Any

Row = dict[str, Any]  # of numbers, text and None


def columns_of(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))
