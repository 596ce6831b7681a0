"""Commands that measure and print. They keep slow steps in .cache/, and none of them writes into data/."""
