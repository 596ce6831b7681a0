"""The connected components of a black-and-white picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from siglib.signature import Integers, Mask


@dataclass(frozen=True)
class Components:
    """Listed by ink pixel, since ink covers little of a picture: several times faster than OpenCV's own statistics."""

    pixels: Integers  # flat indices into the picture
    owner: Integers  # each of those pixels' component
    area: Integers  # this and the rest: one entry a component
    left: Integers
    top: Integers
    right: Integers
    bottom: Integers


def connected_components(mask: Mask) -> Components:
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    pixels = np.flatnonzero(mask)
    owner = labels.ravel()[pixels].astype(np.intp) - 1
    rows, columns = np.divmod(pixels, mask.shape[1])

    def extreme(reduction: np.ufunc, values: Integers, start: int) -> Integers:
        result = np.full(count - 1, start)
        reduction.at(result, owner, values)
        return result

    left, top = (extreme(np.minimum, values, mask.size) for values in (columns, rows))
    right, bottom = (extreme(np.maximum, values, 0) + 1 for values in (columns, rows))
    return Components(pixels, owner, np.bincount(owner, minlength=count - 1), left, top, right, bottom)
