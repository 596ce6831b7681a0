"""The SVM's kernels, in numpy alone. The polynomial is cubic."""

from typing import Literal

import numpy as np

from siglib.signature import Floats

Kernel = Literal["rbf", "linear", "poly"]


def kernel_matrix(kernel: Kernel, gamma: float, left: Floats, right: Floats, out: Floats | None = None) -> Floats:
    """(left, right). `gamma` is divided by the number of features, so that one value suits subsets of any size."""
    gamma = float(gamma) / left.shape[1]
    product: Floats
    if kernel == "linear":
        product = np.matmul(left / left.shape[1], right.T, out=out)
    elif kernel == "poly":
        product = np.matmul(gamma * left, right.T, out=out)
        product += 1
        product *= np.square(product)
    else:
        # -gamma |a - b|² as one matrix product, since every further pass over the matrix costs as much again.
        left_norms, right_norms = (np.square(side).sum(axis=1) for side in (left, right))
        widened = np.column_stack([2 * gamma * left, -gamma * left_norms, np.full_like(left_norms, -gamma)])
        product = np.matmul(widened, np.column_stack([right, np.ones_like(right_norms), right_norms]).T, out=out)
        np.exp(product, out=product)
    return product
