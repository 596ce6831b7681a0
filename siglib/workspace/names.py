"""The names that users give to people and datasets. They are only ever stored and shown, never part of a path."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, Literal, Protocol, TypeVar

from siglib.core.limits import MAX_NAME_LENGTH
from siglib.errors import InputError
from siglib.workspace.database import Connection, query
from siglib.workspace.spelling import Name

Table = Literal["people", "datasets"]


class HasName(Protocol):
    @property
    def name(self) -> str: ...


Named = TypeVar("Named", bound=HasName)


class NameIndex(Generic[Named]):
    """Finds whom a text names. An exact name wins; failing that, any spelling of it will do."""

    def __init__(self, people: Iterable[Named]) -> None:
        self._exact: dict[Hashable, list[Named]] = defaultdict(list)
        self._spelt: dict[Hashable, list[tuple[Name, Named]]] = defaultdict(list)
        for person in people:
            for form in _exact_forms(person.name):
                self._exact[form].append(person)
            name = Name(person.name)
            self._spelt[name.key].append((name, person))

    def find(self, text: str) -> Named | None:
        """Raises InputError, with their names, if it could be several."""
        return only_one(self.candidates(text), text)

    def candidates(self, text: str) -> list[Named]:
        return self.exactly(text) or self.loosely(text)

    def exactly(self, text: str) -> list[Named]:
        return next((self._exact[form] for form in _exact_forms(text) if form in self._exact), [])

    def loosely(self, text: str) -> list[Named]:
        given = Name(text)
        return [person for name, person in self._spelt.get(given.key, []) if name.is_spelt(given)]


def only_one(candidates: Iterable[Named], text: str) -> Named | None:
    by_name = {candidate.name: candidate for candidate in candidates}
    if len(by_name) > 1:
        names = " or ".join(f'"{name}"' for name in sorted(by_name))
        raise InputError(f'"{text.strip()}" could be {names}. Name one of them, exactly as enrolled.')
    return next(iter(by_name.values()), None)


def _exact_forms(text: str) -> list[tuple[int, str]]:
    """As it is, in any letter case, and with what file names have for a space."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    spaced = " ".join(re.sub("[-_.()]", " ", text.lower()).split())
    return [(rank, form) for rank, form in enumerate((text, text.lower(), spaced)) if form]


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
