import zipfile

import duckdb
import pytest

from siglib.errors import InputError, WorkspaceError
from siglib.workspace import Workspace
from siglib.workspace.backup import back_up, restore
from siglib.workspace.store.schema import FORMAT_VERSION
from tests.support.samples import files_holding, references, zipped
from tests.support.workspaces import FIXTURES, contents


@pytest.fixture
def saved(tmp_path):
    """A full workspace, and its backup."""
    zipfile.ZipFile(FIXTURES / f"format-{FORMAT_VERSION}.zip").extractall(tmp_path / "full")
    full = Workspace(tmp_path / "full")
    (full.store.checkpoints / f"{full.people.all()[0].references[0].digest}.singan-1-abc").write_bytes(b"a GAN")
    assert back_up(full.store, tmp_path / "backup.zip") == []
    return full, tmp_path / "backup.zip"


def test_a_workspace_comes_back_whole(saved, workspace):
    full, backup = saved
    restore(workspace.store, backup)
    assert contents(workspace) == contents(full)
    assert len(contents(workspace)) > 25


def test_nothing_is_replaced_unasked(saved, workspace):
    full, backup = saved
    workspace.people.enrol("Zygmunt Q", references("ink", 3, count=1))
    before = contents(workspace)
    with pytest.raises(InputError, match="not empty"):
        restore(workspace.store, backup)
    with pytest.raises(InputError, match="exists already"):
        back_up(workspace.store, backup)
    assert contents(workspace) == before
    restore(workspace.store, backup, replace=True)
    assert contents(workspace) == contents(full)
    assert files_holding(workspace.store.home, b"Zygmunt Q") == []


def test_a_bad_or_newer_backup_changes_nothing(saved, workspace, tmp_path):
    full, backup = saved
    workspace.people.enrol("Ada", references("ink", 3, count=1))
    before, data = contents(workspace), backup.read_bytes()
    with duckdb.connect(full.store.database_path) as database:
        database.execute("UPDATE store_format SET version = version + 1")
    bad = {
        "cut off": data[:-50],
        "damaged": data[:-9000] + b"flipped" + data[-8993:],
        "no backup": zipped({"../siglib.duckdb": b"x"}).read(),
        "cannot be opened": zipped({"siglib.duckdb": b"x" * 9000}).read(),
        "Upgrade Siglib": zipped({"siglib.duckdb": full.store.database_path.read_bytes()}).read(),
    }
    for cause, content in bad.items():
        (tmp_path / "bad.zip").write_bytes(content)
        with pytest.raises((InputError, WorkspaceError), match=cause):
            restore(workspace.store, tmp_path / "bad.zip", replace=True)
    assert contents(workspace) == before


def test_a_backup_of_an_older_format_is_upgraded(workspace):
    restore(workspace.store, FIXTURES / "format-1.zip")
    assert [len(person.uploads()) for person in workspace.people.all()] == [3, 3]


def test_erasing_during_a_backup_leaves_no_half_of_one(saved, tmp_path):
    full, _ = saved
    people = full.people.all()[:1]
    with pytest.raises(WorkspaceError, match="Make it again"):
        back_up(full.store, tmp_path / "second.zip", lambda _: people and full.forget(people.pop()))
    assert list(tmp_path.glob("second*")) == []
