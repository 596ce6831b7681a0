import json
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import typst
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

import siglib
from siglib.detection.upload import Upload
from siglib.io.decoding import count_pages, decode_page
from siglib.scan.trace import turned
from siglib.signature import Scan
from siglib.verification.matchers import trace_of
from tests.support.command import refs, run
from tests.support.documents import contract, contract_pages, locked_pdf, sheet
from tests.support.samples import files_holding, forged, genuine, picture, references, saved, signatures


@cache
def verifier():
    return siglib.Verifier(signatures(references("scan")))


def rows_of(*arguments):
    result = run(*arguments, "--json")
    return result.exit_code, json.loads(result.stdout)


@pytest.mark.parametrize("form", ["PDF", "TIFF"])
def test_pages_are_read_one_by_one_and_never_as_one_signature(form):
    pages = list(siglib.read_pages(contract(form)))
    found = [siglib.find_signatures(page) for page in pages]
    assert list(map(len, found)) == [0, 2]
    assert [verifier().verify(one.scan).decision for one in sorted(found[1], key=lambda one: one.box)] == [
        "no match",
        "match",
    ]
    for page, cause in zip(pages, ("no signature was found", "holds 2 signatures"), strict=True):
        with pytest.raises(siglib.InputError, match=cause):
            verifier().verify(page)
    with pytest.raises(siglib.InputError, match="2 pages"):
        siglib.read(contract(form))


def test_a_page_with_one_signature_is_checked_by_that_signature():
    page = siglib.read(saved(contract_pages(alone=True)[1], "PDF", resolution=150))
    (found,) = siglib.find_signatures(page)
    assert verifier().verify(page) == verifier().verify(found.scan)
    assert siglib.identify(page, {"Ada": signatures(references("scan"))}).person == "Ada"


def test_a_fax_gets_square_pixels():
    fax = saved(picture(genuine("scan")).resize((700, 144)), "TIFF", dpi=(204, 98))
    assert next(siglib.read_pages(fax)).pixels.shape == (300, 700)


def test_text_under_a_pasted_signature_is_not_drawn():
    def drawn(text):
        source = (
            f"#place(dy: 1cm)[{text}] #place(dy: 9cm)[Far away] #image(bytes(json(bytes(sys.inputs.png))), width: 6cm)"
        )
        clear = Image.new("LA", (700, 300))
        clear.putalpha(ImageOps.invert(picture(genuine("scan"))))
        pdf = typst.compile(source.encode(), sys_inputs={"png": str(list(saved(clear)))})
        return next(siglib.read_pages(pdf)).pixels

    assert (drawn("Jonathan Brown") == drawn("")).all()
    assert drawn("")[800:].min() < 100


def test_a_signature_from_a_page_needs_more_to_be_turned_down():
    lifted = siglib.read(Upload.from_signature(replace(genuine("scan").decoded(), lifted=True), "").data)
    plain, careful = verifier().verify(genuine("scan").signature), verifier().verify(lifted)
    assert (careful.match_from, careful.no_match_up_to) == (plain.match_from, -2.05)


def test_each_signature_gets_a_row_and_page_and_box_choose(known, tmp_path, workspace, home):
    (tmp_path / "deed.pdf").write_bytes(contract("PDF"))
    status, rows = rows_of("verify", "deed.pdf", *refs(known))
    assert (status, [(row["page"], row["decision"]) for row in rows]) == (0, [(2, "no match"), (2, "match")])
    assert [
        check.questioned.open().origin.box for check in workspace.history.checks(workspace.history.ids("deed"))
    ] == [tuple(row["box"]) for row in rows[::-1]]
    assert files_holding(home, b"%PDF") == []

    status, (row,) = rows_of("verify", "deed.pdf", *refs(known), "--page=2", f"--box={rows[0]['box']}")
    assert (status, row["box"], row["score"]) == (1, rows[0]["box"], pytest.approx(rows[0]["score"], abs=0.5))
    for options, cause in (
        (["--page=1"], "no signature was found"),
        (["--page=3"], "has 2 pages"),
        (["--box=1,2,300,400"], "needs its page"),
        (["--page=2", "--box=9000,2,30,40"], "off the page"),
        (["--page=2", "--box=0,0,9000,9000"], "holds 2 signatures"),
        (["--box=1,2,3"], "four whole numbers"),
    ):
        result = run("verify", "deed.pdf", *refs(known), *options)
        assert result.exit_code == 2
        assert cause in result.stderr


def test_a_sheet_enrols_one_person_and_a_contract_does_not(tmp_path, workspace):
    (tmp_path / "sheet.jpg").write_bytes(sheet([*references("scan"), genuine("scan", writer=8)]))
    (tmp_path / "deed.pdf").write_bytes(contract("PDF"))
    result = run("enrol", "Ada", tmp_path / "sheet.jpg")
    assert "Ada now has 5 references" in result.stdout
    assert "Left out" in result.stderr
    assert "one person's" in run("enrol", "Bo", tmp_path / "deed.pdf").stderr
    assert [person.name for person in workspace.people.all()] == ["Ada"]
    _, found = rows_of("identify", tmp_path / "deed.pdf")
    assert (found["person"], [row["person"] for row in found["signatures"]]) == ("Ada", [None, "Ada"])


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_scan_on_its_side_is_turned_to_fit(quarters):
    for upload in (genuine("scan"), forged("scan", 1)):
        upright, sideways = (
            verifier().verify(Scan(np.rot90(upload.decoded().pixels, k).copy())) for k in (0, quarters)
        )
        assert sideways.decision == upright.decision
    scan = genuine("scan").signature
    assert verifier().verify(turned(scan, quarters)).score == pytest.approx(verifier().verify(scan).score, abs=1e-3)
    assert siglib.identify(turned(scan, quarters), {"Ada": verifier().references}).person == "Ada"
    line = trace_of(turned(scan, quarters)).line.points.round().astype(int)
    assert turned(scan, quarters).pixels[line[:, 1], line[:, 0]].mean() < 0.7 * np.median(scan.pixels)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (locked_pdf, "locked with a password"),
        (lambda: contract("PDF")[:2000], "PDF is damaged"),
        (
            lambda: saved(Image.new("1", (9, 9)), "PDF", save_all=True, append_images=[Image.new("1", (9, 9))] * 200),
            "limit is 200",
        ),
        (lambda: genuine("ink").data, "ink, which has no pages"),
    ],
    ids=["locked", "cut off", "too long", "ink"],
)
def test_a_document_that_cannot_be_read_says_why(make, cause):
    with pytest.raises(siglib.InputError, match=cause):
        siglib.read_pages(make())


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.sampled_from(["PDF", "TIFF"]), st.integers(0, 10**6), st.binary(max_size=6))
def test_a_damaged_document_gives_pages_or_a_message(form, at, junk):
    small = picture(genuine("scan")).resize((70, 30))
    data = saved(small, form, save_all=True, append_images=[small])
    at %= len(data)
    data = data[:at] + junk + data[at + len(junk) :]
    with suppress(siglib.InputError):
        assert all(decode_page(data, number + 1).pixels.ndim == 2 for number in range(count_pages(data)))
