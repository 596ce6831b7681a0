"""Bytes to Scan, Ink or pages. A file's content decides its format, never its name."""

import binascii
import json
import os
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

import numpy as np

from siglib.core.limits import MAX_FILE_BYTES, MAX_PAGES, MAX_TEXT_BYTES
from siglib.core.wording import counted
from siglib.errors import InputError, blaming
from siglib.io.images.pdf import count_pdf_pages, is_pdf, render_page
from siglib.io.images.raster import count_image_pages, decode_image, scan_of
from siglib.io.images.svg import is_svg, render_svg
from siglib.io.ink.inkml import parse_inkml
from siglib.io.ink.json_formats import parse_json
from siglib.io.ink.points import AmbiguousInkError
from siglib.io.ink.text_formats import looks_like_numbers, looks_like_svc, parse_csv, parse_numbers, parse_svc
from siglib.io.text import is_xml, local_name, parse_xml
from siglib.signature import Ink, Scan, Signature

# It names the workspace's caches. Raise it when a file would give other pixels, points or traces, or be refused.
READING_VERSION = 3

IMAGE_EXTENSIONS = (
    *("png", "apng", "jpg", "jpeg", "jpe", "jfif", "mpo", "tif", "tiff", "bmp", "dib", "webp", "heic", "heif", "hif"),
    *("gif", "avif", "svg", "jp2", "j2k", "j2c", "jpc", "jpf", "jpx", "pbm", "pgm", "ppm", "pnm", "pfm", "pcx", "dcx"),
    *("tga", "ico", "cur", "icns", "psd", "qoi", "sgi", "rgb", "rgba", "bw", "ras", "dds", "msp", "xbm", "xpm", "im"),
    *("blp", "fits", "pcd", "pxr"),
)
INK_EXTENSIONS = ("txt", "svc", "csv", "tsv", "json", "inkml", "ink", "xml", "hwr")
EXTENSIONS = IMAGE_EXTENSIONS + INK_EXTENSIONS
DOCUMENT_EXTENSIONS = (*EXTENSIONS, "pdf")
JSON_OPENING = re.compile(r'[\[{]|["\\]+[\[{].*$')  # or a string, which has one line, if it was encoded twice

# Some pads leave out "data:". With no heading at all, these are how PNG, JPEG, GIF, PDF and SVG begin in base64.
URL_PREFIX = (
    r"(?:data:(?=;)|(?:data:[\w.+-]+|image)/[\w.+-]+)(?:;[\w.=-]+)*,|(?=iVBORw0KGgo|/9j/|R0lGOD|JVBERi0|PHN2Zy|PD94bWw)"
)
BARE_URL = re.compile(rf"""\s*(["']?)({URL_PREFIX})""", re.IGNORECASE)
URL_IN_JSON = re.compile(r'"(?:data:(?:image|application)\\?/|iVBORw0KGgo)[^"]*"')
TIME_KEY = re.compile(r'"(?:t|time|timestamp)\\*"\s*:\s*(\[?)', re.IGNORECASE)
MIN_INK_POINTS = 10


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file has {size / 1e6:,.0f} MB; the limit is {MAX_FILE_BYTES / 1e6:.0f} MB.")


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    path = Path(path)
    with blaming(path.name):
        try:
            check_size(path.stat().st_size)
            return path.read_bytes()
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"the file cannot be opened ({error.strerror}).") from error
        except ValueError as error:
            raise InputError("no file can have that name.") from error


def count_pages(data: bytes, name: str = "") -> int:
    """0 if it is neither an image nor a PDF."""
    with blaming(name):
        check_size(len(data))
        if not data:
            raise InputError("the file is empty.")
        if data.startswith(b"PK\x03\x04"):
            raise InputError("this is a zip or an Office file. Give an image, a PDF, or a table saved as CSV.")
        data = _unwrap_data_url(data)
        if is_xml(data):
            return int(is_svg(parse_xml(data)))
        pages = count_image_pages(data) or (count_pdf_pages(data) if is_pdf(data) else 0)
        if pages > MAX_PAGES:
            raise InputError(f"the file has {pages:,} pages; the limit is {MAX_PAGES}. Save the signed ones apart.")
        return pages


def decode_page(data: bytes, number: int, name: str = "") -> Scan:
    """`number` is between 1 and `count_pages`."""
    with blaming(name):
        data = _unwrap_data_url(data)
        if is_xml(data):
            scan = scan_of(render_svg(parse_xml(data)))
        else:
            scan = decode_image(data, number) if count_image_pages(data) else scan_of(render_page(data, number))
        return replace(scan, name=name)


def decode(data: bytes, name: str = "") -> Signature:
    """A file of one page, or of ink."""
    with blaming(name):
        pages = count_pages(data)
        if pages > 1:
            raise InputError(f"the file has {counted(pages, 'page')}, and only one can be taken here.")
        return decode_page(data, 1, name) if pages else replace(_decode_ink(_unwrap_data_url(data)), name=name)


def decode_to_show(data: bytes) -> Signature:
    """Whatever can be seen of a file that is whole, which may be nothing. Never check it: its timing may be made up."""
    try:
        return decode(data)
    except AmbiguousInkError as error:
        return error.drawing or blank()


def blank() -> Scan:
    return Scan(np.full((100, 200), 255, np.uint8))


def _decode_ink(data: bytes) -> Ink:
    if is_xml(data):
        if (ink := next((one for one in parse_xml(data).iter() if local_name(one.tag) == "ink"), None)) is None:
            raise InputError("this is XML or a web page, and neither SVG nor InkML.")
        return parse_inkml(ink)
    text = data[:MAX_TEXT_BYTES].decode(json.detect_encoding(data), errors="replace").strip()
    if "\0" in text or "\x1a\n" in text[:8]:
        raise InputError("the file is damaged or cut off, or it is not an image, a PDF or ink.")
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"the file has {len(data) / 1e6:.0f} MB; the limit for ink is {MAX_TEXT_BYTES / 1e6:.0f} MB.")
    if JSON_OPENING.match(text):
        return parse_json(text)
    if looks_like_numbers(text):
        return parse_numbers(text)
    return parse_svc(text) if looks_like_svc(text) else parse_csv(text)


def _unwrap_data_url(data: bytes) -> bytes:
    """The file inside, if `data` is a data URL or JSON with one and no ink. Otherwise `data`."""
    encoding = json.detect_encoding(data)
    opening = data[:400].decode(encoding, errors="replace")
    is_json = opening.lstrip().startswith(("{", "["))
    if not (is_json or BARE_URL.match(opening.replace("\\/", "/"))):
        return data
    text = data.decode(encoding, errors="replace").replace("\\/", "/").strip()
    if is_json:
        urls = set(URL_IN_JSON.findall(text))
        if not urls or "[" in (times := TIME_KEY.findall(text)) or len(times) >= MIN_INK_POINTS:  # ink tells more
            return data
        if len(urls) > 1:
            raise InputError(f"the JSON holds {len(urls)} pictures. Save each in a file of its own.")
        text = urls.pop()
    if not (heading := BARE_URL.match(text)):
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
