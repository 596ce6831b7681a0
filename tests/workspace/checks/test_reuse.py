"""One signature on two documents, and one document in two files."""

import io
import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import siglib
from siglib.detection.document import Document
from siglib.detection.fingerprint import PageFingerprint, Spot, same_spot
from siglib.detection.upload import Upload
from siglib.reports.history import kept_report
from siglib.workspace.checks import reuse
from siglib.workspace.checks.history import NewCheck
from tests.support.documents import TERMS, check, file, found, loan, text_of, verifier
from tests.support.samples import files_holding, forged, genuine, references, saved, signatures


def decisions(verdicts):
    return [verdict.decision for verdict in verdicts]


def newest(workspace):
    return workspace.history.checks(workspace.history.ids(most=1))[0]


@pytest.mark.parametrize("second", ["amount.pdf", "moved.jpg"])
def test_a_signature_on_a_second_document_is_a_copy_that_says_where_it_was_seen(workspace, second):
    person = workspace.people.enrol("Ada", references("scan")).person
    assert decisions(check(workspace, "loan.pdf", person=person)) == ["match"]
    when = f"{newest(workspace).checked_at.astimezone():%d %b %Y}"
    (verdict,) = check(workspace, second, person=person)
    assert verdict.decision == "copy"
    assert f"loan.pdf, page 1, checked against Ada on {when}" in verdict.strength
    again = [check(workspace, name)[0].decision for name in ("loan.pdf", "small.jpg", second, "fresh.pdf")]
    assert again == ["match", "match", "copy", "match"]


@pytest.mark.parametrize("again", ["loan.pdf", "rewritten.pdf", "page.png", "small.jpg"])
def test_the_same_document_keeps_its_verdict_however_it_was_saved(workspace, again):
    check(workspace, "loan.pdf")
    assert check(workspace, again) == [found(again)[0][1]]


def test_a_signature_that_was_only_identified_is_known_again(workspace):
    people, ((upload, _),) = [workspace.people.enrol("Ada", references("scan")).person], found("loan.pdf")
    workspace.keep_identification(workspace.identify(upload, people), upload, people)
    assert decisions(check(workspace, "amount.pdf")) == ["copy"]


def test_a_batch_knows_its_own_documents_without_keeping_any(workspace, home, monkeypatch):
    monkeypatch.setattr(reuse, "MAX_LOADED", 1)
    seen, names = workspace.reuse_detector(), ["loan.pdf", "fresh.pdf", "amount.pdf", "page.png", "moved.jpg"]
    verdicts = [check(workspace, name, seen=seen, keep=False)[0] for name in names]
    assert decisions(verdicts) == ["match", "match", "copy", "match", "copy"]
    assert not any((home / "files").iterdir())
    assert pickle.loads(pickle.dumps(verdicts)) == verdicts


@pytest.mark.parametrize("name", ["twice.png", "pages.pdf"])
def test_a_signature_twice_in_one_file_is_a_copy_the_second_time(workspace, name):
    assert [decisions(check(workspace, name)) for _ in range(2)] == [["match", "copy"]] * 2


def test_a_box_drawn_around_a_signature_seen_before_is_the_same_place(workspace):
    check(workspace, "loan.pdf")
    (marked,) = Document(Upload("renamed.pdf", file("loan.pdf").data)).signatures(1, (400, 600, 650, 330))
    assert workspace.reuse_detector().judge(verifier().verify(marked.signature), marked).decision == "match"


def test_a_bare_signature_keeps_its_verdict_with_a_note(workspace):
    assert check(workspace, "crop.png") == [found("crop.png")[0][1]]
    for name, where in (("crop.png", "crop.png"), ("loan.pdf", "crop.png")):
        (verdict,) = check(workspace, name)
        assert verdict.decision == "match"
        assert f"seen before: {where}" in verdict.notes[0]
        assert newest(workspace).verdict.notes == verdict.notes[:1]
    assert decisions(check(workspace, "amount.pdf")) == ["copy"]


def test_a_crop_of_a_document_seen_before_says_which(workspace):
    check(workspace, "loan.pdf")
    (verdict,) = check(workspace, "crop.png")
    assert (verdict.decision, "seen before: loan.pdf, page 1" in verdict.notes[0]) == ("match", True)


def test_ink_that_is_handed_in_again_gets_a_note(workspace):
    seen, ink = workspace.reuse_detector(), siglib.Verifier(signatures(references("ink")))
    verdicts = [seen.judge(ink.verify(genuine("ink", n).signature), genuine("ink", n)) for n in (6, 7, 6)]
    assert ["seen before" in " ".join(verdict.notes) for verdict in verdicts] == [False, False, True]


def test_a_rejection_stays_one(workspace):
    check(workspace, "loan.pdf")
    ((upload, alone),) = found("amount.pdf")
    verdict = workspace.reuse_detector().judge(replace(alone, decision="no match"), upload)
    assert (verdict.decision, "loan.pdf" in verdict.notes[0]) == ("no match", True)


def test_the_first_of_many_documents_is_found_with_few_comparisons(workspace, monkeypatch):
    check(workspace, "loan.pdf")
    ((upload, alone),) = found("amount.pdf")
    others = [replace(upload, origin=replace(upload.origin, sha256=f"{n:064}")) for n in range(40)]
    workspace.history.add(*(NewCheck.of_verdict(alone, one.knowing(upload.signature), [], None, "") for one in others))
    compared, is_copy = [], reuse.is_copy
    monkeypatch.setattr(reuse, "is_copy", lambda *pair: compared.append(pair) or is_copy(*pair))
    assert "loan.pdf" in check(workspace, "amount.pdf")[0].seen_on
    assert len(compared) == 1


def test_a_check_of_format_4_gives_a_note_since_its_document_cannot_be_compared(workspace):
    check(workspace, "loan.pdf")
    workspace.store.query("DELETE FROM sightings; UPDATE checks SET remarks = NULL")
    assert "Match" in text_of(kept_report(workspace, newest(workspace)))
    (verdict,) = check(workspace, "amount.pdf")
    assert (verdict.decision, "seen before: loan.pdf" in verdict.notes[0]) == ("match", True)
    assert check(workspace, "loan.pdf") == [found("loan.pdf")[0][1]]


def test_history_and_the_report_say_what_the_verdict_said_until_the_other_check_is_gone(workspace, home):
    check(workspace, "loan.pdf")
    first = newest(workspace)
    (verdict,) = check(workspace, "amount.pdf")
    text = text_of(kept_report(workspace, newest(workspace)))
    assert newest(workspace).verdict.strength == verdict.strength
    assert all(note in text for note in verdict.notes)
    assert ("Copy" in text, verdict.strength in text, "Match" in text) == (True, True, False)
    workspace.history.delete([first.id])
    assert "not in History" in newest(workspace).verdict.strength
    assert not files_holding(home, b"loan.pdf")
    assert not files_holding(home, found("loan.pdf")[0][0].fingerprint)
    assert files_holding(home, found("amount.pdf")[0][0].fingerprint)


def test_a_co_signer_keeps_the_caveat_in_history_and_the_report(workspace):
    other = genuine("scan", writer=8)
    verdict = replace(verifier().verify(other.signature), beside_a_match=True)
    workspace.keep_verdict(verdict, other, references("scan"), None)
    text = text_of(kept_report(workspace, newest(workspace)))
    assert "co-signer" in newest(workspace).verdict.strength
    assert ("A co-signer?" in text, "strong evidence" in text, "No match" in text) == (True, False, False)


def test_a_report_leads_with_the_verdict_that_was_given_though_the_model_is_gone(workspace):
    given = replace(found("crop.png")[0][1], model_version="scan-1+deadbeef", score=1.23)
    workspace.keep_verdict(given, forged("scan"), references("scan"), None)
    text = text_of(kept_report(workspace, newest(workspace)))
    for words in (given.strength, "Score +1.23", "Checked again today", "no match, score", "do not apply"):
        assert words in text


def test_a_replaced_check_leaves_nothing_and_only_then_is_the_database_rewritten(workspace, home):
    ((crop, verdict),), known, database = found("crop.png"), references("scan"), workspace.store.database_path
    kept = workspace.keep_verdict(verdict, crop, known[:4], None)
    database.with_name("link").hardlink_to(database)  # it tells whether that is still the same file
    assert workspace.reuse_detector([kept]).judge(verdict, crop) == verdict
    kept = workspace.keep_verdict(verdict, crop, known, None, replacing=[kept])
    assert database.with_name("link").samefile(database)
    kept = workspace.keep_verdict(verdict, crop, known[1:], None, replacing=[kept])
    assert not database.with_name("link").samefile(database)
    assert workspace.history.ids() == [kept]
    assert not files_holding(home, known[0].data)


def test_a_replaced_check_stays_the_first_sighting(workspace):
    check(workspace, "loan.pdf")
    first, ((upload, alone),) = newest(workspace), found("loan.pdf")
    check(workspace, "amount.pdf")
    second = newest(workspace)
    verdict = workspace.reuse_detector([first.id]).judge(alone, upload)
    workspace.keep_verdict(verdict, upload, references("scan"), None, replacing=[first.id])
    assert decisions([verdict, *check(workspace, "small.jpg")]) == ["match", "match"]
    assert "loan.pdf" in workspace.history.checks([second.id])[0].verdict.seen_on
    remarks = [json.loads(cell) for (cell,) in workspace.store.query("SELECT remarks FROM checks")]
    assert "loan" not in str(remarks)


def spot(*pages, page=1, box=(330, 480, 400, 170)):
    return Spot([PageFingerprint.of(np.asarray(one)) for one in pages], page, box)


@pytest.mark.parametrize(("old", "new"), [("350", "850"), ("3 May", "8 May"), ("2026", "2029"), ("Ada", "Ida")])
def test_one_changed_character_makes_another_document(old, new):
    changed = Image.open(io.BytesIO(saved(loan(TERMS.replace(old, new)), "JPEG")))
    assert not same_spot(spot(loan()), spot(changed))


def test_a_document_is_all_of_its_pages_whichever_way_up():
    terms, other_terms = loan(places=()), loan(TERMS.replace("350", "850"), ())
    whole = spot(terms, loan(), page=2)
    assert same_spot(whole, spot(terms.rotate(180), loan(), page=2))
    assert same_spot(whole, spot(loan()))
    assert same_spot(whole, spot(loan().rotate(-90, expand=True), box=(590, 330, 170, 400)))
    assert same_spot(whole, spot(loan().rotate(90, expand=True), box=(480, 144, 170, 400)))
    assert not same_spot(whole, spot(other_terms, loan(), page=2))
    assert not same_spot(whole, spot(terms, loan(), other_terms, page=2))
    assert not same_spot(whole, spot(terms, loan(), page=2, box=(100, 900, 400, 170)))
