from dataclasses import replace

import pytest
from typer.testing import CliRunner

import siglib
from siglib.cli import cli
from siglib.dataset import content_digest
from siglib.reading import Origin, Upload
from siglib.workspace.database import insert
from siglib.workspace.redacting import REDACTED, Name
from siglib.workspace.store import now
from tests.samples import files_holding, genuine, references, signatures, zipped

NAME = "Zebulon O'Quartz"


def generated_from(upload, attempt):
    scan = replace(genuine("scan", attempt).decoded(), synthetic=True, source=content_digest(upload.decoded()))
    return Upload.from_signature(scan, "sample").data


def finished_run(workspace, key, method, dataset):
    facts = (key, key, 0, now(), method, dataset, "f" * 16, True, "{}", 0, "done", None, 1, "cpu", "{}", "[]", None)
    with workspace.store.connect() as database:
        insert(database, "runs", [facts])


def test_what_was_made_from_their_signatures_goes_and_what_learnt_from_them_is_named(workspace, home):
    finished_run(workspace, "00000000", "hierarchy", "Enrolled people")  # before they were enrolled
    scans, other = references("scan", count=2), genuine("scan", writer=8)
    person = workspace.people.enrol(NAME, [*scans, genuine("ink")]).person
    workspace.people.enrol("Bo", [other])
    theirs, others = generated_from(scans[0], 11), generated_from(other, 12)
    workspace.datasets.import_from(zipped({"w/genuine/1.png": theirs, "v/genuine/2.png": others}), "Samples")
    workspace.datasets.import_from(zipped({"w/genuine/1.png": scans[1].data}), "Imported")
    drawn = workspace.datasets.keep_image(genuine("ink")).samples[0]
    gans = {
        digest: workspace.store.checkpoints / f"{digest}.singan-1-a"
        for digest in (drawn.digest, *(content_digest(one.decoded()) for one in (*scans, other)))
    }
    for path in gans.values():
        path.write_bytes(b"a GAN")
    for key, method, dataset in (
        ("1", "hierarchy", "Enrolled people"),
        ("2", "signet", "Imported"),
        ("3", "signet", "Else"),
    ):
        finished_run(workspace, key * 8, method, dataset)

    remains = workspace.forget(person)

    assert (list(remains.runs), remains.datasets) == (["11111111", "22222222"], ["Imported"])
    assert [path.exists() for path in gans.values()] == [False, False, False, True]
    assert not any(files_holding(home, secret) for secret in (theirs, scans[0].data, drawn.digest.encode()))
    (left,) = workspace.datasets.open("Samples").dataset.samples
    assert Upload.from_signature(left.load(), "").data == others
    assert len(list(workspace.store.datasets.glob("*/[0-9]*"))) == 2


def test_their_name_goes_from_other_peoples_checks(workspace, home):
    person = workspace.people.enrol(NAME, references("ink", count=1)).person
    bo = workspace.people.enrol("Bo", references("scan", 8, 1)).person
    origin = Origin("zebulon_o'quartz2.pdf", "0" * 64, 1, (1, 2, 3, 4))
    questioned = Upload("ZEBULON-O'QUARTZ.png", genuine("scan", writer=8).data, origin)
    verdict = siglib.Verifier(signatures(bo.uploads())).verify(questioned.signature)
    workspace.keep_verdict(verdict, questioned, bo.uploads(), bo, f"Witness: {NAME}, not {NAME}ite")
    assert "taken out of 1 check" in workspace.forget(person).said[0]
    (check,) = workspace.history.checks(workspace.history.ids())
    assert check.note == f"Witness: [forgotten], not {NAME}ite"
    assert check.questioned.open() == Upload(
        "[forgotten].png", questioned.data, replace(origin, file="[forgotten]2.pdf")
    )


def test_an_erasing_that_was_cut_short_is_finished_by_the_next_turn(workspace, home, monkeypatch):
    person = workspace.people.enrol(NAME, references("ink", count=1)).person
    with monkeypatch.context() as patch:
        patch.setattr("siglib.workspace.store.sweep", lambda *_: exit())
        with pytest.raises(SystemExit):
            workspace.forget(person)
    assert files_holding(home, genuine("ink", 1).data)
    assert workspace.people.all() == []
    assert not any(files_holding(home, secret) for secret in (NAME.encode(), genuine("ink", 1).data))


@pytest.mark.parametrize(
    ("options", "answers", "left"), [(["--yes"], "", 1), (["--yes", "--models"], "", 0), ([], "y\ny\n", 0)]
)
def test_the_command_offers_to_delete_the_models(workspace, options, answers, left):
    workspace.people.enrol(NAME, references("ink", count=1))
    finished_run(workspace, "11111111", "hierarchy", "Enrolled people")
    assert "run 11111111" in CliRunner().invoke(cli, ["forget", NAME, *options], input=answers).stdout
    assert len(workspace.runs.all()) == left


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Ada Lee Ada Lee_ada_lee.png", "# #_#.png"),
        ("SignedByAdaLeeForged2", "SignedBy#Forged2"),
        ("LEE, Ada", "#"),
        ("Nevada Lee; Ada Leeds; ADA LEEDS", "Nevada Lee; Ada Leeds; ADA LEEDS"),
    ],
)
def test_a_name_is_found_as_people_write_it(text, left):
    assert Name("Ada Lee").without(text) == left.replace("#", REDACTED)


def test_their_name_goes_from_skipped_files_and_datasets_that_hold_it_are_named(workspace, home):
    person = workspace.people.enrol("Zebulon Quax", references("ink", count=1)).person
    workspace.datasets.import_from(zipped({"w/1.json": genuine("ink", 7).data, "Zebulon_Quax.doc": b"x"}), "Skips")
    workspace.datasets.import_from(zipped({"w/quax-zebulon.json": genuine("ink", 8).data}), "Holds")
    assert workspace.forget(person).datasets == ["Holds"]
    assert not files_holding(home, b"Zebulon")
