"""XML, as SVG and InkML are written."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from siglib.core.limits import MAX_TEXT_BYTES
from siglib.errors import InputError

OPENING = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s\0]*<\0?[?!A-Za-z]")


def is_xml(data: bytes) -> bool:
    """Lines of text under one tag are a table with its title."""
    return OPENING.match(data[:1000]) is not None and (data.count(b"<") > 1 or data.count(b"\n") < 2)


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
