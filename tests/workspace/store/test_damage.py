"""A damaged workspace or backup is named as such, and never costs good data."""

import os
import shutil
import subprocess
import sys
import zipfile
from random import Random

import duckdb
import numpy as np
import psutil
import pytest

from siglib.cli import cli
from siglib.core.arrays import is_intact, packed, unpacked
from siglib.errors import DamageError, InputError
from siglib.workspace import Workspace
from siglib.workspace.backup import back_up, restore
from siglib.workspace.runs.jobs import JobProgress
from siglib.workspace.store.database import log_of
from tests.support.command import run
from tests.support.documents import contract_pages
from tests.support.samples import genuine, references, saved, zipped
from tests.support.workspaces import FIXTURES, contents

HEADERS, BLOCK = 3 * 4096, 2**18  # of a DuckDB file


def flipped(data, *places):
    data = bytearray(data)
    for at in places:
        data[at] ^= 1
    return bytes(data)


def spoil(path, change):
    if change:
        path.write_bytes(change(path.read_bytes()))
    else:
        path.unlink()


def first(folder, pattern):
    return min(path for path in folder.glob(pattern) if path.is_file())


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    """A full workspace's folder, its contents, and its backup."""
    folder = tmp_path_factory.mktemp("good")
    zipfile.ZipFile(FIXTURES / "format-5.zip").extractall(folder / "home")
    full = Workspace(folder / "home")
    back_up(full.store, folder / "backup.zip")
    return folder / "home", contents(full), folder / "backup.zip"


@pytest.fixture
def full(good, home):
    return Workspace(shutil.copytree(good[0], home))


@pytest.fixture
def question(tmp_path):
    (tmp_path / "q.png").write_bytes(genuine("scan").data)
    return tmp_path / "q.png"


def with_a_log(path, change):
    code = """import duckdb, os, sys; database = duckdb.connect(sys.argv[1])
for n in range(3): database.execute("UPDATE checks SET note = note || 'more'")
os._exit(0)"""
    subprocess.run([sys.executable, "-c", code, path], check=True)
    spoil(log_of(path), change)


def without_tables(path):
    path.unlink()
    duckdb.connect(path).close()


DATABASES = {
    "missing": lambda path: spoil(path, None),
    "empty": lambda path: spoil(path, lambda _: b""),
    "cut": lambda path: spoil(path, lambda data: data[:20_000]),
    "garbage": lambda path: spoil(path, lambda _: Random(0).randbytes(50_000)),
    "another program's": lambda path: spoil(path, lambda _: b"SQLite format 3\0" + bytes(9000)),
    "flipped header": lambda path: spoil(path, lambda data: flipped(data, 14)),
    "flipped blocks": lambda path: spoil(path, lambda data: flipped(data, *range(HEADERS + 99, len(data), BLOCK))),
    "flipped log": lambda path: with_a_log(path, lambda data: flipped(data, len(data) // 2)),
    "without tables": without_tables,
}
FILES = {
    "missing": None,
    "cut": lambda data: data[: len(data) // 2],
    "empty": lambda _: b"",
    "another": lambda _: genuine("ink", 9).data,
}
STORED = ["files/*", "datasets/*/*", "models/*"]


@pytest.mark.parametrize("damage", DATABASES)
def test_a_damaged_database_is_reported_and_can_be_restored_over(full, good, damage, question, tmp_path):
    DATABASES[damage](full.store.database_path)
    files = set(full.store.files.iterdir())
    for words in (
        ["verify", question, "--person", "Synthetic 5"],
        ["forget", "Synthetic 5", "--yes"],
        ["backup", tmp_path / "new.zip", "--allow-damage"],
        ["restore", good[2]],
    ):
        result = run(*words)
        assert result.exit_code == 2
        assert ("is missing" if damage == "missing" else "is damaged") in result.stderr or words[0] == "restore"
        assert "--replace" in result.stderr
    assert set(full.store.files.iterdir()) == files
    assert full.store.database_path.exists() == (damage != "missing")
    assert run("restore", good[2], "--replace").exit_code == 0
    assert contents(full) == good[1]


def test_no_damaged_block_gets_into_a_backup_or_out_of_one(full, good, tmp_path):
    """A block is only checked when it is read, and some hold nothing."""
    data, refused = full.store.database_path.read_bytes(), 0
    for at in range(HEADERS + 99, len(data), 3 * BLOCK):
        full.store.database_path.write_bytes(flipped(data, at))
        try:
            back_up(full.store, tmp_path / f"{at}.zip")
        except DamageError:
            refused += 1
            with pytest.raises(InputError, match="database is damaged"):
                restore(full.store, repacked(good, tmp_path, {"siglib.duckdb": flipped(data, at)}), replace=True)
        else:
            restore(full.store, tmp_path / f"{at}.zip", replace=True)
            assert contents(full) == good[1]
    assert refused


def test_a_job_holds_off_a_restore_over_a_damaged_database(full, good):
    JobProgress(os.getpid(), psutil.Process().create_time(), 1, 0).save(full.store.jobs / "12345678.json")
    full.store.database_path.write_bytes(b"")
    with pytest.raises(InputError, match="job is under way"):
        restore(full.store, good[2], replace=True)
    (full.store.jobs / "12345678.json").unlink()


@pytest.mark.parametrize("pattern", STORED)
def test_a_backup_refuses_a_damaged_file(full, pattern, tmp_path):
    path = first(full.store.home, pattern)
    data = path.read_bytes()
    for damage, change in FILES.items():
        spoil(path, change)
        result = run("backup", tmp_path / "new.zip")
        name = path.relative_to(full.store.home).as_posix()
        assert (result.exit_code, list(tmp_path.glob("new*"))) == (2, [])
        assert f"is {'missing' if damage == 'missing' else 'damaged'} ({name})" in result.stderr
        path.write_bytes(data)


def repacked(good, folder, changes):
    with zipfile.ZipFile(good[2]) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | changes
    with zipfile.ZipFile(folder / "bad.zip", "w") as archive:
        for name, data in members.items():
            if data is not None:
                archive.writestr(name, data)
    return folder / "bad.zip"


@pytest.mark.parametrize("pattern", STORED)
@pytest.mark.parametrize("older", [{}, {"SHA256SUMS": None}], ids=["with checksums", "without"])
def test_a_backup_with_a_damaged_file_changes_nothing(full, good, pattern, older, tmp_path):
    path = first(full.store.home, pattern)
    name = path.relative_to(full.store.home).as_posix()
    for change in FILES.values():
        result = run(
            "restore", repacked(good, tmp_path, older | {name: change and change(path.read_bytes())}), "--replace"
        )
        assert (result.exit_code, name in result.stderr) == (2, True)
    assert contents(full) == good[1]


def test_a_backup_that_lacks_a_table_changes_nothing(full, good, tmp_path):
    with duckdb.connect(shutil.copy(full.store.database_path, copy := tmp_path / "copy.duckdb")) as database:
        database.execute("DROP TABLE metrics")
    with pytest.raises(InputError, match="database is damaged"):
        restore(full.store, repacked(good, tmp_path, {"siglib.duckdb": copy.read_bytes()}), replace=True)
    assert contents(full) == good[1]


def test_the_rest_can_be_saved_and_never_replaces_a_good_file(full, good, tmp_path):
    cut, lost = (person.references[0].file for person in full.people.all()[:2])
    spoil(full.store.files / cut.key, FILES["cut"])
    spoil(full.store.files / lost.key, None)
    result = run("backup", rest := tmp_path / "rest.zip", "--allow-damage")
    assert result.exit_code == 0
    assert f"reference {cut.name} of Synthetic 5 is damaged" in result.stderr
    assert f"reference {lost.name} of Synthetic 8 is missing" in result.stderr

    elsewhere = Workspace(tmp_path / "elsewhere")
    assert len(restore(elsewhere.store, rest, allow_damage=True)) == 2
    assert contents(elsewhere) == contents(full)

    restore(full.store, good[2], replace=True)
    assert run("restore", rest, "--replace").exit_code == 2
    assert run("restore", rest, "--replace", "--allow-damage").exit_code == 0
    assert contents(full) == good[1]


def test_a_damaged_reference_gives_no_verdict_until_it_is_mended(full, question, tmp_path):
    reference = full.people.named("Synthetic 5").references[0].file
    original = reference.open()
    assert run("verify", question, "--person", "Synthetic 5").exit_code == 0  # so its template is cached
    (full.store.files / reference.key).write_bytes(genuine("scan", writer=2).data)
    result = run("verify", question, "--person", "Synthetic 5")
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"{reference.name}: its copy in the workspace is damaged" in result.stderr
    with full.store.connect():
        full.store.keep(original)
    assert reference.open() == original


def test_what_a_check_of_a_document_stored_outlasts_erasing_and_is_backed_up(workspace, tmp_path):
    workspace.people.enrol("Ada", references("scan", count=3))
    (tmp_path / "contract.png").write_bytes(saved(contract_pages()[1]))
    run("verify", tmp_path / "contract.png", "--person", "Ada")
    before = contents(workspace)
    assert workspace.store.query("SELECT count(DISTINCT fingerprint) FROM sightings") == [(1,)]
    back_up(workspace.store, tmp_path / "backup.zip")
    restore((other := Workspace(tmp_path / "other")).store, tmp_path / "backup.zip")
    assert contents(other) == before


def test_a_flipped_bit_in_a_model_or_a_cache_is_noticed():
    data = packed({"weights": np.arange(9.0), "bias": np.float32(1), "none": np.zeros((0, 3), bool)})
    assert list(unpacked(data)["weights"]) == list(range(9))
    assert not any(is_intact(flipped(data, -at)) for at in range(1, 77))
    assert is_intact(packed({}))


def test_a_folder_that_holds_other_things_gets_a_new_database(workspace, home):
    for name in ("files/notes.txt", "datasets/cedar/1.png", "models/best.safetensors"):
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text("mine")
    assert workspace.people.enrol("Ada", references("ink", count=1)).added == 1


def test_an_unexpected_error_is_not_taken_for_no_match(monkeypatch, question, tmp_path):
    def fail(*_):
        raise KeyError("surprise")

    monkeypatch.setattr("siglib.workspace.store.Store.__init__", fail)
    monkeypatch.setattr("siglib.ui.server.serve", fail)
    (tmp_path / "set.zip").write_bytes(zipped({"Ada/q.png": question.read_bytes()}).read())
    commands = {
        "app": [],
        "verify": [question, "--ref", question],
        "identify": [question],
        "batch": [tmp_path / "set.zip"],
        "enrol": ["Ada", question],
        "forget": ["Ada"],
        "train": ["ga-svm", "--dataset", "Set"],
        "generate": ["12345678", tmp_path / "out"],
        "runs": [],
        "backup": [tmp_path / "new.zip"],
        "restore": [tmp_path / "set.zip"],
        "import": [tmp_path / "set.zip", "--name", "Set"],
    }
    assert len(commands) == len(cli.registered_commands)
    for name, arguments in commands.items():
        result = run(name, *arguments)
        assert (name, result.exit_code, "failed unexpectedly (KeyError" in result.stderr) == (name, 2, True)


def test_a_closed_pipe_is_not_taken_for_no_match():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed:
        assert subprocess.run([sys.executable, "-m", "siglib", "runs", "--json"], stdout=closed).returncode == 2
