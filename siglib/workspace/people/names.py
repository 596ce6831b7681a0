"""The names of people and datasets, and the ways in which one name is written in lists, paths, commands and notes.

Letter case, punctuation, the zeros before a number and which end of the name comes first do not matter. An accent may
be left off or spelt out, but not swapped for another: Hung is Hùng or Hưng, and these two are different people.
A name is only ever stored and shown, never part of a path.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cache, cached_property
from itertools import groupby
from typing import Generic, Literal, Protocol, TypeVar

from siglib.core.limits import MAX_NAME_LENGTH
from siglib.errors import InputError
from siglib.workspace.store.database import Connection, query

Table = Literal["people", "datasets"]

ACCENTS = "\u0300-\u036f"
# Elsewhere a mark makes another letter, as in й or が, or is a vowel, as in Devanagari. Greek capitals drop theirs.
MAY_LOSE_ACCENTS = "a-zα-ωе"
# What Unicode does not take apart, or has twice. U+0338 is a stroke through the letter before it.
LETTERS = str.maketrans(
    {"ø": "o\u0338", "ł": "l\u0338", "đ": "d\u0338", "ð": "d\u0338", "ħ": "h\u0338", "ı": "i", "æ": "ae", "œ": "oe"}
    | {"þ": "th", "\u0326": "\u0327", "ي": "ی", "ك": "ک"}
    | dict.fromkeys("’‘‛ʼʻʹ`´′", "'")
)
SPELT_OUT = {"a\u0308": "ae", "o\u0308": "oe", "u\u0308": "ue", "o\u0338": "oe", "a\u030a": "aa", "d\u0338": "dj"}
GAP = "[ ']"
UNIT = re.compile(rf"[0-9]+|(?:{'|'.join(SPELT_OUT.values())})(?![{ACCENTS}])|{GAP}+|.[{ACCENTS}]*")
WHOLE_NUMBER = re.compile(r"\s*(\d+)[.,]00?\s*")  # as a spreadsheet writes it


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


class Name:
    def __init__(self, text: str) -> None:
        self.text = number[1] if (number := WHOLE_NUMBER.fullmatch(text)) else text
        self.folded = folded(self.text).strip(" '")

    @property
    def key(self) -> tuple[str, ...]:
        """What all of its spellings share, to look them up by. Other names may share it too."""
        numbers = (number.lstrip("0") for number in re.findall("[0-9]+", self.folded))
        return *numbers, "".join(sorted(re.sub(f"[0-9aej '{ACCENTS}]", "", self.folded)))

    def is_spelt(self, other: "Name") -> bool:
        return bool(self.folded and self._pattern.fullmatch(other.folded))

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Where it stands in a text, other than as a part of a longer word."""
        plain, start = folded(text), 0
        if not (self.folded and self._pattern.search(plain)):
            return
        sources = [at for at, character in enumerate(text) for _ in _fold(character)]
        while found := self._pattern.search(plain, start):
            span, start = (sources[found.start()], sources[found.end() - 1] + 1), found.start() + 1
            if all(_is_word_boundary(text, end) for end in span):
                yield span
                start = found.end()

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        parted = "".join(f"'{one}" if _is_camel_case_break(self.text, at) else one for at, one in enumerate(self.text))
        words = [word for word in (word.strip("'") for word in folded(parted).split()) if word]
        rotations = [0] if re.search("[0-9]", self.folded) else range(len(words))
        return re.compile("|".join(_spellings(" ".join(words[first:] + words[:first])) for first in rotations))


def folded(text: str) -> str:
    """In small letters, with each accent after its letter, and a space for punctuation other than ' and ;"""
    return text.translate(ASCII) if text.isascii() else "".join(map(_fold, text))


@cache
def _fold(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character.translate(LETTERS)).casefold().translate(LETTERS)
    return "".join(
        str(unicodedata.decimal(part, part)) if part in "';" or unicodedata.category(part)[0] in "LMN" else " "
        for part in parts
        if unicodedata.category(part) != "Cf"
    )


ASCII = {code: _fold(chr(code)) for code in range(128)}  # many times faster, for the notes of 100,000 checks


def _spellings(name: str) -> str:
    pattern, parted = "", re.sub("[0-9]+", r" \g<0> ", name).strip()
    for is_gap, run in groupby(UNIT.findall(parted), lambda unit: unit[0] in " '"):
        pattern += f"{GAP}*+" if is_gap else "'?".join(map(_spellings_of_unit, run))
    return pattern


def _spellings_of_unit(unit: str) -> str:
    if unit[0] in "0123456789":
        return f"(?<![0-9])0*{unit.lstrip('0') or 0}(?![0-9])"
    if not re.match(f"[{MAY_LOSE_ACCENTS}]", unit):
        return re.escape(unit)
    if re.search(f"[{ACCENTS}]", unit):
        spellings = [unit, SPELT_OUT.get(unit, unit), unit[0]]
    else:
        accented = [letter for letter, spelt in SPELT_OUT.items() if spelt == unit]
        spellings = ["'?".join(f"{letter}[{ACCENTS}]*+" for letter in unit), *accented]
    return f"(?:{'|'.join(dict.fromkeys(spellings))})(?![{ACCENTS}])"


def _letter_before(text: str, at: int) -> str:
    """Without its marks."""
    while at and unicodedata.category(text[at - 1])[0] == "M":
        at -= 1
    return text[at - 1] if at else ""


def _is_camel_case_break(text: str, at: int) -> bool:
    """A capital after a small letter starts a word, as in SignedByAda."""
    return text[at].isupper() and _letter_before(text, at).islower()


def _is_word_boundary(text: str, at: int) -> bool:
    if at in (0, len(text)):
        return True
    before, after = _letter_before(text, at), text[at]
    if unicodedata.category(after)[0] == "M" or "\u1160" <= after <= "\u11ff":  # the rest of a letter or syllable
        return False
    unspaced = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
    spaced = all(one.isalpha() and not unicodedata.name(one, "").startswith(unspaced) for one in (before, after))
    return not spaced or _is_camel_case_break(text, at)
