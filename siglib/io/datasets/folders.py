"""What the folders above each file of a dataset say: a label, a split, and the names that may be a writer's."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from typing import Literal

from siglib.dataset import Label, Split

Folders = tuple[str, ...]

StatedLabel = Label | Literal["questioned"]  # a questioned signature may be any of the three

SPELLINGS: dict[StatedLabel, str] = {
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
SESSIONS = {"session", "sitting", "visit", "day"}
PARTS = {"dataset", "datasets", "database", "batch", "part", "task", "fold"}  # with a number, still no writer
FILLERS = (
    PARTS
    | SESSIONS
    | {"signature", "signatures", "sign", "signs", "sig", "sigs", "handwritten", "offline", "online", "ink", "hand"}
    | {"image", "images", "img", "imgs", "scan", "scans", "photo", "photos", "sample", "samples", "generated"}
    | {"data", "set", "files", "all", "full", "simple", "random", "png", "jpg", "tif", "of", "and"}
)
WORD = re.compile(r"\d+|[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")


@dataclass(frozen=True)
class FolderInfo:
    names: Folders = ()  # the innermost last
    label: StatedLabel | None = None
    split: Split | None = None
    label_folder: str = ""  # the path of the one that gave the label


@dataclass(frozen=True)
class ParsedName:
    """A folder's name, taken apart: `Ann (skilled forgeries)` is Ann's, and forged."""

    rest: str
    label: StatedLabel | None = None
    split: Split | None = None
    is_sure: bool = False


def folders_of(path: str) -> Folders:
    return tuple(part for part in path.split("/")[:-1] if part not in ("", "."))


def read_folders(paths: Iterable[str]) -> dict[Folders, FolderInfo]:
    """A folder is read beside its neighbours: `ann_real` holds a label if there is an `ann_fake`."""
    chains = list(dict.fromkeys(map(folders_of, paths)))
    children: dict[Folders, set[str]] = defaultdict(set)
    for chain in chains:
        for depth, name in enumerate(chain):
            children[chain[:depth]].add(name)
    parsed_names = {
        (*parent, name): parsed for parent, names in children.items() for name, parsed in _parse_siblings(names)
    }
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*chains, strict=False))))
    below = [parsed for folders, parsed in parsed_names.items() if len(folders) > shared]
    splits = {parsed.split for parsed in below} - {None}
    has_splits, has_labels = "train" in splits and len(splits) > 1, any(parsed.label for parsed in below)

    def read(chain: Folders) -> FolderInfo:
        info = FolderInfo()
        for depth, name in enumerate(chain, start=1):
            parsed = parsed_names[chain[:depth]]
            # What all the files are in is the dataset's title, unless nothing else tells what they are.
            is_title = depth <= shared and (has_labels or bool(parsed.rest and depth < len(chain)))
            if parsed.label and not is_title:
                info, name = replace(info, label=parsed.label, label_folder="/".join(chain[:depth])), parsed.rest
            if parsed.split and has_splits and depth > shared and not info.split:
                info, name = replace(info, split=parsed.split), parsed.rest
            if name and not _is_generic(name):
                info = replace(info, names=(*info.names, name))
        return info

    return {chain: read(chain) for chain in chains}


def _parse_siblings(siblings: set[str]) -> Iterable[tuple[str, ParsedName]]:
    alike = defaultdict(set)
    for name in siblings:
        parsed = parse_name(name)
        alike[writer_key(parsed.rest)].add((parsed.label, parsed.split))
    for name in siblings:
        parsed = parse_name(name)
        has_counterpart = len(alike[writer_key(parsed.rest)]) > 1
        is_meant = parsed.is_sure or not parsed.rest or parsed.rest.isdecimal() or has_counterpart
        yield name, parsed if is_meant else ParsedName(name)


def words_of(text: str) -> list[str]:
    return [word.lower() for word in WORD.findall(unicodedata.normalize("NFC", text))]


@lru_cache(2**16)
def parse_name(folder: str) -> ParsedName:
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
        return ParsedName(folder)
    rest = text[found[own[0]].start() : found[own[-1]].end()] if own else ""
    return ParsedName(rest, next(iter(labels), None), next(iter(splits), None), not SURE_WORDS.isdisjoint(ends))


def _is_generic(folder: str) -> bool:
    """Such as `images`, or `session 2`, in which a writer is still the same writer."""
    words = words_of(folder)
    letters = [word for word in words if not word.isdecimal()]
    is_plain = all(word in FILLERS for word in letters) and (letters == words or not SESSIONS.isdisjoint(letters))
    return bool(letters) and is_plain and words not in (["day"], ["hand"])  # surnames


def is_no_writer(folder: str) -> bool:
    """Such as `dataset 2`, `test` or `Genuine and forged`."""
    letters = {word for word in words_of(folder) if not word.isdecimal()}
    return bool(letters - (FILLERS - PARTS)) and letters <= {*FILLERS, *SPLIT_WORDS, *LABEL_WORDS} - {"val", "dev"}


def writer_key(name: str) -> str:
    """Ann is ann, and 001 is 1."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", " ".join(unicodedata.normalize("NFC", name).casefold().split()))
