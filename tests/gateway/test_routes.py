"""A train's route, and what becomes of it when a script changes it or moves the train."""

import pytest

from support.gateway import threaded
from support.sumo_railways import (
    CALLING,
    EAST,
    NORTH,
    SOUTH,
    answer,
    arguments,
    assert_alike,
    edges_of,
    history,
    train,
)
from support.sumo_scenarios import tag

REROUTES = {
    "another branch": (90, lambda get: get.setRoute("a", ["a1", "a2", "m1", "m2", "south", "s2"])),
    "a shorter one": (90, lambda get: get.setRoute("a", ["a1", "a2", "m1", "m2"])),
    "at a stop": (185, lambda get: get.setRoute("a", ["m1", "m2", "south"])),
    "braking for a stop": (170, lambda get: get.setRoute("a", ["m1", "m2", "south"])),
    "as it enters": (1, lambda get: get.setRoute("a", ["a0", "a1", "a2", "m1", "m2", "south"])),
    "by id": (20, lambda get: get.setRouteID("a", "other")),
    "a target": (
        90,
        lambda get: (get.setRoute("a", ["a1", "a2", "m1"]), get.changeTarget("a", "s2")),
    ),
}


@pytest.mark.parametrize("case", REROUTES)
def test_a_train_takes_a_new_route_with_the_stops_that_are_on_it(both, case):
    def script(sim):
        time, change = REROUTES[case]
        get, edges = sim.vehicle, edges_of(sim)

        def look():
            running = get.getIDList()
            routes = {(t, "route"): (get.getRoute(t), get.getRouteIndex(t)) for t in running}
            return edges() | routes | {(t, "stopped"): get.isStopped(t) for t in running}

        return history(sim, look, {time: lambda: change(get)})

    other = tag("route", id="other", edges="a0 a1 a2 m1 m2 south s2")
    theirs, ours = both(script, [other, CALLING])
    assert "north" not in dict(ours["a"])
    assert_alike(theirs, ours)


def test_a_route_that_cannot_be_run_is_refused(both):
    def script(sim):
        get = sim.vehicle
        sim.simulationStep(90.0)
        refusals = [answer(get.setRoute, "a", ["a1", "m1"]), answer(get.changeTarget, "a", "b0")]
        refusals.append(answer(get.changeTarget, "a", "s2"))  # its stop is on the other branch
        off_route = answer(get.setStop, "a", "south", 500, duration=5)
        refusals.append(off_route.endswith("is not downstream the current route."))
        return refusals, get.getRoute("a"), len(get.getStops("a"))

    theirs, ours = both(script, [CALLING])
    assert ours == theirs


def test_a_train_is_sent_back_the_way_it_came(both):
    back = [*EAST.split()[1:], "-e0", "-e1", "-q2", "-loop"]

    def script(sim):
        get = sim.vehicle
        commands = {100: lambda: get.setRoute("a", back)}
        return history(sim, lambda: {t: get.getRouteIndex(t) for t in get.getIDList()}, commands)

    theirs, ours = both(script, [train("a", EAST)], railway="single")
    assert len(ours["a"]) == len(back) + 1
    assert_alike(theirs, ours, seconds=6)


def test_ids_are_sorted_and_a_trains_own_route_has_one(both):
    def script(sim):
        get = sim.vehicle
        sim.simulationStep(20.0)
        seen = [get.getIDList(), sim.lane.getIDList(), sim.busstop.getIDList()]
        seen += [sim.route.getEdges("!a"), sim.route.getEdges(get.getRouteID("z"))]
        get.changeTarget("z", "s2")
        return [*seen, sim.route.getEdges(get.getRouteID("z")), answer(sim.route.getEdges, "!q")]

    theirs, ours = both(script, [train("z", NORTH), train("a", SOUTH, depart=5)])
    assert ours[:-1] == theirs[:-1] and "not known" in ours[-1]


MOVES = {"beyond a stop": (30, 3500), "from a stop": (185, 5000), "back over a switch": (345, 4500)}


@pytest.mark.parametrize("case", MOVES)
def test_a_train_that_is_moved_keeps_to_its_route_and_the_stops_still_ahead(
    servers, railways, tmp_path, case
):
    sim, (time, x) = servers[1], MOVES[case]
    sim.load(arguments(railways, tmp_path, "junction", [CALLING]))
    get = sim.vehicle
    sim.simulationStep(float(time))
    get.moveToXY("a", "", 0, x, 0)
    sim.simulationStep()
    assert [stop.stoppingPlaceID for stop in get.getStops("a")] == ["North"]
    seen = history(sim, lambda: {t: (get.getRoadID(t), get.isStopped(t)) for t in get.getIDList()})
    assert [edge for (edge, stopped), _ in seen["a"] if stopped] == ["north"]
    assert seen["a"][-1][0] == ("n2", False) and sim.simulation.getTime() < 700


def test_a_target_that_is_too_near_is_refused_for_that_reason(servers, railways, tmp_path):
    sim = servers[1]
    sim.load(arguments(railways, tmp_path, "junction", [train("a", NORTH)]))
    sim.simulationStep(55.0)
    assert "too fast to stop" in answer(sim.vehicle.changeTarget, "a", "a0")


def test_a_stop_with_a_speed_that_is_dropped_and_a_top_speed_that_is_too_high_are_noted(
    railways, tmp_path, capsys
):
    slow = train("a", NORTH, tag("stop", lane="m1_0", startPos=300, endPos=800, speed=5))
    arguments(railways, tmp_path, "junction", [slow])
    files = (
        tag("net-file", value=railways / "junction.net.xml"),
        tag("route-files", value="r.rou.xml"),
    )
    (tmp_path / "x.sumocfg").write_text(tag("configuration", *files))
    with threaded(tmp_path / "x.sumocfg") as sim:
        sim.simulationStep()
        sim.vehicle.changeTarget("a", "s2")
        sim.vehicle.setMaxSpeed("a", 40)
        assert sim.vehicle.getMaxSpeed("a") == 30
    notes = capsys.readouterr().err
    assert "a has new orders, which leave out any stop" in notes and "cannot raise" in notes
