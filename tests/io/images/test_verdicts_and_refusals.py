import struct
import zlib

import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

import siglib
from tests.support.samples import forged, genuine, picture, references, saved, signatures


def ink_as_alpha(image, colour):
    darkness = (np.median(image) - np.asarray(image)).clip(0) * 255 / np.median(image)
    layer = Image.new("RGBA", image.size, colour)
    layer.putalpha(Image.fromarray(darkness.astype(np.uint8)))
    return layer


def turned_with_exif(image, format):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(image.transpose(Image.Transpose.ROTATE_90), format, exif=exif.tobytes(), quality=95)


def on_desk_in_shadow(image):
    paper = np.pad(image, 60, constant_values=int(np.median(image)))
    return Image.fromarray(np.pad(paper * np.linspace(1, 0.6, paper.shape[1]), 250, constant_values=50).astype("u1"))


def with_specks_far_away(image):
    page = ImageOps.expand(image, 1100, int(np.median(image)))
    for corner in ((40, 60), (2300, 200), (300, 2200)):
        ImageDraw.Draw(page).circle(corner, 3, fill=30)
    return page


def on_grained_desk(image):
    sheet = (
        ImageOps.expand(image, 80, int(np.median(image))).convert("LA").rotate(2, Image.Resampling.BICUBIC, expand=True)
    )
    grain = np.random.default_rng(0).normal(120, 25, (250, 6)).astype("u1")
    desk = Image.fromarray(grain).resize((sheet.width + 400, sheet.height + 400))
    desk.paste(sheet.convert("L"), (200, 200), sheet)
    return desk


def on_a_line(image):
    page = ImageOps.expand(image, 50, int(np.median(image)))
    ImageDraw.Draw(page).line((10, page.height * 0.58, page.width - 10, page.height * 0.59), 70, 2)
    return page


def with_punch_holes(image):
    page = ImageOps.expand(image, 600, int(np.median(image)))
    for height in (400, 1000):
        ImageDraw.Draw(page).circle((90, height), 30, 20)
    return page


def in_rounded_frame(image):
    page = ImageOps.expand(image, 60, int(np.median(image)))
    ImageDraw.Draw(page).rounded_rectangle((15, 15, page.width - 15, page.height - 15), 12, outline=60, width=2)
    return page


def sixteen_bit(image):
    return Image.fromarray(np.asarray(image).astype(np.uint16) * 257)


def resized(image, zoom):
    return image.resize((round(image.width * zoom), round(image.height * zoom)), Image.Resampling.LANCZOS)


SAVED_AS = {
    "jpeg": lambda image: saved(image.convert("RGB"), "JPEG", quality=80),
    "tiff": lambda image: saved(image, "TIFF", compression="tiff_lzw"),
    "bmp": lambda image: saved(image.convert("RGB"), "BMP"),
    "webp": lambda image: saved(image.convert("RGB"), "WEBP", quality=85),
    "heic": lambda image: saved(image.convert("RGB"), "HEIF", quality=80),
    "palette": lambda image: saved(image.convert("RGB").quantize(16)),
    "cmyk jpeg": lambda image: saved(image.convert("CMYK"), "JPEG", quality=90),
    "cmyk tiff": lambda image: saved(image.convert("CMYK"), "TIFF"),
    "1-bit fax": lambda image: saved(image.point(lambda v: 255 * (v > 205), "1"), "TIFF", compression="group4"),
    "1-bit dithered": lambda image: saved(image.convert("1")),
    "16-bit png": lambda image: saved(sixteen_bit(image)),
    "16-bit tiff": lambda image: saved(sixteen_bit(image), "TIFF"),
    "transparent black": lambda image: saved(ink_as_alpha(image, "black")),
    "transparent, white ink": lambda image: saved(ink_as_alpha(image, "white")),
    "transparent margin": lambda image: saved(ImageOps.expand(image.convert("RGBA"), 300, (0, 0, 0, 0))),
    "exif jpeg": lambda image: turned_with_exif(image, "JPEG"),
    "exif png": lambda image: turned_with_exif(image, "PNG"),
    "exif heic": lambda image: turned_with_exif(image, "HEIF"),
    "light on dark": lambda image: saved(ImageOps.invert(image)),
    "blue on cream": lambda image: saved(ImageOps.colorize(image, "#1c2f9e", "#f6efd8")),
    "white margins": lambda image: saved(ImageOps.expand(image, (900, 40, 100, 1200), 255)),
    "black margins": lambda image: saved(ImageOps.expand(image, 80, 0)),
    "thin black frame": lambda image: saved(ImageOps.expand(ImageOps.expand(image, 20, 245), 3, 0)),
    "rounded frame": lambda image: saved(in_rounded_frame(image), "JPEG"),
    "specks far away": lambda image: saved(with_specks_far_away(image), compress_level=1),
    "on a desk, in shadow": lambda image: saved(on_desk_in_shadow(image)),
    "on a grained desk": lambda image: saved(on_grained_desk(image), "JPEG"),
    "signed on a line": lambda image: saved(on_a_line(image)),
    "punch holes": lambda image: saved(with_punch_holes(image)),
    "half size": lambda image: saved(resized(image, 0.5)),
    "five times the size": lambda image: saved(resized(image, 5), "JPEG"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_real_signature_gets_the_same_verdict_however_it_is_saved(public, way):
    verifier = siglib.Verifier(public.cedar(3, number).signature for number in range(1, 6))
    for upload, decision in [
        (public.cedar(3, 6), "match"),
        (public.cedar(3, 1, forged=True), "no match"),
        (public.cedar(3, 2), "copy"),
    ]:
        clean, verdict = verifier.verify(upload.signature), verifier.verify(siglib.read(SAVED_AS[way](picture(upload))))
        assert clean.decision == verdict.decision == decision
        slack = 0.9 if way.startswith("1-bit") else 0.6  # one bit loses the greys that the matcher reads
        assert decision == "copy" or verdict.score == pytest.approx(clean.score, abs=slack)


def test_the_content_decides_the_format_whatever_the_name(tmp_path):
    verifier = siglib.Verifier(signatures(references("scan")))
    for name in ("署名 ü.PNG", "really-a-png.JPG", "no extension"):
        (tmp_path / name).write_bytes(forged("scan").data)
        assert verifier.verify(siglib.read(tmp_path / name)).score == verifier.verify(forged("scan").signature).score


def drawn(draw):
    image = Image.new("L", (800, 400), 250)
    draw(ImageDraw.Draw(image))
    return saved(image)


def png_claiming(width, height):
    data = saved(Image.new("1", (8, 8)))
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


NOT_SIGNATURES = {
    "white page": (lambda: drawn(lambda draw: None), "blank"),
    "black page": (lambda: saved(Image.new("L", (500, 300))), "blank"),
    "empty canvas": (lambda: saved(Image.new("RGBA", (500, 300))), "blank"),
    "grainy page": (
        lambda: saved(Image.fromarray(np.random.default_rng(0).normal(220, 5, (400, 600)).astype("u1"))),
        "blank",
    ),
    **{f"dot of {r}": (lambda r=r: drawn(lambda draw: draw.circle((300, 200), r, 0)), "dot") for r in (2, 8, 14, 60)},
    "line": (lambda: drawn(lambda draw: draw.line((50, 300, 700, 120), 0, 3)), "straight line"),
    "one pixel": (lambda: saved(Image.new("L", (1, 1))), "too small"),
    **{
        name: (lambda name=name: saved(Image.fromarray(getattr(skimage.data, name)())), "photo")
        for name in ("astronaut", "camera", "coffee", "coins", "brick", "moon", "rocket")
    },
    "empty file": (lambda: b"", "empty"),
    "two pages": (
        lambda: saved(picture(genuine("scan")), "TIFF", save_all=True, append_images=[picture(forged("scan"))]),
        "pages",
    ),
    "just too large": (lambda: png_claiming(8000, 7000), "50 megapixels"),
    "far too large": (lambda: png_claiming(90_000, 90_000), "50 megapixels"),
}


@pytest.mark.parametrize("case", NOT_SIGNATURES)
def test_what_is_no_signature_is_refused_with_its_cause(case, tmp_path):
    make, cause = NOT_SIGNATURES[case]
    (tmp_path / "f.png").write_bytes(make())
    with pytest.raises(siglib.InputError, match=f"^f.png: .*{cause}"):
        siglib.read(tmp_path / "f.png")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "BMP", "WEBP", "HEIF"])
@pytest.mark.parametrize("share", [0.002, 0.3, 0.9])
def test_a_cut_off_image_is_refused(format, share):
    data = saved(picture(genuine("scan")).convert("RGB"), format)
    with pytest.raises(siglib.InputError, match="cut off"):
        siglib.read(data[: max(12, int(len(data) * share))])


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "absent.png", tmp_path):
        with pytest.raises(siglib.InputError, match="cannot be opened"):
            siglib.read(path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(5_000_000_000)
    with pytest.raises(siglib.InputError, match="limit is 100 MB"):
        siglib.read(tmp_path / "huge.png")


@given(
    st.integers(1, 300),
    st.integers(1, 1500),
    st.lists(st.tuples(st.integers(0, 300), st.integers(0, 300)), max_size=8),
    st.integers(1, 30),
)
def test_any_doodle_gets_a_finite_score_or_a_message(height, width, corners, pen):
    image = Image.new("L", (width, height), 255)
    if corners:
        ImageDraw.Draw(image).line(corners, 0, pen)
    try:
        doodle = siglib.read(saved(image))
    except siglib.InputError:
        return
    assert np.isfinite(siglib.Verifier([genuine("scan").signature]).verify(doodle).score)
