"""A doubtful box is offered, and is checked or enrolled only once a person has chosen it."""

import re
from contextlib import nullcontext

import pytest

import siglib
from siglib.detection.document import Document
from siglib.detection.upload import Upload
from siglib.ui.batch import RunningBatch
from siglib.ui.components.tray import Tray
from siglib.workspace.batch import Batch
from siglib.workspace.checks.claims import Claim
from tests.support.command import run
from tests.support.documents import contract, contract_pages, doubting_the_right, sheet
from tests.support.lab import until
from tests.support.samples import references, saved


@pytest.fixture(autouse=True)
def doubting(monkeypatch):
    monkeypatch.setattr("siglib.detection.finding.detect", doubting_the_right)


@pytest.fixture
def lease(tmp_path):
    """Its one signature is doubtful."""
    (path := tmp_path / "in" / "Ada lease.png").parent.mkdir()
    path.write_bytes(saved(contract_pages(alone=True)[1]))
    return path


def test_no_command_uses_it_until_it_is_given_the_box_that_it_lists(workspace, lease):
    workspace.people.enrol("Ada", references("scan"))
    verify = ("verify", lease, "--person", "Ada")
    for command in (verify, ("identify", lease), ("enrol", "Bob", lease), ("batch", lease.parent)):
        result = run(*command)
        assert result.exit_code == 2
        ((page, box),) = re.findall(r"page (\d+), box ([\d,]+)", result.stderr)
    with pytest.raises(siglib.InputError, match="doubtful=True"):
        siglib.read(lease)
    assert (workspace.history.count(), len(workspace.people.names())) == (0, 1)
    assert run(*verify, "--page", page, "--box", box).exit_code == 0


def test_enrolling_a_sheet_says_that_it_was_left_out(workspace, tmp_path):
    (path := tmp_path / "sheet.jpg").write_bytes(sheet(references("scan")[:3]))
    assert run("enrol", "Ada", path).stderr.count("Left out as doubtful") == 1
    assert len(workspace.people.named("Ada").references) == 2


@pytest.mark.parametrize("several", [False, True])
def test_a_tray_takes_the_confident_one_and_only_offers_the_other(lease, several):
    tray = Tray(several)
    tray.receive([Upload.from_path(lease)])
    assert (tray.uploads, tray.errors, len(tray.documents[0].signatures)) == ([], [], 1)
    tray.receive([Upload("deed.pdf", contract("PDF"))])
    sure, doubtful = tray.documents[-1].signatures
    assert tray.uploads == tray.on_same_file(sure) == [sure]
    assert tray.on_same_file(doubtful) == [sure, doubtful]


@pytest.mark.parametrize("keep", [False, True])
def test_a_box_chosen_in_a_batch_takes_the_place_of_its_row(workspace, keep):
    workspace.people.enrol("Ada", references("scan"))
    (ada,) = people = workspace.people.all()
    claim = Claim("deed.pdf", lambda: contract("PDF"), ada)
    batch = RunningBatch(Batch(workspace, people), nullcontext([claim]), keep=keep)
    until(lambda: not batch.running)
    ((wrong,),) = batch.files
    assert wrong.decision == "no match"
    if keep:
        workspace.history.set_note(wrong.kept_as, "Case 7")
    chosen = Document(Upload("deed.pdf", contract("PDF"))).candidates()[1]
    batch.fix(wrong, chosen)
    ((fixed,),) = batch.files
    assert (fixed.row["decision"], fixed.row["box"], batch.signature(fixed)) == ("match", chosen.origin.box, chosen)
    kept = {key: workspace.history.note(key) for key in workspace.history.ids()}
    assert kept == ({fixed.kept_as: "Case 7"} if keep else {})
    batch.erase()
    assert not workspace.history.count()
