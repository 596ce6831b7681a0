"""Take a forgotten person's names out of the notes and file names that stay."""

import json
import re
import unicodedata
from collections.abc import Iterable

from siglib.workspace.people import Person
from siglib.workspace.people.names import Name, NameIndex
from siglib.workspace.store.database import GIVEN_IDS, GIVEN_PAIRS, Connection, query, scalars

REDACTED = "[forgotten]"
MIN_LETTERS, MIN_DIGITS = 3, 5  # a shorter name or number turns up in text that is not about them
BRACKETS = re.compile(r'(\s*[][(){}<>（）「」"“”„«»]\s*)')
# Each with the column that says which check it is of.
TEXTS = (
    ("checks", "note", "id"),
    ("check_inputs", "file_name", "check_id"),
    ("check_inputs", "origin", "check_id"),
    ("enrolments", "file_name", "NULL"),
    ("enrolments", "origin", "NULL"),
    ("skipped_files", "path", "NULL"),
    ("skipped_files", "reason", "NULL"),
)


class Mentions:
    """Of one person, by any of their `names`, but not where the text may mean one of the `others`."""

    def __init__(self, names: Iterable[str], others: Iterable[str] = ()) -> None:
        self._names = [Name(name) for name in names]
        alike = [other for other in others if any(any(name.spans(other)) for name in self._names)]
        self._others = [Name(other) for other in alike]
        theirs = (Person("theirs", name.text, ()) for name in self._names)
        self._index = NameIndex([*theirs, *(Person("another", other, ()) for other in alike)])

    @classmethod
    def of(cls, database: Connection, person: Person) -> "Mentions":
        sql = "SELECT name FROM people WHERE id = $id UNION SELECT name FROM former_names WHERE person_id = $id"
        others = scalars(database, "SELECT name FROM people WHERE id != $id", id=person.id)
        return cls(scalars(database, sql, id=person.id), others)

    def is_name(self, text: str) -> bool:
        return {person.id for person in self._index.candidates(text)} == {"theirs"}

    def without(self, text: str) -> str:
        spans: list[tuple[int, int]] = []
        for start, end in sorted(span for name in self._names for span in name.spans(text)):
            if _is_distinctive(text[start:end]) and not self._is_anothers(text, start, end):
                first, last = spans.pop() if spans and start < spans[-1][1] else (start, end)
                spans.append((first, max(last, end)))
        kept, position = "", 0
        for start, end in spans:
            kept, position = kept + text[position:start] + _blanked(text[start:end]), end
        return kept + text[position:]

    def among(self, database: Connection, table: str, column: str) -> dict[str, str]:
        """The texts of that column that hold a name, each with what is left of it."""
        texts = scalars(database, f"SELECT DISTINCT {column} FROM {table} WHERE {column} IS NOT NULL")
        without = self._without_in_origin if column == "origin" else self.without
        return {text: left for text in texts if (left := without(text)) != text}

    def _without_in_origin(self, cell: str) -> str:
        origin = json.loads(cell)
        name = origin.get("file", "")  # only a document's is there
        return cell if (left := self.without(name)) == name else json.dumps(origin | {"file": left})

    def _is_anothers(self, text: str, start: int, end: int) -> bool:
        around = [span for other in self._others for span in other.spans(text) if span[0] <= start and end <= span[1]]
        return any(not self.is_name(text[first:last]) for first, last in around)


def redact(database: Connection, mentions: Mentions) -> set[str]:
    """Returns the ids of the checks that held a name."""
    checks: set[str] = set()
    for table, column, check in TEXTS:
        if changes := mentions.among(database, table, column):
            sql = f"SELECT {check} FROM {table} WHERE {column}::TEXT IN {GIVEN_IDS}"
            checks.update(filter(None, scalars(database, sql, ids=changes)))
            sql = f"UPDATE {table} SET {column} = pair[2] FROM {GIVEN_PAIRS} WHERE {column}::TEXT = pair[1]"
            query(database, sql, pairs=changes.items())
    return checks


def _blanked(name: str) -> str:
    """A bracket or quotation mark inside it stays, since its partner may stand outside."""
    return "".join(part if at % 2 or not part else REDACTED for at, part in enumerate(BRACKETS.split(name)))


def _is_distinctive(text: str) -> bool:
    """A Chinese, Japanese or Korean character counts as two letters."""
    letters = sum(1 + (unicodedata.east_asian_width(one) == "W") for one in text if one.isalpha())
    return letters >= MIN_LETTERS or sum(map(str.isdecimal, text)) >= MIN_DIGITS
