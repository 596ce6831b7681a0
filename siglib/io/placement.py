"""Where a file stands in a dataset."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace

from siglib.dataset import Label, Split
from siglib.errors import InputError


@dataclass(frozen=True)
class Placement:
    layout: str
    writer: str
    label: Label
    part: str = ""  # tells apart the writers of equal name in a set's tasks or scripts
    split: Split | None = None


def unclear(cause: str) -> InputError:
    return InputError(
        f"{cause} Sort the files into <writer>/genuine/ and <writer>/forged/, "
        "or add a labels.csv with the columns file, writer and label."
    )


def writer_key(name: str) -> str:
    """Ann is ann, and 001 is 1."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", " ".join(unicodedata.normalize("NFC", name).casefold().split()))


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
