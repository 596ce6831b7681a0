import numpy as np


def writers(count=24, each=12, features=8, spread=0.6):
    """Gaussian writers whose features vary together, as sizes do."""
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(count), each)
    noise = 0.4 * random.normal(size=(len(labels), features)) + random.normal(size=(len(labels), 1))
    return random.normal(size=(count, features))[labels] + spread * noise, labels
