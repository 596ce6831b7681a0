"""Pen recordings to Ink. Most formats give a Table, which `channels` reads and `points` makes valid."""
