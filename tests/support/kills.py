"""Do things to a workspace, kill whoever does them, and check that it holds just what it has acknowledged."""

import hashlib
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Literal

import psutil
import safetensors.numpy

from siglib.detection.upload import Upload
from siglib.synthetic import DEMO_NAMES, sign
from siglib.workspace import Workspace
from siglib.workspace.store.database import Connection, query
from tests.support.command import start_command

Task = Literal["enrol", "import", "train", "forget"]
TASKS: tuple[Task, ...] = ("enrol", "import", "train", "forget")
REFERENCES, SAMPLES = 3, 30
QUICK_RUN = {"population": 4, "generations": 1, "folds": 2}
_numbers = itertools.count(1)

POLL_SECONDS = 0.003

WHILE_OPEN = 0.025  # the chance a poll while it has the database open, where a kill can do most harm

OTHERWISE = 0.0012

Kill = tuple[Task, bool]  # during what, and whether it had the database open


def _ink(writer: int, attempt: int) -> Upload:
    return Upload.from_signature(sign(writer, attempt), f"{writer}-{attempt}")


@dataclass(frozen=True)
class Operation:
    task: Task
    number: int  # of the person or the dataset, or the run's seed

    @property
    def name(self) -> str:
        return f"Zq{self.number:06}x"

    def files(self) -> list[Upload]:
        if self.task == "import":
            return [_ink(0, self.number * SAMPLES + attempt) for attempt in range(SAMPLES)]
        return [_ink(self.number, attempt) for attempt in range(REFERENCES)]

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
    random: Random
    kept: set[Operation] = field(default_factory=set)  # acknowledged, and so never to be lost
    unsure: list[Operation] = field(default_factory=list)  # begun, and so either whole or absent
    forgotten: list[Operation] = field(default_factory=list)  # and not yet searched for

    def next_operation(self, task: Task) -> Operation:
        if task != "forget":
            self.unsure.append(operation := Operation(task, next(_numbers)))
            return operation
        if not (enrolled := sorted(one.number for one in self.kept if one.task == "enrol")):
            newcomer = Operation("enrol", next(_numbers))
            self.workspace.people.enrol(newcomer.name, newcomer.files())
            enrolled = [newcomer.number]
        operation = Operation(task, self.random.choice(enrolled))
        self.kept.discard(Operation("enrol", operation.number))
        self.unsure.append(operation)
        return operation

    def acknowledge(self, operation: Operation) -> None:
        self.unsure.remove(operation)
        if operation.task == "forget":
            self.forgotten.append(operation)
        else:
            self.kept.add(operation)

    def inspect(self, *, erased: bool = True) -> None:
        """Raises AssertionError, or whatever keeps the workspace from opening. `erased` also searches its bytes."""
        with self.workspace.store.connect() as database:
            shown = self._whole(database)
        assert not (lost := self.kept - shown), f"lost: {lost}"
        assert not (back := {Operation("enrol", one.number) for one in self.forgotten} & shown), (
            f"not forgotten: {back}"
        )
        for operation in self.unsure:  # once it has been seen, it must stay
            outcome = Operation("enrol", operation.number) if operation.task == "forget" else operation
            if outcome in shown:
                self.kept.add(outcome)
            elif operation.task == "forget":
                self.forgotten.append(operation)
        self.unsure.clear()
        while erased and self.forgotten:
            self._search_for(self.forgotten.pop())

    def _whole(self, database: Connection) -> set[Operation]:
        """All that shows, each checked to be complete."""
        store, shown = self.workspace.store, set()
        sql = "SELECT name, list(file) FROM people FULL JOIN enrolments ON person_id = people.id GROUP BY name"
        for name, keys in query(database, sql):
            assert len(keys) == REFERENCES, f"{name} is half enrolled"
            assert all(hashlib.sha256((store.files / key).read_bytes()).hexdigest() == key for key in keys)
            shown.add(Operation("enrol", int(name[2:-1])))
        sql = "SELECT id, name, list(position) FROM datasets FULL JOIN samples ON dataset_id = id GROUP BY ALL"
        for key, name, positions in query(database, sql):
            assert len(positions) == SAMPLES, f"{name} is half imported"
            assert all((store.datasets / key / str(at)).read_bytes().endswith(b"}]}") for at in positions)
            shown.add(Operation("import", int(name[2:-1])))
        sql = """SELECT id, seed, status, id IN (SELECT run_id FROM metrics), id IN (SELECT run_id FROM predictions)
                 FROM runs"""
        for key, seed, status, *has_results in query(database, sql):
            assert has_results == [status == "done"] * 2, f"run {key} is half stored"
            if status == "done":
                assert safetensors.numpy.load_file(store.models / f"{key}.safetensors")
                shown.add(Operation("train", seed))
        return shown

    def _search_for(self, operation: Operation) -> None:
        files = operation.files()
        secrets = [
            operation.name.encode(),
            *(one.data[-200:] for one in files),
            *(one.sha256.encode() for one in files),
        ]
        with self.workspace.store.locked():
            for path in self.workspace.store.home.glob("**/*"):
                with suppress(FileNotFoundError, IsADirectoryError):
                    content = path.name.encode() + path.read_bytes()
                    assert not any(secret in content for secret in secrets), f"{operation.name} is still in {path}"


def kill_at_random(pid: int, is_over: Callable[[], bool], random: Random) -> bool | None:
    """Whether it had the database open when it was killed, or None if it finished first."""

    def has_database_open() -> bool:
        return any(".duckdb" in file.path for file in victim.open_files())

    with suppress(psutil.NoSuchProcess):
        victim = psutil.Process(pid)
        while not is_over():
            if random.random() < (WHILE_OPEN if has_database_open() else OTHERWISE):
                victim.suspend()
                caught = has_database_open()
                victim.kill()
                return caught
            time.sleep(POLL_SECONDS)
    return None


def commands(ledger: Ledger, folder: Path) -> Iterator[Kill]:
    while True:
        operation = ledger.next_operation(ledger.random.choice(TASKS))
        process = start_command(ledger.workspace.store.home, *operation.arguments(folder))
        time.sleep(0.3)  # it does nothing yet but load libraries
        caught = kill_at_random(process.pid, lambda: process.poll() is not None, ledger.random)  # noqa: B023
        errors = process.communicate()[1]
        if process.returncode == 0:
            ledger.acknowledge(operation)
        else:
            assert caught is not None, errors
            yield operation.task, caught


def killed(victims: Callable[[Ledger, Path], Iterator[Kill]], times: int, folder: Path, seed: int) -> dict[str, object]:
    ledger = Ledger(Workspace(folder / "home"), Random(f"{seed} {victims.__name__}"))
    kills, happening = list[Kill](), victims(ledger, folder / "given")
    for _ in range(times):
        kills.append(next(happening))
        ledger.inspect()
    during = Counter(task for task, _ in kills)
    return {
        "Killed": victims.__name__.capitalize(),
        **{f"During {task}": during[task] for task in TASKS},
        "With the database open": sum(caught for _, caught in kills),
        "Acknowledged or seen, and still there": len(ledger.kept),
    }
