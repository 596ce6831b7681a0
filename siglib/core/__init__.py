"""Limits and small helpers that every other part uses."""
