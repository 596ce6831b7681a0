"""Pictures in any format, with any tags, and wrapped in any text."""

import base64
import io
import json
import struct
import subprocess
import zlib
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin, TiffImagePlugin

import siglib
from siglib.io.decoding import EXTENSIONS, count_pages, decode, decode_page
from tests.support.samples import forged, genuine, picture, references, saved, signatures

GREY = picture(genuine("scan"))
PNG = saved(GREY)
BASE64 = base64.b64encode(PNG).decode()


def differs_by(data, image=GREY):
    pixels = decode(data).pixels
    assert pixels.shape == pytest.approx(image.size[::-1], abs=2)
    return np.abs(np.asarray(Image.fromarray(pixels).resize(image.size), int) - np.asarray(image)).mean()


@pytest.mark.parametrize("extension", ["gif", "avif", "jp2", "pgm", "pcx", "tga", "sgi", "qoi", "dds", "dib"])
def test_any_still_image_is_read(extension):
    assert extension in EXTENSIONS
    image = GREY.convert("RGB") if extension == "qoi" else GREY
    assert differs_by(saved(image, Image.registered_extensions()[f".{extension}"])) < 2


def test_nothing_is_read_that_needs_another_program(monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("a program was started"))
    with pytest.raises(siglib.InputError, match="PostScript"):
        decode(saved(GREY, "EPS"))


def test_an_animation_is_not_judged_by_its_first_frame():
    with pytest.raises(siglib.InputError, match="animation"):
        decode(saved(GREY, "GIF", save_all=True, append_images=[picture(forged("scan"))]))


def exif(**tags):
    made = Image.Exif()
    made.update({getattr(Image.ExifTags.Base, name): value for name, value in tags.items()})
    return made


def with_ratio(image, across, down):
    png, chunk = saved(image), b"pHYs" + struct.pack(">IIB", across, down, 0)
    return png[:33] + struct.pack(">I", 9) + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:]


def gif_with_ratio(image, across, down):
    data = bytearray(saved(image, "GIF"))
    data[12] = round(64 * down / across) - 15
    return bytes(data)


def on_its_side(image, format, across, down):
    turned = image.transpose(Image.Transpose.ROTATE_90)
    return saved(turned, format, dpi=(down, across), exif=exif(Orientation=6))


STATED_IN = {
    **{form: lambda image, *dpi, form=form: saved(image, form, dpi=dpi) for form in ("PNG", "TIFF", "BMP", "JPEG")},
    "palette": lambda image, *dpi: saved(image.convert("P"), dpi=dpi),
    "PNG without a unit": with_ratio,
    "TIFF without a unit": lambda image, x, y: saved(image, "TIFF", resolution_unit=1, x_resolution=x, y_resolution=y),
    "JPEG's EXIF": lambda image, x, y: saved(image, "JPEG", exif=exif(XResolution=x, YResolution=y, ResolutionUnit=2)),
    "WebP's EXIF": lambda image, x, y: saved(image, "WEBP", exif=exif(XResolution=x, YResolution=y)),
    "GIF": gif_with_ratio,
    **{
        f"{form} on its side": lambda image, *dpi, form=form: on_its_side(image, form, *dpi)
        for form in ("JPEG", "TIFF", "PNG")
    },
}


@pytest.mark.parametrize("way", STATED_IN)
@pytest.mark.parametrize("dpi", [(200, 100), (200, 400), (300, 200)], ids=str)
def test_pixels_are_made_square(way, dpi):
    squeezed = GREY.resize([round(side * one / max(dpi)) for side, one in zip(GREY.size, dpi, strict=True)])
    data = STATED_IN[way](squeezed, *dpi)
    if way == "GIF":  # which counts in 64ths
        assert decode(data).pixels.shape == pytest.approx(GREY.size[::-1], rel=0.01)
    else:
        assert differs_by(data) < 4


def test_a_stretched_picture_keeps_its_colours():
    scan = decode(saved(ImageOps.colorize(GREY, "blue", "white"), "JPEG", dpi=(204, 391)))
    assert scan.colour.shape == (*scan.pixels.shape, 3)


@pytest.mark.parametrize("dpi", [(0, 0), (72, 0), (300, 1), (300, 299)], ids=str)
def test_a_senseless_resolution_stretches_nothing(dpi):
    assert differs_by(saved(GREY, dpi=dpi)) == 0


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("tag", [0x010F, 0x011A, 0x011B, 0x0128, 0x8769, 0x8825], ids=hex)
def test_a_mistyped_exif_tag_does_not_matter(tag, form):
    small = GREY.reduce(4)
    for kind, count, value in [(2, 3, b"72\0\0"), (2, 2, b"7\0\0\0"), (7, 1, b"H\0\0\0"), (11, 1, b"\0\0\x90B")]:
        entries = {0x0112: (3, 1, b"\6\0\0\0"), 0x0128: (3, 1, b"\2\0\0\0"), tag: (kind, count, value)}
        table = b"".join(struct.pack("<HHI4s", key, *entry) for key, entry in sorted(entries.items()))
        block = b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(entries)) + table + bytes(4)
        assert differs_by(saved(small.transpose(Image.Transpose.ROTATE_90), form, exif=block), small) < 4


def tiff_of(*frames):
    with TiffImagePlugin.AppendingTiffWriter(file := io.BytesIO()) as writer:
        for image, subfile_type in frames:
            image.save(writer, "TIFF", tiffinfo={254: subfile_type})
            writer.newFrame()
        return file.getvalue()


def test_a_thumbnail_is_no_page():
    page, marked, unmarked = (GREY, 0), (GREY.reduce(2), 1), (GREY.reduce(5), 0)
    for frames in [(page, marked), (marked, page), (page, unmarked)]:
        assert differs_by(tiff_of(*frames)) == 0
    other = picture(forged("scan"))
    two = tiff_of(page, marked, (other, 2), marked)
    assert count_pages(two) == 2
    assert (decode_page(two, 2).pixels == np.asarray(other)).all()


@pytest.mark.parametrize("packed", [True, False])
def test_a_png_with_much_xmp_is_read(packed):
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", "<rdf:li>xmp.did:0123456789</rdf:li>" * 100_000, zip=packed)
    info.add_text("siglib-lifted", "true")
    data = saved(GREY, pnginfo=info)
    assert differs_by(data) == 0
    assert decode(data).lifted


AS_TEXT = {
    "data URL": f"data:image/png;base64,{BASE64}\r\n",
    "in quotes": f'"data:image/png;base64,{BASE64}"',
    "in lines": "data:image/png;base64," + base64.encodebytes(PNG).decode(),
    "through a form": "data:image/png;base64," + BASE64.replace("+", " ").rstrip("="),
    "percent-encoded": "data:image/png," + quote(PNG),
    "bare": BASE64,
    "in JSON": json.dumps({"id": 7, "signature": f"data:image/png;base64,{BASE64}"}).replace("/", "\\/"),
}


@pytest.mark.parametrize("way", AS_TEXT)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_data_url_is_the_picture_inside(way, encoding):
    assert differs_by(AS_TEXT[way].encode(encoding)) == 0


def test_a_cut_off_data_url_is_refused():
    for length in range(2000, 2004):
        with pytest.raises(siglib.InputError, match="cut off"):
            decode(AS_TEXT["data URL"][:length].encode())


def svg(body, attributes='xmlns="http://www.w3.org/2000/svg" width="700" height="300"'):
    return f'<svg xmlns:xlink="http://www.w3.org/1999/xlink" {attributes}>{body}</svg>'.encode()


def lines(upload, colour="black"):
    ink = upload.signature
    points = (ink.points - ink.points.min(axis=0)) * (260 / np.ptp(ink.points, axis=0) * [2.5, 1]).min() + 20
    drawn = (" ".join(f"{x:.1f},{y:.1f}" for x, y in points[stroke]) for stroke in ink.strokes())
    return "".join(f'<polyline points="{one}" fill="none" stroke="{colour}" stroke-width="3"/>' for one in drawn)


def test_an_svg_is_judged_as_its_picture():
    verifier = siglib.Verifier(signatures(references("scan")))
    pasted = siglib.read(svg(f'<image width="700" height="300" xlink:href="data:image/png;base64,{BASE64}"/>'))
    assert verifier.verify(pasted).score == pytest.approx(verifier.verify(siglib.read(PNG)).score, abs=0.1)
    drawn = siglib.Verifier(siglib.read(svg(lines(upload))) for upload in references("ink"))
    for data in [
        svg(lines(genuine("ink"))),
        svg(lines(genuine("ink"), "white"), 'viewBox="0 0 700 300" width="100%"'),
        svg(lines(genuine("ink")), 'viewBox="0 0 700 300" width="7000cm" height="3000cm"'),
        b"image/svg+xml;base64," + base64.b64encode(svg(lines(genuine("ink")))),
    ]:
        assert drawn.verify(siglib.read(data)).decision == "match"


def test_an_svg_loads_nothing_outside_itself(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "other.png").write_bytes(PNG)
    own = lines(genuine("ink"))
    for link in ("other.png", path, path.as_uri()):
        for key in ("href", "xlink:href"):
            linking = svg(f'<image width="700" height="300" {key}="{link}"/>{own}')
            assert (decode(linking).pixels == decode(svg(own)).pixels).all()
    nested = base64.b64encode(svg(f'<image width="700" height="300" href="{path}"/>{own}')).decode()
    outer = decode(svg(f'<image width="700" height="300" href="data:image/svg+xml;base64,{nested}"/>'))
    assert np.abs(outer.pixels.astype(int) - decode(svg(own)).pixels).mean() < 1
    (tmp_path / "part.xml").write_text(own)
    with pytest.raises(siglib.InputError, match="entity"):
        decode(b'<!DOCTYPE svg [<!ENTITY part SYSTEM "part.xml">]>' + svg("&part;"))


SWOLLEN = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(9))
BAD_MARKUP = {
    "cut off": svg(lines(genuine("ink")))[:900],
    "cannot be drawn": svg(f'<path id="g0" d="M0 0L9 9"/>{SWOLLEN}'),
    "deep": svg("<g>" * 5000 + "</g>" * 5000),
    "blank": svg(""),
    "neither SVG nor InkML": b"<html><p>Hello</p></html>",
}


def test_an_svg_that_would_take_minutes_is_stopped(monkeypatch):
    monkeypatch.setattr("siglib.io.images.svg.MAX_SECONDS", 0.3)
    with pytest.raises(siglib.InputError, match="draws too much"):
        decode(svg('<path d="M0 0L700 300" stroke="#000" stroke-dasharray="0.001"/>' * 5000))


@pytest.mark.parametrize("cause", BAD_MARKUP)
def test_bad_markup_is_refused_with_its_cause(cause):
    with pytest.raises(siglib.InputError, match=cause):
        siglib.read(BAD_MARKUP[cause])
