"""A reference that is used again is a copy, whatever was done to it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import siglib
from siglib.ink.alignment import align
from tests.support.samples import genuine, references, signatures
from training.material.alterations import ALTERATIONS, cut
from training.material.variations import turned


@pytest.mark.parametrize("kind", ["scan", "ink"])
def test_no_altered_reference_matches_and_fresh_signatures_do(public, kind):
    random, altered, fresh = np.random.default_rng(0), [], []
    for writer in (31, 32) if kind == "scan" else range(21, 27):
        own = [(public.cedar if kind == "scan" else public.svc)(writer, number) for number in range(1, 11)]
        verifier = siglib.Verifier(signatures(own[:5]))
        fresh += [verifier.verify(one.signature).decision for one in own[5:]]
        for at, (name, alter) in enumerate(ALTERATIONS[kind].items()):
            verdict = verifier.verify(alter(own[at % 5].decoded(), random, 0.7))
            altered.append((name, writer, verdict.decision, verdict.nearest == at % 5))
    assert [one for one in altered if one[2:] != ("copy", True)] == []
    assert "copy" not in fresh


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in ALTERATIONS for name in ALTERATIONS[kind]])
def test_a_slight_alteration_is_seen_through_even_for_a_very_steady_hand(kind, name):
    known = references(kind)
    again = ALTERATIONS[kind][name](known[2].decoded(), np.random.default_rng(0), 0.3)
    verdict = siglib.Verifier(signatures(known)).verify(again)
    assert (verdict.decision, verdict.nearest) == ("copy", 2)


def test_ink_is_a_copy_at_any_angle_and_either_way_up():
    known = signatures(references("ink"))
    upside_down = replace(cut(known[1], np.random.default_rng(0), 0.5), y_direction_known=False)
    for again in (turned(known[1], 130), replace(upside_down, y=-upside_down.y)):
        verdict = siglib.Verifier(known).verify(again)
        assert (verdict.decision, verdict.nearest) == ("copy", 1)


@pytest.mark.parametrize("kind", ["scan", "ink"])
def test_an_altered_copy_among_the_references_counts_once(kind):
    known = [one.decoded() for one in references(kind, count=3)]
    again = ALTERATIONS[kind]["Perspective"](known[0], np.random.default_rng(0), 0.3)
    assert siglib.Verifier([*known, again]).repeated() == [3]


def test_a_stroke_added_to_a_reference_does_not_hide_it(public):
    known = [public.cedar(40, number) for number in range(1, 6)]
    pixels = known[1].decoded().pixels.copy()
    height, width = pixels.shape
    cv2.ellipse(pixels, (width // 2, height * 7 // 10), (width * 2 // 5, height // 8), 0, 10, 170, 90, 2, cv2.LINE_AA)
    assert siglib.Verifier(signatures(known)).verify(siglib.Scan(pixels)).decision == "copy"


def test_a_steady_pressure_makes_no_copy():
    ours, *theirs = (
        replace(one, pressure=np.ones(len(one.x))) for one in signatures([genuine("ink"), *references("ink")])
    )
    assert siglib.Verifier(theirs).verify(ours).decision == "match"


def test_an_open_alignment_leaves_out_what_was_cut_off():
    whole = np.random.default_rng(0).normal(size=(8, 50))
    cost, rows, columns = align(whole[:, 7:40], whole, skip=0.5)
    assert (cost, rows.tolist(), columns.tolist()) == (8.5, list(range(33)), list(range(7, 40)))
