"""Bytes to Scan or Ink. A file's content decides its format, never its name."""

import json
import os
from dataclasses import replace
from pathlib import Path

from siglib.errors import InputError, blaming
from siglib.limits import MAX_FILE_BYTES, MAX_TEXT_BYTES
from siglib.readers.image import decode_image
from siglib.readers.ink_csv import parse_csv
from siglib.readers.ink_json import parse_json
from siglib.readers.ink_svc import looks_like_svc, parse_svc
from siglib.signature import Ink, Signature

IMAGE_EXTENSIONS = ("png", "jpg", "jpeg", "jfif", "tif", "tiff", "bmp", "webp", "heic", "heif")
INK_EXTENSIONS = ("txt", "svc", "csv", "tsv", "json")
EXTENSIONS = IMAGE_EXTENSIONS + INK_EXTENSIONS


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file has {size / 1e6:,.0f} MB; the limit is {MAX_FILE_BYTES / 1e6:.0f} MB.")


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    path = Path(path)
    with blaming(path.name):
        try:
            check_size(path.stat().st_size)
            return path.read_bytes()
        except OSError as error:
            raise InputError(f"the file cannot be opened ({error.strerror}).") from error


def decode(data: bytes, name: str = "") -> Signature:
    with blaming(name):
        check_size(len(data))
        if not data:
            raise InputError("the file is empty.")
        if data.startswith(b"%PDF"):
            raise InputError("PDF files are not read. Save the signature as an image.")
        if data.startswith(b"PK\x03\x04"):
            raise InputError("this is a zip or an Office file. Give an image, or a table saved as CSV.")
        return replace(decode_image(data) or _decode_ink(data), name=name)


def _decode_ink(data: bytes) -> Ink:
    text = data[:MAX_TEXT_BYTES].decode(json.detect_encoding(data), errors="replace").strip()
    if "\0" in text or "\x1a\n" in text[:8]:
        raise InputError("the file is damaged or cut off, or it is not PNG, JPEG, TIFF, BMP, WebP, HEIC or ink.")
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"the file has {len(data) / 1e6:.0f} MB; the limit for ink is {MAX_TEXT_BYTES / 1e6:.0f} MB.")
    if text.startswith(("[", "{")):
        return parse_json(text)
    return parse_svc(text) if looks_like_svc(text) else parse_csv(text)
