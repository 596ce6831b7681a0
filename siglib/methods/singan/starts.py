"""Where a signature's samples start.

No one scale suits all: the start that barely changes a few large loops makes small letters illegible.
"""

import numpy as np

from siglib.methods.singan.pyramid import Pyramid
from siglib.methods.singan.quality import varieties
from siglib.signature import Pixels

TRIALS = 3
TRIAL_SEED = 2**40  # beyond any run's, so that the samples that choose are never the ones that are measured


def default_start(pyramid: Pyramid, canvas: Pixels, own_distance: float | None) -> int:
    """The settings' start, or else the finest that reaches the aimed variety.

    Never below where training started its samples, which often lose their writer, nor 0, which forgets the layout.
    """
    settings = pyramid.settings
    if settings.start >= 0:
        return settings.start
    coarsest = max(settings.train_from, 1)
    for start in range(settings.scales - 2, coarsest, -1):
        found = varieties(canvas, pyramid.sample(start, TRIALS, TRIAL_SEED), own_distance)
        if found and np.mean(found) >= settings.aimed_variety:
            return start
    return coarsest
