import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import siglib
from siglib.detection.upload import Upload
from siglib.io.decoding import decode
from tests.support.samples import genuine, references, signatures

INK = genuine("ink").signature
ROWS = [
    (round(x * 10), round(y * 10), round(t * 1000) + 5000, int(s))
    for x, y, t, s in zip(INK.x, INK.y, INK.time, INK.stroke, strict=True)
]
STARTS = [index == 0 or row[3] != ROWS[index - 1][3] for index, row in enumerate(ROWS)]


@pytest.fixture(scope="module")
def verifier():
    return siglib.Verifier(signatures(references("ink")))


def table(header="x,y,t,stroke", row=lambda x, y, t, s: f"{x},{y},{t},{s}", above="", end="\n"):
    return above + end.join([header, *(row(*values) for values in ROWS)]) + end


def svc(extra=""):
    lines = [f"{x} {9000 - y} {t} {int(not start)}{extra}" for (x, y, t, _), start in zip(ROWS, STARTS, strict=True)]
    return "\r\n".join([str(len(lines)), *lines, ""])


def pad_strokes():
    return [
        [{"x": x, "y": y, "time": t + 1.7e12, "pressure": 0.5} for x, y, t, s in ROWS if s == n]
        for n in set(INK.stroke)
    ]


def with_pen_flag_and_hovering():
    lines = []
    for (x, y, t, _), start in zip(ROWS, STARTS, strict=True):
        lines += [f"{x + 900},{y - 700},{t - 5},FALSE", f"{x},{y},{t},FALSE"] if start else [f"{x},{y},{t},TRUE"]
    return "\n".join(["x,y,time,Pen down", *lines])


def comma(number):
    return f"{number}".replace(".", ",")


WRITTEN_AS = {
    "csv": table(),
    "letter case and units": table(" X (px), Y (px), Time [ms], Stroke ID"),
    "columns reordered, one unknown": table("stroke,t,who,y,x", lambda x, y, t, s: f'{s},{t},"A, B",{y},{x}'),
    "semicolons, decimal commas, seconds": table(
        "x;y;time;stroke", lambda x, y, t, s: f"{comma(x / 10)};{comma(y / 10)};{comma(t / 1000)};{s}"
    ),
    "quoted decimal commas": table(row=lambda x, y, t, s: f'"{comma(x / 10)}","{comma(y / 10)}",{t},{s}'),
    "thousands separators": table(row=lambda x, y, t, s: f'"{x:,}","{y:,}","{t + 10**7:,}",{s}'),
    "title, empty rows, CRLF": table(above="Signature of 3 May,,,\r\n,,,\r\n", end="\r\n") + ",,,\r\n\r\n",
    "byte order mark and sep line": "\ufeffsep=,\n" + table(),
    "tabs in UTF-16": table().replace(",", "\t").encode("utf-16"),
    "title in Windows-1252": table(above="Unterschrift Müller\n").encode("cp1252"),
    "units on a row of their own": table("x,y,t,stroke\npx,px,ms,-"),
    "newest first": "x,y,t,stroke\n" + "\n".join(table().splitlines()[:0:-1]),
    "microseconds": table(row=lambda x, y, t, s: f"{x},{y},{t * 1000},{s}"),
    "strokes shown by gaps alone": table("x,y,t", lambda x, y, t, s: f"{x},{y},{t}"),
    "y upwards": table(row=lambda x, y, t, s: f"{x},{-y},{t},{s}"),
    "pen flag with hovering": with_pen_flag_and_hovering(),
    "svc task 1": svc(),
    "svc task 2": svc(" 1260 400 351"),
    "signature_pad 5": json.dumps([{"penColor": "black", "points": points} for points in pad_strokes()]),
    "signature_pad 2": json.dumps(pad_strokes()),
}


def read(content):
    return siglib.read(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("way", WRITTEN_AS)
def test_ink_gets_the_same_score_however_it_is_written(verifier, way):
    verdict = verifier.verify(read(WRITTEN_AS[way]))
    assert verdict.decision == "match"
    assert verdict.score == pytest.approx(verifier.verify(read(table())).score, abs=1e-3)


def test_saved_ink_loads_again_whole(public, tmp_path):
    ink = public.svc(1, 1).signature
    siglib.write(ink, tmp_path / "a.json")
    again = siglib.read(tmp_path / "a.json")
    for channel in ("x", "y", "time", "stroke", "pressure", "tilt_x", "tilt_y"):
        assert getattr(again, channel) == pytest.approx(getattr(ink, channel))
    assert again.pointer == "pen"


def test_channels_that_a_device_lacks_are_left_out():
    for way in ("svc task 1", "signature_pad 5", "csv"):
        ink = read(WRITTEN_AS[way])
        assert (ink.pressure, ink.tilt_x, ink.tilt_y) == (None, None, None)


def test_svc_button_values_and_angles():
    rows = ["0 10 0 0", "1 11 10 1", "2 12 20 3", "3 13 30 2", "4 14 40 2", "5 15 50 5"]
    ink = decode("\n".join(["6", *(f"{row} 900 600 {n}" for n, row in enumerate(rows))]).encode())
    assert ink.x.tolist() == [0, 1, 2, 4, 5]  # the point at 3 was in the air
    assert ink.stroke.tolist() == [0, 0, 0, 1, 1]
    assert ink.y[0] > ink.y[1]
    assert (ink.tilt_x[0], ink.tilt_y[0]) == pytest.approx((30, 0))


def test_mobisig_is_read_as_a_finger_with_its_strokes(public):
    upload = public.file("mobisig-5.zip", "user_0/original_01.csv")
    assert upload.signature.pointer == "touch"
    assert upload.signature.stroke[-1] + 1 == sum(
        line.split(b",")[5:7] == [b"0.0"] * 2 for line in upload.data.splitlines()
    )


@pytest.mark.parametrize(
    "stamp",
    [
        lambda n, t, s: t - 10 * (n % 17 == 5),
        lambda n, t, s: t - 19 * (n % 41 == 5),
        lambda n, t, s: t // 20 * 20,
        lambda n, t, s: t - 4000 * (n > 150),
    ],
    ids=["repeated", "backward", "coarse", "clock set back"],
)
def test_untidy_timestamps_are_normal(verifier, stamp):
    ink = read("x,y,t,stroke\n" + "\n".join(f"{x},{y},{stamp(n, t, s)},{s}" for n, (x, y, t, s) in enumerate(ROWS)))
    assert (np.diff(ink.time) >= 0).all()
    assert verifier.verify(ink).decision == "match"


def test_a_clock_that_starts_anew_with_each_stroke(public):
    document = json.loads(Upload.from_signature(public.svc(3, 7).signature, "").data)
    for stroke in document["strokes"]:
        stroke["t"] = [t - stroke["t"][0] for t in stroke["t"]]
    verifier = siglib.Verifier(public.svc(3, number).signature for number in range(1, 6))
    assert verifier.verify(read(json.dumps(document))).decision != "no match"


def test_a_one_point_stroke_is_normal(verifier):
    x, y, t, stroke = ROWS[-1]
    ink = read(table() + f"{x},{y - 100},{t + 100},{stroke + 1}\n")
    assert len(ink.strokes()[-1]) == 1
    assert verifier.verify(ink).decision == "match"


REFUSED = {
    "cut-off svc": (svc()[:900], "cut off"),
    "cut-off json": (genuine("ink").data[:900], "cut off"),
    "cut-off csv": (table() + "12,3", "cut off"),
    "no time": (table("x,y,z,stroke"), "no column named time"),
    "two times": (table("x,y,t,time"), "could both be time"),
    "a word for a number": (table() + "12,oops,9000,3\n", f"line {len(ROWS) + 2} has 'oops' for y"),
    "a spreadsheet error": (table() + "#N/A,5,9000,3\n", "'#n/a' for x"),
    "an empty cell": (table() + "12,,9000,3\n", "no value for y"),
    "decimal commas unquoted": (table(row=lambda x, y, t, s: f"{x},5,{y},5,{t},{s}"), "decimal commas"),
    "ambiguous separators": (table(row=lambda x, y, t, s: f'{x},{y},"{t - 5000:,}",{s}'), "decimal or a thousand"),
    "rounded clock": (table(row=lambda x, y, t, s: f"{x},{y},1.7E+12,{s}"), "same time"),
    "header alone": ("x,y,t\n", "blank"),
    "nothing drawn": ("[]", "blank"),
    "a dot": ('[{"points": [{"x": 5, "y": 5, "time": 0}]}]', "dot"),
    "a resting pen": (table(row=lambda x, y, t, s: f"{300 + x % 9 / 4},{100 + y % 7 / 4},{t},0"), "dot"),
    "a line": (table(row=lambda x, y, t, s: f"{t},{2 * t},{t},0"), "straight line"),
    "not finite": ('[[{"x": NaN, "y": 5, "time": 0}]]', "not a usable number"),
    "other json": ('{"a": 1}', "neither"),
    "newer format": ('{"format": "siglib-ink", "version": 2}', "newer"),
    "prose": ("Dear Sir,\nthank you.", "not an image"),
    "too many points": ("x,y,t\n" + "1,2,3\n" * 50_001, "limit is 50,000"),
    "too long": ("x,y,t\n" + "\n".join(f"{n % 97},{n % 31},{n * 10}" for n in range(7000)), "limit is 60 s"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_ink_is_refused_with_its_cause(case):
    content, cause = REFUSED[case]
    with pytest.raises(siglib.InputError, match=cause):
        read(content)


@given(
    st.sampled_from(["csv", "svc task 2", "signature_pad 5"]),
    st.floats(0, 1),
    st.text('0123456789,;.-e "{}[]\n', max_size=6),
    st.integers(0, 9),
)
def test_damaged_ink_gets_a_finite_score_or_a_message(verifier, way, place, junk, lost):
    text = WRITTEN_AS[way]
    cut = int(place * len(text))
    try:
        ink = read(text[:cut] + junk + text[cut + lost :])
    except siglib.InputError:
        return
    assert np.isfinite(verifier.verify(ink).score)


@given(st.floats(0.01, 100), st.floats(-500, 500))
def test_size_and_place_do_not_change_the_score(verifier, zoom, shift):
    moved = replace(INK, x=(INK.x + shift) * zoom, y=(INK.y - shift) * zoom)
    assert verifier.verify(moved).score == pytest.approx(verifier.verify(INK).score, abs=1e-3)
