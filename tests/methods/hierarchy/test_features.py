import cv2
import numpy as np
import pytest

from siglib.detection.screening import cropped
from siglib.errors import InputError
from siglib.methods.hierarchy.features import (
    COLUMNS,
    FEATURES,
    ROWS,
    STEPS,
    direction_map,
    in_scan_pixels,
    logarithms,
    measure,
    scale_invariant,
    static_features,
)
from siglib.methods.hierarchy.preprocessing import WORKING_SIZE, preprocess
from siglib.signature import Scan

NAMES = [feature.name for feature in FEATURES]
ZIGZAG = [(20, 150), (90, 30), (160, 150), (230, 60), (380, 120)]


def lines(*paths):
    picture = np.zeros((200, 200), np.uint8)
    cv2.polylines(picture, [np.array(path) + 7 for path in paths], False, 1)
    return picture.astype(bool)


def scan(zoom=1, thickness=4, paper=240, margin=0):
    pixels = np.full((180 * zoom, 400 * zoom), paper, np.uint8)
    cv2.polylines(pixels, [np.array(ZIGZAG) * zoom], False, 30, thickness)
    return Scan(np.pad(pixels, margin, constant_values=paper))


SHAPES = {
    "T": lines([(0, 0), (80, 0)], [(40, 0), (40, 60)]),  # 81 pixels across, and 60 more below the middle one
    "L": lines([(0, 0), (0, 40), (60, 40)]),  # 40 pixels above a row of 61
    "rising": lines([(0, 50), (50, 0)]),
    "falling": lines([(0, 0), (100, 58)]),  # 30 degrees
    "V": lines([(0, 0), (50, 50), (100, 0)]),
    "dash": lines([(0, 0), (100, 0)]),
    "grid": lines(*([(x, 0), (x, 90)] for x in (20, 50, 80)), *([(0, y), (100, y)] for y in (30, 60))),
    "frame": lines([(0, 0), (80, 0), (80, 40), (0, 40), (0, 0)]),
}
SMOOTHED_PEAK = 1 / (3 * np.sqrt(2 * np.pi))  # of a Gaussian of deviation 3
KNOWN = [
    ("Width", "T", 81),
    ("Height", "T", 61),
    ("Left-right", "rising", 50 * np.sqrt(2)),
    ("Left-right", "V", 100),
    ("Top-bottom", "L", 50),  # from the top of the stem to the middle of the foot
    ("Area", "T", 81 * 61),
    ("Aspect ratio", "T", 81 / 61),
    ("Signature area", "frame", 81 * 41),
    ("Signature area", "L", 101),
    ("Width/area", "T", 81 / (80 * 60 / 2)),
    ("Horizontal maximum", "dash", 101 * SMOOTHED_PEAK),
    ("Vertical maximum", "T", 1 + 60 * SMOOTHED_PEAK),
    ("Horizontal peaks", "grid", 2),
    ("Vertical peaks", "grid", 3),
    ("Top heaviness", "T", (81 + sum(range(2, 62))) / 141),  # the median y is 1
    ("Horizontal dispersion", "L", (40 + sum(range(1, 62))) / 101 / 11),
    ("Number", "T", 141),
    ("Edge points", "T", 3),
    ("Edge points", "frame", 0),
    ("Cross points", "grid", 6),
    ("Cross points", "T", 1),
    ("Cross points", "V", 0),
    ("Mask feature", "rising", 50),
    ("Mask feature", "falling", 0),
    ("Sum of x", "T", 141 * 41),
    ("Sum of y", "T", 81 + sum(range(2, 62))),
    ("Horizontal centre", "L", (40 + sum(range(1, 62))) / 101),
    ("Vertical centre", "frame", 21),
    ("Inclination", "rising", 45),
    ("Inclination", "falling", -30.1),
    ("Baseline slant", "falling", -30),
    ("Baseline slant", "L", 0),
    ("Curvature", "V", 100 * np.sqrt(2) / 101),
    ("Curvature", "dash", 100 / 101),
]


@pytest.mark.parametrize(("name", "shape", "expected"), KNOWN)
def test_a_feature_on_a_shape_with_a_known_answer(name, shape, expected):
    assert measure(SHAPES[shape])[NAMES.index(name)] == pytest.approx(expected, rel=0.003)


def test_the_features_are_those_of_the_papers_table_and_all_are_tested():
    groups = [feature.group for feature in FEATURES]
    assert [groups.count(group) for group in dict.fromkeys(groups)] == [8, 6, 4, 4, 3]
    assert {name for name, _, _ in KNOWN} == set(NAMES)


@pytest.mark.parametrize("path", [[(5, 5), (5, 5)], [(0, 0), (0, 90)], [(0, 0), (90, 0)]])
def test_a_dot_or_a_straight_line_has_finite_features(path):
    assert np.isfinite(logarithms(measure(lines(path)))).all()


def test_directions_are_counted_where_the_line_takes_them():
    shares = direction_map(SHAPES["V"]).reshape(len(STEPS), COLUMNS, ROWS) ** 2
    falling, rising = (shares[STEPS.index(step)].sum(axis=1) for step in ((1, 1), (1, -1)))
    assert shares[[STEPS.index((0, 1)), STEPS.index((1, 0))]].sum() == 0
    assert falling[0] > 100 * falling[-1]
    assert rising[-1] > 100 * rising[0]


def test_the_steps_turn_a_speckled_thick_stroke_into_one_thin_line():
    pixels = scan(thickness=9).pixels
    pixels[np.random.default_rng(0).random(pixels.shape) < 0.002] = 90
    steps = preprocess(pixels)
    values = dict(zip(NAMES, measure(steps.skeleton), strict=True))
    assert cv2.connectedComponents(steps.binary.view(np.uint8))[0] == 2
    assert steps.binary.sum() > 6 * steps.skeleton.sum()
    length = np.hypot(*np.diff(ZIGZAG, axis=0).T).sum()
    assert values["Curvature"] == pytest.approx(length / 360, rel=0.1)


@pytest.mark.parametrize(
    ("other", "zoom"),
    [
        (scan(paper=170), 1),
        (Scan(~scan().pixels), 1),
        (Scan((scan().pixels * np.linspace(0.6, 1, 400)).astype(np.uint8)), 1),
        (scan(margin=700), 1),
        (scan(zoom=3, thickness=12), 3),
        (scan(zoom=3, thickness=2), 3),
    ],
    ids=["grey paper", "light on dark", "shadow", "page", "resolution", "fine pen"],
)
def test_only_the_sizes_follow_the_resolution_and_nothing_follows_the_paper(other, zoom):
    steady = [NAMES.index(name) for name in ("Width", "Height", "Number", "Horizontal centre", "Curvature")]
    plain, described = static_features(scan()), static_features(other)
    assert scale_invariant(described)[steady] == pytest.approx(scale_invariant(plain)[steady], rel=0.05)
    assert scale_invariant(described)[0] < WORKING_SIZE
    assert in_scan_pixels(described)[0] == pytest.approx(360 * zoom, rel=0.02)


def test_a_blank_picture_is_refused():
    with pytest.raises(InputError, match="blank"):
        preprocess(np.full((100, 300), 250, np.uint8))


def test_the_crop_that_identify_keeps_has_the_features_of_the_scan_trained_on(public):
    scans = [public.cedar(writer, number).signature for writer in (3, 14, 25) for number in range(1, 7)]
    whole, kept = (
        logarithms(scale_invariant(np.array([static_features(each) for each in group])))
        for group in (scans, map(cropped, scans))
    )
    within_writers = np.sqrt(whole.reshape(3, 6, -1).var(axis=1, ddof=1).mean(axis=0))
    assert np.sqrt(np.mean(((kept - whole) / within_writers) ** 2)) < 0.4
