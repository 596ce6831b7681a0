"""Things to do to a workspace, what it has acknowledged of them, and the check that it holds just that."""

import hashlib
import itertools
import random
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import safetensors.numpy

from benchmarks.scale.crowd import invented
from siglib.detection.upload import Upload
from siglib.synthetic.demo import DEMO_NAMES
from siglib.workspace import Workspace
from siglib.workspace.store.database import Connection, query

Task = Literal["enrol", "import", "train", "forget"]
TASKS: tuple[Task, ...] = ("enrol", "import", "train", "forget")
REFERENCES, SAMPLES = 3, 30
QUICK_RUN = {"population": 4, "generations": 1, "folds": 2}
_numbers = itertools.count(1)


@dataclass(frozen=True)
class Errand:
    task: Task
    number: int  # of the person or the dataset, or the run's seed

    @property
    def name(self) -> str:
        return f"Zq{self.number:06}x"

    def files(self) -> list[Upload]:
        if self.task == "import":
            return [invented("ink", 0, self.number * SAMPLES + attempt) for attempt in range(SAMPLES)]
        return [invented("ink", self.number, attempt) for attempt in range(REFERENCES)]

    def saved(self, folder: Path) -> list[Path]:
        paths = [folder / self.name / file.name for file in self.files()]
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        for path, file in zip(paths, self.files(), strict=True):
            path.write_bytes(file.data)
        return paths

    def arguments(self, folder: Path) -> list[object]:
        if self.task == "train":
            changes = (f"--set={key}={value}" for key, value in (QUICK_RUN | {"seed": self.number}).items())
            return ["train", "ga-svm", "--dataset", DEMO_NAMES["ink"], *changes]
        if self.task == "forget":
            return ["forget", self.name, "--yes"]
        paths = self.saved(folder)
        return (
            ["enrol", self.name, *paths] if self.task == "enrol" else ["import", paths[0].parent, "--name", self.name]
        )


@dataclass
class Ledger:
    """One user's. Others may use the workspace at the same time."""

    workspace: Workspace
    chance: random.Random
    kept: set[Errand] = field(default_factory=set)  # acknowledged, and so never to be lost
    unsure: list[Errand] = field(default_factory=list)  # begun, and so either whole or absent
    forgotten: list[Errand] = field(default_factory=list)  # and not yet searched for

    def next_errand(self, task: Task) -> Errand:
        if task != "forget":
            self.unsure.append(errand := Errand(task, next(_numbers)))
            return errand
        if not (enrolled := sorted(one.number for one in self.kept if one.task == "enrol")):
            newcomer = Errand("enrol", next(_numbers))
            self.workspace.people.enrol(newcomer.name, newcomer.files())
            enrolled = [newcomer.number]
        errand = Errand(task, self.chance.choice(enrolled))
        self.kept.discard(Errand("enrol", errand.number))
        self.unsure.append(errand)
        return errand

    def acknowledge(self, errand: Errand) -> None:
        self.unsure.remove(errand)
        if errand.task == "forget":
            self.forgotten.append(errand)
        else:
            self.kept.add(errand)

    def inspect(self, *, erased: bool = True) -> None:
        """Raises AssertionError, or whatever keeps the workspace from opening. `erased` also searches its bytes."""
        with self.workspace.store.connect() as database:
            shown = self._whole(database)
        assert not (lost := self.kept - shown), f"lost: {lost}"
        assert not (back := {Errand("enrol", one.number) for one in self.forgotten} & shown), f"not forgotten: {back}"
        for errand in self.unsure:  # once it has been seen, it must stay
            outcome = Errand("enrol", errand.number) if errand.task == "forget" else errand
            if outcome in shown:
                self.kept.add(outcome)
            elif errand.task == "forget":
                self.forgotten.append(errand)
        self.unsure.clear()
        while erased and self.forgotten:
            self._search_for(self.forgotten.pop())

    def _whole(self, database: Connection) -> set[Errand]:
        """All that shows, each checked to be complete."""
        store, shown = self.workspace.store, set()
        sql = "SELECT name, list(file) FROM people FULL JOIN enrolments ON person_id = people.id GROUP BY name"
        for name, keys in query(database, sql):
            assert len(keys) == REFERENCES, f"{name} is half enrolled"
            assert all(hashlib.sha256((store.files / key).read_bytes()).hexdigest() == key for key in keys)
            shown.add(Errand("enrol", int(name[2:-1])))
        sql = "SELECT id, name, list(position) FROM datasets FULL JOIN samples ON dataset_id = id GROUP BY ALL"
        for key, name, positions in query(database, sql):
            assert len(positions) == SAMPLES, f"{name} is half imported"
            assert all((store.datasets / key / str(at)).read_bytes().endswith(b"}]}") for at in positions)
            shown.add(Errand("import", int(name[2:-1])))
        sql = """SELECT id, seed, status, id IN (SELECT run_id FROM metrics), id IN (SELECT run_id FROM predictions)
                 FROM runs"""
        for key, seed, status, *has_results in query(database, sql):
            assert has_results == [status == "done"] * 2, f"run {key} is half stored"
            if status == "done":
                assert safetensors.numpy.load_file(store.models / f"{key}.safetensors")
                shown.add(Errand("train", seed))
        return shown

    def _search_for(self, errand: Errand) -> None:
        files = errand.files()
        secrets = [errand.name.encode(), *(one.data[-200:] for one in files), *(one.sha256.encode() for one in files)]
        with self.workspace.store.locked():
            for path in self.workspace.store.home.glob("**/*"):
                with suppress(FileNotFoundError, IsADirectoryError):
                    content = path.name.encode() + path.read_bytes()
                    assert not any(secret in content for secret in secrets), f"{errand.name} is still in {path}"
