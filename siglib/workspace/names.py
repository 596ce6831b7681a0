"""The names that users give to people and datasets. They are only ever stored and shown, never part of a path."""

import unicodedata
from typing import Literal

from siglib.errors import InputError
from siglib.limits import MAX_NAME_LENGTH
from siglib.workspace.database import Connection, query

Table = Literal["people", "datasets"]


def tidy(name: str) -> str:
    """One spelling for what looks the same: composed accents and single spaces."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if all(unicodedata.category(character) in ("Cf", "Zs") for character in name):  # nothing to see
        raise InputError("A name is needed.")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"The name has {len(name)} characters; the limit is {MAX_NAME_LENGTH}.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError("The name holds a character that cannot be shown.")
    return name


def id_named(database: Connection, table: Table, name: str) -> str | None:
    """Letter case does not tell names apart."""
    rows = query(database, f"SELECT id FROM {table} WHERE lower(name) = lower($name)", name=tidy(name))
    return rows[0][0] if rows else None
