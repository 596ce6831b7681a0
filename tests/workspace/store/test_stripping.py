"""Of a file, the workspace keeps the signature and nothing else."""

import io
import json
import shutil
import zipfile
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pypdfium2
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import siglib
from siglib.dataset import content_digest
from siglib.detection.document import Document
from siglib.detection.upload import Upload
from siglib.reports.history import kept_report
from siglib.workspace import Workspace, store
from siglib.workspace.backup import back_up, restore
from siglib.workspace.store import schema
from tests.support.documents import text_of
from tests.support.samples import files_holding, genuine, picture, references, saved, signatures, zipped
from tests.support.workspaces import FIXTURES

SECRET = b"Account 4711 of Ada Lovelace"


@cache
def cropped_pdf():
    """Its page shows the signature, and holds more outside of the crop box."""
    page = Image.new("L", (1400, 1000), int(np.median(picture(genuine("scan")))))
    page.paste(picture(genuine("scan")), (0, 0))
    page.paste(picture(genuine("scan", writer=8)), (600, 650))
    document, file = pypdfium2.PdfDocument(saved(page, "PDF", title=SECRET.decode(), quality=90)), io.BytesIO()
    width, height = picture(genuine("scan")).size
    document[0].set_cropbox(0, 1000 - height, width, 1000)
    document.save(file)
    return file.getvalue() + b"%" + SECRET


def tagged_photo():
    exif = Image.Exif()
    exif[0x010E], exif[0x0112] = SECRET.decode(), 8  # a description, and a turn
    exif.get_ifd(0x8825)[2] = (51.0, 30.0, 12.0)
    photo = picture(genuine("scan")).rotate(-90, expand=True).convert("RGB")
    return saved(photo, "JPEG", quality=90, exif=exif, xmp=SECRET, comment=SECRET) + SECRET


def tagged_png():
    tags = PngInfo()
    tags.add_text("Author", SECRET.decode())
    return saved(picture(genuine("scan")), pnginfo=tags)


def named_table():
    ink = genuine("ink").signature
    rows = (f"{x},{y},{t},{n},{SECRET.decode()}" for x, y, t, n in zip(ink.x, ink.y, ink.time, ink.stroke, strict=True))
    return "\n".join(["x,y,time,stroke,signer", *rows]).encode()


FILES = {
    "cropped.pdf": cropped_pdf,
    "photo.jpg": tagged_photo,
    "tagged.png": tagged_png,
    "tagged.tif": lambda: saved(picture(genuine("scan")), "TIFF", description=SECRET.decode()),
    "named.json": lambda: json.dumps(json.loads(genuine("ink").data) | {"signer": SECRET.decode()}).encode(),
    "named.csv": named_table,
}


def score(signature):
    return siglib.Verifier(signatures(references(signature.kind, count=2))).verify(signature).score


def holding_pdf_or_secret(home):
    return files_holding(home, SECRET) + files_holding(home, b"%PDF-") + files_holding(home, b"Exif")


@pytest.mark.parametrize("name", FILES)
def test_only_the_signature_is_kept_whichever_way_a_file_comes_in(workspace, home, name):
    file = Upload(name, FILES[name]())
    (given,) = Document(file).signatures()
    assert given.origin is None
    person = workspace.people.enrol("Ada", [given]).person
    verdict = siglib.Verifier([given.signature]).verify(given.signature)
    kept = workspace.keep_verdict(verdict, given, [given, *person.uploads()], None)
    workspace.keep_identification(workspace.identify(given, [person]), given, [person])
    workspace.datasets.keep_image(given)

    assert not holding_pdf_or_secret(home)
    assert len(list((home / "files").iterdir())) == 1
    (check,) = workspace.history.checks([kept])
    stored = check.questioned.open()
    assert score(stored.signature) == pytest.approx(score(given.signature), abs=1e-6)
    assert stored.file_name == Path(name).with_suffix(".json" if given.signature.kind == "ink" else ".png").name
    assert text_of(kept_report(workspace, check)).count(file.sha256) == 3
    workspace.forget(person)
    assert not [*(home / "files").iterdir(), *(home / "datasets").glob("*/*")]


def test_someone_is_forgotten_beside_another_whose_file_was_stripped(workspace):
    workspace.people.enrol("Bo", [Upload("tagged.png", tagged_png())])
    workspace.forget(workspace.people.enrol("Ada", references("ink", count=1)).person)
    assert [person.name for person in workspace.people.all()] == ["Bo"]


@pytest.mark.parametrize("grain", [0, 3])
def test_a_large_picture_is_kept_without_the_paper_that_has_no_say_in_its_score(workspace, grain):
    ink, page = np.asarray(picture(genuine("scan")), float), np.ones((1500, 2000))
    page[500 : 500 + len(ink), 600 : 600 + ink.shape[1]] = (ink / (np.median(ink) - 8)).clip(0, 1)
    lit = page * (200 + grain * np.linspace(0, 10, 2000)) + np.random.default_rng(0).normal(0, grain, page.shape)
    given = Upload("large.png", saved(Image.fromarray(lit.clip(0, 255).astype(np.uint8)), compress_level=1))
    kept = given.stripped()
    assert len(kept.data) < 0.4 * len(given.data) if grain else kept.decoded().pixels.size < 0.2 * page.size
    assert score(kept.decoded()) == score(given.decoded())

    workspace.datasets.import_from(zipped({"a/1.png": given.data}), "Photos")
    assert workspace.forget(workspace.people.enrol("Ada", [given]).person).datasets == ["Photos"]


@pytest.fixture
def old_home(home):
    """Format 4, with a whole PDF as a reference, as a questioned file and as a GAN's image."""
    zipfile.ZipFile(FIXTURES / "format-4.zip").extractall(home)
    pdf, dataset = Upload("cropped.pdf", cropped_pdf()), "a" * 32
    (home / "files" / pdf.sha256).write_bytes(pdf.data)
    (home / "datasets" / dataset).mkdir()
    (home / "datasets" / dataset / "0").write_bytes(pdf.data)
    with duckdb.connect(home / "siglib.duckdb") as database:
        database.execute("UPDATE enrolments SET file = ? WHERE kind = 'scan' AND position = 1", [pdf.sha256])
        sql = "UPDATE check_inputs SET file = ? FROM checks WHERE id = check_id AND task = 'verify' AND position = 0"
        database.execute(sql, [pdf.sha256])
        database.execute("INSERT INTO datasets VALUES (?, 'Image', 'one image', '', false, now())", [dataset])
        sql = "INSERT INTO samples VALUES (?, 0, 'unknown', 'genuine', 'unknown/image.png', 'scan', ?, NULL)"
        database.execute(sql, [dataset, content_digest(pdf.decoded())])
    return home


def assert_upgraded(home):
    workspace, pdf = Workspace(home), Upload("", cropped_pdf())
    reference = workspace.people.named("Synthetic 5").uploads()[0]
    (check,) = workspace.history.checks(workspace.history.ids("match"))
    (image,) = workspace.datasets.for_training("Image", "scan").samples
    assert not holding_pdf_or_secret(home)
    assert reference.given_sha256 == check.questioned.open().given_sha256 == pdf.sha256
    assert score(reference.signature) == score(check.questioned.signature()) == score(pdf.decoded())
    assert content_digest(image.load()) == image.digest


@pytest.mark.parametrize(
    "stopped_at", [None, (schema, "replace_stored_pdfs"), (store, "collect_garbage"), (store, "rewrite")]
)
def test_an_older_workspace_loses_its_whole_pdfs_wherever_the_upgrade_is_stopped(old_home, monkeypatch, stopped_at):
    if stopped_at:
        step = getattr(*stopped_at)

        def stop(*arguments):
            if stopped_at[0] is schema:
                step(*arguments)  # the pictures are written, and the rows not committed
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(*stopped_at, stop)
            Workspace(old_home).people.all()
    assert_upgraded(old_home)


def test_a_backup_of_an_older_workspace_is_restored_without_its_whole_pdfs(old_home, tmp_path):
    backup = shutil.make_archive(tmp_path / "old", "zip", old_home)
    restore(Workspace(tmp_path / "new").store, Path(backup))
    assert_upgraded(tmp_path / "new")
    assert not back_up(Workspace(tmp_path / "new").store, tmp_path / "again.zip")
