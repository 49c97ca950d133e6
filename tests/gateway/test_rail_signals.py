"""SUMO's rail signals: their links, and who blocks or contends for each. All run on both."""

import pytest

from support import needs
from support.sumo_railways import (
    EAST,
    NORTH,
    QUIET,
    SOUTH,
    WEST,
    answer,
    arguments,
    assert_alike,
    edges_of,
    history,
    lasting,
    train,
)
from support.sumo_scenarios import tag

MERGING = [train("a", NORTH), train("b", SOUTH, depart=5)]
DEMO = {
    "net.net.xml": "net-file",
    "input_routes.rou.xml": "route-files",
    "stops.add.xml": "additional-files",
}


def links_of(sim, links):
    """A ``look`` at the letter, and the blocking, rival and priority trains, of some links."""
    signals = sim.trafficlight
    calls = signals.getBlockingVehicles, signals.getRivalVehicles, signals.getPriorityVehicles

    def look():
        letters = {(s, i, "state"): signals.getRedYellowGreenState(s)[i] for s, i in links}
        return letters | {(*link, call.__name__): call(*link) for link in links for call in calls}

    return look


@pytest.mark.parametrize("railway", ["junction", "single"])
def test_signals_have_sumos_ids_and_links(both, railway):
    def script(sim):
        signals = sim.trafficlight
        calls = (signals.getControlledLanes, signals.getControlledLinks, signals.getProgram)
        seen = {signal: [call(signal) for call in calls] for signal in signals.getIDList()}
        refusals = [answer(signals.getRivalVehicles, *link) for link in (("Z", 0), (min(seen), 2))]
        return list(seen.items()), signals.getIDCount(), refusals

    theirs, ours = both(script, [], railway=railway)
    assert ours == theirs
    assert any(len(lanes) == 2 for _, (lanes, _, _) in ours[0])


def test_on_sumos_own_demonstration_each_train_keeps_to_its_route(servers):
    files = (needs.shared(f"data/sumo/{name}") for name in DEMO)
    options = [f"--{kind}={file}" for kind, file in zip(DEMO.values(), files, strict=True)]
    seen = []
    for sim in servers:
        sim.load([*options, *QUIET])
        sim.simulationStep(5.0)
        signals, get = sim.trafficlight, sim.vehicle
        links = {name: signals.getControlledLinks(name) for name in signals.getIDList()}
        seen.append((links, {name: get.getRoute(name)[:12] for name in get.getIDList()}))
    assert seen[1] == seen[0] and len(links) == 16
    for time in range(10, 900, 10):
        sim.simulationStep(float(time))
        for name in get.getIDList():
            assert get.getRoute(name)[get.getRouteIndex(name)] == get.getRoadID(name)
    assert min(map(get.getDistance, get.getIDList())) > 1000


def test_two_trains_contend_at_a_junction_and_then_follow_each_other(both):
    links = [("A", 0), ("B", 0), ("C", 0), ("D", 0), ("D", 1)]

    def script(sim):
        sim.simulationStep(9.0)
        return history(sim, links_of(sim, links))

    theirs, ours = both(script, MERGING)
    assert [value for value, _ in ours["B", 0, "getPriorityVehicles"]] == [("a",), ()]
    assert_alike(lasting(theirs, 4), lasting(ours, 4))


def test_a_train_waits_in_the_loop_for_one_that_comes_the_other_way(both):
    trains = [train("east", EAST), train("west", WEST, depart=120)]
    theirs, ours = both(
        lambda sim: history(sim, links_of(sim, [("Q1", 1), ("Q2", 0)])), trains, railway="single"
    )
    assert ("west",) in [value for value, _ in ours["Q1", 1, "getBlockingVehicles"]]
    assert_alike(lasting(theirs, 4), lasting(ours, 4))


def test_the_next_signals_are_those_of_the_route_with_their_links(both):
    def script(sim):
        sim.simulationStep()
        sim.trafficlight.setRedYellowGreenState("D", "Gr")
        return sim.vehicle.getNextTLS("a")

    theirs, ours = both(script, MERGING[:1])
    assert [(*each[:2], each[3]) for each in ours] == [(*each[:2], each[3]) for each in theirs]
    assert [each[2] for each in ours] == pytest.approx([each[2] for each in theirs])
    assert ours[3][:2] == ("D", 1)


# SUMO 1.28 crashes when a train passes a signal whose program is not "0", so there none does.


@pytest.mark.parametrize("letters", ["Gr", "rr"])
def test_a_red_link_stops_a_train_until_the_program_is_set_again(both, letters):
    def script(sim):
        signals, edges = sim.trafficlight, edges_of(sim)
        commands = {
            10: lambda: signals.setRedYellowGreenState("D", letters),
            700: lambda: signals.setProgram("D", "0"),
        }
        return history(sim, lambda: edges() | {"program": signals.getProgram("D")}, commands)

    theirs, ours = both(script, MERGING[:1])
    assert dict(ours["a"])["north"] > 700
    assert_alike(theirs, ours)


def test_the_programs_of_a_signal(both):
    def script(sim):
        signals, seen = sim.trafficlight, []
        sim.simulationStep(5.0)
        for program in ("off", "night", "0"):
            seen.append(answer(signals.setProgram, "D", program))
            sim.simulationStep()
            seen += signals.getProgram("D"), signals.getRedYellowGreenState("D")[1]
        return seen

    theirs, ours = both(script, MERGING[:1])
    assert ours == theirs


@pytest.mark.parametrize(("letters", "held"), [("rG", "b"), ("Gr", "a")])
def test_only_the_trains_of_a_red_link_wait_until_the_signal_is_switched_off(
    servers, railways, tmp_path, letters, held
):
    sim = servers[1]
    sim.load(arguments(railways, tmp_path, "junction", MERGING))
    sim.trafficlight.setRedYellowGreenState("D", letters)
    seen = history(sim, edges_of(sim), {900: lambda: sim.trafficlight.setProgram("D", "off")})
    beyond = {"a": dict(seen["a"])["north"], "b": dict(seen["b"])["south"]}
    assert beyond[held] == 901
    assert beyond["a"] == (901 if held == "a" else 260)


def test_parameters_are_kept_but_moving_block_is_refused(both):
    def script(sim):
        sim.trafficlight.setParameter("A", "box", "north")
        kept = [sim.trafficlight.getParameter("A", key) for key in ("box", "moving-block")]
        return kept, answer(sim.trafficlight.setParameter, "A", "moving-block", "true")

    (theirs, _), (ours, refusal) = both(script, [])
    assert ours == theirs
    assert "not implemented" in refusal


def test_a_train_that_calls_before_its_signal_is_a_rival_and_goes_second(both):
    def script(sim):
        get = sim.trafficlight
        calls = get.getRivalVehicles, get.getPriorityVehicles
        sim.simulationStep(150.0)
        assert sim.vehicle.isStopped("a") and sim.vehicle.getRoadID("b") == "b1"
        return [call(signal, 0) for signal in "AB" for call in calls]

    calling = train("a", NORTH, tag("stop", lane="a1_0", endPos=800, duration=300))
    theirs, ours = both(script, [calling, train("b", SOUTH, depart=80)])
    assert ours == theirs == [("b",), ("b",), ("a",), ()]
