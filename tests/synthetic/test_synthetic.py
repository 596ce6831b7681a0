"""The synthetic signatures: repeatable, well formed, and with forgers who behave like forgers."""

from itertools import combinations

import numpy as np
import pytest

from siglib.synthetic import on_paper, sign

WRITERS = range(12)


def outline(ink):
    """The centred path at 200 even steps along its length, so that timing plays no part."""
    path = ink.x + 1j * ink.y
    length = np.cumsum(np.abs(np.diff(path, prepend=path[0])))
    even = np.interp(np.linspace(0, length[-1], 200), length, path)
    return even - even.mean()


def distance(one, other):
    return np.abs(outline(one) - outline(other)).mean()


def wobbles(ink):
    """How often the path changes between bending left and bending right."""
    steps = [np.diff(ink.x[stroke] + 1j * ink.y[stroke]) for stroke in ink.strokes()]
    return sum(np.count_nonzero(np.diff(np.angle(step[1:] * step[:-1].conj()) > 0)) for step in steps)


def test_equal_arguments_give_equal_signatures():
    one, other = sign(3, 1, forged=True, seed=7), sign(3, 1, forged=True, seed=7)
    for channel in ("x", "y", "time", "stroke", "pressure"):
        assert np.array_equal(getattr(one, channel), getattr(other, channel))
    assert np.array_equal(on_paper(one, seed=2).pixels, on_paper(other, seed=2).pixels)


def test_the_seed_changes_the_writer_and_the_paper():
    ink = sign(3, 1)
    assert distance(ink, sign(3, 1, seed=1)) > 20
    assert not np.array_equal(on_paper(ink).pixels, on_paper(ink, seed=1).pixels)


@pytest.mark.parametrize("forged", [False, True])
def test_ink_is_well_formed(forged):
    for writer in range(40):
        ink = sign(writer, 0, forged=forged)
        assert (ink.synthetic, ink.pointer, ink.tilt_x, ink.tilt_y) == (True, "pen", None, None)
        assert len(ink.x) == len(ink.y) == len(ink.time) == len(ink.stroke) == len(ink.pressure)
        assert np.isfinite(ink.points).all()
        assert 350 < np.ptp(ink.x) < 650
        assert 0 < ink.pressure.min() < ink.pressure.max() <= 1
        assert ink.time[0] == ink.stroke[0] == 0
        assert 1.5 < ink.duration < (12.5 if forged else 5)

        lifts, waits = np.diff(ink.stroke), np.diff(ink.time)
        assert set(lifts) <= {0, 1}
        assert np.allclose(waits[lifts == 0], 0.01)
        assert (waits[lifts == 1] > 0.03).all()
        assert min(len(stroke) for stroke in ink.strokes()) > 1


def test_forgers_are_slower_and_shakier():
    for writer in WRITERS:
        genuine, forgery = sign(writer, 0), sign(writer, 0, forged=True)
        assert 1.4 < forgery.duration / genuine.duration < 2.8
        assert wobbles(forgery) / len(forgery.x) > 1.3 * wobbles(genuine) / len(genuine.x)


def test_own_attempts_are_closest_then_forgeries_then_other_writers():
    firsts = [sign(writer, 0) for writer in WRITERS]
    own = [distance(firsts[writer], sign(writer, 1)) for writer in WRITERS]
    forged = [distance(firsts[writer], sign(writer, 1, forged=True)) for writer in WRITERS]
    others = [distance(one, other) for one, other in combinations(firsts, 2)]
    assert min(own) > 3  # never a near-copy
    assert max(own) < min(others)
    assert 1.2 * np.mean(own) < np.mean(forged) < 0.5 * np.mean(others)


def test_a_scan_is_dark_ink_on_light_paper():
    scan = on_paper(sign(0, 0))
    assert (scan.pixels.shape, scan.pixels.dtype, scan.synthetic) == ((300, 700), np.uint8, True)
    assert np.median(scan.pixels) > 230
    assert 0.005 < (scan.pixels < 170).mean() < 0.06


def test_the_paper_does_not_give_the_label_away():
    for seed in range(3):
        genuine, forgery = (on_paper(sign(seed, 0, forged=forged), seed=seed).pixels for forged in (False, True))
        assert genuine[:10].std() > 0.5
        assert np.array_equal(genuine[:10], forgery[:10])
        assert (genuine == forgery).mean() > 0.85
