import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import siglib
from siglib.detection.upload import Upload
from siglib.errors import InputError, WorkspaceError
from siglib.workspace import Workspace, store
from siglib.workspace.checks.history import NewCheck
from siglib.workspace.store.schema import FORMAT_VERSION
from tests.support.documents import check as check_document
from tests.support.samples import AWKWARD_NAME, files_holding, forged, genuine, references, signatures
from tests.support.workspaces import FIXTURES


def check(workspace, questioned, *, person=None, known=None, note=""):
    known = known or person.uploads()
    verdict = siglib.Verifier(signatures(known)).verify(questioned.signature)
    return workspace.keep_verdict(verdict, questioned, known, person, note)


def identify(workspace, questioned):
    people = workspace.people.all()
    found = workspace.identify(questioned, people)
    workspace.keep_identification(found, questioned, people)
    return found


@pytest.mark.parametrize(
    "name", [AWKWARD_NAME, "../x", "'); DROP TABLE people; --", "李 Müller", "=1+1", "NULL", '"\\']
)
def test_names_stay_text(workspace, tmp_path, name):
    person = workspace.people.enrol(name, [Upload(name, genuine("ink", 1).data)]).person
    check(workspace, genuine("ink"), person=person, note=name)
    (kept,) = workspace.history.checks(workspace.history.ids(name))
    assert workspace.people.named(name).references[0].file.name == kept.person == kept.note == name
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


@pytest.mark.parametrize("name", ["", "  ", "x" * 101, "a\0b"])
def test_unusable_names_are_refused(workspace, name):
    with pytest.raises(InputError, match="name"):
        workspace.people.enrol(name, [genuine("ink")])


def test_renaming_follows_into_the_history_and_cannot_merge_people(workspace):
    ada = workspace.people.enrol("Ada", references("ink")).person
    workspace.people.enrol("Bo", references("ink", 8))
    check(workspace, genuine("ink"), person=ada)
    with pytest.raises(InputError, match="already enrolled"):
        workspace.people.rename(ada, "BO")
    workspace.people.rename(ada, "Ada L.")
    assert workspace.history.checks(workspace.history.ids())[0].person == "Ada L."


def test_a_removed_reference_stays_only_while_a_check_needs_it(workspace, home):
    person = workspace.people.enrol("Ada", references("scan")).person
    kept = check(workspace, genuine("scan"), person=person)
    workspace.people.remove_reference(person.references[0])
    assert len(workspace.people.named("Ada").references) == 4
    assert [file.open() for file in workspace.history.inputs(kept).references] == references("scan")
    workspace.history.delete([kept])
    assert not files_holding(home, genuine("scan", 1).data)
    assert not files_holding(home, genuine("scan").data)
    assert files_holding(home, genuine("scan", 2).data)


def test_forgetting_erases_every_trace_and_nothing_else(workspace, home):
    name, note = "Zebulon Quartz", "case-of-the-quartz"
    gone = workspace.people.enrol(name, references("scan")).person
    stays = workspace.people.enrol("Bo", references("scan", 8)).person
    check(workspace, genuine("scan"), person=gone, note=note)
    check(workspace, forged("scan"), known=references("scan", count=2))  # their files, handed in without their name
    assert identify(workspace, genuine("scan", 7)).person == name
    assert identify(workspace, genuine("scan", writer=8)).person == "Bo"
    kept = check(workspace, genuine("scan", writer=8), person=stays)
    secrets = [name.encode(), note.encode(), gone.id.encode(), b"synthetic-5-", forged("scan").data]
    secrets += [upload.data for upload in references("scan", count=7)]
    assert all(files_holding(home, secret) for secret in secrets)

    workspace.forget(gone)

    assert not any(files_holding(home, secret) for secret in secrets)
    assert len(list(workspace.store.cache.iterdir())) == 5
    assert workspace.people.named("Bo").uploads() == references("scan", 8)
    assert [check.person for check in workspace.history.checks(workspace.history.ids())] == ["Bo", "Bo"]
    assert len(workspace.history.inputs(kept).references) == 5


def test_forgetting_spares_a_file_that_someone_else_has_enrolled(workspace):
    twin = workspace.people.enrol("Ada, again", references("ink")).person
    ada = workspace.people.enrol("Ada", references("ink")).person
    kept = check(workspace, genuine("ink"), person=ada)
    check(workspace, genuine("ink"), person=twin)
    workspace.forget(twin)
    assert workspace.history.ids() == [kept]
    assert ada.uploads() == references("ink")


def test_a_check_against_someone_just_forgotten_is_not_stored(workspace, home):
    person = workspace.people.enrol("Ada", references("ink")).person
    workspace.forget(person)
    with pytest.raises(InputError, match="forgotten"):
        check(workspace, genuine("ink"), person=person, known=references("ink"))
    assert not list(workspace.store.files.iterdir())


@pytest.mark.parametrize("kind", ["scan", "ink"])
def test_templates_are_only_a_cache(workspace, kind):
    workspace.people.enrol("Ada", references(kind))
    expected = siglib.identify(genuine(kind).signature, {"Ada": signatures(references(kind))})
    assert identify(workspace, genuine(kind)) == expected
    first, second, *_ = workspace.store.cache.iterdir()
    first.unlink()
    second.write_bytes(b"damaged")
    assert identify(workspace, genuine(kind)) == expected


def test_no_write_is_lost_among_threads_and_processes(workspace):
    code = """import sys; from siglib.workspace import Workspace; from tests.support.samples import genuine
for n in range(5): Workspace().people.enrol(f'{sys.argv[1]}{n}', [genuine('scan')])"""
    others = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "ab"]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: workspace.people.enrol(f"c{n}", [genuine("scan")]), range(9)))
        list(pool.map(lambda n: workspace.forget(workspace.people.named(f"c{n}")), range(4)))
    assert [other.wait() for other in others] == [0, 0]
    assert len(workspace.people.all()) == 15


def test_a_long_wait_for_the_lock_ends_in_a_message(workspace, monkeypatch):
    monkeypatch.setattr(store, "LOCK_WAIT_SECONDS", 0.05)
    with workspace.store.locked(), ThreadPoolExecutor(1) as pool, pytest.raises(WorkspaceError, match="busy"):
        pool.submit(workspace.people.all).result()


def test_a_newer_workspace_is_refused_untouched(workspace):
    workspace.people.all()
    with duckdb.connect(workspace.store.database_path) as database:
        database.execute("UPDATE store_format SET version = version + 1")
    before = workspace.store.database_path.read_bytes()
    with pytest.raises(WorkspaceError, match="Upgrade"):
        workspace.people.all()
    assert workspace.store.database_path.read_bytes() == before


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_workspace_of_every_format_opens_whole(home, version):
    zipfile.ZipFile(FIXTURES / f"format-{version}.zip").extractall(home)
    workspace = Workspace(home)
    people = workspace.people.all()[:2]
    assert len(workspace.people.all()) == (3 if version >= 5 else 2)
    assert {person.name: [one.signature.kind for one in person.uploads()] for person in people} == {
        "Synthetic 5": ["scan"] * 3,
        "Synthetic 8": ["ink"] * 3,
    }
    assert str(people[0].uploads()[2].origin) == ("sheet.pdf, page 2, box 10,20,300,100" if version >= 4 else "None")
    named, verified, *older = workspace.history.checks(workspace.history.ids())
    assert len(older) == (2 if version >= 5 else 0)
    assert (verified.person, verified.decision, verified.note) == ("Synthetic 5", "match", "a note")
    assert len(workspace.history.inputs(verified.id).references) == 3
    assert workspace.identify(named.questioned.open(), people).person == named.person == "Synthetic 8"
    stored = workspace.datasets.open("Small")
    assert [(one.writer, one.label, one.load().kind) for one in stored.dataset.samples] == [
        ("a", "genuine", "ink"),
        ("a", "forged", "ink"),
    ]
    assert [file.path for file in stored.skipped] == ["notes.md"]
    demo = workspace.datasets.for_training("Demo scans (synthetic)", "scan")
    assert [one.load().source for one in demo.generated] == [demo.samples[0].digest] * (version >= 3)
    runs = workspace.runs.all()
    assert [run.method for run in runs] == ["hierarchy", "ga-svm"] * (version >= 2)
    for run in runs:
        assert workspace.runs.predictions(run)
        assert workspace.runs.tables(run)
        model = workspace.runs.model(run.id, run.task)
        if run.task == "verify":
            assert siglib.Verifier(signatures(references("ink")), model).verify(forged("ink").signature).score < 0
        else:
            assert workspace.identify(verified.questioned.open(), people, model).person == "Synthetic 5"


@pytest.mark.parametrize("version", range(5, FORMAT_VERSION + 1))
def test_styles_former_names_sightings_and_splits_are_kept_from_format_5_on(home, version):
    zipfile.ZipFile(FIXTURES / f"format-{version}.zip").extractall(home)
    workspace = Workspace(home)
    samples = workspace.datasets.open("Split").dataset.samples
    assert [(one.writer, one.split) for one in samples] == [("a", "train"), ("b", "validation"), ("c", "test")]
    assert workspace.store.query("SELECT count(*) FROM samples WHERE sha256 IS NULL") == [(0,)]

    copied, first = workspace.history.checks(workspace.history.ids())[2:]
    assert (first.decision, copied.decision) == ("match", "copy")
    assert copied.verdict.seen_on.startswith("loan.pdf, page 1, checked against Synthetic 5")
    again = [check_document(workspace, name, keep=False)[0] for name in ("rewritten.pdf", "moved.jpg")]
    assert [(one.decision, bool(one.seen_on)) for one in again] == [("match", False), ("copy", True)]

    person = workspace.people.named("Two styles")
    assert (person.styles, person.references[0].kind) == ([0, 0, 0, 1, 1, 1], "ink")
    verifier = siglib.Verifier(signatures(person.uploads()), styles=person.styles)
    assert [verifier.verify(genuine("ink", writer=writer).signature).decision for writer in (2, 3)] == ["match"] * 2
    assert workspace.store.query("FROM former_names") == [(person.id, "Maiden Name")]
    ((owner, removed),) = workspace.store.query("SELECT person_id, file FROM former_references")
    assert (owner, (home / "files" / removed).exists()) == (person.id, False)
    assert files_holding(home, b"Maiden Name")
    workspace.forget(person)
    assert not files_holding(home, b"Maiden Name") + files_holding(home, removed.encode())


def test_the_history_is_counted_and_read_a_page_at_a_time(workspace):
    checks = [NewCheck("identify", genuine("ink"), None, "nobody", None, "m", f"case {n % 2}") for n in range(7)]
    ids, history = workspace.history.add(*checks), workspace.history
    pages = [history.ids("", start, 3) for start in (0, 3, 6)]
    assert ([len(page) for page in pages], {check for page in pages for check in page}) == ([3, 3, 1], set(ids))
    assert [check.id for check in history.checks(pages[0])] == pages[0]
    history.add(*(NewCheck("verify", genuine("ink"), None, one, 0, "m", "") for one in ("match", "no match")))
    assert [check.decision for check in history.checks(history.ids("Match"))] == ["match"]
    assert (history.count() - 2, history.count(" CASE 1"), history.ids("case 1", 2, 9)) == (
        7,
        3,
        history.ids("case 1")[2:],
    )


def test_what_is_held_in_memory_follows_every_change(workspace):
    def enrolled():
        return workspace.datasets.open("Enrolled people").dataset.writers

    assert enrolled() == []
    ada = workspace.people.enrol("Ada", references("ink", count=1)).person
    assert (enrolled(), workspace.datasets.for_training("Enrolled people", "ink").writers) == (["Ada"], [ada.id])
    assert workspace.people.all() is workspace.people.all()
    workspace.people.rename(ada, "Bo")
    assert (enrolled(), workspace.people.names()) == (["Bo"], {ada.id: "Bo"})
    workspace.forget(ada)
    assert (enrolled(), workspace.people.all()) == ([], [])
