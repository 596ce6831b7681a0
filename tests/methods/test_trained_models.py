import json
from dataclasses import replace

import pytest

import siglib
from siglib.errors import InputError
from tests.support.command import run as command
from tests.support.lab import trained
from tests.support.samples import forged, genuine, references, signatures

NEWCOMERS = (31, 32, 33)  # the demo set's writers end at 20


def test_a_ga_svm_verifies_someone_enrolled_afterwards(workspace, tmp_path):
    run = trained(workspace, "ga-svm")
    workspace.people.enrol("New", references("ink", 31))
    model = workspace.runs.model(run.id, "verify")
    verifier = siglib.Verifier(signatures(references("ink", 31)), model)
    questioned = [genuine("ink", writer=31), forged("ink", writer=31), genuine("ink", writer=32), genuine("ink", 1, 31)]
    verdicts = [verifier.verify(one.signature) for one in questioned]
    assert [verdict.decision for verdict in verdicts] == ["match", "no match", "no match", "copy"]
    assert verdicts[0].score != siglib.Verifier(verifier.references).verify(questioned[0].signature).score
    assert [(rates.dataset, rates.references) for rates in verdicts[0].error_rates] == [(run.dataset, 5)]
    assert any("trained and measured on synthetic" in note for note in verdicts[0].notes)
    ink = questioned[0].signature
    assert verifier.verify(replace(ink, y=-ink.y, y_direction_known=False)).score == pytest.approx(verdicts[0].score)
    with pytest.raises(InputError, match="takes only ink"):
        verifier.verify(genuine("scan").signature)

    (tmp_path / "q.json").write_bytes(questioned[0].data)
    result = command("verify", tmp_path / "q.json", "--person=New", f"--model={run.id}", "--json")
    assert json.loads(result.stdout)[0]["score"] == verdicts[0].score
    assert workspace.history.checks(workspace.history.ids())[0].model_version == f"ga-svm+{run.id}"
    assert "can verify, but not identify" in command("identify", tmp_path / "q.json", f"--model={run.id}").stderr
    assert "no run absent" in command("identify", tmp_path / "q.json", "--model=absent").stderr


def test_a_model_that_needs_the_writers_forgeries_is_for_the_lab_alone(workspace):
    run = trained(workspace, "ga-svm", changes={"population": 8, "generations": 2, "protocol": "pooled"})
    assert run.task is None
    with pytest.raises(InputError, match="for the lab alone"):
        workspace.runs.model(run.id, "verify")


@pytest.mark.long
def test_a_hierarchy_identifies_people_enrolled_afterwards(workspace):
    model = workspace.runs.model(trained(workspace, "hierarchy", changes={"clusters": 3}).id, "identify")
    for writer in NEWCOMERS:
        workspace.people.enrol(str(writer), references("scan", writer))
    workspace.people.enrol("Drawn", references("ink", 34))

    def identify(upload):
        return workspace.identify(upload, workspace.people.all(), model)

    assert [identify(genuine("scan", writer=writer)).person for writer in NEWCOMERS] == list(map(str, NEWCOMERS))
    assert sum(identify(genuine("scan", writer=writer)).person is not None for writer in range(40, 50)) <= 2
    copy = identify(genuine("scan", 2, 31))
    assert copy.candidates[0].copy
    assert "strangers given a name" in " ".join(copy.notes)
    assert "1 person enrolled without scans" in " ".join(copy.notes)
