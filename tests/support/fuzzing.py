"""Small files of each format that we read, seeded ways to spoil them, and what the product makes of those."""

import base64
import io
import json
import math
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any

import cv2
import numpy as np
from PIL import Image

from siglib.core.tables import as_csv, as_excel
from siglib.detection.document import Document
from siglib.detection.screening import screen
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.io.datasets.importing import survey
from siglib.io.ink.json_formats import encode_json
from siglib.io.lists import parse_list
from siglib.io.sources import open_source
from siglib.scan.paper import resize
from siglib.signature import Kind
from siglib.synthetic import demo_signature, on_paper, sign
from siglib.verification.verifier import Verifier
from siglib.workspace.checks.claims import open_claims

ODD_TEXTS = ["", " ", "0", "-0", "-1", "nan", "inf", "1e308", "-1e18", "9e18", "1e-320", "9" * 5000, "1,5", "1.234,5"]
ODD_TEXTS += [
    '"',
    "\0",
    "\n",
    "\r",
    ";",
    "\t",
    "null",
    "true",
    "[]",
    "{}",
    "٣",
    "²",
    "\u2028",
    "\ufeff",
    "x",
    "=1+1",
    "..",
]
ODD_VALUES: list[Any] = [
    None,
    True,
    0,
    -1,
    1e308,
    10**400,
    float("nan"),
    "",
    "1",
    "\ud800",
    [],
    {},
    [[]],
    [{}],
    [0] * 9,
]
ODD_WORDS = [
    b"\0\0\0\0",
    b"\xff\xff\xff\xff",
    b"\x7f\xff\xff\xff",
    b"\0\0\0\1",
    b"\1\0\0\0",
    b"\0\0\x20\0",
    b"\0\x20\0\0",
]


def _saved(image: Image.Image, form: str, **options: Any) -> bytes:
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def _zipped(files: dict[str, bytes], compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return file.getvalue()


@cache
def inks() -> list[bytes]:
    ink = sign(1, 1)
    rows = list(zip(ink.x.round(1), ink.y.round(1), (1000 * ink.time).round(), ink.stroke, strict=True))[::3]
    pad = [{"points": [{"x": x, "y": y, "time": t, "pressure": x / 999} for x, y, t, _ in rows]}]
    texts = [
        json.dumps(pad),
        f"{len(rows)}\n" + "".join(f"{x:.0f} {y:.0f} {t:.0f} 1 900 500 {x:.0f}\n" for x, y, t, _ in rows),
        "x,y,time,stroke,pressure\n" + "".join(f"{x},{y},{t},{stroke},{x}\n" for x, y, t, stroke in rows),
        "Title\r\nX;Y;t (s);pen down\r\n"
        + "".join(f"{x};{y};{t / 1e3};1\r\n".replace(".", ",") for x, y, t, _ in rows),
        "clientX,clientY,timeStamp,event,tool\n"
        + "".join(f"{x},{y},2026-03-04T10:00:{t / 1e3:06.3f}Z,{'move' if t else 'down'},pen\n" for x, y, t, _ in rows),
        "x,y,dt,pen_down\n" + "".join(f"{x},{y},30,{int(t % 900 == 0)}\n" for x, y, t, _ in rows),
        "".join(f"{x:.0f} {y:.0f} {t // 100 * 100:.0f} 1\n" for x, y, t, _ in rows),
        json.dumps([*pad, {"compositeOperation": "destination-out", "maxWidth": 9, "points": pad[0]["points"][:9]}]),
        json.dumps({"signature": json.dumps(pad[0]["points"])}),
        json.dumps({"strokes": [[row[:3] for row in rows]]}),
        '<ink><definitions><context xml:id="c"><traceFormat><channel name="X"/><channel name="Y"/>'
        '<channel name="T" units="ms"/></traceFormat></context><brush xml:id="b"/></definitions>'
        f'<traceGroup contextRef="#c"><trace brushRef="#b">{",".join(f"{x} {y} {t}" for x, y, t, _ in rows)}</trace>'
        """<trace timeOffset="9">1 2 5000,'3'4'10,"1"-1"0,* * ?,2-3 0</trace></traceGroup></ink>""",
    ]
    return [encode_json(ink), *(text.encode() for text in texts), texts[2].encode("utf-16")]


@cache
def pictures() -> list[bytes]:
    grey = Image.fromarray(resize(on_paper(sign(1, 1)).pixels, 0.4))
    turned = Image.Exif()
    turned[0x0112] = 6
    return [
        *(_saved(grey.convert(mode), "PNG") for mode in ("L", "P", "RGBA", "I;16")),
        *(_saved(grey.convert("RGB"), form, exif=turned) for form in ("JPEG", "WEBP", "HEIF")),
        _saved(grey, "BMP"),
        _saved(grey.convert("F"), "TIFF"),
        _saved(grey.convert("1"), "TIFF", compression="group4", dpi=(204, 98)),
        _saved(grey, "TIFF", compression="tiff_lzw", save_all=True, append_images=[grey]),
        _saved(grey, "PDF", creationDate=None, modDate=None),
        *(_saved(grey, form) for form in ("GIF", "AVIF", "JPEG2000", "PPM", "PCX", "TGA", "SGI", "DDS", "ICO")),
        _saved(grey.convert("RGB"), "QOI"),
        _saved(grey.convert("P"), "PNG", dpi=(204, 391), icc_profile=bytes(range(256)) * 9),
        _saved(grey, "TIFF", save_all=True, append_images=[grey.reduce(3)]),
    ]


@cache
def drawings() -> list[bytes]:
    """SVG, data URLs, and a PDF whose signature is a field over text."""
    ink, url = sign(1, 1), "data:image/png;base64," + base64.b64encode(pictures()[0]).decode()
    points = ((ink.points - ink.points.min(axis=0)) * 280 / np.ptp(ink.points, axis=0).max() + 10).round(1)
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="300" height="150" viewBox="0 0 300 150">{}</svg>'.format
    path = f'<path id="p" d="M{" L".join(f"{x} {y}" for x, y in points)}" fill="none" stroke="#000" stroke-width="2"/>'
    line, name = " l ".join(f"{x} {y}" for x, y in points), "BT /F 12 Tf 40 40 Td (Ada) Tj ET"
    form = "<</Subtype/Form/BBox[0 0 300 300]>>stream\n{}\nendstream".format
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 800 900]/Resources<</XObject<</X 5 0 R>>>>>>",
        "<</Type/Page/Parent 2 0 R/Contents 4 0 R/Annots[<</Subtype/Widget/Rect[9 9 309 309]/AP<</N 6 0 R>>>>]>>",
        *map(form, ("/X Do", name, f"{name} {line.replace(' l ', ' m ', 1)} l S")),
    ]
    pdf = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, start=1))
    texts = [
        svg(path),
        svg(f'<defs>{path}</defs><g transform="scale(0.9)" opacity="0.9"><use href="#p" x="3"/></g>'),
        svg(f'<image width="300" height="150" href="{url}"/>'),
        url,
        json.dumps({"signature": url}),
        f"%PDF-1.7\n{pdf}trailer<</Root 1 0 R>>\n%%EOF",
    ]
    return [text.encode() for text in texts]


@cache
def lists() -> list[bytes]:
    rows = [{"file": f"{n}.png", "person": "Ada, L.", "page": n} for n in range(1, 5)]
    return [as_csv(rows), as_excel(rows), b"a.png;Ada\r\nb.pdf;Bo\r\n"]


@cache
def archives() -> list[bytes]:
    files = {"ada/genuine/1.csv": inks()[3], "Task2/U1S21.TXT": inks()[2], "é/2.json": b"[]", "list.csv": lists()[0]}
    return [
        _zipped(files, way) for way in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    ]


def spoilt(data: bytes, random: Random) -> bytes:
    ways: list[Callable[[bytes, Random], bytes]] = [_bytes_changed, _cut, _token_changed]
    ways += [_value_changed] * 4 * data.startswith((b"[", b"{")) + [_member_spoilt] * 2 * data.startswith(b"PK")
    for _ in range(random.choice([1, 1, 2, 4])):
        data = random.choice(ways)(data, random) if data else data
    data = _swollen(data, random) if data and random.random() < 0.01 else data
    return _with_right_checksums(data) if data.startswith(b"\x89PNG") else data


def odd_picture(random: Random) -> bytes:
    """A valid file of any shape, with a few marks or none."""
    height, width = (random.choice([1, 2, 7, 8, 9, 17, 40, 150, 400, 3000]) for _ in range(2))
    pixels = np.full((min(height, 1 + 500_000 // width), width), random.choice([0, 128, 255, 255]), np.uint8)
    for _ in range(random.choice([0, 1, 1, 2, 5, 60])):
        corners = np.array(
            [[random.randrange(side) for side in pixels.shape[::-1]] for _ in range(random.randint(1, 9))]
        )
        cv2.polylines(pixels, [corners], random.random() < 0.3, random.randrange(256), random.choice([1, 1, 3, 30]))
    noise = np.random.default_rng(random.getrandbits(32)).normal(0, random.choice([0, 0, 3, 60]), pixels.shape)
    return _saved(Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)), "PNG", compress_level=1)


def odd_ink(random: Random) -> bytes:
    """A valid table of any size, scale and rhythm."""
    rng, count = np.random.default_rng(random.getrandbits(32)), random.choice([1, 2, 10, 11, 30, 300, 5000])
    moves = rng.normal(size=(count, 2)) * (rng.random((count, 1)) < random.choice([0.05, 1, 1]))
    points = moves.cumsum(axis=0) * 10.0 ** random.choice([-300, -9, 0, 0, 0, 15]) + random.choice([0, 0, 1e15])
    steps = rng.exponential(10.0 ** random.randint(-4, 4), count) * (rng.random(count) < random.choice([0.02, 1]))
    strokes = (rng.random(count) < random.choice([0, 0.1, 1])).cumsum()
    table = np.column_stack([points, steps.cumsum(), strokes, rng.normal(random.choice([-9, 0, 9]), 1, count)])
    return ("x,y,t,stroke,pressure\n" + "".join(",".join(map(repr, row)) + "\n" for row in table.tolist())).encode()


def _place(data: bytes, random: Random) -> int:
    """Mostly near an end, where headers and directories lie."""
    near = random.randrange(min(len(data), 250))
    return random.choice([near, near, len(data) - 1 - near, random.randrange(len(data))])


def _bytes_changed(data: bytes, random: Random) -> bytes:
    at, new = _place(data, random), random.choice([random.randbytes(1), random.randbytes(1), random.choice(ODD_WORDS)])
    return data[:at] + new + data[at + len(new) :]


def _cut(data: bytes, random: Random) -> bytes:
    start, end = sorted(_place(data, random) for _ in range(2))
    return random.choice([data[:end], data[:start] + data[end:], data[:end] + data[start:]])


def _swollen(data: bytes, random: Random) -> bytes:
    """With a stretch repeated up to near the limit for text, to bring out any cost that grows faster than the file."""
    at = _place(data, random)
    stretch = data[at : at + random.choice([1, 2, 10, 100])]
    return data[:at] + stretch * (9_000_000 // len(stretch)) + data[at:]


def _token_changed(data: bytes, random: Random) -> bytes:
    if not (tokens := list(re.finditer(rb"[\w.-]+", data[:20_000]))):
        return data
    token, new = random.choice(tokens[: random.choice([12, len(tokens)])]), random.choice(ODD_TEXTS).encode()
    return (
        data.replace(token[0], new, 50) if random.random() < 0.2 else data[: token.start()] + new + data[token.end() :]
    )


def _value_changed(data: bytes, random: Random) -> bytes:
    def changed(value: Any) -> Any:
        if not (value and isinstance(value, list | dict)) or random.random() < 0.2:
            return random.choice(ODD_VALUES)
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = changed(value[key])
        return value

    try:
        return json.dumps(changed(json.loads(data))).encode()
    except ValueError:
        return data


def _member_spoilt(data: bytes, random: Random) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        name = random.choice(list(files))
    except Exception:  # it is spoilt already, in any of zipfile's many ways
        return data
    if random.random() < 0.3:
        files[_token_changed(name.encode(), random).decode(errors="replace")[:999]] = files.pop(name)
    else:
        files[name] = spoilt(files[name], random)
    return _zipped(files)


def _with_right_checksums(png: bytes) -> bytes:
    """Or hardly any change would get past the first check."""
    mended, at = bytearray(png), 8
    while at + 12 <= len(png) and (end := at + 8 + int.from_bytes(png[at : at + 4])) + 4 <= len(png):
        mended[end : end + 4] = zlib.crc32(png[at + 4 : end]).to_bytes(4)
        at = end + 4
    return bytes(mended)


@cache
def _verifier(kind: Kind) -> Verifier:
    return Verifier([demo_signature(kind, 1, "genuine", 2)])


def check(data: bytes) -> None:
    for upload in Document(Upload("spoilt", data)).signatures():
        assert math.isfinite(_verifier(upload.signature.kind).verify(upload.signature).score)


def unpack(data: bytes) -> None:
    with open_source(io.BytesIO(data)) as entries:
        assert len(list(survey(entries, screen))) == len(entries)
    with open_claims(io.BytesIO(data), []):
        pass


def _spoiling(files: Callable[[], list[bytes]]) -> Callable[[Random], bytes]:
    return lambda random: spoilt(random.choice(files()), random)


TARGETS: dict[str, tuple[Callable[[Random], bytes], Callable[[bytes], object]]] = {
    "Spoilt ink": (_spoiling(inks), check),
    "Odd ink": (odd_ink, check),
    "Spoilt pictures and PDFs": (_spoiling(pictures), check),
    "Spoilt SVG, data URLs and fields": (_spoiling(drawings), check),
    "Odd pictures": (odd_picture, check),
    "Spoilt lists": (_spoiling(lists), parse_list),
    "Spoilt zips": (_spoiling(archives), unpack),
}


def outcome(read: Callable[[bytes], object], data: bytes) -> str:
    """A NaN or an overflow on the way counts as a fault too."""
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.simplefilter("error", RuntimeWarning)
            read(data)
    except InputError:
        return "Refused"
    return "Read"
