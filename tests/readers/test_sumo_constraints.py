"""``<railSignalConstraints>`` in a run without the gateway."""

import pytest

from fishplate.lab import embed
from fishplate.scenarios import ScenarioError, dumps, loads, read
from support import sumo_railways
from support.sumo_railways import EAST, NORTH, SOUTH, WEST, at, train
from support.sumo_scenarios import tag

MERGING = [train("a", NORTH), train("b", SOUTH, depart=200)]


@pytest.fixture(scope="module")
def railways(tmp_path_factory):
    folder = tmp_path_factory.mktemp("railways")
    sumo_railways.build(folder)
    return folder


@pytest.fixture
def reading(railways, tmp_path):
    def with_files(demand, constraints, railway="junction", **more):
        files = sumo_railways.arguments(railways, tmp_path, railway, demand, constraints)
        keys = {"layout.routes": [files[3]], "layout.additional": files[5].split(",")}
        return read(files[1], keys | more)

    return with_files


def order_of_leaving(scenario):
    with embed(scenario) as sim:
        events = sim.step(20_000, events=True).events
    assert not [e for e in events if e["kind"] in ("command_failed", "deadlock")]
    return " ".join(event["train"] for event in events if event["kind"] == "leave")


def test_a_train_lets_its_foe_go_first_also_in_the_imported_file(reading):
    free, _ = reading(MERGING, [])
    bound, findings = reading(MERGING, [at("A", "predecessor", "a", "B", "b")])
    assert (order_of_leaving(free), order_of_leaving(bound)) == ("a b", "b a")
    assert order_of_leaving(loads(dumps(bound))) == "b a"
    assert (findings.read["constraints"], findings.matters) == (1, [])


def test_more_trains_than_one_order_can_hold_take_turns_at_a_junction(reading):
    flows = [
        tag("flow", tag("route", edges=edges), id=name, type="unit", **times, departSpeed=0)
        for name, edges, times in (
            ("n", NORTH, {"begin": 0, "period": 100, "number": 15}),
            ("s", SOUTH, {"begin": 0, "period": 400, "number": 15}),
        )
    ]
    turns = [at("A", "predecessor", f"n.{n}", "B", f"s.{n}") for n in range(15)]
    turns += [at("B", "predecessor", f"s.{n + 1}", "A", f"n.{n}") for n in range(14)]
    expected = " ".join(f"s.{n} n.{n}" for n in range(15))
    assert order_of_leaving(reading(flows, turns)[0]) == expected


def test_the_order_on_single_track_and_of_entering(reading):
    trains = [train("east", EAST), train("west", WEST, depart=900)]
    bidi = [at("Q1", "bidiPredecessor", "east", "E", "west")]
    with embed(reading(trains, bidi, "single")[0]) as sim:
        sim.step(890)
        assert sim.explain("east")["blocked_by"] == ["west"]
    trains = [train("a", NORTH), train("b", "m2 south s2", depart=20, departPos=1200)]
    assert order_of_leaving(reading(trains, [])[0]) == "b a"
    assert (
        order_of_leaving(reading(trains, [at("D", "insertionPredecessor", "b", "D", "a")])[0])
        == "a b"
    )


@pytest.mark.parametrize(
    ("constraint", "why"),
    [
        (at("A", "predecessor", "a", "B", "ghost"), "whose foe never passes its signal"),
        (at("A", "predecessor", "a", "A", "b"), "whose foe never passes its signal"),
        (at("N", "predecessor", "a", "S", "b"), "that only a TraCI run can keep"),
    ],
)
def test_one_that_no_order_keeps_is_listed(reading, constraint, why):
    scenario, findings = reading(MERGING, [constraint])
    assert (scenario.commands, findings.matters) == ((), [f"constraints {why}"])


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        (at("J", "predecessor", "a", "B", "b"), "unknown id 'J'"),
        (at("A", "predecessor", "a", "b0", "b"), "unknown tl 'b0'; did you mean 'B0'"),
        (at("A", "successor", "a", "B", "b"), "<successor> is none of predecessor"),
        (at("A", "predecessor", "a", "B", "b", active="maybe"), "not true or false"),
    ],
)
def test_a_bad_one_is_refused(reading, constraint, cause):
    with pytest.raises(ScenarioError, match=cause):
        reading(MERGING, [constraint])


def test_one_between_trains_that_are_due_after_the_end_gives_no_command(reading):
    late = [train("a", NORTH, depart=100), train("b", SOUTH, depart=200)]
    scenario, findings = reading(late, [at("A", "predecessor", "a", "B", "b")], until=50)
    assert not scenario.commands
    assert findings.left_out["orders of trains that are due only after the end"] == ["at 100 s"]
