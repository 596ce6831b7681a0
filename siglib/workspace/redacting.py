"""Take a forgotten person's name out of the notes and file names that stay."""

import json
import re
from collections.abc import Iterator

from siglib.workspace.database import Connection, query

REDACTED = "[forgotten]"
SHORTEST = 3  # letters; a shorter name, or a number, turns up in text that is not about them
# Each with the column that says which check or dataset it is of.
TEXTS = (
    ("checks", "note", "id"),
    ("check_inputs", "file_name", "check_id"),
    ("check_inputs", "origin", "check_id"),
    ("enrolments", "file_name", "NULL"),
    ("enrolments", "origin", "NULL"),
    ("skipped_files", "path", "NULL"),
)


class Name:
    """In any letter case, with the last word first or not, and with its words joined or parted as file names do."""

    def __init__(self, name: str) -> None:
        self._words = words = name.split()
        orders = (r"[\s_.,-]*".join(map(re.escape, order)) for order in (words, words[-1:] + words[:-1]))
        self._pattern = re.compile("|".join(orders), re.IGNORECASE)

    @property
    def is_telling(self) -> bool:
        return sum(map(str.isalpha, "".join(self._words))) >= SHORTEST

    def without(self, text: str) -> str:
        def replacement(found: re.Match[str]) -> str:
            before, after = text[: found.start()][-1:], text[found.end() :][:1]
            # A capital after a small letter starts a word too, as in SignedByAda.
            starts = not before.isalnum() or (before.islower() and found[0][0].isupper())
            ends = not after.isalpha() or (after.isupper() and found[0][-1].islower())
            return REDACTED if starts and ends else found[0]

        return self._pattern.sub(replacement, text)

    def mentions(self, database: Connection, table: str, text: str, *columns: str) -> Iterator[tuple[str, ...]]:
        """Of each row whose `text` holds it: that text, and `columns`."""
        sql = f"SELECT {', '.join([text, *columns])} FROM {table} WHERE contains(lower({text}), lower($word))"
        rows = query(database, sql, word=max(self._words, key=len)) if self.is_telling else []
        return (row for row in rows if self.without(row[0]) != row[0])


def redact(database: Connection, name: Name) -> set[str]:
    """Unless it is a part of another person's. Returns the ids of the checks that held it."""
    checks: set[str] = set()
    if any(name.mentions(database, "people", "name")):
        return checks
    for table, column, check in TEXTS:
        text, changed = column, "new[2]"
        if column == "origin":
            text, changed = "(origin->>'file')", "json_merge_patch(origin, json_object('file', new[2]))"
        rows = list(name.mentions(database, table, text, "rowid", check))
        checks.update(check_id for _, _, check_id in rows if check_id)
        sql = f"""UPDATE {table} SET {column} = {changed} FROM unnest(from_json($rows, '[["VARCHAR"]]')) AS given(new)
                  WHERE {table}.rowid = new[1]::BIGINT"""
        query(database, sql, rows=json.dumps([(row, name.without(old)) for old, row, _ in rows]))
    return checks
