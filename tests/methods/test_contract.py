import pytest

from siglib.methods import METHODS, method_named
from tests.support.lab import assert_units


@pytest.mark.parametrize("name", METHODS)
def test_every_metric_that_a_method_describes_has_the_right_unit(name):
    """Also those that only a long run gives. The tests that make a run check its own."""
    method = method_named(name)
    assert method.name == name
    assert method.metric_units.keys() <= method.metric_help.keys()
    assert_units(name, dict.fromkeys([*method.metric_help, "training_seconds"], 0.25))


def test_a_setting_has_one_type_in_every_method():
    """Runs of all methods share the columns of one exported table."""
    texts = {}
    for name in METHODS:
        for key, value in method_named(name).settings().model_dump().items():
            assert texts.setdefault(key, isinstance(value, str)) == isinstance(value, str), key
