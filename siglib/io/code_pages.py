"""Error handlers for `bytes.decode`, for the text that Windows writes without saying how."""

import codecs


def _reading_as(code_page: str) -> str:
    def handle(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeDecodeError)
        return error.object[error.start : error.end].decode(code_page, errors="replace"), error.end

    codecs.register_error(name := f"siglib-{code_page}", handle)
    return name


# Fixed, not guessed: a few names are too little to guess from, and a file has to read the same on every computer.
WINDOWS_TEXT = _reading_as("cp1252")  # Excel's plain CSV
WINDOWS_ZIP = _reading_as("cp850")  # Explorer's zips. It has all of cp437's Latin letters, in the same places.
