import signal
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from siglib import InputError
from siglib.cli import cli
from siglib.demo import session
from siglib.demo.contents import JOBS, DemoJob
from siglib.detection.upload import Upload
from siglib.phone.certificates import CERTIFICATE_VARIABLE
from siglib.ui.frame import DEMO_VARIABLE
from siglib.verification.challenge import Challenge
from siglib.workspace import Workspace
from tests.support.lab import until
from tests.support.samples import files_holding, forged, genuine, references

SMALL = DemoJob("hierarchy", "paper", {"writers": [4], "instances_per_class": [5], "clusters": [2], "folds": [2]})


def test_a_demo_keeps_its_own_runs_and_nothing_of_a_visitor(home, tmp_path, monkeypatch):
    folder = tmp_path / "demo"
    monkeypatch.setattr(session, "demo_folder", lambda: folder)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setenv(DEMO_VARIABLE, "")  # so that it is restored
    with session.demo_session((SMALL,)):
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


def test_the_shape_judge_can_say_yes_and_turns_most_forgers_away(public):
    accepted = {True: [], False: []}
    for writer in range(1, 5):
        game = Challenge([public.svc(writer, number) for number in range(1, 6)])
        for number in (6, 7, 21, 22):
            accepted[number <= 20].append(game.judge(public.svc(writer, number), "").rulings["shape"].accepts)
    assert np.mean(accepted[True]) >= 0.5
    assert np.mean(accepted[False]) < 0.2


def test_only_the_timing_judge_notices_a_slow_hand():
    game, own = Challenge(references("ink", 16)), genuine("ink", writer=16)
    ink = own.signature
    evenly = np.append(0, np.linalg.norm(np.diff(ink.points, axis=0), axis=1).cumsum())
    slow = Upload.from_signature(replace(ink, time=3 * ink.duration * evenly / evenly[-1]), "slow")
    signer, tracer = game.judge(own, "Signer", by_signer=True), game.judge(slow, "Tracer")
    assert [ruling.accepts for ruling in signer.rulings.values()] == [True, True]
    assert [ruling.accepts for ruling in tracer.rulings.values()] == [True, False]
    assert game.forgeries() == [tracer]


def test_copies_neither_start_a_challenge_nor_win_it():
    with pytest.raises(InputError, match="not copies"):
        Challenge([genuine("ink", 1)] * 3)
    game = Challenge(references("ink", count=3))
    copied, honest = game.judge(genuine("ink", 1), "Copier"), game.judge(forged("ink"), "Forger")
    assert game.forgeries() == [honest, copied]
    with pytest.raises(InputError, match="no timing"):
        game.judge(genuine("scan"), "Scanner")
    assert len(game.attempts) == 2
