import zipfile
from collections import Counter

import pytest
from PIL import Image

from siglib.errors import InputError
from siglib.io import sources
from siglib.io.datasets.layouts import place_all
from tests.support.samples import files_holding, forged, genuine, picture, references, saved, zipped

G, F = "genuine", "forged"
LAYOUTS = {
    "svc": {"Task1/U3S20.TXT": ("3", G), "Task1/U3S21.TXT": ("3", F), "Task1/u12s2.txt": ("12", G)},
    "svc, both tasks": {"Task1/U3S1.TXT": ("Task1/3", G), "Task2/U3S40.TXT": ("Task2/3", F)},
    "mobisig": {"M/USER1/SIGN_GEN_USER1_USER1_2.csv": ("1", G), "M/USER1/SIGN_FOR_USER1_USER4_12.csv": ("1", F)},
    "cedar": {"s/full_org/original_7_1.png": ("7", G), "s/full_forg/forgeries_7_1.PNG": ("7", F)},
    "bhsig": {"Hindi/001/H-S-1-G-01.tif": ("H/1", G), "Bengali/001/B-S-1-F-01.tif": ("B/1", F)},
    "gpds": {"001/c-001-01.jpg": ("1", G), "001/cf-001-01.jpg": ("1", F)},
    "utsig": {
        "UTSig/Genuine/4/1.tif": ("4", G),
        "UTSig/Forgery/Simple/4/9.tif": ("4", F),
        "UTSig/Forgery/Skilled/4/1.tif": ("4", F),
        "UTSig/Forgery/Opposite Hand/4/1.tif": ("4", "disguised"),
    },
    "beside": {"top/049/01_049.png": ("049", G), "top/049_forg/01_0114049.PNG": ("049", F)},
    "within": {"Zoë/Genuine/a.png": ("Zoë", G), "Zoë/forged/a.png": ("Zoë", F)},
    "label above the person": {"genuine/ann/a.png": ("ann", G), "forged/ann/a.png": ("ann", F)},
    "own folders, public names": {
        "ann/genuine/original_1_1.png": ("ann", G),
        "ann/forged/original_2_1.png": ("ann", F),
    },
    "namesakes": {"a/ann/1.png": ("a/ann", G), "b/ann/1.png": ("b/ann", G)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_writer_and_label_come_from_the_path(layout):
    placed = place_all(LAYOUTS[layout])
    assert {path: (place.writer, place.label) for path, place in placed.items()} == LAYOUTS[layout]


def untidy_files():
    return {
        "ann/10.png": genuine("scan", 1).data,
        "ann/2.PNG": genuine("scan", 2).data,
        "ann/again.bmp": saved(picture(genuine("scan", 1)), "BMP"),
        "ann_forg/1.png": forged("scan").data,
        "ann/blank.png": saved(Image.new("L", (300, 200), 255)),
        "ann/cut.png": genuine("scan", 3).data[:500],
        "ann/Thumbs.db": b"x",
        "ann/readme.pdf": b"x",
    }


@pytest.mark.parametrize("packed", [True, False])
def test_import_counts_orders_and_explains(workspace, tmp_path, packed):
    for name, data in untidy_files().items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / name).write_bytes(data)
    steps = []
    source = zipped(untidy_files()) if packed else tmp_path / "set"
    stored = workspace.datasets.import_from(source, "../Mine", lambda *step: steps.append(step))

    def names(samples):
        return [sample.name.split("/")[-1] for sample in samples]

    assert names(stored.dataset.of("ann", G)) == ["2.PNG", "10.png", "again.bmp"]
    assert list(map(names, stored.dataset.duplicates)) == [["10.png", "again.bmp"]]
    assert (stored.dataset.of("ann", F)[0].load().pixels == forged("scan").decoded().pixels).all()
    assert stored.dataset.synthetic
    for file, cause in zip(stored.skipped, ["blank", "cut off", "not named as", "system file"], strict=True):
        assert cause in file.reason
    assert steps == [(done, 8) for done in range(1, 9)]
    assert stored.dataset.fingerprint == workspace.datasets.import_from(zipped(untidy_files()), "b").dataset.fingerprint


def test_a_signature_under_two_labels_is_dropped_from_both(workspace):
    files = {"a/1.json": genuine("ink").data, "a_forg/1.json": genuine("ink").data, "a/2.json": genuine("ink", 2).data}
    dataset = workspace.datasets.import_from(zipped(files), "x").dataset
    assert [sample.name for sample in dataset.distinct.samples] == ["a/2.json"]


def test_archive_paths_cannot_leave_the_workspace(workspace, tmp_path):
    escapes = ["../../out/1.json", f"{tmp_path}/out/2.json", "..\\..\\out\\3.json", "C:\\out\\4.json"]
    stored = workspace.datasets.import_from(zipped(dict.fromkeys(["a/1.json", *escapes], genuine("ink").data)), "x")
    assert [file.reason for file in stored.skipped] == ["its path leads out of the archive."] * 4
    assert [path.parent.parent for path in files_holding(tmp_path, genuine("ink").data)] == [workspace.store.datasets]


def test_oversized_archives_and_members_are_refused(workspace, monkeypatch):
    files = {"a/1.json": genuine("ink").data, "a/bomb.png": bytes(100_000_001)}
    archive = zipped(files)
    assert "limit is 100 MB" in workspace.datasets.import_from(archive, "x").skipped[0].reason
    for limit, value in (("MAX_ARCHIVE_BYTES", 10**8), ("MAX_ARCHIVE_FILES", 1)):
        with monkeypatch.context() as patch:
            patch.setattr(sources, limit, value)
            with pytest.raises(InputError, match="limit"):
                workspace.datasets.import_from(archive, "y")


def test_a_failed_import_leaves_nothing(workspace, tmp_path):
    (tmp_path / "cut.zip").write_bytes(zipped(untidy_files()).getvalue()[:5000])
    for source, cause in [
        (tmp_path / "cut.zip", "cut off"),
        (tmp_path / "absent", "cannot be opened"),
        (zipped({"loose.png": genuine("scan").data}), "do not say whose"),
    ]:
        with pytest.raises(InputError, match=cause):
            workspace.datasets.import_from(source, "x")

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        workspace.datasets.import_from(zipped(untidy_files()), "x", interrupt)
    assert "x" not in workspace.datasets.names()
    assert not files_holding(workspace.store.home, b"PNG")


def test_erasing_during_an_import_does_not_disturb_it(workspace):
    stored = workspace.datasets.import_from(zipped(untidy_files()), "x", lambda *_: workspace.history.delete([]))
    assert [sample.load().kind for sample in stored.dataset.samples] == ["scan"] * 4


def test_a_name_is_not_reused_until_its_dataset_is_deleted(workspace, home):
    workspace.datasets.import_from(zipped(untidy_files()), "Mine")
    for name in ("mine", "Enrolled people"):
        with pytest.raises(InputError, match="already"):
            workspace.datasets.import_from(zipped(untidy_files()), name)
    workspace.datasets.delete("Mine")
    assert not files_holding(home, forged("scan").data)
    assert not files_holding(home, b"ann_forg")


def test_enrolled_people_and_the_demo_are_datasets(workspace):
    workspace.people.enrol("Ada", references("ink", count=3))
    datasets = {name: workspace.datasets.open(name).dataset for name in workspace.datasets.names()}
    enrolled = datasets.pop("Enrolled people")
    assert [(one.writer, one.load().kind) for one in enrolled.samples] == [("Ada", "ink")] * 3
    assert {dataset.samples[0].load().kind for dataset in datasets.values()} == {"ink", "scan"}
    assert all("synthetic" in name and demo.samples[-1].load().synthetic for name, demo in datasets.items())


@pytest.mark.parametrize(
    ("file", "writers", "counts"), [("svc2004-task2.zip", 40, (800, 800)), ("mobisig-5.zip", 5, (225, 100))]
)
def test_the_public_ink_sets_import_whole(workspace, public, file, writers, counts):
    stored = workspace.datasets.import_from(public.folder / file, "x")
    assert (len(stored.dataset.writers), stored.skipped) == (writers, [])
    assert Counter(sample.label for sample in stored.dataset.samples) == dict(zip((G, F), counts, strict=True))


@pytest.mark.parametrize(
    ("file", "writers", "each"),
    [
        ("cedar.zip", 55, {G: 24, F: 24}),
        ("bhsig260-hindi.zip", 160, {G: 24, F: 30}),
        ("utsig.zip", 115, {G: 27, F: 42, "disguised": 3}),
    ],
)
def test_every_file_of_the_public_scan_sets_is_placed(public, file, writers, each):
    placed = place_all(zipfile.ZipFile(public.folder / file).namelist()).values()
    assert Counter((place.writer, place.label) for place in placed) == {
        (str(writer), label): count for writer in range(1, writers + 1) for label, count in each.items()
    }


def test_an_interrupted_import_resumes_and_still_sees_a_changed_file(workspace, monkeypatch):
    files = {f"w/genuine/{number}.json": genuine("ink", number).data for number in range(1, 9)}

    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        workspace.datasets.import_from(zipped(files), "Big", interrupt)
    assert "Big" not in workspace.datasets.names()
    checked = []
    monkeypatch.setattr("siglib.workspace.datasets.importing.screen", checked.append)
    files["w/genuine/1.json"] = genuine("ink", 9).data
    resumed = workspace.datasets.import_from(zipped(files), "Big").dataset
    assert len(checked) == 4
    assert resumed.fingerprint == workspace.datasets.import_from(zipped(files), "Afresh").dataset.fingerprint
    assert len(checked) == 12
