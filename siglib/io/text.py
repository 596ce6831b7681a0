"""What the readers of text share: Windows' code pages, the cells and headings of a table, and XML."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from siglib.core.limits import MAX_TEXT_BYTES
from siglib.errors import InputError

HEADER_WITHIN_LINES = 50
UNIT_IN_BRACKETS = re.compile(r"[(\[](.*)[)\]]")
XML_OPENING = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s\0]*<\0?[?!A-Za-z]")


def _error_handler(code_page: str) -> str:
    """For `bytes.decode`: what is not UTF-8 is read in `code_page`."""

    def handle(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeDecodeError)
        return error.object[error.start : error.end].decode(code_page, errors="replace"), error.end

    codecs.register_error(name := f"siglib-{code_page}", handle)
    return name


# Fixed, not guessed: a few names are too little to guess from, and a file has to read the same on every computer.
WINDOWS_TEXT = _error_handler("cp1252")  # Excel's plain CSV
WINDOWS_ZIP = _error_handler("cp850")  # Explorer's zips. It has all of cp437's Latin letters, in the same places.


def split_cells(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    except csv.Error as error:
        raise InputError(f"the text is not a readable table ({error}).") from error


def heading_key(heading: str) -> str:
    """Without unit, punctuation and capitals."""
    return re.sub(r"[\W_]", "", UNIT_IN_BRACKETS.sub("", heading.lower()))


def is_xml(data: bytes) -> bool:
    """Lines of text under one tag are a table with its title."""
    return XML_OPENING.match(data[:1000]) is not None and (data.count(b"<") > 1 or data.count(b"\n") < 2)


def parse_xml(data: bytes) -> Element:
    """Expat loads nothing that a file points to, and stops entities that swell."""
    if len(data) > MAX_TEXT_BYTES:
        size, limit = len(data) / 1e6, MAX_TEXT_BYTES / 1e6
        raise InputError(f"the file has {size:.0f} MB; the limit for SVG and InkML is {limit:.0f} MB.")
    try:
        return ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"the file is damaged or cut off, or it is not SVG or InkML ({error}).") from error


def local_name(name: str) -> str:
    """Of a tag or an attribute, without its namespace."""
    return name.rpartition("}")[2]
