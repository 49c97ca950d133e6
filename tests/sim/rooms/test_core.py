"""The clock's order, and the bus."""

import gc
import weakref

import pytest

from fishplate.protocol.events import EVENT_KINDS
from fishplate.scenarios import load
from fishplate.sim import World
from fishplate.sim.core import events
from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import NEVER, NS, Clock
from fishplate.sim.core.memo import Memo


def recording_clock(now=0):
    clock, ran = Clock(now), []
    for name in "ab":
        clock.handlers[name] = lambda number, name=name: ran.append((clock.now, name, number))
    clock.run_trains = lambda numbers: ran.append((clock.now, "trains", *numbers))
    return clock, ran


def test_one_instant_runs_reminders_then_alarms_then_trains_then_late_alarms():
    clock, ran = recording_clock()
    clock.alarm(5, "a", 9, late=True)
    clock.move_timer(7, NEVER, 5)
    clock.move_timer(3, NEVER, 5)
    clock.alarm(5, "b", 8)
    for name, number in (("b", 1), ("a", 2), ("a", 1)):
        clock.remind(5, name, number)
    clock.advance(5, bool)
    order = [("a", 1), ("a", 2), ("b", 1), ("b", 8), ("trains", 7, 3), ("a", 9)]
    assert ran == [(5, *each) for each in order]
    assert clock.idle()


def test_what_is_set_after_an_empty_stretch_of_time_is_not_late():
    clock, ran = recording_clock()
    clock.advance(100, bool)
    clock.remind(130, "a", 0)
    clock.alarm(120, "b")
    assert clock.next_due() == 120
    clock.advance(125, bool)
    assert (ran, clock.now) == ([(120, "b", 0)], 125)


def test_a_moved_timer_falls_due_once_and_a_cancelled_one_leaves_the_clock_idle():
    clock, ran = recording_clock()
    clock.move_timer(1, NEVER, 50)
    clock.move_timer(1, 50, 20)
    clock.move_timer(2, NEVER, 90)
    clock.advance(60, bool)
    clock.move_timer(2, 90, NEVER)
    assert (ran, clock.idle(), clock.next_due()) == ([(20, "trains", 1)], True, None)


def test_a_restored_clock_runs_what_the_saved_one_would():
    clock, ran = recording_clock(10)
    clock.alarm(30, "a", 1)
    clock.remind(30, "b", 2)
    clock.remind(20, "b", 3)
    copy, ran_too = recording_clock(10)
    copy.restore({30: type(clock.agenda[30])([("a", 1)], [], [])}, clock.reminders)
    for each in (clock, copy):
        each.advance(99, bool)
    assert ran == ran_too == [(20, "b", 3), (30, "b", 2), (30, "a", 1)]


def test_an_event_is_logged_without_its_defaults_and_a_notice_is_not_logged():
    bus, heard = Bus(Clock(2 * NS)), []
    bus.subscribe(events.Entered, heard.append)
    bus.subscribe(str, heard.append)
    bus.emit(events.Entered("t"))
    bus.emit(events.Turned("t"))
    bus.notify("a notice")
    assert heard == [events.Entered("t"), "a notice"]
    assert bus.log == [{"time": 2.0, "kind": kind, "train": "t"} for kind in ("enter", "turn")]


def test_the_protocol_documents_exactly_the_events_that_the_world_has():
    kinds = {kind.__struct_config__.tag for kind in events.Event.__subclasses__()}
    assert kinds == EVENT_KINDS.keys()


def test_a_memo_never_grows_past_its_size():
    memo = Memo(3)
    assert [(memo.keep(n, -n), len(memo)) for n in range(5)] == [
        (0, 1), (-1, 2), (-2, 3), (-3, 1), (-4, 2)
    ]  # fmt: skip


@pytest.mark.parametrize("name", ["demo", "commuters"])
def test_a_world_that_is_dropped_in_mid_run_is_freed(name):
    """A cycle through a struct that the collector does not track would keep it for ever."""
    world = World(load(name))
    world.rail.interlocking.report_locks()
    world.advance(100 * NS, bool)
    clock = weakref.ref(world.rail.clock)
    del world
    gc.collect()
    assert clock() is None
