"""A file that is whole, and still cannot be checked. A workspace may hold one from an earlier release."""

from siglib.errors import InputError
from siglib.signature import Ink


class UnclearError(InputError):
    """Nothing of the file is missing, but it does not say enough. Its `drawing` is fit to look at, and no more."""

    def __init__(self, message: str, drawing: Ink | None = None) -> None:
        super().__init__(message)
        self.drawing = drawing
