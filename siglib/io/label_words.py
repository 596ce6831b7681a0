"""The words in which datasets say what a signature is, and which part of an experiment it is for."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from siglib.dataset import Label, Split

Said = Label | Literal["questioned"]  # a questioned signature may be any of the three

SPELLINGS: dict[Said, str] = {
    "genuine": "genuine genuines gen real reals authentic original originals orig org reference references ref refs "
    "specimen specimens known true bonafide echt authentique authentiques genuina genuinas",
    "forged": "forged forgery forgeries forgerys forge forges forg fake fakes faked false simulated simulation "
    "simulations imitated imitation imitations counterfeit counterfeits fraud fraudulent impostor impostors imposter "
    "imposters traced skilled unskilled gefälscht fälschungen faux fausses falsa falsas falsificadas vervalst",
    "disguised": "disguised disguise disguises opposite",
    "questioned": "questioned disputed query queries probe probes unlabelled unlabeled",
}
LABEL_WORDS = {word: label for label, words in SPELLINGS.items() for word in words.split()}
# These are nobody's name, so they are a label wherever they stand. Maria Real and Tom Forge are people.
SURE_WORDS = {"forg", "forged", "forgery", "forgeries", "disguised", "disguise", "genuine", "questioned"}
SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trainset", "trainingset", "traindata"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validationset", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "testset", "testdata", "eval", "evaluation"), "test"),
}
SITTINGS = {"session", "sitting", "visit", "day"}
PARTS = {"dataset", "datasets", "database", "batch", "part", "task", "fold"}  # with a number, still no writer
FILLERS = (
    PARTS
    | SITTINGS
    | {"signature", "signatures", "sign", "signs", "sig", "sigs", "handwritten", "offline", "online", "ink", "hand"}
    | {"image", "images", "img", "imgs", "scan", "scans", "photo", "photos", "sample", "samples", "generated"}
    | {"data", "set", "files", "all", "full", "simple", "random", "png", "jpg", "tif", "of", "and"}
)
WORD = re.compile(r"\d+|[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")


@dataclass(frozen=True)
class Wording:
    """A folder's name, taken apart: `Ann (skilled forgeries)` is Ann's, and forged."""

    rest: str
    label: Said | None = None
    split: Split | None = None
    is_sure: bool = False


def words_of(text: str) -> list[str]:
    return [word.lower() for word in WORD.findall(unicodedata.normalize("NFC", text))]


@lru_cache(2**16)
def wording_of(folder: str) -> Wording:
    """Labels, splits and fillers count at either end of the name. A count in brackets is dropped."""
    text = re.sub(r"\s*\(\d+\)$", "", unicodedata.normalize("NFC", folder))
    found = list(WORD.finditer(text))
    words = [word[0].lower() for word in found]
    own = [at for at, word in enumerate(words) if not (word in LABEL_WORDS or word in SPLIT_WORDS or word in FILLERS)]
    ends = words[: own[0]] + words[own[-1] + 1 :] if own else words
    labels = {LABEL_WORDS[word] for word in ends if word in LABEL_WORDS}
    splits = {SPLIT_WORDS[word] for word in ends if word in SPLIT_WORDS}
    if len(labels) > 1 and "questioned" in labels:
        labels.remove("questioned")
    if len(labels) > 1 or len(splits) > 1 or not (labels or splits):  # "Genuine and forged" is a title
        return Wording(folder)
    rest = text[found[own[0]].start() : found[own[-1]].end()] if own else ""
    return Wording(rest, next(iter(labels), None), next(iter(splits), None), not SURE_WORDS.isdisjoint(ends))


def says_nothing(folder: str) -> bool:
    """Such as `images`, or `session 2`, in which a writer is still the same writer."""
    words = words_of(folder)
    letters = [word for word in words if not word.isdecimal()]
    is_plain = all(word in FILLERS for word in letters) and (letters == words or not SITTINGS.isdisjoint(letters))
    return bool(letters) and is_plain and words not in (["day"], ["hand"])  # surnames


def is_no_writer(folder: str) -> bool:
    """Such as `dataset 2`, `test` or `Genuine and forged`."""
    letters = {word for word in words_of(folder) if not word.isdecimal()}
    return bool(letters - (FILLERS - PARTS)) and letters <= {*FILLERS, *SPLIT_WORDS, *LABEL_WORDS} - {"val", "dev"}
