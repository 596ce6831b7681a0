"""What the folders above each file of a dataset say: a label, a split, and the names that may be a writer's."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile

from siglib.dataset import Split
from siglib.io.label_words import Said, Wording, says_nothing, wording_of
from siglib.io.placement import writer_key

Folders = tuple[str, ...]


@dataclass(frozen=True)
class Reading:
    names: Folders = ()  # the innermost last
    label: Said | None = None
    split: Split | None = None
    label_folder: str = ""  # the path of the one that gave the label


def folders_of(path: str) -> Folders:
    return tuple(part for part in path.split("/")[:-1] if part not in ("", "."))


def read_folders(paths: Iterable[str]) -> dict[Folders, Reading]:
    """A folder is read beside its neighbours: `ann_real` holds a label if there is an `ann_fake`."""
    chains = list(dict.fromkeys(map(folders_of, paths)))
    children: dict[Folders, set[str]] = defaultdict(set)
    for chain in chains:
        for depth, name in enumerate(chain):
            children[chain[:depth]].add(name)
    wordings = {(*parent, name): said for parent, names in children.items() for name, said in _beside(names)}
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*chains, strict=False))))
    below = [said for folders, said in wordings.items() if len(folders) > shared]
    splits = {said.split for said in below} - {None}
    has_splits, has_labels = "train" in splits and len(splits) > 1, any(said.label for said in below)

    def read(chain: Folders) -> Reading:
        reading = Reading()
        for depth, name in enumerate(chain, start=1):
            said = wordings[chain[:depth]]
            # What all the files are in is the dataset's title, unless nothing else tells what they are.
            is_title = depth <= shared and (has_labels or bool(said.rest and depth < len(chain)))
            if said.label and not is_title:
                reading, name = replace(reading, label=said.label, label_folder="/".join(chain[:depth])), said.rest
            if said.split and has_splits and depth > shared and not reading.split:
                reading, name = replace(reading, split=said.split), said.rest
            if name and not says_nothing(name):
                reading = replace(reading, names=(*reading.names, name))
        return reading

    return {chain: read(chain) for chain in chains}


def _beside(siblings: set[str]) -> Iterable[tuple[str, Wording]]:
    alike = defaultdict(set)
    for name in siblings:
        said = wording_of(name)
        alike[writer_key(said.rest)].add((said.label, said.split))
    for name in siblings:
        said = wording_of(name)
        is_meant = said.is_sure or not said.rest or said.rest.isdecimal() or len(alike[writer_key(said.rest)]) > 1
        yield name, said if is_meant else Wording(name)
