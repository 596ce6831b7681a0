"""Checks: those that History keeps, reused signatures, files with several, and what a batch is to check."""
