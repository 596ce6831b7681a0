"""Browsers round their clocks, some with jitter, so that pages cannot time the computer."""

from dataclasses import replace

import numpy as np
import pytest

import siglib
from siglib.ink.resampling import resample
from tests.support.samples import forged, genuine, references, signatures

CLOCKS = [(0.1, False), (0.1, True), (0.01667, False), (0.01667, True)]


def rounded(ink, step, jitter):
    """With jitter, each step of the clock comes at a random moment within it, as in Firefox."""
    ticks, part = np.divmod(ink.time / step + 0.4, 1)
    if jitter:
        ticks += part >= np.random.default_rng(0).random(int(ticks[-1]) + 1)[ticks.astype(int)]
    return replace(ink, time=(ticks - ticks[0]) * step)


@pytest.mark.parametrize(("step", "jitter"), CLOCKS)
def test_a_rounded_clock_is_noticed_and_keeps_the_verdict(step, jitter):
    verifier = siglib.Verifier(signatures(references("ink")))
    for upload, decision in [(genuine("ink"), "match"), (references("ink")[0], "copy")]:
        ink = rounded(upload.signature, step, jitter)
        assert ink.clock_step == pytest.approx(step, abs=1e-4)
        assert verifier.verify(ink).decision == decision
    assert verifier.verify(rounded(forged("ink").signature, step, jitter)).score < 0


@pytest.mark.parametrize(("step", "jitter"), CLOCKS[:2])
def test_real_signatures_lose_little_to_a_rounded_clock(public, step, jitter):
    losses = []
    for writer in (2, 3, 4):
        verifier = siglib.Verifier(public.svc(writer, number).signature for number in range(1, 6))
        for ink in (public.svc(writer, number).signature for number in (6, 7)):
            verdict = verifier.verify(rounded(ink, step, jitter))
            assert verdict.decision != "no match"
            losses.append(verifier.verify(ink).score - verdict.score)
    assert np.mean(losses) < (1.2 if jitter else 0.5)


def test_a_fine_clock_is_left_alone():
    ink = genuine("ink").signature
    repeating = replace(ink, time=np.where(np.arange(len(ink.time)) % 40 == 5, np.roll(ink.time, 1), ink.time))
    doubled = siglib.Ink(*(np.repeat(one, 2) for one in (ink.x, ink.y, ink.time * 2, ink.stroke)))
    assert [one.clock_step for one in (ink, repeating, doubled, rounded(ink, 0.002, True))] == [0] * 4
    assert resample(ink).seconds == pytest.approx(np.minimum(np.diff(ink.time), 0.3).sum(), abs=1e-12)
