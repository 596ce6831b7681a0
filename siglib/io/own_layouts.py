"""Datasets that follow no public set's names. Whatever can be read in two ways is refused, with what to do."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from siglib.dataset import Label
from siglib.io.folders import Folders, Reading, folders_of
from siglib.io.label_words import FILLERS, LABEL_WORDS, SURE_WORDS, Said, is_no_writer, words_of
from siglib.io.placement import Placement, unclear, writer_key

BY_FOLDER, BY_NAME = "one folder a person", "writers in the file names"
PLAIN_FOLDERS = {"genuine", "real", "forged", "forgery", "forgeries", "forge", "forg", "fake", "disguised"}
INITIALS: dict[str, Label] = {"g": "genuine", "v": "genuine", "f": "forged"}  # v is MCYT's
ANY_LABEL = re.compile(rf"(?<![^\W\d_])(?:{'|'.join(LABEL_WORDS)}|[gvf])(?![^\W\d_])", re.IGNORECASE)
WRITER_AND_COUNT = re.compile(r"(?P<writer>\d{3,4}(?=\D)|[^\W\d_].*?)[\W_]*(?<!\d)\d{1,3}")
TWO_NUMBERS = re.compile(r"(\d+)[\W_]+(\d+)")

Readings = Mapping[str, Reading]  # by a file's path


def place_by_folders(readings: Readings, hints: Mapping[str, str]) -> dict[str, Placement]:
    """`hints` has the writers of the files that are named like a public set's."""
    groups: dict[Folders, dict[str, Reading]] = defaultdict(dict)
    for path, reading in readings.items():
        groups[tuple(map(writer_key, reading.names))][path] = reading
    _drop_loose_files(groups)
    places: dict[str, Placement] = {}
    for group in groups.values():
        places |= _place_group(_labelled(group), hints, len(groups))
    _check_namesakes(places)
    return places


def _drop_loose_files(groups: dict[Folders, dict[str, Reading]]) -> None:
    """Those that lie beside the writers' folders. Any other folder with both files and writers in it is unclear."""
    inner = {names[:depth]: names for names in groups for depth in range(len(names))}
    for names in [names for names in groups if names in inner]:
        path = next(iter(groups[names]))
        is_top = all(other[: len(names)] == names for other in groups) and (len(groups) > 2 or not names)
        if not is_top or any(one.label for one in groups[names].values()):
            other = next(iter(groups[inner[names]].values())).names[len(names)]
            raise unclear(f'"{other}" could be a writer or a kind of signature, since {path} lies beside it.')
        del groups[names]


def _labelled(group: Readings) -> dict[str, Reading]:
    """With the labels that the files' own names give."""
    words = {path: set(words_of(_stem(path))) - set(words_of("/".join(one.names))) for path, one in group.items()}
    initials = [{INITIALS[word] for word in own if word in INITIALS} for own in words.values()]
    by_initials = all(len(one) == 1 for one in initials) and len(set().union(*initials)) > 1
    is_paired = len({LABEL_WORDS[word] for own in words.values() for word in own if word in LABEL_WORDS}) > 1
    labelled = {}
    for (path, reading), initial in zip(group.items(), initials, strict=True):
        meant = words[path] & (LABEL_WORDS.keys() if is_paired and not reading.label else SURE_WORDS | {"fake"})
        said: set[Said] = {LABEL_WORDS[word] for word in meant} or {*(initial if by_initials else ())}
        # A forgery may well be named after the genuine signature that it imitates.
        said = said - {"genuine", "questioned"} or said
        if len(said) > 1 or (reading.label == "genuine" and said - {"genuine", "questioned"}):
            raise unclear(f"{path} is labelled in two ways.")
        label = reading.label if reading.label not in (None, "questioned") else next(iter(said), reading.label)
        if label == "questioned":
            raise unclear(f"Nothing says whether a questioned signature such as {path} is genuine or forged.")
        labelled[path] = reading if label == reading.label else replace(reading, label=label)
    return labelled


def _place_group(group: Readings, hints: Mapping[str, str], folders: int) -> dict[str, Placement]:
    """The files that their folders would give to one writer, out of `folders`."""
    alone = folders == 1
    example, names = next(iter(group)), next(iter(group.values())).names
    in_names = {path: hints.get(path) or _writer_in(_stem(path)) for path in group}
    counts = Counter(writer_key(writer) for writer in in_names.values() if writer)
    is_nobodys = not names or is_no_writer(names[-1]) or (alone and _is_a_datasets(group))
    has_labels = any(reading.label for reading in group.values())
    # Each folder of a few writers may hold their cheque_1 and lease_1, but hardly more kinds than there are writers.
    repeated = [count for count in counts.values() if count > 1]
    names_several = len(repeated) > folders and 2 * sum(repeated) > len(group)

    if is_nobodys or (alone and has_labels and names_several):
        genuine = {writer_key(in_names[path]) for path, one in group.items() if one.label in (None, "genuine")}
        if all(in_names.values()) and len(counts) > 1 and genuine == set(counts) and (repeated or has_labels):
            part = "/".join(names)
            return {path: _placed(BY_NAME, in_names[path], part, reading) for path, reading in group.items()}
        if not names and not has_labels:
            return {}
        raise unclear(f"Nothing says whose signature {example} is.")
    if names_several or (alone and _are_two_counts(list(group))):
        raise unclear(f'"{names[-1]}" could be one writer, or hold several who are named in files such as {example}.')
    return {path: _placed(BY_FOLDER, one.names[-1], "/".join(names[:-1]), one) for path, one in group.items()}


def _placed(layout: str, writer: str, part: str, reading: Reading) -> Placement:
    assert reading.label != "questioned"
    return Placement(layout, writer, reading.label or "genuine", part, reading.split)


def _is_a_datasets(group: Readings) -> bool:
    """The one folder above `genuine/` may be a writer's. That above `Offline Genuine/` or `train/` is not."""

    def tells(path: str, reading: Reading) -> bool:
        label_folder, folders = reading.label_folder.rpartition("/")[2], folders_of(path)
        is_wordy = bool(label_folder) and label_folder.lower() not in PLAIN_FOLDERS
        return (is_wordy or bool(reading.split)) and reading.names[-1] not in folders[-1]

    return any(tells(path, reading) for path, reading in group.items())


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _writer_in(stem: str) -> str:
    """As in ann_1, w07-forged-2 or 001_01. A camera's IMG_0412 names nobody."""
    found = WRITER_AND_COUNT.fullmatch(ANY_LABEL.sub("_", stem).strip("_- )"))
    is_name = found and len(found["writer"]) > 1 and words_of(found["writer"])[0] not in FILLERS
    return found["writer"] if found and is_name else ""


def _are_two_counts(paths: Sequence[str]) -> bool:
    """In 1_2.png, either may be the writer."""
    pairs = [found.groups() for path in paths if (found := TWO_NUMBERS.fullmatch(_stem(path)))]
    return 2 * len(pairs) > len(paths) and all(len(set(column)) > 1 for column in zip(*pairs, strict=True))


def _check_namesakes(places: Mapping[str, Placement]) -> None:
    """Two parts of a set may each have a writer 1. But ann/blue and bob/blue, or 2024/ann and 2025/ann, are no four."""
    parts: dict[str, dict[str, bool]] = defaultdict(dict)  # by writer, whether each part has a genuine one of theirs
    for place in places.values():
        own = parts[writer_key(place.writer)]
        own[place.part] = own.get(place.part, False) or place.label == "genuine"
    recurring = {writer: own for writer, own in parts.items() if len(own) > 1}
    for writer in _doubtful(recurring):
        homes = " and ".join(f"{part}/" for part in list(recurring[writer])[:2])
        raise unclear(f'"{writer}" is in both {homes}, and could be one writer, two, or a kind of signature.')


def _doubtful(recurring: Mapping[str, Mapping[str, bool]]) -> Iterator[str]:
    for writer, own in recurring.items():
        are_numbered = any(map(str.isdecimal, writer)) and len(recurring) > len(own)
        if not all(own.values()) or (len(recurring) > 1 and not are_numbered):
            yield writer
