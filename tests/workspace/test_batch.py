import csv
import io
import json
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siglib.core.limits import MAX_BATCH
from siglib.errors import InputError
from siglib.io.lists import parse_list
from siglib.workspace.batch import Batch
from siglib.workspace.checks.claims import NamesInPaths, open_claims
from siglib.workspace.people import Person
from tests.support.batches import as_text, run
from tests.support.samples import forged, genuine, references, zipped

ZOE, BO = "Zoë Ng", "=Bo, Jr."
FILES = {"a.json": genuine("ink", writer=16), "b.json": forged("ink", 1, 16), "c é.png": genuine("scan")}
CLAIMS = [("a.json", ZOE), ("b.json", ZOE), ("c é.png", BO)]
EXPECTED = [("b.json", ZOE, "no match"), ("a.json", ZOE, "match"), ("c é.png", BO, "match")]


@pytest.fixture
def folder(workspace, tmp_path):
    workspace.people.enrol(ZOE, references("ink", 16))
    workspace.people.enrol(BO, references("scan", count=3))
    (tmp_path / "in").mkdir()
    for name, upload in FILES.items():
        (tmp_path / "in" / name).write_bytes(upload.data)
    return tmp_path / "in"


def outcomes(*arguments):
    rows = json.loads(run(*arguments, "--json", "--no-keep").stdout)
    return sorted(((row["file"], row["person"], row["decision"]) for row in rows), key=lambda row: row[2] == "match")


def as_workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    for cell in (cell for row in sheet for cell in row if isinstance(cell.value, str)):
        cell.data_type = "s"
    book.save(file)
    return file.getvalue()


LISTS = {
    "plain": as_text([("file", "person"), *CLAIMS]),
    "semicolons and a mark": as_text([("File name", "Claimed person"), *CLAIMS], ";", "utf-8-sig"),
    "Excel's Unicode text": as_text([("FILE", "Name"), *CLAIMS], "\t", "utf-16"),
    "Excel's plain CSV": as_text([("file", "person"), *CLAIMS], encoding="cp1252"),
    "titled": as_text(
        [("Cheques",), (), ("No", "Signer", "Path"), *((1, who, file) for file, who in CLAIMS), ("", "")]
    ),
    "no header": as_text(CLAIMS),
    "another language": as_text([("Kunde", "Datei"), *(claim[::-1] for claim in CLAIMS)], ";"),
    "workbook": as_workbook([(None, "File", "Person"), *((None, *claim) for claim in CLAIMS)]),
}


@pytest.mark.parametrize("form", LISTS)
def test_a_list_as_people_save_it(form):
    assert [(line.file, line.person, line.problem) for line in parse_list(LISTS[form])] == [
        (*claim, "") for claim in CLAIMS
    ]


def test_another_column_is_not_taken_for_the_person():
    assert parse_list(b"file,page\na.pdf,2\n")[0].person is None
    assert parse_list(b"file,amount\na.pdf,2\n", needs_person=False)[0].person is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"one,two\n1,2\n", "needs a column named file"),
        (b"file,person,signer\na.png,A,B\n", "could both be the person"),
        (b"\xd0\xcf\x11\xe0 old", "old Excel file"),
        (LISTS["workbook"][:900], "damaged"),
        (b"file,person\n" + b"a.png,A\n" * (MAX_BATCH + 1), "limit is 20,000"),
    ],
    ids=range(5),
)
def test_a_list_that_cannot_be_used_says_why(data, cause):
    with pytest.raises(InputError, match=cause):
        parse_list(data)


@given(st.sampled_from(list(LISTS.values())), st.integers(0, 5000), st.binary(max_size=8))
def test_a_damaged_list_gives_lines_or_a_message(data, at, junk):
    at %= len(data)
    with suppress(InputError):
        assert all(isinstance(line.file, str) for line in parse_list(data[:at] + junk + data[at + 3 :]))


def test_bad_lines_do_not_stop_the_rest_and_the_doubtful_come_first(folder, workspace):
    (folder / "cut.png").write_bytes(FILES["c é.png"].data[:300])
    bad = [
        ("cut.png", ZOE),
        ("gone.png", ZOE),
        ("a.json", "Nemo"),
        ("a.json", ""),
        ("a.json", "Doe", "Jo"),
        ("a\0", ZOE),
    ]
    (folder / "list.csv").write_bytes(as_text([("file", "person"), *CLAIMS, *bad]) + "a.json,Иван\n".encode("cp1251"))
    result = run(folder / "list.csv", "--json")
    rows = json.loads(result.stdout)
    assert result.exit_code == 2
    assert [row["decision"] for row in rows] == ["no match", *["error"] * 7, "match", "match"]
    remarks = " ".join(row["remark"] for row in rows)
    for cause in ("cut off", "cannot be opened", "Line 7: nobody is enrolled as Nemo", "no person", "comma", "UTF-8"):
        assert cause in remarks
    assert len(workspace.history.ids()) == 3


def test_a_zip_is_checked_by_its_list_which_reaches_no_other_file(folder, tmp_path, workspace):
    listed = [("file", "person"), ("C:\\scans\\a.json", ZOE.upper()), (folder / "b.json", ZOE)]
    (tmp_path / "x.zip").write_bytes(
        zipped({"a.json": FILES["a.json"].data, "unlisted": b"x", "list.csv": as_text(listed)}).read()
    )
    assert [row[1:] for row in outcomes(tmp_path / "x.zip")] == [(ZOE, "error"), (None, "error"), (ZOE, "match")]
    assert workspace.history.ids() == []


def test_folders_and_file_names_say_whose_they_are(folder):
    (folder / ZOE).mkdir()
    (folder / "a.json").rename(folder / ZOE / "1.json")
    (folder / "b.json").rename(folder / "zoë_ng (2).json")
    (folder / ".DS_Store").write_text("x")
    assert [row[1:] for row in outcomes(folder)] == [(ZOE, "no match"), (None, "error"), (ZOE, "match")]


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("Will/Zoë Ng.png", "Will"),
        ("x/Will 2.png", "Will"),
        ("x/last will.pdf", None),
        ("Zoe Ng/2026/a.png", ZOE),
        ("x/lease_zoë_ng_signed.pdf", ZOE),
        ("x/Al Roe 2.png", "Al Roe 2"),
    ],
)
def test_a_path_names_one_person_or_nobody(path, name):
    found = NamesInPaths([Person(one, one, ()) for one in (ZOE, "Will", "Al Roe", "Al Roe 2")]).find(path)
    assert (found and found.name) == name


def test_with_nobody_named_each_is_identified_first(folder):
    (folder / "b.json").write_bytes(genuine("ink", writer=2).data)
    assert {row[1:] for row in outcomes(folder)} == {(None, "nobody"), (ZOE, "match"), (BO, "match")}
    assert {row[1] for row in outcomes(folder, "--person", ZOE)} == {ZOE}


def test_exports_keep_text_as_text_and_are_no_list_next_time(folder):
    (folder / "list.xlsx").write_bytes(LISTS["workbook"])
    assert run(folder, "--out", folder / "out.csv").exit_code == 1
    assert run(folder, "--out", folder / "out.xlsx").exit_code == 1
    assert sorted(outcomes(folder)) == sorted(EXPECTED)
    assert f"'{BO}" in [row["person"] for row in csv.DictReader((folder / "out.csv").open(encoding="utf-8-sig"))]
    assert (BO, "s") in [
        (cell.value, cell.data_type) for cell in openpyxl.load_workbook(folder / "out.xlsx").active["B"]
    ]
    for target in (folder / "list.xlsx", folder / "out.doc", folder / "no" / "out.csv"):
        assert run(folder / "list.xlsx", "--out", target).exit_code == 2
    assert (folder / "list.xlsx").read_bytes() == LISTS["workbook"]


def test_other_processes_give_the_same_rows(folder, monkeypatch, workspace):
    (folder / "list.csv").write_bytes(as_text([("file", "person"), *CLAIMS, ("gone.png", ZOE)]))
    alone = json.loads(run(folder / "list.csv", "--json", "--no-keep").stdout)
    monkeypatch.setattr("siglib.workspace.batch.WORTH_PROCESSES", 0)
    shared = json.loads(run(folder / "list.csv", "--json").stdout)
    assert shared == [row | {"score": pytest.approx(row["score"])} for row in alone]
    assert len(workspace.history.ids()) == 3


def test_a_stopped_batch_keeps_just_what_it_reports(folder, workspace):
    people, answers = workspace.people.all(), iter([False, False])
    with open_claims(folder, people, workspace.people.named(ZOE)) as claims:
        done = list(Batch(workspace, people).run(claims, keep=True, stopped=lambda: next(answers, True)))
    assert len(done) == len(workspace.history.ids()) == 1
