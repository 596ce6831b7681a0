import unicodedata

import pytest
from typer.testing import CliRunner

from siglib.cli import cli
from siglib.errors import InputError
from siglib.workspace.checks.claims import NamesInPaths
from siglib.workspace.people import Person
from siglib.workspace.people.names import Name, NameIndex
from tests.support.samples import references

SAME = [
    ("Pat O'Brien", "Pat O’Brien"),
    ("Pat O'Brien", "pat obrien"),
    ("Pat O’Brien", "O´Brien, Pat"),
    ("José Müller", "Jose Muller"),
    ("José Müller", "JOSE MUELLER"),
    ("José Müller", "Jose Müller"),
    ("José Müller", unicodedata.normalize("NFD", "Müller, José")),
    ("Jürgen Müller", "Jurgen Mueller"),
    ("Eva Weiß", "EVA WEISS"),
    ("Søren Kjær", "Soren Kjaer"),
    ("Søren Ås", "Soeren Aas"),
    ("Łukasz Wałęsa", "Lukasz Walesa"),
    ("Đorđe Ilić", "Djordje Ilic"),
    ("İpek Yılmaz", "ipek yilmaz"),
    ("Ștefan Țiriac", "Ştefan Ţiriac"),
    ("Nguyễn Hưng", "Nguyen Hung"),
    ("Γιώργος Παππάς", "ΓΙΩΡΓΟΣ ΠΑΠΠΑΣ"),
    ("Пётр Иванов", "Иванов Петр"),
    ("علی کریمی", "علي كريمي"),
    ("김민수", unicodedata.normalize("NFD", "김민수")),
    ("Ada Lovelace", "Lovelace, Ada"),
    ("Ada Lovelace", "\u200eAda\u00a0 Lovelace "),
    ("Ada Lovelace", "AdaLovelace"),
    ("Ada Lovelace", "Ａｄａ Ｌｏｖｅｌａｃｅ"),
    ("Jan van der Berg", "van der Berg, Jan"),
    ("Anne-Marie De Luca", "Anne Marie DeLuca"),
    ("00123", "123"),
    ("00123", "123.0"),
    ("Clerk 007", "clerk7"),
]
DIFFERENT = [
    ("Hùng", "Hưng"),
    ("Müller", "Möller"),
    ("Mueller", "Muller"),
    ("Michael", "Michal"),
    ("Ann Abel", "Anna Bel"),
    ("Ada Lovelace", "Ada"),
    ("Андрей", "Андреи"),
    ("कमल", "कमला"),
    ("सुमन", "समन"),
    ("かとう", "がとう"),
    ("สุดา", "สดา"),
    ("00123", "1230"),
    ("123", "1 23"),
    ("1", "1.000"),
    ("1 2", "2 1"),
    ("★", "☆"),
]


def people(*names):
    return [Person(name, name, ()) for name in names]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_a_name_is_found_however_it_is_spelt(one, other):
    for enrolled, given in ((one, other), (other, one)):
        assert NameIndex(people(enrolled, "Someone Else")).find(given).name == enrolled
        assert list(Name(enrolled).spans(f"by {given.strip()}.png"))


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_names_stay_apart(one, other):
    for enrolled, given in ((one, other), (other, one)):
        assert NameIndex(people(enrolled)).find(given) is None
        assert NameIndex(people(enrolled)).find(enrolled)


@pytest.mark.parametrize(
    ("names", "unclear"),
    [
        (("José Müller", "Jose Mueller"), "Mueller, Jose"),
        (("Hùng", "Hưng"), "Hung"),
        (("00123", "0123"), "123"),
        (("James Thomas", "Thomas James"), "Thomas, James"),
        (("Anne-Marie", "Anne Marie"), "anne_marie"),
    ],
)
def test_an_exact_name_wins_and_an_ambiguous_one_is_refused_with_the_names(names, unclear):
    index, in_paths = NameIndex(people(*names)), NamesInPaths(people(*names))
    assert tuple(index.find(name.upper()).name for name in names) == names
    assert tuple(in_paths.find(f"{name}/a.png").name for name in names) == names
    for find, text in ((index.find, unclear), (in_paths.find, f"{unclear}/a.png"), (in_paths.find, f"{unclear} 2.png")):
        with pytest.raises(InputError) as refusal:
            find(text)
        assert all(name in str(refusal.value) for name in names)


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("Lovelace, Ada/lease.pdf", "Ada Lovelace"),
        ("x/lease_AdaLovelace_signed.pdf", "Ada Lovelace"),
        ("x/2026 lease pat o’brien.pdf", "Pat O'Brien"),
        ("x/jose_mueller (2).png", "José Müller"),
        ("x/lease of Ada Lovelace King.pdf", "Ada Lovelace King"),
        ("123/a.png", "00123"),
        ("x/123_2.png", "00123"),
        ("Ada Lovelace/2026/123.png", "Ada Lovelace"),
        ("x/invoice 123.png", None),
    ],
)
def test_paths_go_by_the_same_rule(path, name):
    found = NamesInPaths(people("Ada Lovelace", "Ada Lovelace King", "Pat O'Brien", "José Müller", "00123")).find(path)
    assert (found and found.name) == name


def test_a_file_name_with_two_people_in_it_is_refused():
    with pytest.raises(InputError, match=r"Al Roe.*Zoë van Ng"):
        NamesInPaths(people("Zoë van Ng", "Al Roe")).find("Zoe van Ng and Al Roe.pdf")


def test_forget_says_whom_it_takes_a_name_for_and_erases_nobody_if_unsure(workspace):
    for writer, name in enumerate(("José Müller", "Hùng", "Hưng"), start=5):
        workspace.people.enrol(name, references("ink", writer, 1))
    assert CliRunner().invoke(cli, ["forget", "Hung", "--yes"]).exit_code == 2
    assert "Erase José Müller" in CliRunner().invoke(cli, ["forget", "Mueller, Jose"], input="n\n").stdout
    assert len(workspace.people.all()) == 3
    assert "taken to mean José Müller" in CliRunner().invoke(cli, ["forget", "Jose Muller", "--yes"]).stdout
    assert sorted(workspace.people.names().values()) == ["Hùng", "Hưng"]
