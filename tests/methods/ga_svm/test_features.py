from dataclasses import replace

import numpy as np
import pytest

from siglib.errors import InputError
from siglib.io.ink.points import tilt_from_angles
from siglib.methods.ga_svm.features import GROUPS, LENGTHS, NAMES, PRESSURE, SPEEDS, TILT, dynamic_features
from siglib.signature import Ink, Scan
from siglib.synthetic import sign

# Three strokes of straight legs, as (seconds, x, y) with y up. Between them the pen is in the air for 0.2 and 0.1 s.
STROKES = [
    [(0.0, 20, 30), (2.0, 80, 110), (3.0, 200, 60)],
    [(3.2, 150, 90), (6.2, 0, 10)],
    [(6.3, 40, 0), (10.3, 10, 40)],
]
SECONDS = np.array([2, 1, 3, 4])  # of each leg
VX, VY = np.array([30, 120, -50, -7.5]), np.array([40, -50, -80 / 3, 10])
SPEED = np.array([50, 130, 170 / 3, 12.5])
WIDTH, HEIGHT, STROKES_X, STROKES_Y, INK_LENGTH = 200, 110, 180 + 150 + 30, 80 + 80 + 40, 100 + 130 + 170 + 50


def over_time(values):
    return np.average(values, weights=SECONDS)


def deviation_along(middles, spans):
    middles, spans = np.array(middles), np.array(spans)
    return np.sqrt(over_time(middles**2 + spans**2 / 12) - over_time(middles) ** 2)


def ramp(low, high):
    return [(low + high) / 2, high, low, np.sqrt((low**2 + low * high + high**2) / 3)]


MEAN_X, MEAN_Y = over_time([50, 140, 75, 25]), over_time([70, 85, 50, 20])
STD_X, STD_Y = (
    deviation_along([50, 140, 75, 25], [60, 120, 150, 30]),
    deviation_along([70, 85, 50, 20], [80, 50, 80, 40]),
)
RMS_SPEED = np.sqrt(over_time(SPEED**2))
KNOWN = {
    1: HEIGHT / WIDTH,
    2: (INK_LENGTH + np.hypot(50, 30) + np.hypot(40, 10)) / WIDTH,
    3: MEAN_X,
    4: MEAN_Y,
    5: MEAN_X / (WIDTH - MEAN_X),
    6: (HEIGHT - MEAN_Y) / MEAN_Y,
    **{7: 0.2, 8: 0.4, 9: 0.3, 10: 0.1},
    **{11: 10.3, 12: 10, 13: 10 / 10.3},
    **{14: RMS_SPEED, 16: 130 - RMS_SPEED},
    **{17: 300, 18: 700, 19: 600, 20: 400},
    **{21: 3.2 / 10.3, 22: 0.3, 23: 0.6, 24: 0.2, 25: 0.6, 26: 0.62},
    **{27: 0.02, 28: 0.01, 29: 0.01, 30: 0.02},
    **{31: 0.7, 32: 0.3, 33: 0.4, 34: 0.6},
    39: np.sqrt(over_time(VX**2) - over_time(VX) ** 2),
    40: np.sqrt(over_time(VY**2) - over_time(VY) ** 2),
    **{41: 45 / 120, 42: 45 / 40, 43: 45 / 130},
    **{45: 3, 46: 1, 47: 2, 48: STD_Y / STROKES_Y, 49: STD_X / STROKES_X, 50: 1, 51: 1},
    **{52: -190 / STROKES_X, 53: 20 / STROKES_X, 58: 10 / STROKES_X, 59: -180 / STROKES_X},
    **{54: 40 / STROKES_Y, 55: 30 / STROKES_Y, 56: -70 / STROKES_Y, 57: -80 / STROKES_Y},
    **{60: INK_LENGTH / WIDTH, 61: INK_LENGTH / HEIGHT, 62: STD_X / WIDTH, 63: STD_Y / HEIGHT},
    **dict(enumerate([*ramp(60, 200), *ramp(20, 80), *ramp(100, 900)], start=64)),
}
# Straight legs have no single fastest moment, and their corners no speed. So these take an ellipse, drawn in 4 s.
LEAN = np.cos(2 * np.pi * 0.15)  # of the phase between x and y
ON_A_CURVE = {15: np.pi / 2 * (1 - np.sqrt(1 - LEAN)), 35: 0.65, 36: 0.15, 37: 0.8, 38: 0.3, 44: LEAN / 2 / (1 + LEAN)}


def drawn(strokes, rate=200):
    parts = []
    for index, corners in enumerate(strokes):
        times, xs, ys = np.array(corners, float).T
        time = np.linspace(times[0], times[-1], round((times[-1] - times[0]) * rate) + 1)
        parts.append([np.interp(time, times, xs), -np.interp(time, times, ys), time, np.full(len(time), index)])
    x, y, time, stroke = np.concatenate(parts, axis=1)
    return Ink(x, y, time, stroke.astype(int))


def three_strokes(rate=200):
    ink = drawn(STROKES, rate)
    rising = np.linspace(0, 1, len(ink.x))
    tilt_x, tilt_y = tilt_from_angles(60 + 140 * rising, 20 + 60 * rising)
    return replace(ink, pressure=100 + 800 * rising, tilt_x=tilt_x, tilt_y=tilt_y)


def test_there_are_75_features_in_the_papers_six_groups():
    assert [len(names) for names in GROUPS.values()] == [10, 10, 18, 6, 19, 12]
    assert len(set(NAMES)) == 75
    assert sorted(KNOWN | ON_A_CURVE) == list(range(1, 76))


@pytest.mark.parametrize("number", sorted(KNOWN), ids=lambda number: f"{number} {NAMES[number - 1]}")
def test_a_feature_of_straight_strokes(number):
    assert dynamic_features(three_strokes())[number - 1] == pytest.approx(KNOWN[number], rel=0.02)


@pytest.mark.parametrize("number", sorted(ON_A_CURVE), ids=lambda number: f"{number} {NAMES[number - 1]}")
def test_a_feature_of_a_curve(number):
    share = np.linspace(0, 1, 801)
    x, y = np.sin(2 * np.pi * (share - 0.3)), np.sin(2 * np.pi * (share - 0.15))
    assert dynamic_features(Ink(x, -y, 4 * share, np.zeros(801, int)))[number - 1] == pytest.approx(
        ON_A_CURVE[number], abs=0.005
    )


def test_turns_and_peaks_are_counted_on_their_own_axes():
    share = np.linspace(0, 1, 801)
    features = dynamic_features(Ink(np.sin(6 * np.pi * share), -np.sin(10 * np.pi * share), 4 * share, 0 * share))
    assert features[[45, 46, 49, 50]].tolist() == [6, 10, 3, 5]


def test_jitter_is_no_turn():
    ink = drawn([[(0, 0, 0), (2, 400, 0), (4, 400, 400)]])
    shaky = replace(ink, y=ink.y + np.random.default_rng(0).normal(0, 0.02, len(ink.y)))
    assert dynamic_features(shaky)[46] == 0


def test_with_one_stroke_its_end_stands_in_for_the_second():
    features = dynamic_features(drawn(STROKES[:1]))
    assert features[[20, 25, 26, 27, 28, 29, 44]] == pytest.approx([1, 1, 0, 0, 0, 0, 1])


def test_azimuth_does_not_leap_at_north():
    ink = drawn(STROKES[:1])
    tilt_x, tilt_y = tilt_from_angles(np.linspace(330, 370, len(ink.x)), 50)
    assert dynamic_features(replace(ink, tilt_x=tilt_x, tilt_y=tilt_y))[63:66] == pytest.approx([350, 370, 330])


def test_only_the_features_of_a_missing_channel_are_missing():
    ink = three_strokes()
    assert np.array_equal(np.isnan(dynamic_features(replace(ink, tilt_x=None, tilt_y=None))), TILT)
    assert np.array_equal(np.isnan(dynamic_features(replace(ink, pressure=None))), PRESSURE)


def test_only_lengths_and_speeds_have_a_unit_and_none_has_a_position():
    ink = sign(1, 1)
    moved = dynamic_features(replace(ink, x=4 * ink.x + 1024, y=4 * ink.y - 512))
    assert moved / np.where(LENGTHS | SPEEDS, 4, 1) == pytest.approx(dynamic_features(ink), rel=1e-4, nan_ok=True)


@pytest.mark.parametrize("end", [(100, 0), (0, 100), (-100, 0)])
def test_a_straight_line_has_finite_features(end):
    assert np.isfinite(dynamic_features(drawn([[(0, 0, 0), (1, *end)]]))[:63]).all()


def test_what_is_no_writing_is_refused():
    with pytest.raises(InputError, match="never moves"):
        dynamic_features(drawn([[(0, 5, 5), (1, 5, 5)], [(1.2, 9, 9), (2, 9, 9)]]))
    with pytest.raises(InputError, match="picture"):
        dynamic_features(Scan(np.zeros((9, 9), np.uint8)))
