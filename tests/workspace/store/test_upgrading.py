"""What an earlier release stored, and this one reads otherwise or refuses, stays usable."""

import hashlib
import io
import json
import zipfile
from functools import cache

import duckdb
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import siglib
from siglib.detection.upload import Upload
from siglib.errors import DamageError
from siglib.reports.history import kept_report
from siglib.verification import gallery
from siglib.verification.matchers import built_in_matcher
from siglib.workspace import Workspace
from siglib.workspace.backup import back_up, restore
from siglib.workspace.datasets import ENROLLED, load_for_display
from siglib.workspace.people import cached_gallery
from tests.support.command import run
from tests.support.documents import text_of
from tests.support.lab import trained
from tests.support.samples import genuine, picture, references, saved, signatures, zipped
from tests.support.workspaces import FIXTURES, contents

DATASET = "d" * 32


def table(attempt, times, **more):
    ink = genuine("ink", attempt, 8).signature
    columns = {"x": ink.x, "y": ink.y, "time": times(ink.time), "stroke": ink.stroke}
    columns |= {name: [cell] * len(ink.x) for name, cell in more.items()}
    return "\n".join(",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)]).encode()


def printed():
    page = Image.new("L", (900, 200), 255)
    ImageDraw.Draw(page).text((30, 50), "Signature of the tenant", 0, ImageFont.load_default(70))
    return saved(page)


def fax():
    whole = picture(genuine("scan", 4))
    return saved(whole.resize((whole.width, whole.height // 2)), dpi=(204, 102))


@cache
def refused():
    return {
        "counted.csv": table(4, lambda time: np.arange(len(time))),
        "ambiguous.csv": table(5, lambda time: time * 3.2e6),
        "erased.csv": table(7, lambda time: time, tool="eraser"),
        "twins.csv": table(9, lambda time: time, time_in_ms=0),
        "print.png": printed(),
    }


@cache
def read_otherwise():
    return {"ticks.csv": table(10, lambda time: np.rint(time * 1e7)), "fax.png": fax()}


@pytest.fixture
def old(home):
    """Format 4, with each odd file as someone's first reference, in a check, in a dataset and in the caches."""
    zipfile.ZipFile(FIXTURES / "format-4.zip").extractall(home)
    for folder in ("templates", "features", f"datasets/{DATASET}"):
        (home / folder).mkdir()
    with duckdb.connect(home / "siglib.duckdb") as database:
        people = dict(database.execute("SELECT DISTINCT kind, person_id FROM enrolments").fetchall())
        database.execute("INSERT INTO datasets VALUES (?, 'Odd', 'folders', '', false, now())", [DATASET])
        for at, (name, data) in enumerate((refused() | read_otherwise()).items()):
            key, kind = hashlib.sha256(data).hexdigest(), "scan" if name.endswith(".png") else "ink"
            for path in (f"files/{key}", f"datasets/{DATASET}/{at}"):
                (home / path).write_bytes(data)
            for path in (f"templates/{key}.{built_in_matcher(kind).version}", f"features/{key[:32]}.dynamic-1"):
                (home / path).write_bytes(b"stale")
            row = [name, people[kind], at - 10, key, name, kind, key[:32]]
            database.execute("INSERT INTO enrolments VALUES (?, ?, ?, ?, ?, ?, ?, false, now(), NULL)", row)
            sql = "INSERT INTO checks VALUES (?, '2026-01-01', 'verify', ?, 'match', 3, 'old', false, '')"
            database.execute(sql, [name, people[kind]])
            for role in (["questioned", 0], ["reference", 1]):
                database.execute("INSERT INTO check_inputs VALUES (?, ?, ?, ?, ?, NULL)", [name, *role, key, name])
            row = [DATASET, at, name, kind, key[:32]]
            database.execute("INSERT INTO samples VALUES (?, ?, 'a', 'genuine', ?, ?, ?, NULL)", row)
    (home / "templates" / "sketches.ink-2-1").write_bytes(b"stale")
    return Workspace(home)


def test_refused_files_say_why_and_can_still_be_seen(old):
    files = {check.id: check.questioned.open() for check in old.history.checks(list(refused() | read_otherwise()))}
    assert {name for name, file in files.items() if file.refusal} == set(refused())
    assert np.allclose(files["counted.csv"].shown.points, genuine("ink", 4, 8).signature.points)
    assert np.array_equal(files["print.png"].shown.pixels, Image.open(io.BytesIO(printed())))
    kinds = [load_for_display(sample).kind for sample in old.datasets.open("Odd").dataset.samples]
    assert kinds == ["ink", "ink", "ink", "scan", "scan", "ink", "scan"]  # of twins.csv there is only a blank


def test_checking_and_enrolling_go_by_the_other_references(old, tmp_path):
    (tmp_path / "q.png").write_bytes(genuine("scan").data)
    (tmp_path / "list.csv").write_text("file,person\nq.png,Synthetic 5")
    assert run("verify", tmp_path / "q.png", "--person", "Synthetic 5").exit_code == 0
    assert run("batch", tmp_path / "list.csv").exit_code == 0
    person = old.enrol("Synthetic 8", [genuine("ink", 11, 8)]).person
    assert (len(person.references), len(person.uploads()), len(person.styles)) == (9, 5, 5)
    for reference in person.usable:
        old.people.remove_reference(reference)
    assert "go up by 1" in run("verify", tmp_path / "q.png", "--person", "Synthetic 8").stderr


@pytest.mark.parametrize("name", ["counted.csv", "twins.csv", "print.png"])
def test_a_check_of_a_refused_file_keeps_its_report(old, name):
    (check,) = old.history.checks([name])
    assert "cannot be made again" in " ".join(text_of(kept_report(old, check)).split())


@pytest.mark.parametrize("crowd", [False, True])
def test_identifying_goes_by_the_other_references(old, monkeypatch, crowd):
    if crowd:
        for module, name, value in (
            (gallery, "MAX_EXHAUSTIVE", 3),
            (gallery, "SHORTLIST", 2),
            (cached_gallery, "WORTH_SAVING", 1),
        ):
            monkeypatch.setattr(module, name, value)
    people = old.people.all()
    for person, kind, writer in zip(people, ("scan", "ink"), (5, 8), strict=True):
        found = old.identify(genuine(kind, 2, writer), people)
        assert found.person == person.name
        assert person.references[found.candidates[0].nearest].file.name == genuine(kind, 2, writer).name


def test_someone_with_no_other_references_is_said_to_be_left_out_and_can_be_forgotten(old, home):
    for reference in old.people.named("Synthetic 8").references:
        if reference.id not in refused():
            old.people.remove_reference(reference)
    assert "Left out: Synthetic 8" in old.identify(genuine("scan"), old.people.all()).notes[-1]
    old.forget(old.people.named("Synthetic 8"))
    assert not (home / "files" / hashlib.sha256(refused()["counted.csv"]).hexdigest()).exists()


def test_caches_of_earlier_readers_are_swept_and_never_used(old, home):
    (home / "features" / "notes.txt").write_text("mine")
    people = old.people.all()
    assert [path.name for name in ("templates", "features") for path in home.glob(f"{name}/*")] == ["notes.txt"]
    assert not [*old.store.cache.iterdir(), *old.store.features.iterdir()]
    (reference,) = (one for one in people[0].references if one.id == "fax.png")
    verifier = siglib.Verifier(signatures(references("scan", count=3)))
    assert verifier.verify(reference.upload().signature).score == verifier.verify(siglib.read(fax())).score > 1


def test_a_sound_workspace_is_backed_up_and_restored_by_default(old, tmp_path):
    assert back_up(old.store, tmp_path / "backup.zip") == []
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        as_earlier = zipped({name: archive.read(name) for name in archive.namelist() if name != "SHA256SUMS"})
    (tmp_path / "earlier.zip").write_bytes(as_earlier.read())
    for name in ("backup", "earlier"):
        assert restore((other := Workspace(tmp_path / name)).store, tmp_path / f"{name}.zip") == []
        assert contents(other) == contents(old)


def test_an_older_datasets_missing_cut_or_undecodable_file_is_caught(old, home, tmp_path):
    folder = home / "datasets" / DATASET
    (folder / "0").write_bytes(refused()["counted.csv"].rsplit(b",", 2)[0])
    (folder / "1").unlink()
    (folder / "2").write_bytes(b"")
    (folder / "3").write_bytes(bytes(range(256)))
    (folder / "4").write_bytes(printed()[:2000])
    (folder / "5").write_bytes(genuine("ink").data[:-9])
    with pytest.raises(DamageError):
        back_up(old.store, tmp_path / "backup.zip")
    damage = back_up(old.store, tmp_path / "backup.zip", allow_damage=True)
    assert [one.file.path for one in damage] == [f"datasets/{DATASET}/{at}" for at in range(6)]


def test_an_imported_file_is_checked_to_the_byte(workspace, tmp_path):
    workspace.datasets.import_from(zipped({"a/1.json": genuine("ink").data}), "New")
    (file,) = workspace.store.datasets.glob("*/0")
    file.write_text(json.dumps(json.loads(file.read_bytes()), indent=1))
    with pytest.raises(DamageError, match="in dataset New is damaged"):
        back_up(workspace.store, tmp_path / "backup.zip")


def test_the_refused_signatures_of_a_dataset_are_found_and_the_rest_get_their_hashes(old):
    digests = {hashlib.sha256(data).hexdigest()[:32] for data in refused().values()}
    assert old.datasets.refused("Odd") == old.datasets.refused("Odd") == old.datasets.refused(ENROLLED) == digests
    hashes = old.store.query("SELECT path, sha256 FROM samples WHERE sha256 NOT NULL")
    assert dict(hashes) == {name: hashlib.sha256(data).hexdigest() for name, data in read_otherwise().items()}
    assert old.datasets.refused("Demo ink (synthetic)") == set()


def test_training_leaves_out_what_is_refused_and_says_so(workspace):
    files = {f"{writer}/{n}.png": genuine("scan", n, writer).data for writer in range(1, 7) for n in range(1, 8)}
    workspace.datasets.import_from(zipped(files), "Older")
    workspace.store.query("UPDATE samples SET sha256 = NULL")
    next(workspace.store.datasets.glob("*/0")).write_bytes(printed())
    done = trained(workspace, "hierarchy", dataset="Older", changes={"instances_per_class": 6, "clusters": 2})
    assert done.notes[-1].startswith("Left out: 1 signature that")
    assert done.fingerprint == workspace.datasets.open("Older").dataset.fingerprint


@pytest.mark.parametrize("title", ['"[Session 1]"', '"{pad}"', "<pad>"])
def test_a_title_that_opens_like_json_or_xml_is_still_a_tables(title):
    data = table(4, lambda time: time)
    assert np.array_equal(Upload("", f"{title}\n".encode() + data).signature.x, Upload("", data).signature.x)
