"""Workspaces and caches that cannot be written, and files that other accounts must not read."""

import json
import os
import shutil
import stat
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from siglib.core.files import BUNDLE
from siglib.demo import session
from siglib.methods import method_named
from siglib.synthetic import demo_dataset
from siglib.workspace import Workspace
from siglib.workspace.backup import back_up, restore
from siglib.workspace.store.database import log_of, query
from tests.support.kills import QUICK_RUN
from tests.support.samples import genuine, references, zipped
from tests.support.workspaces import FIXTURES, contents

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")

COMMANDS = """import json, sys; from typer.testing import CliRunner; from siglib.cli import cli
results = [CliRunner().invoke(cli, words) for words in json.loads(sys.argv[1])]
print(json.dumps([(result.exit_code, result.output) for result in results]))"""


def unprivileged(code, *arguments, folder=BUNDLE, **environment):
    """Root ignores permissions, unless it gives up its capabilities."""
    humble = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    command = [*humble, sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def commands(*lines):
    return json.loads(unprivileged(COMMANDS, json.dumps(lines, default=str)))


def everything(folder):
    return [folder, *folder.rglob("*")]


def make_read_only(folder):
    for path in everything(folder):
        path.chmod(path.stat().st_mode & ~0o222)


def exposed(folder):
    return {path.relative_to(folder).as_posix() for path in everything(folder) if path.lstat().st_mode & 0o077}


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    assert os.umask(before) == 0o022  # what a user asks for, such as a table, is still made as they choose


@pytest.mark.parametrize("state", ["of the first format", "current", "left by a kill"])
def test_a_read_only_workspace_checks_and_is_backed_up(state, home, tmp_path):
    zipfile.ZipFile(FIXTURES / "format-1.zip").extractall(home)
    if state != "of the first format":
        Workspace(home).people.all()
    if state == "left by a kill":
        code = """import os; from siglib.workspace import Workspace
with Workspace().store.connect() as database:
    database.execute("UPDATE checks SET note = 'late'; COMMIT"); os._exit(0)"""
        unprivileged(code)
        assert log_of(home / "siglib.duckdb").exists()
    expected = contents(Workspace(shutil.copytree(home, tmp_path / "copy")))
    (question := tmp_path / "q.png").write_bytes(genuine("scan").data)
    (many := tmp_path / "many.zip").write_bytes(zipped({"Synthetic 5/q.png": genuine("scan").data}).read())
    make_read_only(home)
    before = {path: path.is_file() and path.read_bytes() for path in everything(home)}
    checks = [["verify", question, "--person", "Synthetic 5"], ["identify", question], ["batch", many]]
    reads = [*([*check, "--no-keep"] for check in checks), ["backup", tmp_path / "backup.zip"], ["runs"]]
    writes = [
        *checks,
        ["enrol", "Ada", question],
        ["forget", "Synthetic 5", "--yes"],
        ["import", many, "--name", "Set"],
        ["train", "ga-svm", "--dataset", "Demo ink (synthetic)"],
        ["restore", tmp_path / "backup.zip", "--replace"],
    ]
    results = commands(*reads, *writes)
    assert [status for status, _ in results] == [0] * len(reads) + [2] * len(writes), results
    assert "q.png: match" in results[0][1]
    assert all("is read-only" in said for _, said in results[len(reads) :]), results
    assert {path: path.is_file() and path.read_bytes() for path in everything(home)} == before
    restore((restored := Workspace(tmp_path / "restored")).store, tmp_path / "backup.zip")
    assert contents(restored) == expected


def test_a_reader_takes_turns_with_whoever_can_write(workspace, home):
    workspace.people.all()
    code = """from siglib.workspace import Workspace, store
store.LOCK_WAIT_SECONDS = 0.05
try: Workspace().people.all()
except RuntimeError as error: print(error)"""
    with workspace.store.locked():
        make_read_only(home)
        assert "busy" in unprivileged(code)


def test_ink_is_checked_where_nothing_can_be_written(tmp_path):
    """As in a container with a read-only disk: no workspace, and no cache for numba."""
    disk = tmp_path / "disk"
    for name in ("siglib", "data"):
        shutil.copytree(BUNDLE / name, disk / name, ignore=shutil.ignore_patterns("*.nb?"))
    for upload in (*references("ink", count=3), question := genuine("ink")):
        (disk / upload.name).write_bytes(upload.data)
    make_read_only(disk)
    line = ["verify", question.name, "--no-keep", *(f"--ref={one.name}" for one in references("ink", count=3))]
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "SIGLIB_HOME"), str(disk / "none"))
    code = f"import siglib.methods.ga_svm.solver as solver; assert {str(disk)!r} in solver.__file__\n{COMMANDS}"
    ((status, said),) = json.loads(unprivileged(code, json.dumps([line]), folder=disk, **nowhere))
    assert (status, ": match" in said) == (0, True), said


def test_compiled_code_is_cached_and_outlives_a_damaged_cache(tmp_path):
    from siglib.core.compiling import compiled

    (source := tmp_path / "double.py").write_text("def double(x): return 2 * x")
    exec(compile(source.read_text(), source, "exec"), module := {"__name__": __name__})
    first, second, third = (compiled()(module["double"]) for _ in range(3))
    assert (first(2), second(2), sum(second.stats.cache_hits.values())) == (4, 4, 1)
    for path in Path(second.stats.cache_path).glob("double*.nb?"):
        path.write_bytes(b"damaged")
    assert (third(2), sum(third.stats.cache_hits.values())) == (4, 0)


def test_only_we_compile_with_numba():
    users = [path.name for path in BUNDLE.glob("siglib/**/*.py") if "numba.njit" in path.read_text(encoding="utf-8")]
    assert users == ["compiling.py"]


def test_all_that_is_made_in_an_open_folder_is_the_owners_alone(usual_umask, home, tmp_path):
    home.mkdir()
    workspace, method = Workspace(home), method_named("ga-svm")
    job = workspace.jobs.submit(method, demo_dataset("ink"), [method.settings.build(QUICK_RUN)])
    for name, writer in (("Ada", 5), ("Bo", 8)):
        workspace.people.enrol(name, references("scan", writer, 1))
    workspace.forget(workspace.people.named("Bo"))
    files = zipped({f"w/{one.name}": one.data for one in references("ink")})
    workspace.datasets.import_from(files, "Set")
    while job in workspace.jobs.active() or job.process():
        time.sleep(0.1)
    with workspace.store.snapshot(), workspace.store.connect() as database:
        query(database, "UPDATE people SET name = 'Eve'")
        database.commit()
        assert log_of(workspace.store.database_path).exists()
        assert all(any(home.glob(f"{name}*/*")) for name in ("jobs", "features", "models", "templates", "snapshots"))
        assert exposed(home) == {"."}
    back_up(workspace.store, tmp_path / "backup.zip")
    assert stat.S_IMODE((tmp_path / "backup.zip").stat().st_mode) == 0o600
    restore(Workspace(tmp_path / "restored").store, tmp_path / "backup.zip")
    assert exposed(tmp_path / "restored") == set()


def test_an_older_workspace_is_closed_and_the_rest_of_its_folder_left_alone(usual_umask, home, tmp_path):
    zipfile.ZipFile(FIXTURES / "format-4.zip").extractall(home)
    others = {"notes.txt", "project/code.py", "models/best.safetensors"}
    for name in (*others, "siglib.lock", "jobs/12345678.log", "templates/sketches.ink-1-1"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).touch()
    (tmp_path / "outside").touch()
    (home / "files" / ("0" * 64)).symlink_to(tmp_path / "outside")
    assert len(Workspace(home).people.all()) == 2
    assert exposed(home) - {"files/" + "0" * 64} == {".", "project", *others}
    assert "outside" in exposed(tmp_path)


def test_the_demo_is_the_owners_alone_and_outlives_a_thinned_cache(usual_umask, tmp_path, monkeypatch):
    (folder := tmp_path / "demo").mkdir()
    monkeypatch.setattr(session, "demo_folder", lambda: folder)
    monkeypatch.setattr(session.signal, "signal", lambda *_: None)
    monkeypatch.setattr(session, "add_people_and_checks", lambda one: one.people.enrol("Ada", [genuine("scan")]))
    monkeypatch.setenv(session.DEMO_VARIABLE, "")
    for _ in range(2):
        with session.demo_session(()) as demo:
            assert exposed(folder) == set()
            assert list(demo.people.names().values()) == ["Ada"]
        next(folder.glob("master-*/siglib.duckdb")).unlink()
