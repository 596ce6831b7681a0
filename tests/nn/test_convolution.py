import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from siglib.nn.convolution import WIDE, Convolution


@given(st.integers(1, 2), st.integers(1, 40), st.integers(1, 13), st.sampled_from([3, WIDE]), st.integers(1, 2))
def test_windows_and_tiles_give_what_scipy_does(batch, height, width, channels, stride):
    random = np.random.default_rng(height)
    maps, kernel, bias = (
        random.normal(size=shape).astype(np.float32)
        for shape in ((batch, height, width, channels), (3, 3, channels, 2), 2)
    )
    padded = np.pad(maps, [(0, 0), (1, 1), (1, 1), (0, 0)])
    expected = np.concatenate([correlate(padded, kernel[None, ..., out], "valid") for out in range(2)], axis=3) + bias
    np.testing.assert_allclose(Convolution(kernel, bias)(maps, stride, 1), expected[:, ::stride, ::stride], atol=1e-3)
