"""A train's parts, each by itself."""

import math

from fishplate.scenarios.model import Vehicle
from fishplate.sim.core.clock import NS
from fishplate.sim.dynamics.traction import Rates
from fishplate.sim.infrastructure import Element
from fishplate.sim.train.activity import IDLE, Dwelling
from fishplate.sim.train.controls import Controls
from fishplate.sim.train.formation import Carriage, Formation
from fishplate.sim.train.path import TrainPath
from fishplate.sim.train.timer import Timer
from support.lines import plain, train, wait, world

LOCOMOTIVE, WAGON = Vehicle("locomotive", 20.0, True), Vehicle("wagon", 10.0)


def test_coupled_locomotives_run_at_the_lower_rates_and_get_their_own_back():
    quick = Formation.of((LOCOMOTIVE, WAGON), [Carriage(1, 0), Carriage(2, 50)], Rates(1.0))
    slow = Formation.of((LOCOMOTIVE,), [Carriage(3, 0)], Rates(0.3))
    both = quick.joined(slow, in_front=True)
    assert ([c.number for c in both.turned().carriages], both.length) == ([2, 1, 3], 50)
    assert (both.traction.accel, both.part(slice(1, None)).traction.accel) == (0.3, 1.0)


def test_retracting_within_an_element_splits_it_and_forgets_the_limits_beyond():
    path, limit = TrainPath(), lambda at, speed: ((at, (speed, 0.0, None)),)
    path.restart([Element(0, 0, 0.0, 100.0, 0, changes=limit(0.0, 40.0))], 0.0, 100.0, None)
    path.extend([Element(1, 0, 100.0, 900.0, 0, changes=limit(700.0, 10.0))], -100.0)
    path.grant(2)
    assert [speed for _, speed, *_ in path.profile] == [40, 10]
    (lost,) = path.retract(300.0)
    assert (path.authority, lost.span, lost.already_held) == (300, (0, 400, 900), True)
    assert [speed for _, speed, *_ in path.profile] == [40]


def test_marks_come_in_order_and_only_once_reached():
    timer = Timer(1)
    added = [timer.add_mark((s, "release", 0)) for s in (50.0, 80.0, 20.0, 20.0)]
    assert added == [True, False, True, False]
    assert [mark[0] for mark in iter(lambda: timer.pop_mark(60.0), None)] == [20, 50]
    assert timer.next_mark == 80


def test_auto_drive_is_taken_back_at_the_trains_speed_unless_it_has_a_program():
    for programmed, target in ((False, 7.0), (True, None)):
        controls = Controls(auto_drive=True)
        controls.set_auto_drive(False, 7.0, programmed=programmed)
        assert (controls.target, controls.easing) == (target, math.inf)


def test_a_hold_outlasts_a_dwell_that_a_new_program_ends():
    with world(plain(), train("t", 500, wait(100), 2000)) as sim:
        duty = sim.engine.world.train("t").duty
        assert (duty.activity, duty.ready_ns) == (Dwelling(100 * NS), 100 * NS)
        duty.keep_standing("sign", 130 * NS)
        duty.assign(duty.itinerary)
        assert (duty.activity, duty.ready_ns) == (IDLE, 130 * NS)
