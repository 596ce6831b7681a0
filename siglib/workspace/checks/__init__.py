"""Checks: their history, reused signatures, co-signers, and the claims of a batch."""
