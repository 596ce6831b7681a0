"""Commands that measure. None of them writes into data/."""
