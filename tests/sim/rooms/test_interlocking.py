"""Grants, typed refusals with their wake-ups, and the reports of locks and releases."""

import math

import pytest

from benchmarks.workloads import on
from fishplate.engine.blocking import BlockLog
from fishplate.sim.interlocking import refusals
from fishplate.sim.train.waiting import Release
from support.lines import LEAVE, events, plain, train, wait, world

LINE = plain(signals=[1000, 2000, 3000], block_length=0)


def refusal_of(sim, name):
    return sim.engine.world.train(name).waiting.refusal


def test_an_occupied_section_is_refused_until_the_very_instant_of_its_release():
    ahead = train("a", 1500, wait(300), 9000, LEAVE)
    with world(LINE, ahead, train("b", 500, 8000, LEAVE)) as sim:
        sim.step(200)
        refusal, ahead = refusal_of(sim, "b"), sim.engine.world.train("a")
        assert refusal == refusals.Occupied(ahead.number, refusal.section)
        assert refusal.wake_ups == (Release(refusal.section),)
        (resumed,) = events(sim, 200, "resume", "b")
        assert resumed["time"] == pytest.approx(300 + math.sqrt(2 * 700 / 0.5))


@pytest.mark.parametrize(
    ("bar", "lift", "kind"),
    [
        (("set_signal", "s2000", "red"), ("set_signal", "s2000", "auto"), refusals.SignalHeld),
        (
            ("close_track", on("main", 2100), on("main", 2200)),
            ("open_track", on("main", 2100), on("main", 2200)),
            refusals.Closed,
        ),
        (("set_red_range", "s2000", 5000), ("remove_train", "parked"), refusals.RedRange),
    ],
)
def test_each_restriction_has_its_own_refusal_and_lifting_it_wakes_the_train(bar, lift, kind):
    with world(LINE, train("t", 500, 2900), train("parked", 6000)) as sim:
        getattr(sim, bar[0])(*bar[1:])
        sim.step(400)
        assert (type(refusal_of(sim, "t")), sim.get_position("t")[0]) == (kind, 2000)
        getattr(sim, lift[0])(*lift[1:])
        assert refusal_of(sim, "t") is None


def test_the_dispatchers_no_stops_a_grant_and_its_yes_cannot_force_one():
    with world(LINE, train("a", 1500), train("b", 500), train("c", 3500)) as sim:
        rail, find = sim.engine.world.rail, sim.engine.world.train

        def ask(name, end, answer):
            asking = find(name)
            last = asking.path.elements[-1]
            ahead = rail.infrastructure.elements.along([(0, last.end, end)], last, 200, 0)
            asking.path.extend(list(ahead), -math.inf)
            until = len(asking.path.elements)
            return rail.interlocking.request(
                asking, until, lambda *_: answer
            ), asking.path.authority

        assert ask("a", 3000.0, refusals.DeadEnd()) == (refusals.DeadEnd(), 0)
        refusal, authority = ask("b", 1200.0, None)
        assert (refusal.blockers, authority) == ((find("a").number,), 0)
        assert ask("c", 4000.0, None) == (None, 500)


def run_with_reports(subscribed):
    with world(LINE, train("t", 500, 5000, LEAVE, max_speed=20)) as sim:
        log = BlockLog(sim.engine.world) if subscribed else None
        return events(sim, 1000), [] if log is None else log.blocks()


def test_subscribers_can_tell_exactly_when_each_section_is_locked_and_released():
    log, blocks = run_with_reports(True)

    def passes(offset):  # 400 m to reach 20 m/s, which is also its braking distance
        run = offset - 500
        return math.sqrt(2 * run / 0.5) if run < 400 else 20 + run / 20

    assert [b.locked for b in blocks] == pytest.approx([0, passes(750), passes(1600), passes(2600)])
    cleared = [passes(1200), passes(2200), passes(3200), log[-1]["time"]]
    assert [b.released for b in blocks] == pytest.approx(cleared)


def test_subscribing_does_not_change_the_run():
    assert run_with_reports(True)[0] == run_with_reports(False)[0]
