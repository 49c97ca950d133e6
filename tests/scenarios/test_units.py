"""Quantities, clock times and gradients."""

import datetime

import pytest

from fishplate.scenarios import units


@pytest.mark.parametrize(
    ("kind", "written", "si"),
    [
        (units.Speed, 25, 25),
        (units.Speed, "90 km/h", 25),
        (units.Speed, "90km/h", 25),
        (units.Speed, " 90\u00a0km/h ", 25),
        (units.Speed, "50 mph", 22.352),
        (units.Time, "2 min", 120),
        (units.Time, "1.5 h", 5400),
        (units.Time, "1 h 30 min", 5400),
        (units.Time, "07:15", 26100),
        (units.Time, "25:03:30", 90210),
        (units.Time, datetime.time(7, 15), 26100),
        (units.Mass, "1000 t", 1e6),
        (units.Power, "800 hp", 596_559.9),
        (units.Force, "30000 lbf", 133_446.6),
        (units.Length, "1e-1 mi", 160.9344),
        (units.Acceleration, "0.5 m/s²", 0.5),
        (units.Gradient, "2 %", 0.02),
        (units.Gradient, "20 ‰", 0.02),
        (units.Gradient, "−20‰", -0.02),
        (units.Gradient, "-1 in 50", -0.02),
        (units.Gradient, "1:40", 0.025),
    ],
)
def test_what_is_written_becomes_si(kind, written, si):
    value = kind.parse(written)
    assert type(value) is float
    assert value == pytest.approx(si, rel=1e-6)


@pytest.mark.parametrize(
    ("kind", "written", "cause"),
    [
        (units.Speed, "90", "needs its unit"),
        (units.Speed, "90 kg", "'kg' is no unit for this; the units are m/s, km/h"),
        (units.Speed, True, "expected a number"),
        (units.Speed, float("nan"), "finite"),
        (units.Speed, "1e999 m/s", "finite"),
        (units.Speed, 10**400, "out of range"),
        (units.Mass, "1,000 t", "no commas"),
        (units.Length, -3, "negative"),
        (units.Acceleration, 1e-300, "the limits are 0.0001 to 10000 m/s²"),
        (units.Time, "07:75", "not a clock time"),
        (units.Gradient, 0.02, "needs its unit"),
        (units.Gradient, "1 in 0", "finite"),
    ],
)
def test_what_is_unclear_or_absurd_is_refused(kind, written, cause):
    with pytest.raises(ValueError, match=cause):
        kind.parse(written)


def test_a_command_line_may_give_bare_seconds():
    assert [units.parse_time(text) for text in ("3600", "60 min", "01:00")] == [3600] * 3
