"""The ways in which people write one name: the rule behind lists, paths, commands and forgetting.

Letter case, punctuation, the zeros before a number and which end of the name comes first do not matter. An accent may
be left off or spelt out, but not swapped for another: Hung is Hùng or Hưng, and these two are different people.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import groupby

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
            if all(_parts_words(text, end) for end in span):
                yield span
                start = found.end()

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        parted = "".join("'" * _is_hump(self.text, at) + character for at, character in enumerate(self.text))
        words = [word for word in (word.strip("'") for word in folded(parted).split()) if word]
        turns = [0] if re.search("[0-9]", self.folded) else range(len(words))
        return re.compile("|".join(_spellings(" ".join(words[turn:] + words[:turn])) for turn in turns))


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
        ways = [unit, SPELT_OUT.get(unit, unit), unit[0]]
    else:
        accented = [letter for letter, spelt in SPELT_OUT.items() if spelt == unit]
        ways = ["'?".join(f"{letter}[{ACCENTS}]*+" for letter in unit), *accented]
    return f"(?:{'|'.join(dict.fromkeys(ways))})(?![{ACCENTS}])"


def _letter_before(text: str, at: int) -> str:
    """Without its marks."""
    while at and unicodedata.category(text[at - 1])[0] == "M":
        at -= 1
    return text[at - 1] if at else ""


def _is_hump(text: str, at: int) -> bool:
    """A capital after a small letter starts a word, as in SignedByAda."""
    return text[at].isupper() and _letter_before(text, at).islower()


def _parts_words(text: str, at: int) -> bool:
    if at in (0, len(text)):
        return True
    before, after = _letter_before(text, at), text[at]
    if unicodedata.category(after)[0] == "M" or "\u1160" <= after <= "\u11ff":  # the rest of a letter or syllable
        return False
    unspaced = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
    spaced = all(one.isalpha() and not unicodedata.name(one, "").startswith(unspaced) for one in (before, after))
    return not spaced or _is_hump(text, at)
