"""Which files a batch takes, whose they are said to be, and that none is passed over or overwritten."""

import io
import json
import re
import struct
import zipfile
import zlib
from contextlib import nullcontext
from pathlib import Path

import openpyxl
import pytest

from siglib.errors import InputError
from siglib.io import lists
from siglib.io.lists import MAX_ROWS, RESULT_COLUMNS, parse_list
from siglib.io.sources import Entry, open_source, typed_path
from siglib.workspace.checks.claims import open_claims
from siglib.workspace.people import Person
from tests.support.batches import as_text, run
from tests.support.samples import genuine, references, zipped

NAMES = ("Ada Lovelace", "Bo Øst", "Sean O'Brien", "José Müller", "00123", "Иван Петров", "Zoë Ng", "Zoé Ng", "Li")
PEOPLE = [Person(name, name, ()) for name in NAMES]
ADA, BO = NAMES[:2]


def claimed(source, **options):
    """For each file its person, or why it is not checked."""

    def whose(claim):
        try:
            return claim.problem or (claim.read() and claim.person and claim.person.name)
        except InputError as error:
            return str(error)

    with open_claims(source, PEOPLE, **options) as claims:
        return {claim.file: whose(claim) for claim in claims}


def uploaded(files):
    return [Entry(name, len(data), lambda data=data: data) for name, data in files.items()]


def on_disk(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def link(path, target):
    try:
        path.symlink_to(target, target_is_directory=target.is_dir())
    except OSError:
        pytest.skip("this account may not make links")


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def windows_zip(folder, code_page, *, unicode_field=False):
    """zipfile writes only ASCII and UTF-8, so the name is put in afterwards."""
    name, file = f"{folder}/1.png".encode(code_page), io.BytesIO()
    member = zipfile.ZipInfo("#" * len(name))
    if unicode_field:
        content = struct.pack("<BI", 1, zlib.crc32(name)) + f"{folder}/1.png".encode()
        member.extra = struct.pack("<HH", 0x7075, len(content)) + content
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(member, b"x")
    return io.BytesIO(file.getvalue().replace(b"#" * len(name), name))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_list_spells_names_in_its_own_way(encoding):
    spelt = {"Sean O\u2019Brien": NAMES[2], "Jose Muller": NAMES[3], "JOSÉ MÜLLER": NAMES[3], "Lovelace, Ada": ADA}
    rows = [(f"{at} é.png", name) for at, name in enumerate([*spelt, "123", "Zoe Ng", "Li ?"])]
    files = {"list.csv": as_text([("file", "person"), *rows], encoding=encoding)} | {file: b"x" for file, _ in rows}
    *found, ambiguous, cut = claimed(uploaded(files)).values()
    assert found == [*spelt.values(), "00123"]
    assert 'line 7: "Zoe Ng" could be "Zoé Ng" or "Zoë Ng"' in ambiguous
    assert "CSV UTF-8" in cut


def test_a_file_name_that_could_be_two_people_is_a_bad_row():
    (cause,) = claimed(uploaded({f"{ADA} and {BO}.pdf": b"x"})).values()
    assert f'could be "{ADA}" or "{BO}"' in cause


def test_every_sheet_is_checked_or_gets_rows(tmp_path):
    book = workbook(
        Notes=[("Ask in room 4",)],
        March=[("file", "person"), ("a.png", ADA)],
        April=[("f.png", "late"), ("Signer", "No", "Path"), (123, 1, "b.png")],
        Hidden=[("c.png", BO)],
        Odd=[("d.png", ADA, "paid")],
        Bare=[("file",), ("e.png",)],
    )
    on_disk(tmp_path, {"list.xlsx": book} | {f"{name}.png": b"x" for name in "abcdef"})
    assert claimed(tmp_path / "list.xlsx") == {
        "a.png": ADA,
        "f.png": 'sheet "April", line 1: it stands above the list\'s header.',
        "b.png": "00123",
        "c.png": BO,
        "d.png": 'sheet "Odd", line 1: the sheet needs a column named file and one named person.',
        "e.png": 'sheet "Bare", line 2: it names no person.',
    }


@pytest.mark.parametrize("blank", [b"\n", b" ;\r\n", b'"";""\n'])
def test_blank_lines_past_the_limit_are_not_split_and_hide_nothing(blank, monkeypatch):
    split, cells = [], lists._cells
    monkeypatch.setattr(lists, "_cells", lambda row: split.append(1) or cells(row))
    data = b"a.png;Ada\n" + blank * 1_000_000
    assert [(line.file, line.person) for line in parse_list(data)] == [("a.png", "Ada")]
    assert len(split) <= 4 * MAX_ROWS
    with pytest.raises(InputError, match="too long"):
        parse_list(data + b"b.png;Bo")


@pytest.mark.parametrize(("row", "cell", "refused"), [(2**20, " ", False), (2**20, "b.png", True), (10**12, " ", True)])
def test_a_sheet_with_a_far_row(row, cell, refused):
    book = zipfile.ZipFile(io.BytesIO(workbook(Sheet=[["a.png", "Ada"]])))
    far = f'<row r="{row}"><c t="inlineStr"><is><t>{cell}</t></is></c></row></sheetData>'.encode()
    data = zipped({name: book.read(name).replace(b"</sheetData>", far) for name in book.namelist()}).read()
    with pytest.raises(InputError, match="too long") if refused else nullcontext():
        assert [line.file for line in parse_list(data)] == ["a.png"]


def test_a_first_line_is_no_header_for_naming_a_word_file():
    files = {"list.csv": as_text([("a.docx", ADA), ("b.png", BO)]), "b.png": b"x"}
    assert claimed(uploaded(files)) == {"a.docx": "it is not among the files given.", "b.png": BO}


def test_a_list_with_checksums_is_still_a_list():
    files = {"list.csv": as_text([("file", "person", "sha256"), ("a.png", ADA, "00")]), "a.png": b"x"}
    assert claimed(uploaded(files)) == {"a.png": ADA}


def test_links_are_followed_once_and_the_rest_get_a_row(tmp_path):
    given = on_disk(tmp_path, {f"in/{ADA}/.1.png": b"x", f"in/{ADA}/._1.png": b"x", "far/2.png": b"x"}) / "in"
    for name, target in {BO: "far", f"{BO}/loop": "far", "root": "in", "up": "", "gone.png": "nothing"}.items():
        link(given / name, tmp_path / target)
    found = claimed(given)
    assert (found.pop(f"in/{ADA}/.1.png"), found.pop(f"in/{BO}/2.png")) == (ADA, BO)
    assert set(found) == {f"in/{BO}/loop", "in/root", "in/up", "in/gone.png"}
    assert all(cause.startswith("it is a link") for cause in found.values())


def test_a_folder_that_cannot_be_opened_gets_a_row(tmp_path, monkeypatch):
    given, iterdir = on_disk(tmp_path / "in", {f"{ADA}/1.png": b"x", f"{BO}/1.png": b"x"}), Path.iterdir

    def guarded(folder):
        if folder.name == BO:
            raise PermissionError(13, "Permission denied")
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", guarded)
    assert claimed(given) == {f"in/{ADA}/1.png": ADA, f"in/{BO}": "the folder cannot be opened (Permission denied)."}


@pytest.mark.parametrize(
    ("name", "code_page", "field"),
    [(NAMES[3], "cp437", False), (BO, "cp850", False), (NAMES[5], "utf-8", False), (NAMES[5], "cp866", True)],
)
def test_a_zip_in_a_code_page(name, code_page, field):
    assert claimed(windows_zip(name, code_page, unicode_field=field)) == {f"{name}/1.png": name}


def test_folders_that_name_nobody_are_an_error(tmp_path):
    (garbled,) = claimed(windows_zip(NAMES[5], "cp866")).values()
    assert "code page" in garbled
    for files in ({"Nemo/1.png": b"x"}, {"Nemo/1.png": b"x", "Omen/1.png": b"x"}):
        for source in (zipped(files), on_disk(tmp_path / "in", files)):
            assert 'nobody is enrolled as "Nemo", its folder' in next(iter(claimed(source).values()))
            assert set(claimed(source, identify=True).values()) == {None}


def test_a_heap_of_files_is_identified_unless_its_zip_has_a_name(tmp_path):
    heaps = {"flat.zip": "a.png", "scans (1).zip": "scans/a.png", f"{ADA}.zip": "a.png"}
    on_disk(tmp_path, {name: zipped({file: b"x"}).read() for name, file in heaps.items()})
    assert [claimed(tmp_path / name)[file] for name, file in heaps.items()] == [None, None, ADA]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *((name, ADA) for name in ("Ada Lovelase", "lovlace, ada", "AdaLovelac", "Ada", "A. Lovelace 2026")),
        *((name, ADA) for name in ("scans of Ada Lovelace", "Ada Lovelase (1)", "Ada King Lovelace")),
        ("Jose Miller", "José Müller"),
        ("Иван Петрова", "Иван Петров"),
        *((name, None) for name in ("scans", "in", "a", "2026", "lists", "New folder (2)", "signed leases", "Bob")),
    ],
)
def test_a_heap_under_nearly_a_name_is_an_error(tmp_path, name, meant):
    files = {f"{name}.zip": zipped({"1.png": b"x"}).read(), f"{name}/1.png": b"x"}
    sources = [on_disk(tmp_path, files) / name, tmp_path / f"{name}.zip", uploaded({f"{name}/1.png": b"x"})]
    for source in sources:
        (said,) = claimed(source).values()
        assert (said and re.findall('"(.*?)"', said)) == (meant and [name, meant])
        assert set(claimed(source, identify=True).values()) == {None}


def test_zips_come_with_their_list_or_with_each_other(tmp_path):
    listing, archive = as_text([("file", "person"), ("a.png", ADA)]), zipped({"a.png": b"x", "b.png": b"x"}).read()
    files = {"scans.zip": archive, "list.csv": listing}
    for source in (uploaded(files), on_disk(tmp_path / "in", files)):
        assert claimed(source) == {"a.png": ADA, "b.png": "it is not in the list."}
    found = claimed(uploaded({f"{BO}.zip": archive, "cut.zip": archive[:20], f"{ADA} 1.png": b"x"}))
    assert "damaged" in found.pop("cut.zip")
    assert found == {f"{BO}/a.png": BO, f"{BO}/b.png": BO, f"{ADA} 1.png": ADA}


def test_a_listed_path_is_not_taken_for_its_namesake_in_another_folder():
    listing = as_text(
        [("file", "person"), ("../x/1.png", ADA), ("y/1.png", BO), ("D:\\in\\z\\1.png", BO), ("1.png", BO)]
    )
    found = claimed(uploaded({"in/lists/list.csv": listing, "in/x/1.png": b"x", "in/z/1.png": b"x"}))
    assert list(found.values()) == [ADA, "it is not among the files given.", BO, "several files have that name."]


@pytest.mark.parametrize("typed", ["~Documents/scans", "~a\0", "x" * 5000])
def test_a_path_that_leads_nowhere_gets_a_message(typed):
    with pytest.raises(InputError, match="folder or"), open_source(typed_path(typed)):
        pass


def test_a_quoted_path_from_home():
    assert typed_path(' "~/scans" ') == Path.home() / "scans"


@pytest.mark.parametrize("source", ["in", "in/list.csv"])
@pytest.mark.parametrize("out", ["in/list.csv", "in/a.json", "far.json", "alias.csv", "twin.json"])
def test_results_replace_nothing_that_is_read(tmp_path, source, out):
    listing = as_text([("file", "person"), ("a.json", ADA), ("b.json", ADA)])
    on_disk(tmp_path, {"in/list.csv": listing, "in/a.json": b"[]", "far.json": b"[]"})
    link(tmp_path / "in/b.json", tmp_path / "far.json")
    link(tmp_path / "alias.csv", tmp_path / "in/list.csv")
    (tmp_path / "twin.json").hardlink_to(tmp_path / "in/a.json")
    with pytest.raises(InputError, match="--out would replace"):
        claimed(tmp_path / source, out=tmp_path / out)


def test_a_batch_runs_again_over_its_own_results(workspace, tmp_path):
    workspace.people.enrol(ADA, references("ink", 16))
    given = on_disk(tmp_path / ADA, {"a.json": genuine("ink", writer=16).data})
    for name in ["out.json", "out.csv", "out.xlsx"] * 2:
        assert run(given, "--out", given / name, "--no-keep").exit_code == 0
    assert [tuple(row) for row in json.loads((given / "out.json").read_bytes())] == [RESULT_COLUMNS]
    assert run(given, "--out", given / "a.json").exit_code == 2
    assert (given / "a.json").read_bytes() == genuine("ink", writer=16).data
    assert workspace.history.ids() == []


def test_results_replace_no_other_file_unless_it_is_empty(workspace, tmp_path):
    workspace.people.enrol(ADA, references("ink", 16))
    given = on_disk(tmp_path / ADA, {"a.json": genuine("ink", writer=16).data})
    rows = [("file", "person"), ("a.png", ADA)]
    others = {"list.csv": as_text(rows), "list.xlsx": workbook(Sheet=rows), "settings.json": b"{}"}
    on_disk(tmp_path, others | {"empty.csv": b""})
    for name, data in others.items():
        result = run(given, "--out", tmp_path / name)
        assert (result.exit_code, (tmp_path / name).read_bytes()) == (2, data)
        assert f"--out would replace {name}" in result.stderr
    assert not workspace.history.ids()
    assert run(given, "--out", tmp_path / "empty.csv").exit_code == 0
