"""The cause, the train in the way and the root of each loss, in cases worked by hand.

Trains are 100 m long and run at 20 m/s. They take 20 s and 200 m to start or to stop, which is
10 s more than at full speed. So one that starts from 200 m at time 0 passes x at x / 20 s.
"""

from pathlib import Path

import pytest
from pytest import approx

from benchmarks.workloads import drive, on, table
from fishplate.lab import observe, sweep
from fishplate.scenarios import dumps, generate, loads
from support import lines, single_lines
from support.lab import HEAD_ON, command, rows
from support.lines import LEAVE, TURN, plain

LINE = plain(speed_limit=20, signals=(1000, 2000, 3000, 6000))
LINE += table("station", id="Mill", name="Old Mill", platforms=[on("main", 5000)])
END = on("main", 10_000)


def train(name, /, *program, at=200, **more):
    return lines.train(
        name, at, *(program or (10_000, LEAVE)), **{"length": 100, "accel": 1} | more
    )


def calling(name, /, *waits, due=260, end=570, **more):
    """It takes 260 s to Mill, and 270 s from there."""
    stand = [{"do": "wait"} | wait for wait in waits or [{"until": 300, "seconds": 20}]]
    return train(name, drive("Mill", due=due), *stand, drive(END, due=end), LEAVE, **more)


def fixed(seconds):
    return {"distribution": "empirical", "values": [seconds]}


def red(signal, until):
    return command(0, "setSignal", signal, "red") + command(until, "setSignal", signal, "auto")


def disruption(kind, **keys):
    stretch = {
        key: on("main", keys.pop(f"{key}_m")) for key in ("from", "to") if f"{key}_m" in keys
    }
    return table("disruption", id="it", kind=kind, **stretch, **keys)


def run(*parts, **options):
    return observe(loads("".join(parts)), **options)


def lost(results):
    """Each row's train, seconds, cause, train in the way and root."""
    return [
        (row["train"], round(row["seconds"], 2), row["cause"], row["caused_by"], row["root"])
        for row in results.delays
    ]


def test_trains_that_run_as_planned_lose_nothing():
    assert lost(run(LINE, calling("a"), train("b", depart=600))) == []


def test_a_stop_at_a_signal_costs_the_braking_and_the_start_too():
    """It would pass at 100 s. It brakes from 90 s, stands from 110 s and goes at 300 s."""
    results = run(LINE, train("a"), red("s2000", 300))
    assert lost(results) == [("a", 210, "signal_held", None, "a")]
    (row,) = results.delays
    assert (row["time"], row["until"], row["kind"]) == (approx(90), approx(300), "primary")
    assert results.trains["standing"] == approx([190])


def test_slowing_down_is_a_loss_though_the_train_never_stands():
    """For 10 s down to 10 m/s and 10 s up again it runs 100 m less."""
    results = run(LINE, train("a"), red("s2000", 100))
    assert (lost(results), len(results.waits)) == ([("a", 5, "signal_held", None, "a")], 0)


def test_a_breakdown_is_the_root_of_the_queue_behind_it():
    """`a` stops at 3,400 m, and clears the block at 6,100 m at 470 + 10 + 135 = 615 s.

    `b` would pass 3,000 m at 350 s, and clears the block before it at 615 + 14.14 s. `c` would
    pass 2,000 m at 500 s, and then 3,000 m at 629.14 + 60 s, where `b` is in the way until 780 s.
    """
    trains = train("a"), train("b", depart=200), train("c", depart=400)
    results = run(LINE, *trains, disruption("breakdown", train="a", start=160, seconds=310))
    assert lost(results) == [
        ("a", 310, "breakdown", None, "it"),
        ("b", 615 + 10 - 350, "occupied", "a", "it"),
        ("c", 139.14 + 100.86, "occupied", "b", "it"),
    ]
    assert results.delays["kind"] == ["primary", "knock_on", "knock_on"]
    assert {(row["root_name"], row["root_cause"]) for row in results.delays} == {("a", "breakdown")}


def test_the_trains_of_a_flow_that_queue_to_enter_have_only_knock_on_delays():
    flow = train("a", every=100, count=5)
    results = run(LINE, flow, disruption("breakdown", train="a.0", start=10, seconds=1200))
    assert {row["train"] for row in results.delays if row["kind"] == "primary"} == {"a.0"}
    assert {row["root"] for row in results.delays if row["seconds"] > 300} == {"it"}
    assert len(set(results.delays["train"])) == 5


def test_a_breakdown_that_is_over_before_the_train_has_stopped_costs_the_whole_stop():
    """The limit is no loss, but has the train looked at while it brakes."""
    limit = {"kind": "speed_limit", "from": on("main", 8000), "to": END, "speed": 30, "start": 170}
    wakes = table("disruption", **limit)
    results = run(LINE, train("a"), disruption("breakdown", train="a", start=160, seconds=5), wakes)
    assert lost(results) == [("a", 20, "breakdown", None, "it")]


def test_a_late_train_passes_its_delay_on_after_the_cause_is_gone():
    """`a` clears 1,100 m at 100 + 55 s, when `b` is due in at 120 s."""
    results = run(LINE, train("a", depart_delay=fixed(100)), train("b", depart=120))
    assert lost(results)[:2] == [
        ("a", 100, "depart_delay", None, "a"),
        ("b", 35, "occupied", "a", "a"),
    ]
    assert set(results.delays["root_cause"]) == {"depart_delay"}


@pytest.mark.parametrize(
    ("depart", "late", "root"), [(20, 0, ("a", "conflict")), (-80, 100, ("b", "depart_delay"))]
)
def test_behind_a_punctual_train_the_root_is_the_timetable_or_a_lost_path(depart, late, root):
    results = run(
        LINE, train("a", depart=100), train("b", depart=100 + depart, depart_delay=fixed(late))
    )
    behind = [row for row in results.delays if row["caused_by"] == "a"]
    assert behind[0]["seconds"] == approx(35)
    assert {(row["root"], row["root_cause"]) for row in behind} == {root}


def test_a_temporary_limit_costs_its_length_and_the_trains_and_both_changes_of_speed():
    """1,100 m at half speed is 55 s more, and each change is 2.5 s."""
    results = run(LINE, train("a"), disruption("speed_limit", from_m=3000, to_m=4000, speed=10))
    assert lost(results) == [("a", 60, "speed_limit", None, "it")]
    assert results.delays["time"] == approx([150], abs=1)


def test_a_wait_within_a_temporary_limit_is_told_from_the_limit():
    """It is at 3,000 m at 150 + 2.5 + 25 s, and takes 5 s more to start from there."""
    limit = disruption("speed_limit", from_m=2500, to_m=3500, speed=10)
    totals = {"speed_limit": 0, "signal_held": 0}
    for row in run(LINE, train("a"), limit, red("s3000", 400)).delays:
        totals[row["cause"]] += row["seconds"]
    assert totals == approx({"speed_limit": 60, "signal_held": 400 + 5 - 177.5})


@pytest.mark.parametrize(
    ("keys", "cause", "root_cause"),
    [
        ({"kind": "signal_failure", "signal": "s3000"}, "signal_failure", "signal_failure"),
        ({"kind": "closure", "from_m": 3100, "to_m": 3200}, "closed", "closure"),
    ],
)
def test_a_disruption_beside_the_line_is_a_root(keys, cause, root_cause):
    results = run(LINE, train("a"), disruption(start=10, end=400, **keys))
    assert lost(results) == [("a", 400 + 10 - 150, cause, None, "it")]
    assert results.delays["root_cause"] == [root_cause]


@pytest.mark.parametrize(
    ("waits", "more"),
    [([{"until": 300, "seconds": 65}], {}), ([], {"dwell_delay": fixed(25)})],
)
def test_only_the_overlong_part_of_a_dwell_is_a_loss(waits, more):
    results = run(LINE, calling("a", *waits, **more))
    assert lost(results) == [("a", 25, "overlong_dwell", None, "a")]
    assert [results.delays[key][0] for key in ("time", "stop", "place", "place_name")] == [
        *(approx(300), 1, "Mill", "Old Mill")
    ]


def test_a_breakdown_during_a_booked_stop_counts_from_the_departure():
    results = run(LINE, calling("a"), disruption("breakdown", train="a", start=270, seconds=100))
    assert lost(results) == [("a", 70, "breakdown", None, "it")]


def test_what_a_train_recovers_is_set_against_the_stop_where_it_did():
    """It is 50 s late at Mill, cuts its dwell from 40 s to 20 s, and then has 10 s in hand."""
    results = run(LINE, calling("a", end=580, depart_delay=fixed(50)))
    assert lost(results) == [("a", 50, "depart_delay", None, "a")]
    assert results.stops["lost"] == approx([50, 0, 0])
    assert results.stops["recovered"] == approx([0, 20, 10])
    assert [results.trains[key][0] for key in ("lost", "recovered", "delay")] == approx(
        [50, 30, 20]
    )


@pytest.mark.parametrize(("until", "late"), [(200, 0), (600, 600 + 420 - 700)])
def test_a_train_that_runs_to_time_first_uses_up_its_time_in_hand(until, late):
    """It takes 420 s from a stand at the signal."""
    paced = train("a", drive(END, due=700), LEAVE, driving="to_time")
    results = run(LINE, paced, red("s2000", until))
    assert lost(results) == ([("a", late, "signal_held", None, "a")] if late else [])
    assert results.trains["delay"] == approx([late], abs=1)


def test_time_in_hand_is_that_to_the_next_passing_point():
    """From the signal it takes 110 s to 4,000 m, and it has 190 s to spare after that."""
    program = drive(on("main", 4000), due=250, stop=False), drive(END, due=750), LEAVE
    results = run(LINE, train("a", *program, driving="to_time"), red("s2000", 200))
    assert lost(results) == [("a", 60, "signal_held", None, "a")]
    assert results.trains["recovered"] == approx([60])


def test_a_booked_time_that_is_too_short_is_a_cause():
    results = run(LINE, calling("a", due=245))
    assert lost(results) == [("a", 15, "timetable", None, "a")]


def test_a_gentle_driver_is_a_cause():
    """At 10 m/s it takes 980 s, 10 s more to start and 5 s more to stop, and not 510 s."""
    assert lost(run(LINE, train("a", performance=0.5))) == [("a", 485, "performance", None, "a")]


def test_a_client_is_a_cause():
    """At half speed for 100 s it loses 50 s. What braking saves, speeding up costs."""
    slow = command(100, "setSpeed", "a", 10) + command(200, "setSpeed", "a", 20)
    assert lost(run(LINE, train("a"), slow)) == [("a", 50, "slowed", None, "a")]


def test_a_connection_leads_back_to_what_delayed_the_feeder():
    """`feeder` is in at 260 + 90 s, and people take 30 s to change."""
    branch = table("track", id="branch", points=[[0, 50], [5000, 50]])
    platforms = '{ track = "main", offset = 5000 }'
    line = LINE.replace(platforms, f'{platforms}, {{ track = "branch", offset = 5000 }}')
    feeder = train("feeder", drive("Mill", due=260), at=on("branch", 200), depart_delay=fixed(90))
    connection = table("connection", **{"from": "feeder"}, to="a", at="Mill", change=30)
    assert lost(run(line, branch, feeder, calling("a"), connection)) == [
        ("feeder", 90, "depart_delay", None, "feeder"),
        ("a", 80, "connection", "feeder", "feeder"),
    ]


@pytest.mark.parametrize("stops", [False, True])
def test_a_way_round_closed_track_is_a_loss(stops):
    """Against the same run with the line open."""
    loop = table("loop", **{"from": on("main", 4500)}, to=on("main", 5500), speed_limit=10)
    parts = LINE, loop, train("a", *[drive("Mill")] * stops, 10_000, LEAVE)
    results = run(*parts, disruption("closure", from_m=4800, to_m=4900))
    more = results.summary["time"] - run(*parts).summary["time"]
    assert {row[2:] for row in lost(results)} == {("diversion", None, "it")}
    assert sum(results.delays["seconds"]) == approx(more) and more > 30


SLOW_LOOP = plain(speed_limit=20, signals=(5000,)) + table(
    "loop", id="slow", **{"from": on("main", 3000)}, to=on("main", 7000), speed_limit=10
)
"""By the loop, 4,100 m at half speed and both changes of speed take 210 s more."""


def oncoming(**more):
    return train(
        "b", drive(on("main", 200)), LEAVE, at=9800, facing="west", depart=100, priority=1, **more
    )


def diverted(*parts):
    """For a train sent by the slow loop: the kind, the train in the way, the root and its cause."""
    (row,) = (r for r in run(SLOW_LOOP, train("a", depart=100), *parts).delays if r["train"] == "a")
    assert (row["cause"], row["seconds"]) == ("diversion", approx(210, abs=0.1))
    return row["kind"], row["caused_by"], row["root"], row["root_cause"]


def test_a_way_round_a_train_that_has_yet_to_come_is_that_trains_doing():
    assert diverted(oncoming(depart_delay=fixed(1500))) == ("knock_on", "b", "b", "depart_delay")


def test_a_way_round_a_train_that_is_cancelled_is_that_trains_doing():
    cancelled = oncoming(depart_delay=fixed(1500)), command(400, "removeTrain", "b")
    assert diverted(*cancelled)[:2] == ("knock_on", "b")


@pytest.mark.parametrize("then", ["", command(300, "removeTrain", "c")])
def test_a_way_round_a_breakdown_has_it_as_the_root_even_once_it_is_taken_away(then):
    failed = (
        train("c", at=3500, depart=100),
        disruption("breakdown", train="c", start=130, seconds=3000),
    )
    assert diverted(*failed, then) == ("knock_on", "c", "it", "breakdown")


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "speed_limit", "from_m": 4000, "to_m": 6000, "speed": 2},
        {"kind": "signal_failure", "signal": "s5000"},
        {"kind": "closure", "from_m": 4000, "to_m": 6000},
    ],
)
def test_a_way_round_a_disruption_has_it_as_the_root(keys):
    assert diverted(disruption(**keys)) == ("primary", None, "it", keys["kind"])


def test_a_limit_that_is_not_worth_going_round_is_not_the_root_of_a_way_round():
    mild = disruption("speed_limit", from_m=4000, to_m=4100, speed=19)
    assert diverted(mild, lines.train("c", 4800, length=100))[:2] == ("knock_on", "c")


@pytest.mark.parametrize(
    ("seed", "keys"),
    [
        (11, {"kind": "breakdown", "train": "t3", "start": 22453, "seconds": 3000}),
        (23, {"kind": "breakdown", "train": "t1", "start": 21964, "seconds": 3000}),
        (4, {"kind": "signal_failure", "start": 22639, "seconds": 1500}),
    ],
)
def test_a_train_that_is_kept_back_from_a_blocked_line_has_no_conflict(seed, keys):
    """These timetables have none, and punctual trains go first while the line is no use to it."""
    results = run(dumps(generate(14, 4, seed, breakdowns=0)), disruption(**keys))
    assert "giving_way" in results.delays["cause"]
    assert set(results.delays["root"]) == {"it"}


@pytest.mark.parametrize(
    "keys", [{"kind": "closure", "from_m": 5000, "to_m": 5100}, {"kind": "breakdown", "train": "c"}]
)
@pytest.mark.parametrize(("west_from", "waits", "goes"), [(400, "a", "b"), (440, "b", "a")])
def test_what_blocks_one_track_is_the_root_of_a_meet_on_the_other(keys, west_from, waits, goes):
    """`a` and `b` are punctual, and with both tracks open they pass each other at speed."""
    ends = {"from": on("main", 3000), "to": on("main", 7000)}
    line = plain(speed_limit=20) + table("loop", id="other", **ends, speed_limit=20)
    west = train("b", drive(on("main", 200)), LEAVE, at=9800, facing="west", depart=west_from)
    results = run(
        line,
        train("c", at=4000) * (keys["kind"] == "breakdown"),
        train("a", depart=430),
        west,
        disruption(start=40, seconds=2000, **keys),
    )
    met = {
        (row["train"], row["caused_by"], row["root"])
        for row in results.delays
        if row["seconds"] > 100
    }
    assert met - {("c", None, "it")} == {(waits, goes, "it")}


def test_a_few_seconds_late_are_not_the_root_of_a_long_wait():
    """`b` would have waited 50 s for `a` anyway."""
    results = run(LINE, train("a", depart_delay=fixed(4)), train("b", depart=5))
    assert [(row["root"], row["root_cause"]) for row in results.delays][:2] == [
        *[("a", "depart_delay"), ("a", "conflict")]
    ]


def test_a_conflict_makes_no_train_late_that_has_no_booked_times():
    """`c` would be clear of `b`, had that not waited for `a`."""

    def roots(**due):
        b = train("b", drive(END, **due), LEAVE, depart=1)
        return {
            row["root"]
            for row in run(LINE, train("a"), b, train("c", depart=220)).delays
            if row["train"] == "c"
        }

    assert (roots(), roots(due=511)) == ({"b"}, {"a"})


def test_a_part_is_as_late_as_the_train_that_it_is_split_from():
    back = [TURN, drive(on("main", 4000), due=400), LEAVE]
    split = {"do": "decouple", "id": "rear", "program": back}
    whole = table(
        "train",
        id="a",
        at=on("main", 200),
        facing="east",
        depart_delay=fixed(200),
        consist=["railcar", "railcar"],
        program=[drive("Mill"), split, drive(END), LEAVE],
    )
    assert lost(run(LINE, whole))[:2] == [
        *[("a", 200, "depart_delay", None, "a"), ("rear", 200, "split", "a", "a")]
    ]


def test_a_run_that_is_cut_short_has_what_was_lost_so_far():
    flow = train("f", every=100, count=3, depart=60)
    results = run(LINE, train("a"), flow, red("s2000", 900), until=300)
    assert lost(results) == [
        ("a", 210, "signal_held", None, "a"),
        ("f.0", 300 + 10 - 110, "occupied", "a", "a"),
        ("f.1", 140, "occupied", "f.0", "a"),
        ("f.2", 40, "occupied", "f.1", "a"),
    ]
    assert results.trains["lost"] == approx(results.delays["seconds"])
    assert results.delays["place"][0] == "main at 10000 m"


def test_a_train_with_no_program_loses_time_too():
    driven = lines.train("a", 200, length=100, accel=1) + command(0, "setSpeed", "a", 20)
    assert lost(run(LINE, driven, red("s2000", 300), until=400)) == [
        ("a", 210, "signal_held", None, "a")
    ]


def test_a_deadlock_has_an_end_to_its_chain():
    results = observe(loads(HEAD_ON), until=100, controller=lambda sim: sim.step(100))
    assert {row["train"]: row["caused_by"] for row in results.delays} == {
        "up": "down",
        "down": "up",
    }


def test_the_command_writes_them_from_a_time(cli):
    Path("it.toml").write_text(
        LINE + calling("a", name="101", depart_delay=fixed(9), dwell_delay=fixed(25))
    )
    assert cli("report", "it.toml", "--delays", "d.csv", "--from", "100")[0] == 0
    (row,) = rows("d.csv")
    assert [row[key] for key in ("train", "name", "place", "cause", "caused_by", "root_name")] == [
        *("a", "101", "Mill", "overlong_dwell", "", "101")
    ]


def test_passing_times_are_among_the_calls_and_are_no_arrivals(tmp_path):
    program = drive("Mill", due=240, stop=False), drive(END, due=510), LEAVE
    scenario = loads(LINE + train("a", *program))
    results = observe(scenario)
    _, mill, end = results.stops
    keys = "stop", "station_name", "distance", "passing_due", "passing", "passing_delay", "arrival"
    assert [mill[key] for key in keys] == approx([None, "Old Mill", 4800, 240, 250, 10, None])
    assert (end["stop"], end["passing"], results.trains["stops"]) == (1, None, [1])
    assert results.punctuality["timed_arrivals"] == [results.summary["timed_arrivals"]] == [1]
    sweep(scenario, 1, workers=0, stops=tmp_path / "calls.csv")
    assert [row["passing_due"] for row in rows(tmp_path / "calls.csv")] == ["", "240.0", ""]


def test_a_wait_for_a_switch_behind_another_train_is_that_trains_doing():
    """One leaves a loop so soon after another has run in that the switch is still to move."""
    line = '[signalling]\npreset = "etcs2"\n' + single_lines.scenario(
        single_lines.chain("T1 - L - T1")
    )
    keys = {"length": 100, "accel": 1}
    found = set()
    for until in range(380, 460, 5):
        stop = drive(on("b2.0", 500)), {"do": "wait", "until": until}
        down = {"at": on("b0.0", 500), "program": [*stop, drive("b4"), LEAVE]}
        up = {"at": on("b4.0", 500), "depart": 250, "program": [drive("b0"), LEAVE]}
        trains = table("train", id="down", **down, **keys), table("train", id="up", **up, **keys)
        waits = (row for row in run(line, *trains).delays if row["cause"] == "route_setting")
        found |= {(row["train"], row["kind"], row["caused_by"]) for row in waits}
    assert found == {("down", "knock_on", "up")}
