import json
import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from PIL import ImageDraw

import siglib
from siglib.core.files import DATA
from siglib.ink.rendering import render
from siglib.ui.examples import EXAMPLES
from siglib.verification.model import built_in_model, description_path
from siglib.verification.thresholds import MATCH_FROM, naming_threshold
from tests.support.samples import forged, genuine, picture, references, saved, signatures
from training.material.variations import VARIATIONS, tiny

both_kinds = pytest.mark.parametrize("kind", ["scan", "ink"])


def verify(questioned, known):
    return siglib.Verifier(signatures(known)).verify(questioned.signature)


@both_kinds
def test_genuine_forged_and_someone_else(kind):
    verdicts = [verify(one, references(kind)) for one in (genuine(kind), forged(kind), genuine(kind, writer=8))]
    assert [verdict.decision for verdict in verdicts] == ["match", "no match", "no match"]
    assert verdicts[0].score > 2 > -2 > max(verdicts[1].score, verdicts[2].score)


def test_each_example_gives_what_its_button_promises():
    decisions = {name: verify(example.questioned, example.references).decision for name, example in EXAMPLES.items()}
    promised = {"Genuine": "match", "Forged": "no match", "Copy": "copy"}
    assert decisions == {name: promised[name.split()[0]] for name in EXAMPLES}


@both_kinds
def test_the_same_reference_twice_counts_as_one(kind):
    once, twice = (verify(genuine(kind), [genuine(kind, 1)] * times) for times in (1, 2))
    assert (twice.score, twice.references) == (once.score, 1)
    assert {rates.references for rates in twice.error_rates} == {1}
    assert any("counts as one" in note for note in twice.notes)


@both_kinds
def test_the_order_of_references_does_not_matter(kind):
    forward, backward = (verify(genuine(kind), references(kind)[::step]) for step in (1, -1))
    assert backward.score == pytest.approx(forward.score, abs=1e-3)
    assert backward.nearest == 4 - forward.nearest


def test_a_scan_saved_again_smaller_is_a_copy():
    image = picture(genuine("scan", 3))
    again = siglib.read(saved(image.resize((image.width // 2, image.height // 2)), "JPEG", quality=50))
    verdict = siglib.Verifier(signatures(references("scan"))).verify(again)
    assert (verdict.decision, verdict.nearest) == ("copy", 2)
    assert np.isfinite(verdict.score)


def test_a_thumbnail_of_a_reference_is_a_copy(public):
    image = picture(public.cedar(52, 1))
    image.thumbnail((150, 150))
    assert siglib.Verifier([public.cedar(52, 1).signature]).verify(siglib.read(saved(image, "JPEG"))).decision == "copy"


def test_ink_replayed_larger_and_slower_is_a_copy(public):
    known = [public.svc(2, number).signature for number in range(1, 6)]
    ink = known[3]
    replayed = replace(ink, x=np.round(ink.x / 15) + 40, y=np.round(ink.y / 15), time=ink.time * 1.2)
    verdict = siglib.Verifier(known).verify(replayed)
    assert (verdict.decision, verdict.nearest) == ("copy", 3)


def test_ink_against_scans_is_compared_as_images_and_never_matches():
    for questioned, known in (("ink", "scan"), ("scan", "ink")):
        verdict = verify(genuine(questioned), references(known))
        assert verdict.score > 1  # enough for a match between two scans
        assert (verdict.decision, verdict.error_rates) == ("inconclusive", ())
        assert any("compared as images" in note for note in verdict.notes)
        assert "same kind" in verdict.advice[0]
        assert verify(genuine(questioned, writer=8), references(known)).decision == "no match"


def test_a_line_drawn_by_software_is_judged_by_its_shape_alone():
    drawn = [render(one.signature) for one in (genuine("ink"), genuine("ink", writer=8), *references("ink"))]
    for known in (signatures(references("scan")), drawn[2:]):
        ours, theirs = map(siglib.Verifier(known).verify, drawn[:2])
        assert (ours.decision, theirs.decision) == ("match", "no match")
        assert ours.model_version.startswith("outline")
        assert "software drew" in ours.unmeasured
        assert siglib.identify(drawn[0], {"a": known}).person == "a"


def test_a_reference_that_is_left_out_does_not_change_the_model():
    known, questioned = signatures(references("scan")), genuine("scan").signature
    verdict = siglib.Verifier([*known, render(genuine("ink", writer=8).signature)]).verify(questioned)
    assert (verdict.score, verdict.references) == (pytest.approx(siglib.Verifier(known).verify(questioned).score), 5)


def test_a_picture_marked_as_generated_never_matches():
    verdict = siglib.Verifier(signatures(references("scan"))).verify(
        replace(genuine("scan").decoded(), source="0" * 32)
    )
    assert verdict.decision == "copy"
    assert "generated" in verdict.strength


def test_the_api_refuses_a_generated_reference():
    made = replace(genuine("scan").decoded(), source="0" * 32)
    for use in (lambda: siglib.Verifier([made]), lambda: siglib.identify(genuine("scan").signature, {"a": [made]})):
        with pytest.raises(siglib.InputError, match="generated"):
            use()


def test_a_picture_of_an_ink_reference_is_a_copy():
    known = signatures(references("ink"))
    assert siglib.Verifier(known).verify(render(known[0])).decision == "copy"


def test_mixed_references_use_those_of_the_questioned_kind():
    verdict = verify(genuine("ink"), references("scan", count=2) + references("ink"))
    assert verdict.score == verify(genuine("ink"), references("ink")).score
    assert verdict.nearest >= 2
    assert any("Left out: 2 scanned" in note for note in verdict.notes)


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("pen", "pen", "SVC2004"),
        ("touch", "touch", "MOBISIG"),
        ("mouse", "mouse", "a mouse"),
        ("pen", "touch", "pen against a finger"),
        (None, "pen", "which device"),
    ],
)
def test_error_rates_are_quoted_only_for_what_was_measured(ours, theirs, expected):
    verifier = siglib.Verifier(replace(ink, pointer=theirs) for ink in signatures(references("ink", count=3)))
    verdict = verifier.verify(replace(genuine("ink").signature, pointer=ours))
    assert bool(verdict.error_rates) != bool(verdict.unmeasured)
    assert expected in (verdict.unmeasured or verdict.error_rates[0].dataset)
    assert all(rates.references == 3 for rates in verdict.error_rates)


@both_kinds
def test_a_reference_of_someone_else_is_pointed_out(kind):
    known = signatures(references(kind))
    assert siglib.Verifier(known).disagreeing() == []
    known.insert(2, genuine(kind, writer=8).signature)
    assert siglib.Verifier(known).disagreeing() == [2]
    assert siglib.Verifier(known).verify(known[2]).decision == "copy"
    assert siglib.Verifier(known).verify(forged(kind).signature).score == verify(forged(kind), references(kind)).score


@both_kinds
def test_references_of_five_people_do_not_let_a_sixth_pass(kind):
    assert verify(genuine(kind, writer=9), [genuine(kind, writer=writer) for writer in range(1, 6)]).decision != "match"


def test_reference_counts_outside_the_limits_are_refused():
    for count, cause in ((0, "At least one"), (51, "limit is 50")):
        with pytest.raises(siglib.InputError, match=cause):
            siglib.Verifier([genuine("ink").signature] * count)


def test_more_references_than_were_calibrated_for():
    known = references("ink", count=20)
    assert [verify(one, known).decision for one in (genuine("ink", 21), forged("ink"))] == ["match", "no match"]


def test_the_explanation_of_a_scan_points_at_what_was_added():
    image = picture(genuine("scan"))
    rows, columns = np.nonzero(np.asarray(image) < 128)
    ImageDraw.Draw(image).line([(columns.max() - 70 + 10 * n, rows.min() + 45 * (n % 2)) for n in range(8)], 40, 2)
    verifier, altered = siglib.Verifier(signatures(references("scan"))), siglib.read(saved(image))
    difference = verifier.explain(altered, verifier.verify(altered))
    worst = difference.points[difference.mismatch > np.quantile(difference.mismatch, 0.95)]
    assert np.median(worst[:, 0]) > np.quantile(difference.points[:, 0], 0.7)


def test_the_explanation_of_ink_points_at_a_tremor():
    ink = genuine("ink").signature
    shaky = replace(ink, y=ink.y + 6 * np.sin(ink.time * 90) * (abs(ink.time / ink.duration - 0.3) < 0.05))
    verifier = siglib.Verifier(signatures(references("ink")))
    difference = verifier.explain(shaky, verifier.verify(shaky))
    assert difference.mismatch.argmax() / len(difference.mismatch) == pytest.approx(0.3, abs=0.07)


@both_kinds
def test_identification_names_the_writer_and_turns_a_stranger_away(kind):
    people = {f"writer {writer}": signatures(references(kind, writer)) for writer in (5, 8, 10)}
    found = siglib.identify(genuine(kind, writer=8).signature, people)
    assert found.person == found.candidates[0].person == "writer 8"
    stranger = siglib.identify(genuine(kind, writer=2).signature, people)
    assert (stranger.person, len(stranger.candidates)) == (None, 3)
    assert siglib.identify(genuine(kind).signature, {}).candidates == ()


def test_identification_lists_but_never_names_across_kinds():
    found = siglib.identify(genuine("ink").signature, {"a": signatures(references("scan"))})
    assert found.candidates[0].score > naming_threshold(1)
    assert found.person is None


def test_the_naming_threshold_rises_with_the_number_enrolled():
    assert naming_threshold(20) < naming_threshold(200)


def test_what_ships_was_fitted_and_measured_with_these_matchers():
    for kind in ("scan", "ink"):
        model = built_in_model(kind)
        assert json.loads(description_path(kind).read_text())["matcher"] == model.matcher.version
        measured = {(rates.references, rates.strictness) for rates in model.measured}
        assert measured == set(product(range(1, 13), MATCH_FROM))
    assert sum(path.stat().st_size for path in DATA.glob("*.safetensors")) <= 20_000_000


def test_a_check_does_not_load_torch():
    script = """import sys
from tests.support.samples import genuine, references, signatures
import siglib
for kind in ("scan", "ink"):
    siglib.Verifier(signatures(references(kind))).verify(genuine(kind).signature)
sys.exit("torch" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], cwd=DATA.parent).returncode == 0


@both_kinds
def test_stricter_means_a_higher_bar_and_fewer_forgeries_accepted(kind):
    known = signatures(references(kind))
    verdicts = [siglib.Verifier(known, strictness=level).verify(genuine(kind).signature) for level in MATCH_FROM]
    assert len({verdict.score for verdict in verdicts}) == 1
    assert np.all(np.diff([verdict.match_from for verdict in verdicts]) > 0)
    accepted, undecided = (
        [sum(getattr(rates, name) for rates in verdict.error_rates) for verdict in verdicts]
        for name in ("skilled_accepted", "inconclusive")
    )
    assert accepted[0] > accepted[1] > accepted[2]
    assert undecided[0] < undecided[1] < undecided[2]
    with pytest.raises(siglib.InputError, match="lenient, balanced, strict"):
        siglib.Verifier(known, strictness="harsh")


def test_the_strictness_decides_a_close_case(public):
    known = [public.cedar(31, number).signature for number in (1, 2)]
    verifiers = [siglib.Verifier(known, strictness=level) for level in ("lenient", "strict")]
    decided = {tuple(one.verify(public.cedar(31, n).signature).decision for one in verifiers) for n in range(3, 15)}
    assert ("match", "inconclusive") in decided
    assert ("inconclusive", "match") not in decided


@both_kinds
def test_weak_evidence_widens_inconclusive(kind):
    verifier, clear = siglib.Verifier(signatures(references(kind))), genuine(kind).decoded()
    weak = tiny(clear, None) if kind == "scan" else replace(clear, pointer="touch")
    usual, doubtful = verifier.verify(clear), verifier.verify(weak)
    assert doubtful.no_match_up_to < usual.no_match_up_to < usual.match_from < doubtful.match_from
    assert any("stronger evidence" in note for note in doubtful.notes)
    assert verify(genuine(kind), references(kind, count=1)).match_from > usual.match_from


@pytest.mark.parametrize("change", ["pen width", "pen colour", "scale", "rotation", "sampling rate", "bare"])
def test_what_says_nothing_of_the_hand_leaves_the_verdict(change):
    kind, random = "ink" if change in ("sampling rate", "bare") else "scan", np.random.default_rng(1)
    verifier = siglib.Verifier(signatures(references(kind)))
    verdicts = [verifier.verify(VARIATIONS[change](one.decoded(), random)) for one in (genuine(kind), forged(kind))]
    assert [verdict.decision for verdict in verdicts] == ["match", "no match"]


def test_which_way_y_points_leaves_the_score():
    known, ink = signatures(references("ink")), genuine("ink").signature
    over = [replace(one, y=-one.y, y_direction_known=False) for one in (ink, *known)]
    plain = siglib.Verifier(known).verify(ink).score
    for questioned, against in ((over[0], known), (ink, over[1:]), (over[0], over[1:])):
        assert siglib.Verifier(against).verify(questioned).score == pytest.approx(plain, abs=0.01)


@pytest.mark.parametrize("name", ["cedar", "svc"])
def test_real_forgeries_are_kept_out_and_real_signatures_let_in(public, name):
    def load(writer, number, forged=False):
        upload = public.cedar(writer, number, forged) if name == "cedar" else public.svc(writer, number + 20 * forged)
        return upload.signature

    accepted = {False: [], True: []}
    for writer in range(31, 35) if name == "cedar" else range(21, 41):
        verifier = siglib.Verifier(load(writer, number) for number in range(1, 6))
        for is_forged, outcomes in accepted.items():
            outcomes += [verifier.verify(load(writer, n, is_forged)).decision == "match" for n in range(6, 13)]
    assert np.mean(accepted[True]) <= 0.03
    assert np.mean(accepted[False]) >= 0.5
