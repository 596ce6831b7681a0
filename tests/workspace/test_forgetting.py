import unicodedata
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import siglib
from siglib.cli import cli
from siglib.dataset import content_digest
from siglib.detection.upload import Origin, Upload
from siglib.workspace.forgetting import search
from siglib.workspace.forgetting.redaction import REDACTED, Mentions
from siglib.workspace.store import now
from siglib.workspace.store.database import insert
from tests.support.samples import files_holding, forged, genuine, references, signatures, zipped

NAME = "Zebulon O'Quartz"


def checked(workspace, questioned, person=None, known=None, note="", **outcome):
    known = known or person.uploads()
    verdict = siglib.Verifier(signatures(known)).verify(questioned.signature)
    return workspace.keep_verdict(replace(verdict, **outcome), questioned, known, person, note)


def called(name, upload):
    return Upload(name, upload.data)


def digests_on_disk(workspace):
    return {content_digest(Upload("", path.read_bytes()).decoded()) for path in workspace.store.files.iterdir()}


def digests_of(*uploads):
    return {content_digest(upload.decoded()) for upload in uploads}


def generated_from(upload, attempt):
    scan = replace(genuine("scan", attempt).decoded(), synthetic=True, source=content_digest(upload.decoded()))
    return Upload.from_signature(scan, "sample").data


def finished_run(workspace, key, method, dataset):
    facts = (key, key, 0, now(), method, dataset, "f" * 16, True, "{}", 0, "done", None, 1, "cpu", "{}", "[]", None)
    with workspace.store.connect() as database:
        insert(database, "runs", [facts])


def test_what_was_made_from_their_signatures_goes_and_what_learnt_from_them_is_named(workspace, home):
    finished_run(workspace, "00000000", "hierarchy", "Enrolled people")  # before they were enrolled
    scans, other = references("scan", count=2), genuine("scan", writer=8)
    person = workspace.people.enrol(NAME, [*scans, genuine("ink")]).person
    workspace.people.enrol("Bo", [other])
    theirs, others = generated_from(scans[0], 11), generated_from(other, 12)
    workspace.datasets.import_from(zipped({"w/genuine/1.png": theirs, "v/genuine/2.png": others}), "Samples")
    workspace.datasets.import_from(zipped({"w/genuine/1.png": scans[1].data}), "Imported")
    drawn = workspace.datasets.keep_image(genuine("ink")).samples[0]
    gans = {
        digest: workspace.store.checkpoints / f"{digest}.singan-1-a"
        for digest in (drawn.digest, *(content_digest(one.decoded()) for one in (*scans, other)))
    }
    for path in gans.values():
        path.write_bytes(b"a GAN")
    for key, method, dataset in (
        ("1", "hierarchy", "Enrolled people"),
        ("2", "signet", "Imported"),
        ("3", "signet", "Else"),
    ):
        finished_run(workspace, key * 8, method, dataset)

    remains = workspace.forget(person)

    assert (list(remains.runs), remains.datasets) == (["11111111", "22222222"], ["Imported"])
    assert [path.exists() for path in gans.values()] == [False, False, False, True]
    assert not any(files_holding(home, secret) for secret in (theirs, scans[0].data, drawn.digest.encode()))
    (left,) = workspace.datasets.open("Samples").dataset.samples
    assert Upload.from_signature(left.load(), "").data == others
    assert len(list(workspace.store.datasets.glob("*/[0-9]*"))) == 2


def test_their_name_goes_from_other_peoples_checks(workspace, home):
    person = workspace.people.enrol(NAME, references("ink", count=1)).person
    bo = workspace.people.enrol("Bo", references("scan", 8, 1)).person
    origin = Origin("zebulon_o'quartz2.pdf", "0" * 64, 1, (1, 2, 3, 4))
    questioned = Upload("ZEBULON-O'QUARTZ.png", genuine("scan", writer=8).data, origin)
    verdict = siglib.Verifier(signatures(bo.uploads())).verify(questioned.signature)
    workspace.keep_verdict(verdict, questioned, bo.uploads(), bo, f"Witness: {NAME}, not {NAME}ite")
    assert "taken out of 1 check" in workspace.forget(person).messages[0]
    (check,) = workspace.history.checks(workspace.history.ids())
    assert check.note == f"Witness: [forgotten], not {NAME}ite"
    assert check.questioned.open() == Upload(
        "[forgotten].png", questioned.data, replace(origin, file="[forgotten]2.pdf")
    )


def test_an_erasing_that_was_cut_short_is_finished_by_the_next_turn(workspace, home, monkeypatch):
    person = workspace.people.enrol(NAME, references("ink", count=1)).person
    with monkeypatch.context() as patch:
        patch.setattr("siglib.workspace.store.collect_garbage", lambda *_: exit())
        with pytest.raises(SystemExit):
            workspace.forget(person)
    assert files_holding(home, genuine("ink", 1).data)
    assert workspace.people.all() == []
    assert not any(files_holding(home, secret) for secret in (NAME.encode(), genuine("ink", 1).data))


@pytest.mark.parametrize(
    ("options", "answers", "left"), [(["--yes"], "", 1), (["--yes", "--models"], "", 0), ([], "y\ny\n", 0)]
)
def test_the_command_offers_to_delete_the_models(workspace, options, answers, left):
    workspace.people.enrol(NAME, references("ink", count=1))
    finished_run(workspace, "11111111", "hierarchy", "Enrolled people")
    assert "run 11111111" in CliRunner().invoke(cli, ["forget", NAME, *options], input=answers).stdout
    assert len(workspace.runs.all()) == left


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Ada Lee Ada Lee_ada_lee.png", "# #_#.png"),
        ("SignedByAdaLeeForged2", "SignedBy#Forged2"),
        ("LEE, Ada", "#"),
        ("Ms Lee (Ada) was there", "Ms # (#) was there"),
        ('[Ada] Lee, or Lee ("Ada", a witness) (Ada Lee)', '[#] #, or # ("#", a witness) (#)'),
        ("Nevada Lee; Ada Leeds; ADA LEEDS", "Nevada Lee; Ada Leeds; ADA LEEDS"),
    ],
)
def test_a_name_is_found_as_people_write_it(text, left):
    assert Mentions(["Ada Lee"]).without(text) == left.replace("#", REDACTED)


def test_their_name_goes_from_skipped_files_and_datasets_that_hold_it_are_named(workspace, home):
    person = workspace.people.enrol("Zebulon Quax", references("ink", count=1)).person
    workspace.datasets.import_from(zipped({"w/1.json": genuine("ink", 7).data, "Zebulon_Quax.doc": b"x"}), "Skips")
    workspace.datasets.import_from(zipped({"w/quax-zebulon.json": genuine("ink", 8).data}), "Holds")
    assert workspace.forget(person).datasets == ["Holds"]
    assert not files_holding(home, b"Zebulon")


@pytest.mark.parametrize(
    ("names", "others", "text", "left"),
    [
        (["José Müller"], [], "jose_muller.png, MUELLER-Jose", "#.png, #"),
        (["José Müller"], [], unicodedata.normalize("NFD", "by José Müller, Müller José."), "by #, #."),
        (["Jose Muller"], [], "José Müller's lease", "#'s lease"),
        (["José Müller"], ["Jose Muller"], "José Müller and Jose Muller", "# and Jose Muller"),
        (["Ann Lee"], ["Ann Lee Jones"], "Ann Lee, for Ann Lee Jones", "#, for Ann Lee Jones"),
        (["Ann Lee", "Ann Lee Jones"], [], "Ann Lee Jones, born Ann Lee", "#, born #"),
        (["Cy Roe", "Bob"], ["Bob"], "Cy Roe and Bob", "# and Bob"),
        (["李明"], [], "李明的签名.png", "#的签名.png"),
        (["कमल"], [], "कमल, कमला", "#, कमला"),
        (["00123"], [], "00123_lease.pdf, page 123, 100123", "#_lease.pdf, page 123, 100123"),
        (["Al"], [], "et al.", "et al."),
    ],
)
def test_every_spelling_of_every_name_goes_and_nobody_elses(names, others, text, left):
    assert Mentions(names, others).without(text) == left.replace("#", REDACTED)


@pytest.mark.parametrize("kind", ["scan", "ink"])
def test_nothing_is_left_of_someone_renamed_whose_signatures_were_checked_against_another(workspace, home, kind):
    alice = workspace.people.enrol("Alice Smith", references(kind)).person
    bob = workspace.people.enrol("Bob", references(kind, 8)).person
    checked(workspace, called("alice_smith_7", genuine(kind, 7)), bob)
    checked(workspace, called("scan0042", genuine(kind, 8)), bob, note="Alice Smith came in")
    checked(workspace, genuine(kind, 9, 9), known=[called("first", genuine(kind, 1))])
    bobs = [genuine(kind, 6, 8), called("smith, alice - lease", forged(kind, 2, 8)), genuine(kind, 6, 11)]
    kept = [checked(workspace, one, bob, note="Witness: ALICE SMITH") for one in bobs]
    workspace.people.rename(alice, "Alice Jones")
    workspace.people.remove_reference(alice.references[0])

    remains = workspace.forget(workspace.people.named("Alice Jones"))

    assert sorted(workspace.history.ids()) == sorted(kept)
    assert (remains.checks, remains.doubtful) == (3, [])
    assert digests_on_disk(workspace) == digests_of(*references(kind, 8), *bobs)
    secrets = ["Alice", "alice", "ALICE", "smith", "Smith", "Jones", "scan0042", alice.id]
    secrets += [*digests_of(*references(kind)), *(one.file.key for one in alice.references)]
    assert [secret for secret in secrets if files_holding(home, secret.encode())] == []


def test_a_file_checked_against_them_goes_from_other_checks_unless_it_looks_like_that_persons(workspace):
    ada = workspace.people.enrol("Ada", references("ink")).person
    bo = workspace.people.enrol("Bo", references("ink", 8)).person
    unlike_anyone, bos, co_signer = (genuine("ink", 6, writer) for writer in (11, 8, 12))
    checked(workspace, unlike_anyone, ada, decision="inconclusive")
    checked(workspace, unlike_anyone, bo)
    checked(workspace, bos, ada)
    kept = [checked(workspace, bos, bo, decision="inconclusive")]
    checked(workspace, co_signer, ada)
    kept.append(checked(workspace, co_signer, known=references("ink", 12), decision="match"))
    workspace.forget(ada)
    assert sorted(workspace.history.ids()) == sorted(kept)


def test_they_are_known_by_past_checks_once_no_reference_is_left(workspace):
    ada = workspace.people.enrol("Ada", references("ink")).person
    bo = workspace.people.enrol("Bo", references("ink", 8)).person
    checked(workspace, genuine("ink"), ada)
    checked(workspace, genuine("ink", 7), bo)
    for reference in ada.references:
        workspace.people.remove_reference(reference)
    workspace.forget(ada)
    assert workspace.history.ids() == []


def test_among_many_checks_only_the_nearest_are_compared(workspace, monkeypatch):
    ada = workspace.people.enrol("Ada", references("ink")).person
    bo = workspace.people.enrol("Bo", references("ink", 8, 1)).person
    kept = [checked(workspace, genuine("ink", at, writer), bo) for writer in range(10, 16) for at in (1, 2, 3)]
    for attempt in range(6, 12):  # more than it goes on for without a find
        checked(workspace, genuine("ink", attempt), bo)
    compared, identify = set(), search.identify_among
    monkeypatch.setattr(search, "MAX_MISSES", 3)
    monkeypatch.setattr(search, "identify_among", lambda one, among: compared.add(one) or identify(one, among))
    workspace.forget(ada)
    assert sorted(workspace.history.ids()) == sorted(kept)
    assert len(compared) == 6 + 3


def test_what_is_spared_as_another_persons_too_is_pointed_out(workspace):
    ada = workspace.people.enrol("Ada", references("ink", count=1)).person
    twin = workspace.people.enrol("Twin", references("ink", 8, 1)).person
    with workspace.store.connect() as database:
        database.execute("UPDATE enrolments SET file = ?", [ada.references[0].file.key])
    checked(workspace, called("lease.json", genuine("ink")), workspace.people.with_id(twin.id))
    remains = workspace.forget(ada)
    assert (remains.doubtful, remains.co_owners) == (["lease.json"], ["Twin"])


def test_a_damaged_file_does_not_stop_forgetting(workspace):
    ada = workspace.people.enrol("Ada", references("ink", count=2)).person
    bo = workspace.people.enrol("Bo", references("ink", 8, 1)).person
    checked(workspace, genuine("ink", 6, 11), bo)
    for path in (*workspace.store.files.iterdir(), *workspace.store.cache.iterdir()):
        path.write_bytes(b"damaged")
    workspace.forget(ada)
    assert list(workspace.people.names()) == [bo.id]
