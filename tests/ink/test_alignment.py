import numpy as np
import pytest
from dtaidistance import dtw
from hypothesis import given
from hypothesis import strategies as st

from siglib.ink.alignment import align

lengths = st.integers(1, 40)


@given(lengths, lengths, st.integers(0, 1000))
def test_the_path_is_complete_and_costs_what_is_reported(n, m, seed):
    random = np.random.default_rng(seed)
    first, second = random.normal(size=(24, n)), random.normal(size=(24, m))
    cost, i, j = align(first, second)
    assert (i[0], j[0], i[-1], j[-1]) == (0, 0, n - 1, m - 1)
    assert set(zip(np.diff(i), np.diff(j), strict=True)) <= {(0, 1), (1, 0), (1, 1)}
    assert cost == pytest.approx(np.abs(first[:, i] - second[:, j]).sum(), rel=1e-4)


@given(lengths, lengths, st.integers(0, 7))
def test_the_cost_is_the_one_that_dtaidistance_finds(n, m, channel):
    first, second = np.zeros((8, n)), np.zeros((8, m))
    first[channel], second[channel] = np.split(np.random.default_rng(n * m).normal(size=n + m), [n])
    expected = dtw.distance(first[channel], second[channel], inner_dist="euclidean")  # L1, in one dimension
    assert align(first, second)[0] == pytest.approx(expected, rel=1e-4)


def test_other_channel_counts_are_refused():
    with pytest.raises(ValueError, match="multiple of 8 channels"):
        align(np.zeros((3, 5)), np.zeros((3, 5)))
