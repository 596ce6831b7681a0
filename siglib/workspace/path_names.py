"""Which enrolled person a file's path names."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from siglib.workspace.names import NameIndex, only_one
from siglib.workspace.people import Person

MAX_WORDS = 8  # of a name that is looked for among other words
WORD = re.compile(r"[^-_.,()\s]+")


class NamesInPaths:
    def __init__(self, people: Sequence[Person]) -> None:
        self._index = NameIndex(people)

    def find(self, path: str) -> Person | None:
        """Raises InputError, with their names, if the first place that names anyone could mean several."""
        file = PurePosixPath(path)
        places = list(_places(file))
        for place in places:
            if named := self._index.exactly(place) if place.isdecimal() else self._index.candidates(place):
                return only_one(named, place)
        if named := self._among(file.stem):
            return only_one(named, file.name)
        # Last of all, since 1.png or 01/ is more often a count or a month than the person 001.
        return next(filter(None, map(self._index.find, filter(str.isdecimal, places))), None)

    def _among(self, text: str) -> list[Person]:
        """A name of one word is not looked for among others, or Will would have signed every will."""
        words, named, reached = list(WORD.finditer(text)), [], 0
        for at, first in enumerate(words):
            for last in reversed(words[at : at + MAX_WORDS]):  # the longest name that starts here
                if last.end() <= reached:  # it lies inside the one before
                    break
                found = self._index.candidates(text[first.start() : last.end()])
                if found := [person for person in found if len(WORD.findall(person.name)) > 1]:
                    named += found
                    reached = last.end()
        return named


def _places(file: PurePosixPath) -> Iterator[str]:
    """What may be a name and nothing else, the surest first."""
    yield file.parent.name
    lead = re.split(" - |__", file.stem)[0]
    for word in reversed(list(WORD.finditer(lead))):  # less the numbers after it
        yield lead[: word.end()]
        if not word[0].isdecimal():
            break
    yield from (folder.name for folder in file.parent.parents)
