"""Which enrolled person a file's path names."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from siglib.workspace.people import Person
from siglib.workspace.people.names import ACCENTS, NameIndex, folded, only_one

MAX_WORDS = 8  # of a name that is looked for among other words
MIN_SIMILARITY = 0.8  # of a misspelt name to the right one: one letter in five may be wrong
WORD = re.compile(r"[^-_.,()\s]+")


class NamesInPaths:
    def __init__(self, people: Sequence[Person]) -> None:
        self._people, self._index = people, NameIndex(people)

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

    def nearly(self, folder: str) -> Person | None:
        """Whom a folder's name that is nobody's may have been meant for. It is never enough to check against them."""
        words = _words(folder)
        similarity = {person.id: _similarity(words, _words(person.name)) for person in self._people}
        alike = (person for person in self._people if similarity[person.id] >= MIN_SIMILARITY)
        return max(alike, key=lambda person: similarity[person.id], default=None)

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


def _words(text: str) -> list[str]:
    return re.sub(f"[{ACCENTS}']", "", folded(text)).split()


def _similarity(words: list[str], name: list[str]) -> float:
    """From 0 to 1, for the name misspelt, cut short or among other words."""
    lettered = [word for word in words if not word.isdecimal()]
    initials = [word[0] for word in name]
    if any(len(word) > 1 for word in lettered) and all(word in name or word in initials for word in lettered):
        return MIN_SIMILARITY  # Ada, or A. Lovelace
    if len(name) > 1:
        runs = [words[at : at + count] for at in range(len(words)) for count in (len(name), len(name) + 1)]
    else:  # a lone word is easily like another, as files is like Miles
        runs = [run for run in (words, lettered) if run and [run[0][0]] == initials]
    spellings = {"".join(name[first:] + name[:first]) for first in range(len(name))}
    pairs = (SequenceMatcher(None, "".join(run), spelling) for run in runs for spelling in spellings)
    return max((pair.ratio() for pair in pairs if pair.quick_ratio() >= MIN_SIMILARITY), default=0.0)


def _places(file: PurePosixPath) -> Iterator[str]:
    """What may be a name and nothing else, the surest first."""
    yield file.parent.name
    lead = re.split(" - |__", file.stem)[0]
    for word in reversed(list(WORD.finditer(lead))):  # less the numbers after it
        yield lead[: word.end()]
        if not word[0].isdecimal():
            break
    yield from (folder.name for folder in file.parent.parents)
