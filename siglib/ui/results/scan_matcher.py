"""The scan matcher's charts are those of any matcher."""

from siglib.ui.results.matchers import show

__all__ = ["show"]
