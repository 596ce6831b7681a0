"""Whose signature a file holds, and whether it is genuine, from its path in a dataset."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from siglib.dataset import LABELS, Label
from siglib.io.folders import Reading, folders_of, read_folders
from siglib.io.label_words import wording_of
from siglib.io.own_layouts import PLAIN_FOLDERS, place_by_folders
from siglib.io.placement import Placement, unclear, with_distinct_writers, writer_key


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

Layouts = list[tuple[str, re.Pattern[str]]]


def place_all(paths: Iterable[str]) -> dict[str, Placement]:
    """The placement of each path that fits a layout. Raises InputError where writers or labels would be a guess."""
    paths = list(paths)
    by_folders = read_folders(paths)
    readings = {path: by_folders[folders_of(path)] for path in paths}
    by_name = _by_names(readings, PUBLIC_LAYOUTS)
    if by_name and 2 * len(by_name) >= len(paths):  # a few of a user's own names may resemble a set's by chance
        if not (contradicted := _contradicted(readings, by_name)):
            return with_distinct_writers(by_name)
        if contradicted in by_name and by_name[contradicted].layout == "SigComp2009":
            raise unclear(f"The name of {contradicted} says {by_name[contradicted].label}, and its folder does not.")
    if by_number := _by_numbers(readings):
        return with_distinct_writers(by_number)
    places = place_by_folders(readings, {path: place.writer for path, place in by_name.items()})
    _check_some_are_genuine(readings, places)
    return with_distinct_writers(places)


def _by_names(readings: Mapping[str, Reading], layouts: Layouts) -> dict[str, Placement]:
    places = {}
    for path, reading in readings.items():
        for layout, pattern in layouts:
            if match := pattern.search(path):
                groups = match.groupdict()
                forged = groups.get("forged") or groups.get("signer", groups["writer"]) != groups["writer"]
                label: Label = "forged" if forged else "disguised" if groups.get("disguised") else "genuine"
                writer, part = groups["writer"].lstrip("0") or "0", (groups.get("part") or "").title()
                places[path] = Placement(layout, writer, label, part, reading.split)
                break
    return places


def _contradicted(readings: Mapping[str, Reading], places: Mapping[str, Placement]) -> str | None:
    """A file whose folder gives it a label that its name does not. A folder around all of them is just a title."""
    if len({reading.label_folder for reading in readings.values()}) > 1:
        for path, reading in readings.items():
            allowed = ("questioned", places[path].label) if path in places else ("genuine",)
            if reading.label and reading.label not in allowed:
                return path
    return None


def _by_numbers(readings: Mapping[str, Reading]) -> dict[str, Placement]:
    """Empty if the numbers tell no more than the folders do."""
    labelled = {path: reading for path, reading in readings.items() if reading.label}
    for places in (_by_names(readings, NUMBERED_LAYOUTS), _by_names(labelled, NFI_DIGITS)):
        writers = {label: {one.writer for one in places.values() if one.label == label} for label in LABELS}
        fits = labelled.keys() <= places.keys() and 2 * len(places) > len(readings)
        if fits and writers["forged"] & writers["genuine"] and not _contradicted(readings, places):
            if all(_agrees(readings[path], place) for path, place in places.items()):
                break
            return {path: replace(place, part=_part(readings[path], place)) for path, place in places.items()}
    return {}


def _agrees(reading: Reading, place: Placement) -> bool:
    return [*map(writer_key, reading.names[-1:])] == [place.writer] and (reading.label or "genuine") == place.label


def _part(reading: Reading, place: Placement) -> str:
    """Such as Dutch or Chinese: the innermost folder that is neither the writer's own nor a split."""
    others = (name for name in reading.names[::-1] if writer_key(name) != place.writer and not wording_of(name).split)
    return next(others, "")


def _check_some_are_genuine(readings: Mapping[str, Reading], places: Mapping[str, Placement]) -> None:
    folders = {readings[path].label_folder for path in places}
    if len(folders) == 1 and all(place.label != "genuine" for place in places.values()):
        folder, example = folders.pop(), next(iter(places))
        name = folder.rpartition("/")[2]
        if folder and name.lower() not in PLAIN_FOLDERS and folder != example.rpartition("/")[0]:
            raise unclear(f'"{name}" could be the title of the dataset, or say that none of it is genuine.')
