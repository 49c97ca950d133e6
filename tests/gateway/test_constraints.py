"""Rail signal constraints, from files and from scripts. All run on both SUMO and the gateway."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import needs
from support.gateway import GATEWAY, join, running
from support.sumo_railways import (
    EAST,
    NORTH,
    SOUTH,
    WEST,
    answer,
    arguments,
    assert_alike,
    at,
    edges_of,
    history,
    train,
)
from support.sumo_scenarios import tag

MERGING = [train("a", NORTH), train("b", SOUTH, depart=60)]


def listed(sim):
    signals = sim.trafficlight
    return [repr(each) for name in signals.getIDList() for each in signals.getConstraints(name)]


def watching(commands=lambda signals: {}):
    """A script that follows the trains' edges and the constraints, and gives some commands."""

    def script(sim):
        edges = edges_of(sim)
        return history(sim, lambda: edges() | {0: listed(sim)}, commands(sim.trafficlight))

    return script


def order_on(edge, seen):
    times = {name: dict(changes).get(edge) for name, changes in seen.items() if name}
    return " ".join(sorted(filter(times.get, times), key=times.get))


LATE_AT_MID = train("b", "m2 south s2", depart=300, departPos=1200)
CASES = {
    "predecessor": (MERGING, [at("A", "predecessor", "a", "B", "b")], "b a"),
    "inactive": (MERGING, [at("A", "predecessor", "a", "B", "b", active="false")], "a b"),
    "two foes": (
        [*MERGING, train("c", SOUTH, depart=200)],
        [at("A", "predecessor", "a", "B", "b c", tag("param", key="line", value="S1"))],
        "b c a",
    ),
    "trip ids": (
        [
            train("a", NORTH, tag("stop", lane="a1_0", endPos=300, duration=5, tripId="4711")),
            train("b", SOUTH, tag("param", key="tripId", value="815"), depart=160),
        ],
        [at("A", "predecessor", "4711", "B", "815")],
        "b a",
    ),
    "insertion after": (
        [train("a", NORTH), train("b", "m2 south s2", depart=20, departPos=1200)],
        [at("D", "insertionPredecessor", "b", "D", "a")],
        "a b",
    ),
    "insertion before": (
        [train("a", NORTH), LATE_AT_MID],
        [at("C", "foeInsertion", "a", "D", "b")],
        "b a",
    ),
    "insertion order": (
        [train("a", "m2 north n2", depart=10, departPos=1200), LATE_AT_MID],
        [at("D", "insertionOrder", "a", "D", "b")],
        "b a",
    ),
    "a foe's signal further on": (MERGING, [at("A", "predecessor", "a", "D", "b")], "b a"),
    "no track in common": (
        [train("a", NORTH), train("b", "south s2", depart=500)],
        [at("C", "predecessor", "a", "S", "b")],
        "a",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_constraints_of_a_file_are_kept(both, case):
    trains, constraints, order = CASES[case]
    theirs, ours = both(watching(), trains, constraints)
    assert order_on("m2", ours) == order
    assert_alike(theirs, ours, seconds=4)


def test_the_order_on_single_track_is_kept(both):
    trains = [train("east", EAST), train("west", WEST, depart=300)]
    constraints = [at("Q1", "bidiPredecessor", "east", "E", "west")]
    theirs, ours = both(watching(), trains, constraints, railway="single")
    assert dict(ours["east"])["q1"] > dict(ours["west"])["-q2"]
    assert_alike(theirs, ours, seconds=5)


@pytest.mark.parametrize("time", [0, 30, 130])
def test_a_constraint_is_removed(both, time):
    trains = [train("a", NORTH), train("b", SOUTH, depart=400)]
    script = watching(lambda signals: {time: lambda: signals.removeConstraints("", "", "", "b")})
    theirs, ours = both(script, trains, CASES["predecessor"][1])
    assert order_on("m2", ours) == "a b"
    assert_alike(theirs, ours)


def test_a_constraint_is_added(both):
    script = watching(lambda signals: {30: lambda: signals.addConstraint("A", "a", "B", "b", 0, 1)})
    theirs, ours = both(script, MERGING)
    assert order_on("m2", ours) == "b a"
    assert_alike(theirs, ours)


def test_a_constraint_added_with_no_limit_is_released_where_sumo_holds_for_ever(both):
    script = watching(lambda signals: {30: lambda: signals.addConstraint("A", "a", "B", "b")})
    theirs, ours = both(script, MERGING)
    assert (order_on("m2", theirs), order_on("m2", ours)) == ("b", "b a")


SWAPS = {
    "alone": (
        MERGING,
        [at("A", "predecessor", "a", "B", "b", tag("param", key="line", value="1"))],
    ),
    "with a train behind the foe": (
        [*MERGING, train("c", SOUTH, depart=130)],
        [at("A", "predecessor", "a", "B", "b"), at("A", "predecessor", "a", "B", "c", limit=2)],
    ),
    "with a train ahead": (
        [train("c", NORTH.removeprefix("a0 ")), *MERGING],
        [at("A", "predecessor", trip, "B", "b", limit=2) for trip in "ac"],
    ),
}


@pytest.mark.parametrize("case", SWAPS)
def test_a_swap_takes_along_the_constraints_that_would_deadlock(both, case):
    def script(sim):
        sim.simulationStep(65.0)
        others = sim.trafficlight.swapConstraints("A", "a", "B", "b")
        by_foe = sim.trafficlight.getConstraintsByFoe("A", "a")
        return repr((others, by_foe)), len(others), watching()(sim)

    (their_answers, _, theirs), (answers, count, ours) = both(script, *SWAPS[case])
    assert answers == their_answers
    assert count == (case != "alone")
    assert order_on("m2", ours).replace("c", "").split() == ["a", "b"]
    assert_alike(theirs, ours, seconds=5)


def test_constraints_are_updated_for_a_train_that_no_longer_passes(both):
    def script(sim):
        def reroute():
            sim.trafficlight.updateConstraints("b")
            before.extend(listed(sim))
            sim.vehicle.setRoute("b", ["b0", "b1"])
            sim.trafficlight.updateConstraints("b")

        before = []
        return before, watching(lambda _: {70: reroute})(sim)

    (their_before, theirs), (before, ours) = both(script, *CASES["predecessor"][:2])
    assert len(before) == 1 and before == their_before
    assert ours[0][-1][0] == []
    assert_alike(theirs, ours)


def test_a_trip_id_that_a_script_sets_counts(both):
    def script(sim):
        sim.simulationStep()
        sim.vehicle.setParameter("a", "tripId", "7")
        return watching()(sim)

    theirs, ours = both(script, MERGING, [at("A", "predecessor", "7", "B", "b")])
    assert order_on("m2", ours) == "b a"
    assert_alike(theirs, ours)


def test_refusals_are_in_sumos_words(both):
    def script(sim):
        signals = sim.trafficlight
        return [
            answer(signals.getConstraints, "Z"),
            answer(signals.addConstraint, "A", "a", "Z", "b"),
            answer(signals.swapConstraints, "A", "a", "B", "c"),
            answer(signals.updateConstraints, "ghost"),
            answer(signals.getConstraintsByFoe, "Z"),
            answer(signals.getConstraints, "A", "b"),
        ]

    theirs, ours = both(script, *CASES["predecessor"][:2])
    assert ours == theirs


def test_what_sumos_generator_makes_of_a_timetable_keeps_its_order(both, railways, tmp_path):
    """Trains from the two branches are booked in turn, but those from one branch are all late."""
    trains = []
    for n in range(24):
        due = 500 + 200 * n
        stop = tag("stop", busStop="Mid", arrival=due, until=due + 20, duration=20)
        depart = due - 500 + 250 * (n % 2 == 0)
        trains.append((depart, train(f"t{n}", (NORTH, SOUTH)[n % 2], stop, depart=depart)))
    demand = [text for _, text in sorted(trains)]
    files = arguments(railways, tmp_path, "junction", demand)
    tool = Path(needs.module("sumo").SUMO_HOME, "tools", "generateRailSignalConstraints.py")
    options = [*files[:4], "-a", railways / "junction.add.xml", "-o", tmp_path / "made.xml"]
    subprocess.run([sys.executable, tool, *options], check=True, capture_output=True)

    def script(sim):
        return history(sim, edges_of(sim), until=9000)

    theirs, ours = both(script, demand, [tag("include", href="made.xml")])
    assert order_on("m2", ours) == " ".join(f"t{n}" for n in range(24))
    assert_alike(theirs, ours, seconds=5)


def test_a_constraint_that_cannot_be_met_is_reported(railways, tmp_path, traci):
    files = arguments(
        railways, tmp_path, "junction", MERGING, [at("A", "predecessor", "a", "B", "x")]
    )
    with running([*GATEWAY, *files], stderr=subprocess.PIPE, text=True) as (port, process):
        sim = join(port, process)
        sim.simulationStep(900.0)
        assert (sim.vehicle.getIDList(), sim.vehicle.getRoadID("a")) == (("a",), "a1")
        sim.close()
        assert process.stderr.read() == (
            "note: a constraint may hold a at A for good: there is no train that runs x\n"
        )
