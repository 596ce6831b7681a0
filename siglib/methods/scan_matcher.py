"""The built-in scan matcher in the lab."""

from siglib.methods.matchers import matcher_method
from siglib.methods.matchers.settings import ScanMatcherSettings

METHOD = matcher_method("scan", ScanMatcherSettings)
