"""Identify among many: python -m benchmarks.scale.identification [--kind KIND] [--people N]

The first run makes the gallery and matches every reference, which takes most of an hour for the default.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from benchmarks.measuring import Row, command, each_timed, percent, print_figures, seconds, spoken, timed
from benchmarks.scale.workspaces import (
    exhaustive_distances,
    gallery_workspace,
    invented,
    linked_copy,
    name_of,
    questions,
)
from siglib.detection.upload import Upload
from siglib.signature import Kind
from siglib.verification.gallery import CANDIDATES, Gallery
from siglib.verification.identification import Identification, ranked_by_built_in
from siglib.workspace import Workspace
from siglib.workspace.people.cached_gallery import CachedFeatures
from training.material.public_sets import CACHE, REFERENCES

IMPOSTORS = 300


def figures(workspace: Workspace, kind: Kind, size: int, folder: Path) -> Iterator[Row]:
    people, asked = workspace.people.all(), questions(kind, size)
    found: list[Identification] = []

    def identify(file: Upload) -> None:
        found.append(workspace.identify(Upload(file.name, file.data), workspace.people.all()))

    def spread(times: list[float]) -> str:
        return " / ".join(map(spoken, np.percentile(times, [50, 95])))

    identify(invented(kind, 0, REFERENCES + 2))
    yield "Read and identify, median / 95th percentile", spread(each_timed(identify, asked.values()))
    impostors = [invented(kind, size + number, 1) for number in range(IMPOSTORS)]
    yield "The same, a stranger", spread(each_timed(identify, impostors))
    known, unknown = found[1 : 1 + len(asked)], found[1 + len(asked) :]

    gallery = Gallery({person.name: person.references for person in people}, CachedFeatures(workspace.store))
    same = 0
    for file, ours, distances in zip(asked.values(), known, exhaustive_distances(kind, size), strict=True):
        shortlist = [people[at].name for at in distances.argsort()[:CANDIDATES]]
        same += ranked_by_built_in(file.signature, gallery, shortlist)[0].person == ours.candidates[0].person
    yield "Same top answer as matching every reference", f"{same} of {len(asked)}"
    right = sum(one.person == name_of(writer) for writer, one in zip(asked, known, strict=True))
    yield "Named rightly", f"{right} of {len(asked)}"
    named = sum(one.person is not None for one in unknown)
    yield "Strangers named", f"{named} of {IMPOSTORS}: {percent(named / IMPOSTORS)}%"

    def references(writer: int) -> list[Upload]:
        return [invented(kind, writer, attempt) for attempt in range(1, REFERENCES + 1)]

    newcomers = [references(size + number) for number in range(5)]
    yield "Enrol one more", timed(lambda own: workspace.people.enrol(own[0].name, own), newcomers)
    yield "The first identification after that", spoken(seconds(lambda: identify(invented(kind, size, 9))))
    assert found[-1].candidates[0].person == newcomers[0][0].name
    yield "Memory", f"{psutil.Process().memory_info().rss / 1e6:,.0f} MB"

    files = [folder / one.name for one in references(size + 9)]
    for path, one in zip(files, references(size + 9), strict=True):
        path.write_bytes(one.data)
    home = workspace.store.home
    yield "`siglib identify`, with starting", timed(lambda file: command(home, "identify", file), files)
    yield "`siglib enrol`, with starting", spoken(seconds(lambda: command(home, "enrol", "Last", *files)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=get_args(Kind), default="ink")
    parser.add_argument("--people", type=int, default=10_000)
    given = parser.parse_args()
    exhaustive_distances(given.kind, given.people)
    threadpool_limits(1)  # as in the dashboard and the command
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        workspace = linked_copy(gallery_workspace(given.kind, given.people).store.home, Path(folder, "home"))
        print_figures(
            f"{given.people:,} invented people, {given.kind}",
            figures(workspace, given.kind, given.people, Path(folder)),
        )


if __name__ == "__main__":
    main()
