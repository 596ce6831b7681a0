"""A file's writer and label, from its path: by a public set's naming, or else by its folders and its own name.

Whatever can be read in two ways is refused, with what to do.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from siglib.dataset import LABELS, Label, Split
from siglib.errors import InputError
from siglib.io.datasets.folders import (
    FILLERS,
    LABEL_WORDS,
    SURE_WORDS,
    FolderInfo,
    Folders,
    StatedLabel,
    folders_of,
    is_no_writer,
    parse_name,
    read_folders,
    words_of,
    writer_key,
)

Layouts = list[tuple[str, re.Pattern[str]]]

BY_FOLDER, BY_NAME = "one folder a person", "writers in the file names"
PLAIN_FOLDERS = {"genuine", "real", "forged", "forgery", "forgeries", "forge", "forg", "fake", "disguised"}
INITIALS: dict[str, Label] = {"g": "genuine", "v": "genuine", "f": "forged"}  # v is MCYT's
ANY_LABEL = re.compile(rf"(?<![^\W\d_])(?:{'|'.join(LABEL_WORDS)}|[gvf])(?![^\W\d_])", re.IGNORECASE)
WRITER_AND_COUNT = re.compile(r"(?P<writer>\d{3,4}(?=\D)|[^\W\d_].*?)[\W_]*(?<!\d)\d{1,3}")
TWO_NUMBERS = re.compile(r"(\d+)[\W_]+(\d+)")

FolderInfos = Mapping[str, FolderInfo]  # by a file's path


def _pattern(expression: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{expression})\.\w+$", re.IGNORECASE)


# Each pattern names the writer, and has a group called after the label unless that is "genuine".
# A `signer` who is not the writer is a forger.
PUBLIC_LAYOUTS = [
    ("SVC2004", _pattern(r"(?:(?P<part>task ?\d)/)?U(?P<writer>\d+)S(?:1?\d|20|(?P<forged>\d\d))")),
    ("MOBISIG", _pattern(r"SIGN_(?:GEN|(?P<forged>FOR))_USER(?P<writer>\d+)_[^/]*")),
    ("MOBISIG", _pattern(r"user_(?P<writer>\d+)/(?:original|(?P<forged>imitated))_\d+")),
    ("CEDAR", _pattern(r"(?:original|(?P<forged>forgeries))_(?P<writer>\d+)_\d+")),
    ("BHSig260", _pattern(r"(?P<part>[BH])-S-(?P<writer>\d+)-(?:G|(?P<forged>F))-\d+")),
    ("GPDSsynthetic", _pattern(r"c(?P<forged>f)?-(?P<writer>\d+)-\d+")),
    ("SigComp2009", _pattern(r"NFI-(?P<signer>\d{3})\d\d(?P<writer>\d{3})")),
    ("SigComp2009", _pattern(r"(?P<part>NISDCC)-(?P<signer>\d{3})_(?P<writer>\d{3})_\d{3}(?:_6g)?")),
    (
        "UTSig",
        _pattern(
            r"(?:Genuine|Forgery/(?:(?P<disguised>Opposite[ _]?Hand)|(?P<forged>Skilled|Simple)))/(?P<writer>\d+)/[^/]+"
        ),
    ),
]
# Bare numbers, which count only if they fit every file and give both labels. A forger's four digits come first.
NUMBERED_LAYOUTS = [
    ("SigComp2011", _pattern(r"(?P<forged>\d{4})?(?P<writer>\d{3})_\d\d?")),
    ("SigComp2011", _pattern(r"\d\d_(?P<forged>\d{4})?(?P<writer>\d{3})")),
]
NFI_DIGITS = [("SigComp2009", _pattern(r"(?P<signer>\d{3})\d\d(?P<writer>\d{3})"))]  # so are dates


@dataclass(frozen=True)
class Placement:
    layout: str
    writer: str
    label: Label
    part: str = ""  # tells apart the writers of equal name in a set's tasks or scripts
    split: Split | None = None


def place_all(paths: Iterable[str]) -> dict[str, Placement]:
    """The placement of each path that fits a layout. Raises InputError where writers or labels would be a guess."""
    paths = list(paths)
    by_folders = read_folders(paths)
    infos = {path: by_folders[folders_of(path)] for path in paths}
    by_name = _by_names(infos, PUBLIC_LAYOUTS)
    if by_name and 2 * len(by_name) >= len(paths):  # a few of a user's own names may resemble a set's by chance
        if not (contradicted := _contradicted(infos, by_name)):
            return with_distinct_writers(by_name)
        if contradicted in by_name and by_name[contradicted].layout == "SigComp2009":
            raise _ambiguous(f"The name of {contradicted} says {by_name[contradicted].label}, and its folder does not.")
    if by_number := _by_numbers(infos):
        return with_distinct_writers(by_number)
    places = _by_folders(infos, {path: place.writer for path, place in by_name.items()})
    _check_some_are_genuine(infos, places)
    return with_distinct_writers(places)


def _by_names(infos: Mapping[str, FolderInfo], layouts: Layouts) -> dict[str, Placement]:
    places = {}
    for path, info in infos.items():
        for layout, pattern in layouts:
            if match := pattern.search(path):
                groups = match.groupdict()
                forged = groups.get("forged") or groups.get("signer", groups["writer"]) != groups["writer"]
                label: Label = "forged" if forged else "disguised" if groups.get("disguised") else "genuine"
                writer, part = groups["writer"].lstrip("0") or "0", (groups.get("part") or "").title()
                places[path] = Placement(layout, writer, label, part, info.split)
                break
    return places


def _contradicted(infos: Mapping[str, FolderInfo], places: Mapping[str, Placement]) -> str | None:
    """A file whose folder gives it a label that its name does not. A folder around all of them is just a title."""
    if len({info.label_folder for info in infos.values()}) > 1:
        for path, info in infos.items():
            allowed = ("questioned", places[path].label) if path in places else ("genuine",)
            if info.label and info.label not in allowed:
                return path
    return None


def _by_numbers(infos: Mapping[str, FolderInfo]) -> dict[str, Placement]:
    """Empty if the numbers tell no more than the folders do."""
    labelled = {path: info for path, info in infos.items() if info.label}
    for places in (_by_names(infos, NUMBERED_LAYOUTS), _by_names(labelled, NFI_DIGITS)):
        writers = {label: {one.writer for one in places.values() if one.label == label} for label in LABELS}
        fits = labelled.keys() <= places.keys() and 2 * len(places) > len(infos)
        if fits and writers["forged"] & writers["genuine"] and not _contradicted(infos, places):
            if all(_agrees(infos[path], place) for path, place in places.items()):
                break
            return {path: replace(place, part=_part(infos[path], place)) for path, place in places.items()}
    return {}


def _agrees(info: FolderInfo, place: Placement) -> bool:
    return [*map(writer_key, info.names[-1:])] == [place.writer] and (info.label or "genuine") == place.label


def _part(info: FolderInfo, place: Placement) -> str:
    """Such as Dutch or Chinese: the innermost folder that is neither the writer's own nor a split."""
    others = (name for name in info.names[::-1] if writer_key(name) != place.writer and not parse_name(name).split)
    return next(others, "")


def _check_some_are_genuine(infos: Mapping[str, FolderInfo], places: Mapping[str, Placement]) -> None:
    folders = {infos[path].label_folder for path in places}
    if len(folders) == 1 and all(place.label != "genuine" for place in places.values()):
        folder, example = folders.pop(), next(iter(places))
        name = folder.rpartition("/")[2]
        if folder and name.lower() not in PLAIN_FOLDERS and folder != example.rpartition("/")[0]:
            raise _ambiguous(f'"{name}" could be the title of the dataset, or say that none of it is genuine.')


def _by_folders(infos: FolderInfos, hints: Mapping[str, str]) -> dict[str, Placement]:
    """`hints` has the writers of the files that are named like a public set's."""
    groups: dict[Folders, dict[str, FolderInfo]] = defaultdict(dict)
    for path, info in infos.items():
        groups[tuple(map(writer_key, info.names))][path] = info
    _drop_loose_files(groups)
    places: dict[str, Placement] = {}
    for group in groups.values():
        places |= _place_group(_labelled(group), hints, len(groups))
    _check_namesakes(places)
    return places


def _drop_loose_files(groups: dict[Folders, dict[str, FolderInfo]]) -> None:
    """Those that lie beside the writers' folders. Any other folder with both files and writers in it is unclear."""
    inner = {names[:depth]: names for names in groups for depth in range(len(names))}
    for names in [names for names in groups if names in inner]:
        path = next(iter(groups[names]))
        is_top = all(other[: len(names)] == names for other in groups) and (len(groups) > 2 or not names)
        if not is_top or any(one.label for one in groups[names].values()):
            other = next(iter(groups[inner[names]].values())).names[len(names)]
            raise _ambiguous(f'"{other}" could be a writer or a kind of signature, since {path} lies beside it.')
        del groups[names]


def _labelled(group: FolderInfos) -> dict[str, FolderInfo]:
    """With the labels that the files' own names give."""
    words = {path: set(words_of(_stem(path))) - set(words_of("/".join(one.names))) for path, one in group.items()}
    initials = [{INITIALS[word] for word in own if word in INITIALS} for own in words.values()]
    by_initials = all(len(one) == 1 for one in initials) and len(set().union(*initials)) > 1
    is_paired = len({LABEL_WORDS[word] for own in words.values() for word in own if word in LABEL_WORDS}) > 1
    labelled = {}
    for (path, info), initial in zip(group.items(), initials, strict=True):
        meant = words[path] & (LABEL_WORDS.keys() if is_paired and not info.label else SURE_WORDS | {"fake"})
        stated: set[StatedLabel] = {LABEL_WORDS[word] for word in meant} or {*(initial if by_initials else ())}
        # A forgery may well be named after the genuine signature that it imitates.
        stated = stated - {"genuine", "questioned"} or stated
        if len(stated) > 1 or (info.label == "genuine" and stated - {"genuine", "questioned"}):
            raise _ambiguous(f"{path} is labelled in two ways.")
        label = info.label if info.label not in (None, "questioned") else next(iter(stated), info.label)
        if label == "questioned":
            raise _ambiguous(f"Nothing says whether a questioned signature such as {path} is genuine or forged.")
        labelled[path] = info if label == info.label else replace(info, label=label)
    return labelled


def _place_group(group: FolderInfos, hints: Mapping[str, str], folders: int) -> dict[str, Placement]:
    """The files that their folders would give to one writer, out of `folders`."""
    alone = folders == 1
    example, names = next(iter(group)), next(iter(group.values())).names
    in_names = {path: hints.get(path) or _writer_in(_stem(path)) for path in group}
    counts = Counter(writer_key(writer) for writer in in_names.values() if writer)
    is_nobodys = not names or is_no_writer(names[-1]) or (alone and _is_dataset_folder(group))
    has_labels = any(info.label for info in group.values())
    # Each folder of a few writers may hold their cheque_1 and lease_1, but hardly more kinds than there are writers.
    repeated = [count for count in counts.values() if count > 1]
    names_several = len(repeated) > folders and 2 * sum(repeated) > len(group)

    if is_nobodys or (alone and has_labels and names_several):
        genuine = {writer_key(in_names[path]) for path, one in group.items() if one.label in (None, "genuine")}
        if all(in_names.values()) and len(counts) > 1 and genuine == set(counts) and (repeated or has_labels):
            part = "/".join(names)
            return {path: _placed(BY_NAME, in_names[path], part, info) for path, info in group.items()}
        if not names and not has_labels:
            return {}
        raise _ambiguous(f"Nothing says whose signature {example} is.")
    if names_several or (alone and _are_two_counts(list(group))):
        raise _ambiguous(
            f'"{names[-1]}" could be one writer, or hold several who are named in files such as {example}.'
        )
    return {path: _placed(BY_FOLDER, one.names[-1], "/".join(names[:-1]), one) for path, one in group.items()}


def _placed(layout: str, writer: str, part: str, info: FolderInfo) -> Placement:
    assert info.label != "questioned"
    return Placement(layout, writer, info.label or "genuine", part, info.split)


def _is_dataset_folder(group: FolderInfos) -> bool:
    """The one folder above `genuine/` may be a writer's. That above `Offline Genuine/` or `train/` is not."""

    def tells(path: str, info: FolderInfo) -> bool:
        label_folder, folders = info.label_folder.rpartition("/")[2], folders_of(path)
        is_wordy = bool(label_folder) and label_folder.lower() not in PLAIN_FOLDERS
        return (is_wordy or bool(info.split)) and info.names[-1] not in folders[-1]

    return any(tells(path, info) for path, info in group.items())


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
        raise _ambiguous(f'"{writer}" is in both {homes}, and could be one writer, two, or a kind of signature.')


def _doubtful(recurring: Mapping[str, Mapping[str, bool]]) -> Iterator[str]:
    for writer, own in recurring.items():
        are_numbered = any(map(str.isdecimal, writer)) and len(recurring) > len(own)
        if not all(own.values()) or (len(recurring) > 1 and not are_numbered):
            yield writer


def _ambiguous(cause: str) -> InputError:
    return InputError(
        f"{cause} Sort the files into <writer>/genuine/ and <writer>/forged/, "
        "or add a labels.csv with the columns file, writer and label."
    )


def with_distinct_writers(places: dict[str, Placement]) -> dict[str, Placement]:
    """Each in one spelling. Writer 1 of one part is not writer 1 of another, so such names get their part in front."""
    keys = {writer: writer_key(writer) for writer in dict.fromkeys(place.writer for place in places.values())}
    spellings = {key: writer for writer, key in reversed(keys.items())}
    homes = defaultdict(set)
    for place in places.values():
        homes[keys[place.writer]].add((place.layout, place.part))
    are_namesakes = any(len(home) > 1 for home in homes.values())
    several_layouts = len({place.layout for place in places.values()}) > 1

    def named(place: Placement) -> Placement:
        writer = spellings[keys[place.writer]]
        if are_namesakes:
            writer = "/".join(filter(None, [place.layout if several_layouts else "", place.part, writer]))
        return place if writer == place.writer else replace(place, writer=writer)

    return {path: named(place) for path, place in places.items()}
