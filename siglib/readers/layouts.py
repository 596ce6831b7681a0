"""Whose signature a file holds, and whether it is genuine, from its path in a dataset."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from siglib.dataset import Label


@dataclass(frozen=True)
class Placement:
    layout: str
    writer: str
    label: Label
    part: str = ""  # tells apart the writers of equal name in a set's tasks, scripts or train and test folders


def _pattern(expression: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{expression})\.\w+$", re.IGNORECASE)


# Each pattern names the writer, and has a group called after the label unless that is "genuine".
PUBLIC_LAYOUTS = [
    ("SVC2004", _pattern(r"(?:(?P<part>task ?\d)/)?U(?P<writer>\d+)S(?:1?\d|20|(?P<forged>\d\d))")),
    ("MOBISIG", _pattern(r"SIGN_(?:GEN|(?P<forged>FOR))_USER(?P<writer>\d+)_[^/]*")),
    ("MOBISIG", _pattern(r"user_(?P<writer>\d+)/(?:original|(?P<forged>imitated))_\d+")),
    ("CEDAR", _pattern(r"(?:original|(?P<forged>forgeries))_(?P<writer>\d+)_\d+")),
    ("BHSig260", _pattern(r"(?P<part>[BH])-S-(?P<writer>\d+)-(?:G|(?P<forged>F))-\d+")),
    ("GPDSsynthetic", _pattern(r"c(?P<forged>f)?-(?P<writer>\d+)-\d+")),
    (
        "UTSig",
        _pattern(
            r"(?:Genuine|Forgery/(?:(?P<disguised>Opposite[ _]?Hand)|(?P<forged>Skilled|Simple)))/(?P<writer>\d+)/[^/]+"
        ),
    ),
]
LABEL_FOLDERS: dict[str, Label] = {"genuine": "genuine", "real": "genuine"}
LABEL_FOLDERS |= dict.fromkeys(("forged", "forgery", "forgeries", "forge", "forg", "fake"), "forged")
FORGED_SUFFIX = re.compile(r"(.+)_forg(?:ed|eries)?", re.IGNORECASE)


def place_all(paths: Iterable[str]) -> dict[str, Placement]:
    """The placement of each path that fits a layout."""
    paths = list(paths)
    by_folder = {path: place for path in paths if (place := _by_folders(PurePosixPath(path)))}
    by_name = {path: place for path in paths if (place := _by_public_name(path))}
    says_forged = (path for path, place in by_folder.items() if place.label == "forged")
    contradicted = any(path not in by_name or by_name[path].label == "genuine" for path in says_forged)
    # A few of the user's own file names may resemble a public set's by chance.
    own_folders = contradicted or 2 * len(by_name) < len(by_folder)
    return _with_distinct_writers(by_name | by_folder if own_folders else by_name)


def _by_public_name(path: str) -> Placement | None:
    for layout, pattern in PUBLIC_LAYOUTS:
        if match := pattern.search(path):
            groups = match.groupdict()
            label: Label = "forged" if groups["forged"] else "disguised" if groups.get("disguised") else "genuine"
            return Placement(layout, groups["writer"].lstrip("0") or "0", label, (groups.get("part") or "").title())
    return None


def _by_folders(path: PurePosixPath) -> Placement | None:
    *above, folder = path.parent.parts or [""]
    if label := LABEL_FOLDERS.get(folder.lower()):
        return Placement("one folder a person", above[-1], label, "/".join(above[:-1])) if above else None
    if not folder:
        return None
    if above and (label := LABEL_FOLDERS.get(above[-1].lower())):
        return Placement("one folder a person", folder, label, "/".join(above[:-1]))
    if match := FORGED_SUFFIX.fullmatch(folder):
        return Placement("one folder a person", match[1], "forged", "/".join(above))
    return Placement("one folder a person", folder, "genuine", "/".join(above))


def _with_distinct_writers(places: dict[str, Placement]) -> dict[str, Placement]:
    """Writer 1 of one part is not writer 1 of another, so such names get their part in front."""
    homes = defaultdict(set)
    for place in places.values():
        homes[place.writer].add((place.layout, place.part))
    if all(len(home) == 1 for home in homes.values()):
        return places
    several_layouts = len({place.layout for place in places.values()}) > 1
    return {
        path: Placement(
            place.layout,
            "/".join(filter(None, [place.layout * several_layouts, place.part, place.writer])),
            place.label,
        )
        for path, place in places.items()
    }
