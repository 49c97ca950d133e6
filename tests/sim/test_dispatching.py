"""The rules, and the commands of an outside dispatcher."""

import random

import pytest

from benchmarks.workloads import drive, on, single_track, table
from fishplate.client import BadArgument, WouldDeadlock
from fishplate.lab import embed
from fishplate.scenarios import loads
from support import meets, single_lines
from support.events import pick, times
from support.lines import LEAVE, events, wait, world

LINE = single_lines.scenario(single_lines.chain("T2 - L - T2"))
WEST_SECTION, EAST_SECTION = on("b1.0", 1000), on("b3.0", 1000)


def eastbound(name, *first, **keys):
    program = [*first, drive(on("b4.1", 500), **keys.pop("end", {})), LEAVE]
    keys = {"length": 150, "accel": 0.5, "at": on("b0.0", 500)} | keys
    return table("train", id=name, facing="east", program=program, **keys)


def westbound(name, /, *first, **keys):
    program = [*first, drive(on("b0.1", 500), **keys.pop("end", {})), LEAVE]
    keys = {"length": 150, "accel": 0.5, "at": on("b4.0", 500)} | keys
    return table("train", id=name, facing="west", program=program, **keys)


def ruled(rule, *trains):
    return world(f'[dispatching]\nrule = "{rule}"\n', LINE, *trains)


def alone(train):
    return sum(meets.ends(world(LINE, train)).values())


SLOW, FAST = (
    eastbound("slow", max_speed=8, at=on("b0.0", 700)),
    eastbound("fast", depart=30, at=on("b0.1", 500)),
)


def test_least_delay_lets_a_fast_train_go_first_and_first_come_does_not():
    least, first = (meets.ends(ruled(rule, SLOW, FAST)) for rule in ("least_delay", "first_come"))
    assert least["fast"] == pytest.approx(alone(FAST))
    assert first["fast"] > alone(FAST) + 100
    assert sum(least.values()) < sum(first.values())


@pytest.mark.parametrize(
    ("rule", "order"), [("timetable", ["early", "next"]), ("least_delay", ["next", "early"])]
)
def test_the_timetable_rule_keeps_the_booked_order_behind_a_late_train(rule, order):
    following = eastbound("next", wait(200), at=on("b0.1", 500))
    with ruled(rule, eastbound("early", wait(10)), following) as sim:
        sim.set_speed("early", 0)
        sim.step(900)
        sim.set_speed("early", None)
        assert [*meets.ends(sim)] == [
            name for name in order if rule == "timetable" or name != "next"
        ]


def test_under_first_come_trains_that_enter_at_speed_keep_their_order():
    first = eastbound("first", at=on("b0.0", 160), depart_speed=10)
    second = eastbound("second", at=on("b0.1", 160), depart_speed=10, depart=4)
    with ruled("first_come", first, second) as sim:
        foretold = sim.get_plan("first")["calls"][0]["arrival"]
        ends = meets.ends(sim)
    assert [*ends] == ["first", "second"]
    assert ends["first"] == pytest.approx(foretold)


@pytest.mark.parametrize("seed", range(8))
def test_a_higher_priority_runs_as_if_it_were_alone(seed):
    line, tables = meets.random_meets(seed, 5, 3)
    first = tables[seed % 5] | {"priority": 1, "depart": 600}
    tables[seed % 5] = first
    own = meets.ends(embed(meets.scenario(line, [first])))[first["id"]]
    ends = meets.ends(embed(meets.scenario(line, tables)))
    assert len(ends) == 5
    assert ends[first["id"]] == pytest.approx(own, abs=2)


@pytest.mark.parametrize("seed", range(4))
def test_only_the_order_of_priorities_matters(seed):
    line, tables = meets.random_meets(seed, 5, 3)

    def ends(lowest):
        ranked = [each | {"priority": lowest + n % 3} for n, each in enumerate(tables)]
        return meets.ends(embed(meets.scenario(line, ranked)))

    assert ends(-5) == ends(-1) == ends(0) == ends(3)


def test_total_delay_is_near_the_best_of_all_orders():
    cases = (meets.random_meets(seed, 3, 2) for seed in range(100, 110))
    own, best = zip(*(meets.total_delay(*case) for case in cases), strict=True)
    assert 0 < sum(best) <= sum(own) <= 1.1 * sum(best)


@pytest.mark.parametrize("seed", range(3))
def test_a_plan_foretells_an_undisturbed_run_and_reading_it_changes_nothing(seed):
    rng, foretold, log = random.Random(seed), [], []
    with embed(loads(single_track(seed))) as sim:
        while len(pick(log, "leave")) < 16:
            log += events(sim, rng.uniform(50, 300))
            before = sim.engine.world.save()
            for row in sim.get_timetable():
                if calls := sim.get_plan(row["id"])["calls"]:
                    foretold.append((row["id"], sim.get_time(), calls[-1]["arrival"]))
            sim.get_conflicts(3600)
            assert sim.engine.world.save() == before
    assert len(foretold) > 50
    for name, now, arrival in foretold:
        actual = times(log, "arrive", train=name)[-1]
        assert arrival == pytest.approx(actual, abs=0.02 * (actual - now) + 0.01)


def test_a_meet_is_in_the_conflicts_the_plan_and_the_explanation():
    with world(LINE, eastbound("up", max_speed=10), westbound("down")) as sim:
        (meet,) = sim.get_conflicts(3600)
        assert (meet["first"], meet["second"]) == ("up", "down")
        assert sim.get_conflicts(meet["time"] - 1) == []
        (planned,) = sim.get_plan("down")["waits"]
        assert (planned["for"], planned["from"]) == ("up", meet["time"])
        assert planned["until"] == pytest.approx(meet["time"] + meet["wait"])
        sim.step(planned["until"] - 5)
        assert sim.get_speed("down") == 0
        assert "up goes first on track b1.0, until about 00:04:3" in sim.explain("down")["message"]
        sim.step(5.5)
        assert sim.get_speed("down") > 0


def test_an_order_is_kept_until_it_is_lifted():
    with world(LINE, eastbound("up", depart=600), westbound("down", depart=1)) as sim:
        state = sim.save_state()
        sim.set_order(EAST_SECTION, ["up", "down"])
        assert [*meets.ends(sim)] == ["up", "down"]
        sim.load_state(state)
        sim.set_order(EAST_SECTION, ["up", "down"])
        sim.step(100)
        sim.set_order(EAST_SECTION, [])
        assert meets.ends(sim)["down"] < 100 + alone(westbound("down", depart=1))


@pytest.mark.parametrize("preset", ["ideal", "three_aspect"])
def test_an_order_at_a_station_is_run_as_it_is_planned(preset):
    stop = drive("b2"), {"do": "wait", "until": 600}
    trains = eastbound("down", *stop), westbound("up", *stop)
    with world(f'[signalling]\npreset = "{preset}"\n', LINE, *trains) as sim:
        sim.set_order("b2", ["up", "down"])
        foretold = sim.get_plan("down")["calls"][0]["departure"]
        log = events(sim, 2000, "depart")
    assert times(log, "depart", train="up")[-1] == 600
    assert 610 < times(log, "depart", train="down")[-1] == pytest.approx(foretold)


def test_one_platform_is_refused_to_two_trains_that_must_cross_there():
    with world(LINE, eastbound("down", drive("b2")), westbound("up", drive("b2"))) as sim:
        sim.step(60)
        sim.set_platform("down", on("b2.1", 500))
        before = sim.engine.world.save()
        with pytest.raises(WouldDeadlock, match="up and down would wait for each other"):
            sim.set_platform("up", on("b2.1", 500))
        assert sim.engine.world.save() == before
        assert len(events(sim, 3000, "leave")) == 2


def test_orders_that_contradict_each_other_are_refused_by_name():
    with world(LINE, eastbound("up", depart=5), westbound("down", depart=5)) as sim:
        sim.set_order(EAST_SECTION, ["up", "down"])
        before = sim.engine.world.save()
        with pytest.raises(WouldDeadlock, match=r"(?=.*up)(?=.*down)"):
            sim.set_order(WEST_SECTION, ["down", "up"])
        with pytest.raises(BadArgument, match="each of them once"):
            sim.set_order(WEST_SECTION, ["up", "up"])
        assert sim.engine.world.save() == before
        assert len(meets.ends(sim)) == 2


@pytest.mark.parametrize("track", ["b2.0", "b2.1"])
def test_a_train_calls_at_the_platform_that_it_is_given(track):
    with world(LINE, eastbound("up", drive("b2"), wait(30), depart=60)) as sim:
        sim.set_platform("up", on(track, 500))
        call = sim.get_plan("up")["calls"][0]
        assert (call["station"], call["track"]) == ("b2", track)
        sim.step(call["departure"] - 1)
        assert (sim.get_train("up")["track"], sim.get_speed("up")) == (track, 0)
        with pytest.raises(BadArgument, match="no platform"):
            sim.set_platform("up", WEST_SECTION)


def test_the_timetable_lists_trains_to_come_and_commands_take_them():
    flow = eastbound("up", every=1000, count=3, end={"due": 400})
    with world(LINE, flow, westbound("down", depart=9000, name="2B17")) as sim:
        rows = [(r["name"], r["depart"], r["calls"][0]["arrival"]) for r in sim.get_timetable()]
        assert rows == [
            ("up.0", 0, 400),
            ("up.1", 1000, 1400),
            ("up.2", 2000, 2400),
            ("2B17", 9000, None),
        ]
        window = sim.get_timetable(from_=500, until=1500)
        assert [(row["id"], row["state"]) for row in window] == [("up.1", "due")]
        sim.set_priority("up.2", 3)
        sim.set_max_speed("down", 10)
        foretold = sim.get_plan("down")["calls"][-1]["arrival"]
        assert meets.ends(sim)["down"] == pytest.approx(foretold)
        assert foretold == pytest.approx(alone(westbound("down", depart=9000, max_speed=10)))
