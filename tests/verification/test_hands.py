"""Two people under one name, one person under two, and marks that tell nobody apart."""

from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import siglib
from siglib.cli import cli
from siglib.detection.document import Document
from siglib.detection.upload import Upload
from siglib.reports.typesetting import signing_sheet
from siglib.scan.screening import PRINT
from siglib.verification.matchers import trace_of
from siglib.workspace import Workspace
from siglib.workspace.people.enrolment import MixedReferencesError
from siglib.workspace.store.database import query
from tests.support.samples import MARKS, forged, genuine, mark, references, signatures
from training.material.print_samples import HEADINGS, typeset

both_kinds = pytest.mark.parametrize("kind", ["scan", "ink"])


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def written(folder, uploads):
    for one in uploads:
        (folder / one.name).write_bytes(one.data)
    return [folder / one.name for one in uploads]


@both_kinds
@pytest.mark.parametrize("counts", [(3, 3), (4, 1), (1, 1), (2, 2, 2)])
def test_mixed_references_are_grouped_and_give_no_match(kind, counts):
    writers = (5, 8, 10)[: len(counts)]
    known = [one for writer, count in zip(writers, counts, strict=True) for one in references(kind, writer, count)]
    verifier = siglib.Verifier(signatures(known))
    assert sorted(verifier.mixed()) == [part.tolist() for part in np.split(range(len(known)), np.cumsum(counts)[:-1])]
    for writer in writers:
        verdict = verifier.verify(genuine(kind, writer=writer).signature)
        assert (verdict.decision, verdict.mixed, verdict.error_rates) == ("inconclusive", True, ())
        assert "different people's" in verdict.notes[0]


@both_kinds
def test_each_style_is_judged_as_if_it_stood_alone(kind):
    first, second = signatures(references(kind)), signatures(references(kind, 8))
    verifier = siglib.Verifier(first + second, styles=[0] * 5 + [1] * 5)
    for own, writer in ((first, 5), (second, 8)):
        for questioned in (genuine(kind, writer=writer).signature, forged(kind, writer=writer).signature):
            ours, alone = verifier.verify(questioned), siglib.Verifier(own).verify(questioned)
            assert (ours.decision, ours.score) == (alone.decision, pytest.approx(alone.score))


def test_real_scans_of_two_people_are_told_from_those_of_one(public):
    own = [[public.cedar(writer, number).signature for number in range(1, 6)] for writer in range(31, 35)]
    for index, ours in enumerate(own):
        assert siglib.Verifier(ours).mixed() == []
        assert siglib.Verifier(ours[:3] + own[index - 1][:2]).mixed() == [[0, 1, 2], [3, 4]]


def test_a_real_forgery_is_not_taken_for_a_co_signers(public):
    for writer in range(31, 35):
        verifier = siglib.Verifier(public.cedar(writer, number).signature for number in range(1, 6))
        forgeries = [verifier.verify(public.cedar(writer, number, True).signature) for number in (1, 9, 17)]
        assert [(verdict.decision != "match", verdict.unrelated) for verdict in forgeries] == [(True, False)] * 3
        assert verifier.verify(public.cedar(writer + 10, 1).signature).unrelated


def test_enrolling_stops_at_another_persons_signatures_unless_they_are_a_style(tmp_path):
    ada, other = written(tmp_path, references("ink")), written(tmp_path, references("ink", 8))
    (asked,) = written(tmp_path, [genuine("ink", writer=8)])
    refused = run("enrol", "Ada", *ada, *other)
    assert (refused.exit_code, Workspace().people.all()) == (2, [])
    assert "--several-styles" in refused.stderr
    assert run("enrol", "Ada", *ada).exit_code == 0
    assert run("enrol", "Ada", other[0]).exit_code == 2
    assert run("verify", asked, "--person", "Ada").exit_code == 1
    assert "2 styles" in run("enrol", "Ada", *other[:3], "--several-styles").stdout
    assert run("enrol", "Ada", *other[3:]).exit_code == 0  # a known style needs no word, but a third does
    assert run("enrol", "Ada", *written(tmp_path, references("ink", 10, 2))).exit_code == 2
    assert Workspace().people.named("Ada").styles == [0] * 5 + [1] * 5
    assert run("verify", asked, "--person", "Ada").exit_code == 0
    assert run("identify", asked).stdout.startswith("Ada")


def test_references_that_were_stored_mixed_wait_to_be_sorted(workspace):
    workspace.people.enrol("Ada", references("ink", 5, 3) + references("ink", 8, 2), several_styles=True)
    with workspace.store.connect() as database:
        query(database, "UPDATE enrolments SET style = 0")
    enrolment = workspace.people.enrol("Ada", [genuine("ink", 4)])
    assert "more than one person's" in enrolment.doubts[0]
    with pytest.raises(MixedReferencesError):
        workspace.people.enrol("Ada", [genuine("ink", writer=10)])
    workspace.people.accept_styles(enrolment.person)
    assert workspace.people.named("Ada").styles == [0, 0, 0, 1, 1, 0]


@both_kinds
def test_one_person_under_two_names_is_pointed_out_and_neither_is_named(workspace, kind):
    assert workspace.enrol("Ada", references(kind)).doubts == []
    assert workspace.enrol("Bo", references(kind, 8)).doubts == []
    assert "those of Ada" in workspace.enrol("Lady L", references(kind, count=10)[5:]).doubts[0]
    found = workspace.identify(genuine(kind, 12), workspace.people.all())
    assert (found.person, sorted(found.tied)) == (None, ["Ada", "Lady L"])
    assert workspace.identify(genuine(kind, writer=8), workspace.people.all()).person == "Bo"


@both_kinds
@pytest.mark.parametrize("shape", MARKS)
def test_a_simple_mark_is_inconclusive_and_names_nobody(kind, shape):
    questioned, *known = (mark(kind, shape, attempt) for attempt in range(6))
    verdict = siglib.Verifier(known).verify(questioned)
    assert (verdict.decision, verdict.references, verdict.error_rates) == ("inconclusive", 5, ())
    assert "too simple" in verdict.strength
    assert siglib.identify(questioned, {"a": known}).person is None
    assert siglib.Verifier(signatures(references(kind))).verify(questioned).decision == "no match"


@pytest.mark.parametrize("text", HEADINGS)
def test_print_is_no_signature(text):
    with pytest.raises(siglib.InputError, match=f"{PRINT}|more writing"):
        trace_of(typeset(text))


def test_our_blank_sheet_holds_no_signature_wherever_it_is_marked():
    sheet = Document(Upload("sheet.pdf", signing_sheet()))
    with pytest.raises(siglib.InputError, match="no signature"):
        sheet.signatures()
    page = sheet.page(1).pixels
    top = np.flatnonzero((page < 128).any(axis=1))[0]
    with pytest.raises(siglib.InputError):
        sheet.marked(1, (0, top - 10, page.shape[1], 65))


def test_a_rounded_clock_rejects_no_signature_of_the_right_shape():
    verifier = siglib.Verifier(signatures(references("ink")))
    ink = genuine("ink").signature
    halting = replace(ink, time=ink.time * 2 + 0.18 * np.sin(ink.time * 10))
    assert verifier.verify(halting).decision == "no match"
    inks = [ink, halting, genuine("ink", writer=8).signature]
    verdicts = [verifier.verify(replace(ink, time=ink.time.round(1))) for ink in inks]
    assert [verdict.decision for verdict in verdicts] == ["match", "inconclusive", "no match"]
    assert all("rounded clock" in verdict.unmeasured for verdict in verdicts)


def test_clean_scans_error_rates_are_not_quoted_for_a_signature_from_a_page():
    verifier, scan = siglib.Verifier(signatures(references("scan"))), genuine("scan").decoded()
    assert verifier.verify(scan).error_rates
    verdict = verifier.verify(replace(scan, lifted=True))
    assert verdict.error_rates_by_strictness == ()
    assert "lifted from a page" in verdict.unmeasured


def test_no_match_does_not_say_who_signed():
    said = siglib.Verifier(signatures(references("ink"))).verify(forged("ink").signature).strength
    assert "someone else signed" not in said
    assert "disguised" in said
