import shutil
import subprocess
import sys
from random import Random

import pytest

from siglib.errors import WorkspaceError
from siglib.workspace import Workspace
from siglib.workspace.backup import back_up, restore
from siglib.workspace.store.database import log_of
from tests.support.fuzzing import TARGETS, outcome, unpack
from tests.support.kills import Ledger, commands, killed
from tests.support.samples import files_holding, references, zipped


def dying(code):
    """In a process that then ends without tidying up."""
    start = "import os; from siglib.workspace import Workspace; workspace = Workspace()"
    assert subprocess.run([sys.executable, "-c", f"{start}\n{code}"]).returncode == 9


@pytest.fixture
def files_stop_at():
    """No file can grow past a size, as on a full disk."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)

    def limited(size, action):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            with pytest.raises(WorkspaceError):
                action()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited


@pytest.mark.parametrize("name", TARGETS)
def test_spoilt_input_is_read_or_refused(name):
    make, read = TARGETS[name]
    inputs = (data for seed in range(60) if len(data := make(Random(seed))) < 200_000)
    assert {outcome(read, data) for data in inputs} == {"Read", "Refused"}


@pytest.mark.parametrize("files", [{"": b"x", "a/1.png": b""}, {".": b"x", "list.csv": b"file,person\na.png,Ada"}])
def test_a_zip_may_hold_a_file_without_a_name(files):
    assert outcome(unpack, zipped(files).read()) == "Read"


def test_commands_that_are_killed_leave_the_workspace_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("tests.support.kills.WHILE_OPEN", 0.2)
    row = killed(commands, 3, tmp_path, seed=1)
    assert sum(count for what, count in row.items() if what.startswith("During")) == 3


def test_the_ledger_notices_loss_and_half_done_work(workspace):
    ledger = Ledger(workspace, Random(0))
    ledger.acknowledge(operation := ledger.next_operation("enrol"))
    with pytest.raises(AssertionError, match="lost"):
        ledger.inspect()
    workspace.people.enrol(operation.name, operation.files()[:1])
    with pytest.raises(AssertionError, match="half enrolled"):
        ledger.inspect()


def test_what_was_committed_just_before_a_kill_is_kept_backed_up_and_erasable(workspace, home, tmp_path):
    dying("""with workspace.store.connect() as database:
        database.execute("INSERT INTO people VALUES ('1', 'Zebulon', now()); COMMIT; BEGIN")
        database.execute("INSERT INTO people VALUES ('2', 'Half', now())")
        os._exit(9)""")
    assert log_of(workspace.store.database_path).exists()
    back_up(Workspace(shutil.copytree(home, tmp_path / "copy")).store, tmp_path / "backup.zip")
    restore((other := Workspace(tmp_path / "other")).store, tmp_path / "backup.zip")
    assert other.people.names() == workspace.people.names() == {"1": "Zebulon"}
    workspace.forget(workspace.people.named("Zebulon"))
    assert not files_holding(home, b"Zebulon")


def test_a_killed_import_leaves_no_copy_behind_the_resumed_one(workspace, tmp_path):
    source = tmp_path / "set.zip"
    source.write_bytes(zipped({f"w/{one.name}": one.data for one in references("ink")}).read())
    dying(f"""from pathlib import Path
workspace.datasets.import_from(Path({str(source)!r}), "Set", lambda done, _: done == 3 and os._exit(9))""")
    assert len(list(workspace.store.datasets.glob("*/*"))) == 3
    workspace.datasets.import_from(source, "Set")
    assert len(list(workspace.store.datasets.glob("*/*"))) == 5


def test_a_workspace_that_ran_out_of_space_at_birth_opens_later(workspace, files_stop_at):
    files_stop_at(5000, workspace.people.all)
    assert workspace.people.all() == []


def test_a_full_disk_loses_nothing_and_erasing_waits_for_room(workspace, home, files_stop_at):
    zebulon, _ = (
        workspace.people.enrol(name, references("ink", w, 1)).person for w, name in enumerate(["Zebulon", "Bo"])
    )
    files_stop_at(1000, lambda: workspace.people.enrol("Cy", references("ink", 3, 1)))
    files_stop_at(100_000, lambda: workspace.forget(zebulon))
    assert [(person.name, len(person.uploads())) for person in workspace.people.all()] == [("Bo", 1)]
    assert not files_holding(home, b"Zebulon")
