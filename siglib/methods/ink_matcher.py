"""The built-in ink matcher in the lab."""

from siglib.methods.matchers import matcher_method
from siglib.methods.matchers.settings import InkMatcherSettings

METHOD = matcher_method("ink", InkMatcherSettings)
