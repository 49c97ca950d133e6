"""Envelopes and segments against closed forms, with no train and no railway."""

import math

import pytest

from fishplate.scenarios.model import Vehicle
from fishplate.sim.dynamics.envelope import envelope_at, stopping_point
from fishplate.sim.dynamics.motion import next_motion, seconds_to_reach
from fishplate.sim.dynamics.traction import Rates, traction_of

UNIT = traction_of((Vehicle("unit", 200.0, True),), Rates(accel=0.5, decel=0.8))
HEAVY = traction_of((Vehicle("loco", 20.0, True, 1e5, 2e6, 2e5, brake=0.5),), Rates())
SLOW_PATCH = [
    (-500.0, 40.0, 0.0, None, math.inf),
    (1000.0, 10.0, 0.0, None, math.inf),
    (1200.0, 40.0, 0.0, None, math.inf),
]


def test_a_lower_limit_ahead_binds_before_the_stop_does():
    envelope = envelope_at(SLOW_PATCH, 0.0, 0.0, UNIT, None, math.inf, stop=5000.0)
    assert envelope.curve == pytest.approx(0.8 * 1000 + 10**2 / 2)
    assert (envelope.stop_curve, envelope.limit, envelope.zone_end) == (0.8 * 5000, 40, 1000)


def test_a_lower_limit_holds_until_the_tail_has_cleared_it():
    envelope = envelope_at(SLOW_PATCH, 1300.0, 10.0, UNIT, None, math.inf, stop=5000.0)
    assert (envelope.limit, envelope.zone_end) == (10, 1400)


def test_a_falling_gradient_lengthens_the_braking_distance():
    profile = [(0.0, 40.0, 0.0, None, math.inf), (100.0, 40.0, -0.02, None, math.inf)]
    falling = 0.5 - 9.80665 * 0.02 / math.hypot(1, 0.02)
    expected = 100 + (20**2 / 2 - 0.5 * 100) / falling
    assert stopping_point(profile, 0.0, 20.0, HEAVY, None) == pytest.approx(expected)


def test_a_segment_ends_where_acceleration_meets_the_braking_curve():
    envelope = envelope_at(SLOW_PATCH[:1], 0.0, 0.0, UNIT, None, math.inf, stop=650.0)
    a, _, _, chain, seconds = next_motion(UNIT, envelope, 0.0, 0.0, 40.0, math.inf, None)
    assert (a, chain) == (0.5, ())
    assert seconds == pytest.approx(math.sqrt(2 * 400 / 0.5))  # 400 m up, and 250 m down


@pytest.mark.parametrize("metres", [50, 900, 2500])
def test_the_time_to_a_position_under_power_agrees_with_fine_integration(metres):
    envelope = envelope_at(
        [(-20.0, 60.0, 0.0, None, math.inf)], 0.0, 0.0, HEAVY, None, math.inf, stop=1e5
    )
    a, ramp, vt, chain, _ = next_motion(HEAVY, envelope, 0.0, 0.0, 60.0, 3000.0, None)
    s = v = t = 0.0
    while s < metres:
        v += min(2e5, 2e6 / max(v, 1e-9)) / 1e5 * 1e-3
        s, t = s + v * 1e-3, t + 1e-3
    assert seconds_to_reach((0, 0.0, 0.0, a, ramp, vt), chain, metres) == pytest.approx(t, abs=0.1)
