"""A file written out as text, as a canvas's toDataURL() gives it and forms and databases keep it."""

import binascii
import json
import re
from urllib.parse import unquote, unquote_to_bytes

from siglib.errors import InputError

# Some pads leave out "data:". With no heading at all, these are how PNG, JPEG, GIF, PDF and SVG begin in base64.
HEADING = (
    r"(?:data:(?=;)|(?:data:[\w.+-]+|image)/[\w.+-]+)(?:;[\w.=-]+)*,|(?=iVBORw0KGgo|/9j/|R0lGOD|JVBERi0|PHN2Zy|PD94bWw)"
)
BARE = re.compile(rf"""\s*(["']?)({HEADING})""", re.IGNORECASE)
IN_JSON = re.compile(r'"(?:data:(?:image|application)\\?/|iVBORw0KGgo)[^"]*"')
TIME = re.compile(r'"(?:t|time|timestamp)\\*"\s*:\s*(\[?)', re.IGNORECASE)
MIN_POINTS = 10


def unwrapped(data: bytes) -> bytes:
    """The file inside, if `data` is a data URL or JSON with one and no ink. Otherwise `data`."""
    encoding = json.detect_encoding(data)
    opening = data[:400].decode(encoding, errors="replace")
    is_json = opening.lstrip().startswith(("{", "["))
    if not (is_json or BARE.match(opening.replace("\\/", "/"))):
        return data
    text = data.decode(encoding, errors="replace").replace("\\/", "/").strip()
    if is_json:
        urls = set(IN_JSON.findall(text))
        if not urls or "[" in (times := TIME.findall(text)) or len(times) >= MIN_POINTS:  # ink tells more
            return data
        if len(urls) > 1:
            raise InputError(f"the JSON holds {len(urls)} pictures. Save each in a file of its own.")
        text = urls.pop()
    if not (heading := BARE.match(text)):
        return data
    body = text[heading.end() :].removesuffix(heading[1])
    if heading[2] and not heading[2].lower().endswith(";base64,"):
        return unquote_to_bytes(body.encode(errors="replace"))
    # A form turns + into a space or %2B on its way, and mail or JSON breaks the lines.
    letters = re.sub(r"\s*\n\s*|\\[rn]|\r", "", unquote(body)).translate(str.maketrans(" -_", "++/")).rstrip("=")
    try:
        return binascii.a2b_base64(letters + "=" * (-len(letters) % 4), strict_mode=True)
    except ValueError as error:
        raise InputError("the data URL is damaged or cut off. Copy all of it again.") from error
