"""Ink as a table with one point a row and named columns, MOBISIG's files included."""

from siglib.core.limits import MAX_POINTS
from siglib.errors import InputError
from siglib.io.channels import LABELS, REQUIRED, SPELLINGS, ink_from_channels
from siglib.io.clock import UNTIMED
from siglib.io.table import MissingColumnsError, read_table
from siglib.signature import Ink


def parse_csv(text: str) -> Ink:
    try:
        return ink_from_channels(read_table(text, SPELLINGS, REQUIRED, LABELS, MAX_POINTS))
    except MissingColumnsError as error:
        if error.missing == ["time"]:
            raise InputError(f"the table has no column named time, so the timing is missing. {UNTIMED}") from error
        raise
