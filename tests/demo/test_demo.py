import signal

from typer.testing import CliRunner

from siglib.cli import cli
from siglib.demo import session
from siglib.demo.contents import JOBS, DemoJob
from siglib.phone.certificates import CERTIFICATE_VARIABLE
from siglib.ui.frame import DEMO_VARIABLE
from siglib.workspace import Workspace
from tests.support.lab import until
from tests.support.samples import files_holding, genuine, references

SMALL = DemoJob("hierarchy", "paper", {"writers": [4], "instances_per_class": [5], "clusters": [2], "folds": [2]})


def test_a_demo_keeps_its_own_runs_and_nothing_of_a_visitor(home, tmp_path, monkeypatch):
    folder = tmp_path / "demo"
    monkeypatch.setattr(session, "demo_folder", lambda: folder)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setenv(DEMO_VARIABLE, "")  # so that it is restored
    monkeypatch.setattr(session, "torch_version", lambda: None)  # so the GAN waits, and holds nothing up
    with session.demo_session((DemoJob("singan", "demo"), SMALL)):
        workspace = Workspace()
        people, checks = [person.name for person in workspace.people.all()], workspace.history.ids()
        assert all(one.synthetic for person in workspace.people.all() for one in person.references)
        assert {one.decision for one in workspace.history.checks(checks)} == {"match", "no match", "named"}
        workspace.people.enrol("A visitor", references("ink", 31, 2))
        (master,) = folder.glob("master-*")
        (run,) = until(Workspace(master).runs.all)
        assert [run] == workspace.runs.all()
        tables = workspace.runs.tables(run)
        with session.demo_session(()) as second:
            assert [person.name for person in second.people.all()] == people
        assert workspace.people.named("A visitor")
    assert not files_holding(folder, b"A visitor")
    assert not files_holding(folder, genuine("ink", 1, 31).data)

    Workspace(folder / "session-killed").people.enrol("A visitor", references("ink", 31, 1))
    with session.demo_session((SMALL,)) as workspace:
        assert not files_holding(folder, b"A visitor")
        assert ([person.name for person in workspace.people.all()], workspace.history.ids()) == (people, checks)
        assert workspace.runs.tables(run) == tables
        assert workspace.runs.predictions(run)
        assert workspace.runs.all() == [run]
    assert not list(folder.glob("session-*"))
    assert not home.exists()


def test_every_job_of_the_demo_can_run_on_the_demo_set():
    assert all(job.planned() and job.dataset.synthetic for job in JOBS)


def test_a_bad_certificate_stops_the_command_before_it_serves(tmp_path, monkeypatch):
    monkeypatch.setenv(CERTIFICATE_VARIABLE, "")  # so that it is restored
    monkeypatch.setattr("siglib.ui.server.serve", lambda _: None)
    ended = CliRunner().invoke(cli, ["app", "--phone-cert", str(tmp_path / "absent.pem")])
    assert (ended.exit_code, "absent.pem cannot be read" in ended.stderr) == (2, True)
