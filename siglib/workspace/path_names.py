"""Which enrolled person a file's path names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from siglib.workspace.people import Person

Words = tuple[str, ...]


class NamesInPaths:
    def __init__(self, people: Sequence[Person]) -> None:
        self._named: dict[Words, list[Person]] = defaultdict(list)
        for person in people:
            self._named[_words(person.name)].append(person)
        exact = set(self._named)
        for person in people:  # file names often go without accents
            if (bare := _words(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", person.name)))) not in exact:
                self._named[bare].append(person)

    def find(self, path: str) -> Person | None:
        """None if the first place that names anyone names several."""
        for spellings in _places(PurePosixPath(path)):
            if named := {person.id: person for words in spellings for person in self._named.get(words, [])}:
                return named.popitem()[1] if len(named) == 1 else None
        return None


def _places(file: PurePosixPath) -> Iterator[list[Words]]:
    """The surest first. A name of one word is not looked for among others, or Will would have signed every will."""
    yield [_words(file.parent.name)]
    lead, words = _words(re.split(" - |__", file.stem)[0]), _words(file.stem)
    yield from ([lead[:end]] for end in range(len(lead), 0, -1) if all(map(str.isdecimal, lead[end:])))
    yield from ([_words(folder.name)] for folder in file.parent.parents)
    for length in range(min(len(words), 8), 1, -1):
        yield [words[start : start + length] for start in range(len(words) - length + 1)]


def _words(text: str) -> Words:
    return tuple(re.sub(r"[-_.,()]", " ", unicodedata.normalize("NFC", text).lower()).split())
