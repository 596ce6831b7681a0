from dataclasses import replace

import numpy as np
import pytest

from siglib import InputError
from siglib.detection.upload import Upload
from siglib.verification.challenge import Challenge
from tests.support.samples import forged, genuine, references


def test_the_shape_judge_can_say_yes_and_turns_most_forgers_away(public):
    accepted = {True: [], False: []}
    for writer in range(1, 5):
        game = Challenge([public.svc(writer, number) for number in range(1, 6)])
        for number in (6, 7, 21, 22):
            accepted[number <= 20].append(game.judge(public.svc(writer, number), "").rulings["shape"].accepts)
    assert np.mean(accepted[True]) >= 0.5
    assert np.mean(accepted[False]) < 0.2


def test_only_the_timing_judge_notices_a_slow_hand():
    game, own = Challenge(references("ink", 16)), genuine("ink", writer=16)
    ink = own.signature
    evenly = np.append(0, np.linalg.norm(np.diff(ink.points, axis=0), axis=1).cumsum())
    slow = Upload.from_signature(replace(ink, time=3 * ink.duration * evenly / evenly[-1]), "slow")
    signer, tracer = game.judge(own, "Signer", by_signer=True), game.judge(slow, "Tracer")
    assert [ruling.accepts for ruling in signer.rulings.values()] == [True, True]
    assert [ruling.accepts for ruling in tracer.rulings.values()] == [True, False]
    assert game.forgeries() == [tracer]


def test_copies_neither_start_a_challenge_nor_win_it():
    with pytest.raises(InputError, match="not copies"):
        Challenge([genuine("ink", 1)] * 3)
    game = Challenge(references("ink", count=3))
    copied, honest = game.judge(genuine("ink", 1), "Copier"), game.judge(forged("ink"), "Forger")
    assert game.forgeries() == [honest, copied]
    with pytest.raises(InputError, match="no timing"):
        game.judge(genuine("scan"), "Scanner")
    assert len(game.attempts) == 2
