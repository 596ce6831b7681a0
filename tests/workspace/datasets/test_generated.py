from dataclasses import replace

import pytest

import siglib
from siglib.dataset import content_digest
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.workspace.datasets import image_dataset
from tests.support.command import run as command
from tests.support.samples import genuine, references, zipped


def made_from(upload, attempt=9):
    source = content_digest(upload.decoded())
    return Upload.from_signature(replace(genuine("scan", attempt).decoded(), source=source), "made")


def test_the_mark_survives_a_file_and_bars_it_from_references(workspace, tmp_path):
    original = genuine("scan")
    siglib.write(made_from(original).decoded(), tmp_path / "made.png")
    assert siglib.read(tmp_path / "made.png").source == content_digest(original.decoded())
    with pytest.raises(InputError, match="generated"):
        workspace.people.enrol("One", [original, made_from(original)])
    with pytest.raises(InputError, match="generated"):
        image_dataset(made_from(original))
    result = command("verify", str(tmp_path / "made.png"), "--ref", str(tmp_path / "made.png"))
    assert (result.exit_code, "generated" in result.stderr) == (2, True)


def test_training_data_sets_generated_images_apart_under_their_sources_writer(workspace):
    first, second = references("scan", count=2)
    workspace.datasets.import_from(zipped({"a/1.png": first.data, "b/1.png": made_from(second).data}), "Mixed")
    stored = workspace.datasets.import_from(zipped({"z_forg/1.png": made_from(first, 10).data}), "Made")
    assert (stored.generated, stored.dataset.synthetic) == (1, False)
    assert "Made" in set(workspace.datasets.names()) - set(workspace.datasets.names("scan"))
    mixed = workspace.datasets.for_training("Mixed", "scan")
    assert [one.name for one in mixed.samples] == ["a/1.png"]
    assert [(one.name, one.writer, one.label) for one in mixed.generated] == [("z_forg/1.png", "a", "genuine")]


@pytest.mark.parametrize("kind", ["scan", "ink"])
def test_a_single_image_is_unlisted_and_erased_once_no_run_uses_it(workspace, kind):
    before = workspace.datasets.names()
    kept = [workspace.datasets.keep_image(genuine(kind)) for _ in range(2)]
    assert {one.fingerprint for one in kept} == {image_dataset(genuine(kind)).fingerprint}
    assert workspace.datasets.names() == before
    assert len(list(workspace.store.datasets.iterdir())) == 1
    workspace.runs.delete([])
    assert not list(workspace.store.datasets.iterdir())
