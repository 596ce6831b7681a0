import unicodedata

import pytest
from typer.testing import CliRunner

from siglib.cli import cli
from siglib.errors import InputError
from siglib.io.datasets.importing import plan_import
from siglib.io.datasets.layouts import place_all
from siglib.io.sources import Entry
from tests.support.samples import forged, genuine, zipped

G, F, D = "genuine", "forged", "disguised"
READ = {
    "SigComp2011 training": {
        "set/Offline Genuine/000_1.png": ("0", G),
        "set/Offline Genuine/001_1.png": ("1", G),
        "set/Offline Forgeries/0100001_1.png": ("1", F),
    },
    "SigComp2011 test": {
        "Dutch/Reference(646)/049/01_049.PNG": ("49", G),
        "Dutch/Questioned(1287)/049/13_049.png": ("49", G),
        "Dutch/Questioned(1287)/049/01_0114049.PNG": ("49", F),
    },
    "SigComp2011, both scripts": {
        "Dutch/TrainingSet/Offline Genuine/001_01.PNG": ("Dutch/1", G),
        "Dutch/TrainingSet/Offline Forgeries/0119001_01.png": ("Dutch/1", F),
        "Chinese/TrainingSet/Offline Genuine/001_1.png": ("Chinese/1", G),
    },
    "NFI": {"x/NFI-00301002.png": ("2", F), "x/NFI-00201002.png": ("2", G), "x/NFI-00305003.PNG": ("3", G)},
    "NFI, sorted": {"x/genuine/NFI-00201002.png": ("2", G), "x/forged/NFI-00301002.png": ("2", F)},
    "NFI's digits": {
        "d1/real/00100001.png": ("1", G),
        "d1/real/00200002.png": ("2", G),
        "d1/forge/02100001.png": ("1", F),
    },
    "NISDCC": {"NISDCC-001_001_001_6g.PNG": ("1", G), "NISDCC-051_012_005_6g.PNG": ("12", F)},
    "disguises": {
        "x/Genuine/001_1.png": ("001", G),
        "x/Genuine/002_1.png": ("002", G),
        "x/Disguise/001_1.png": ("001", D),
    },
    "names under labels": {"real/ann_1.png": ("ann", G), "real/bob (2).png": ("bob", G), "fake/ann1.png": ("ann", F)},
    "wordy labels above": {
        "x/Genuine Signatures/ann/1.png": ("ann", G),
        "x/SkilledForgeries/ann/1.png": ("ann", F),
        "x/Disguise/ann/1.png": ("ann", D),
    },
    "wordy labels below": {
        "ann/Reference/1.png": ("ann", G),
        "ann/Questioned/simulated/1.png": ("ann", F),
        "bob/originals/1.png": ("bob", G),
    },
    "labels beside the name": {
        "ann_real/1.png": ("ann", G),
        "ann_fake/1.png": ("ann", F),
        "forged-bob/1.png": ("bob", F),
        "Bob (skilled forgeries)/1.png": ("bob", F),
    },
    "surnames": {
        "Maria Real/1.png": ("Maria Real", G),
        "Tom Forge/tom_forge_1.png": ("Tom Forge", G),
        "Val/1.png": ("Val", G),
        "Dev/1.png": ("Dev", G),
    },
    "labels in file names": {
        "ann/genuine_1.png": ("ann", G),
        "ann/forged_1.png": ("ann", F),
        "0002/0002v01.bmp": ("0002", G),
        "0002/0002f01.bmp": ("0002", F),
    },
    "only file names": {
        "data/w1_genuine_1.png": ("w1", G),
        "data/w1_forged_1.png": ("w1", F),
        "data/w2_genuine_1.png": ("w2", G),
    },
    "a title": {"Signature Forgery/ann/1.png": ("ann", G), "Signature Forgery/ann_forg/1.png": ("ann", F)},
    "a title above a public set": {"forgery data/U1S1.TXT": ("1", G), "forgery data/U1S21.TXT": ("1", F)},
    "sittings": {"ann/session 1/1.png": ("ann", G), "ann/session 2/1.png": ("ann", G), "bob/scans/1.png": ("bob", G)},
    "a camera's names": {"ann/IMG_001.jpg": ("ann", G), "ann/IMG_002.jpg": ("ann", G), "ann/scan_1.png": ("ann", G)},
    "numbers in two parts": {f"{part}/{n}/a.png": (f"{part}/{n}", G) for part in ("Hindi", "Bengali") for n in "123"},
    "a stray picture": {"x/ann/1.png": ("ann", G), "x/bob/1.png": ("bob", G), "x/logo.png": None},
}
REFUSED = {
    "nobody under labels": ["x/Offline Genuine/a.png", "x/Offline Forgeries/b.png"],
    "nobody under labels, at the top": ["genuine/1.png", "forged/1.png"],
    "a dataset's name for a writer": ["x/Genuine/G001.png", "x/Disguise/D001.png"],
    "only a split for a writer": ["x/train/genuine/1.png", "x/test/genuine/2.png"],
    "two numbers": [f"x/{label}/{a}_{b}.png" for label in ("real", "forge") for a in "12" for b in "12"],
    "forgeries of nobody": ["Genuine set/ann_1.png", "Genuine set/bob_1.png", "Forged set/cy_1.png"],
    "questioned": ["ann/reference/1.png", "ann/questioned/1.png"],
    "an unknown label beside a known one": ["x/genuine/1.png", "x/nachgemacht/1.png"],
    "an unknown label above writers": ["x/forged/ann/1.png", "x/eigen/ann/1.png"],
    "unknown labels below writers": [f"{one}/{label}/1.png" for one in ("ann", "bob") for label in ("pos", "neg")],
    "numbers for labels": [f"{one}/{label}/1.png" for one in ("ann", "bob", "cy") for label in "01"],
    "unknown labels above names": [f"{label}/00{n}_{m}.png" for label in ("ja", "nee") for n in "123" for m in "12"],
    "the same people in two years": [f"{year}/{one}/1.png" for year in (2024, 2025) for one in ("ann", "bob")],
    "one folder of several": [f"mine/{one}_{n}.png" for one in ("ann", "bob") for n in "12"],
    "NFI against its folder": ["genuine/NFI-00301002.png", "forged/NFI-00401002.png"],
    "a name against its folder": ["ann/genuine/forged_1.png", "bob/genuine/1.png"],
    "a title or a label": ["Signature Forgery/ann/1.png", "Signature Forgery/bob/1.png"],
}


@pytest.mark.parametrize("layout", READ)
def test_usual_layouts_are_read(layout):
    placed = {path: (place.writer, place.label) for path, place in place_all(READ[layout]).items()}
    assert {path: placed.get(path) for path in READ[layout]} == READ[layout]


@pytest.mark.parametrize("layout", REFUSED)
def test_what_would_be_a_guess_is_refused_with_what_to_do(layout):
    with pytest.raises(InputError, match=r"add a labels\.csv"):
        place_all(REFUSED[layout])


@pytest.mark.parametrize(
    "paths",
    [
        ["x/train/049/a.png", "x/test/049_forg/a.png"],
        ["x/TrainingSet/genuine/Ann/a.png", "x/test_data/forged/ann/a.png"],
        ["ann/train/a.png", "ann/test/a.png", "bob/test/a.png"],
        ["train_genuine/ann/a.png", "test_forged/ann/a.png"],
        ["train/original_1_1.png", "test/forgeries_1_1.png"],
    ],
)
def test_a_person_under_train_and_test_is_one_writer(paths):
    first, second, *_ = place_all(paths).values()
    assert (first.writer, first.split, second.split) == (second.writer, "train", "test")


def planned(manifest, paths=("x/Genuine/é.png", "x/b/1.png", "x/c/1.png"), name="x/labels.csv"):
    data = manifest.encode() if isinstance(manifest, str) else manifest
    return plan_import([Entry(name, len(data), lambda: data), *(Entry(path, 0, bytes) for path in paths)])


CLEAN = "file,writer,label,split\nGenuine/é.png,Zoë,forged,train\nb/1.png,7,genuine,test\n"


@pytest.mark.parametrize(
    "manifest",
    [
        CLEAN,
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        unicodedata.normalize("NFD", CLEAN),
        "\ufeffsep=;\r\nMy set;;\r\n;;\r\nLabel;File name;Writer ID;Split\r\n"
        "Forgery;É.PNG;Zoë ;Training\r\n;;\r\nG;b\\1;7.0;TEST",
        CLEAN.replace("b/1.png", "C:\\Users\\me\\x\\b\\1.png"),
    ],
)
def test_a_manifest_overrides_the_paths_however_it_was_saved(manifest):
    plan = planned(manifest)
    assert {path: (one.writer, one.label, one.split) for path, one in plan.places.items()} == {
        "x/Genuine/é.png": ("Zoë", F, "train"),
        "x/b/1.png": ("7", G, "test"),
    }
    assert [(one.path, one.reason) for one in plan.skipped] == [("x/c/1.png", "it is not in labels.csv.")]


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ("file,label\nb/1.png,genuine", "no column named writer"),
        ("file,writer,label\nb/1.png,a,1", "line 2 has the label '1'"),
        ("file,writer,label\nb/1.png,a,TRUE", "line 2 has the label 'TRUE'"),
        ("file,writer,label\nb/1.png,a,not genuine", "line 2 has the label"),
        ("file,writer,label\nb/1.png,,genuine", "line 2 has no writer"),
        ("file,writer,label\nb/1.png,Roe, Al,genuine", "more cells"),
        ("file,writer,label,split\nb/1.png,a,genuine,3", "line 2 has the split"),
        ("file,writer,label\n1.png,a,genuine", "could mean x/b/1.png or x/c/1.png"),
        ("file,writer,label\nb/1.png,a,genuine\nb/1.png,a,forged", "line 3 lists b/1.png again"),
    ],
)
def test_an_unclear_manifest_is_refused_by_its_line(manifest, cause):
    with pytest.raises(InputError, match=cause):
        planned(manifest)


def test_a_manifest_left_as_a_workbook_is_not_passed_over():
    with pytest.raises(InputError, match=r"save it as labels\.csv"):
        planned(b"PK", name="x/labels.xlsx")


def test_the_command_shows_then_stores_a_manifests_split(workspace, tmp_path):
    (tmp_path / "set").mkdir()
    for name, upload in (("1.json", genuine("ink")), ("2.json", forged("ink"))):
        (tmp_path / "set" / name).write_bytes(upload.data)
    manifest = tmp_path / "set" / "labels.csv"
    manifest.write_text("file,writer,label,split\n1.json,a,genuine,train\n2.json,a,forged,test\n../3.json,a,forged,\n")
    (tmp_path / "3.json").write_bytes(forged("ink", 3).data)
    shown = CliRunner().invoke(cli, ["import", str(manifest), "--name=Set", "--dry-run"])
    assert "set/2.json: writer a, forged" in shown.stdout
    assert "Set" not in workspace.datasets.names()
    stored = CliRunner().invoke(cli, ["import", str(manifest.parent), "--name=Set"])
    assert "Split: 1 train, 1 test. On both sides of it: 1 writer." in stored.stdout
    assert "Skipped ../3.json: line 4" in stored.stderr
    dataset = workspace.datasets.open("Set").dataset
    assert [sample.split for sample in dataset.samples] == ["train", "test"]
    plain = zipped({"a/1.json": genuine("ink").data, "a_forg/2.json": forged("ink").data})
    assert workspace.datasets.import_from(plain, "Plain").dataset.fingerprint != dataset.fingerprint
