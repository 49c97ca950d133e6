"""The command table, and what is made from it."""

import math
import re
import tomllib

import pytest

import fishplate.client
from fishplate.protocol import VERSION
from fishplate.protocol.commands import COMMANDS
from fishplate.protocol.errors import BadArgument, FishplateError, LimitExceeded, UnknownCommand
from fishplate.protocol.text import printable
from fishplate.protocol.validation import find_command, signature
from support.needs import ROOT
from support.reference import PAGE, current_page


def bind(name, *params):
    return signature(COMMANDS[name]).bind(list(params))


def test_the_reference_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == current_page(), "run tests/support/reference.py"


def test_the_version_is_the_packages():
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"] == VERSION


def test_every_error_class_is_exported_by_the_client():
    for kind in FishplateError.by_code.values():
        assert getattr(fishplate.client, kind.__name__) is kind


def test_absent_and_nil_take_the_default_and_integers_are_floats():
    options = {"facing": None, "speed": 0.0, "tolerance": 100.0}
    for tail in [], [None], [{}], [{"tolerance": None}]:
        assert repr(bind("moveToXY", "a", 1, 2, *tail)) == repr((["a", 1.0, 2.0], options))
    assert bind("step")[0] == bind("step", None)[0] == [1.0]
    assert bind("setSpeed", "a", None)[0] == ["a", None]


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        ("setSpeed", ["a"], "setSpeed(train, speed): wrong number of params"),
        ("getTime", [1], "wrong number of params"),
        ("setSpeed", ["a", "fast"], "speed: expected `float | null`, got `str`"),
        ("setSpeed", ["a", True], "speed: expected"),
        ("setSpeed", ["a", -1], "speed: expected `float` >= 0"),
        ("setSpeed", ["a", math.nan], "speed: numbers must be finite"),
        ("setSpeeds", [["a"], [math.inf]], "speeds[0]"),
        ("step", [1e300], "seconds: expected `float` <= 1000000000"),
        ("step", [1, {"evnts": True}], "there is no option `evnts`"),
        ("step", [1, {"until": ["arive"]}], "unknown event kind 'arive'; did you mean 'arrive'?"),
        ("getFrame", [["sped"]], "unknown field 'sped'; did you mean 'speed'?"),
        ("setSignal", ["s", "green"], "known: red, auto"),
        ("getSwitch", [[1, 2, 3]], "switch: expected `array` of length <= 2"),
        ("addTrain", [{"program": [{"speed": math.nan}]}], "numbers must be finite"),
        ("addTrain", [{"at": {1: 2}}], "keys of a map must be strings"),
        ("addTrain", [{"id": b"x"}], "cannot hold bytes"),
        ("getSpeed", ["x" * 1001], "length <= 1000"),
    ],
)
def test_a_bad_argument_is_named(name, params, cause):
    with pytest.raises(BadArgument, match=re.escape(cause)):
        bind(name, *params)


def test_nesting_is_limited():
    nest = []
    for _ in range(40):
        nest = [nest]
    with pytest.raises(LimitExceeded, match="32 deep"):
        bind("addTrain", {"program": nest})


def test_a_misspelt_command_gets_the_nearest():
    with pytest.raises(UnknownCommand, match="did you mean getSpeed"):
        find_command("get_speed")


def test_names_cannot_carry_terminal_escapes():
    assert printable("Köln\x1b[2J\x9b\u202e\n") == r"Köln\x1b[2J\x9b\u202e\n"
