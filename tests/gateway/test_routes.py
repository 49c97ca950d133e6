"""Routes, stops, limits and what trains are known by. All run on both SUMO and the gateway."""

import pytest

from support.gateway import threaded
from support.sumo_railways import (
    EAST,
    NORTH,
    SOUTH,
    WEST,
    answer,
    arguments,
    assert_alike,
    edges_of,
    history,
    train,
)
from support.sumo_scenarios import tag

STOPS = (
    tag("stop", lane="m1_0", endPos=800, duration=10, tripId="T2", line="L2"),
    tag("stop", busStop="North", duration=20, until=500, arrival=400),
)
CALLING = train("a", NORTH, *STOPS, tag("param", key="tripId", value="T1"), line="L1")
TIMED = tag("route", tag("stop", busStop="Mid", until=400, arrival=300), id="timed", edges=NORTH)


def stops_of(sim, name, limit=0):
    """All but the times at which they were made, which differ by a step."""
    rows = (vars(stop) for stop in sim.vehicle.getStops(name, limit))
    return [
        {k: v > 0 if k in ("arrival", "depart") else pytest.approx(v) for k, v in row.items()}
        for row in rows
    ]


def test_what_a_train_is_known_by(both):
    demand = [
        tag("vType", id="blue", vClass="rail", color="0,0,1", minGap=1),
        TIMED,
        CALLING,
        train("b", SOUTH, depart=2, type="blue"),
        train("c", SOUTH, depart=3, color="#10203040"),
        tag("flow", id="f", type="unit", route="timed", begin=4, number=1, period=9, color="red"),
    ]

    def script(sim):
        get = sim.vehicle
        sim.simulationStep(5.0)
        calls = [get.getTypeID, get.getRoute, get.getRouteID, get.getRouteIndex, get.getColor]
        calls += [get.getLine, get.getMinGap, get.getVehicleClass, get.getDeparture]
        seen = [call(name) for name in ("a", "b", "c", "f.0") for call in calls]
        get.setColor("a", (1, 2, 3))
        get.setLine("a", "X")
        get.setParameter("a", "crew", "7")
        seen += [get.getColor("a"), get.getLine("a"), get.getParameter("a", "crew")]
        types = sim.vehicletype
        seen += [types.getMinGap("unit"), types.getVehicleClass("blue")]
        return seen + [answer(call, "ghost") for call in calls]

    theirs, ours = both(script, demand)
    assert ours == theirs


def test_stops_to_come_and_stops_made(both):
    def script(sim):
        get, seen = sim.vehicle, []
        sim.simulationStep()
        get.setStop("a", "m2", 300, duration=30)
        get.setStop("a", "m2", 1800, duration=30, startPos=1700)
        get.setBusStop("a", "Mid", duration=15)
        for time in (2.0, 250.0, 600.0):
            sim.simulationStep(time)
            seen += [stops_of(sim, "a", limit) for limit in (0, 1, -2)]
            seen += [get.getParameter("a", "tripId"), get.getLine("a"), get.getRouteIndex("a")]
        return seen

    theirs, ours = both(script, [CALLING])
    assert ours == theirs
    assert [stop["startPos"] for stop in ours[0]] == [799.8, 299.9, 900, 1700, 700]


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


@pytest.mark.parametrize(
    "keys",
    [
        {"depart": "100"},
        {"departPos": "500", "departSpeed": "10", "arrivalPos": "300"},
        {"departPos": "500", "departSpeed": "max", "arrivalSpeed": "0"},
    ],
)
def test_an_added_train_counts_its_routes_times_from_its_departure(both, keys):
    def script(sim):
        sim.simulationStep(50.0)
        sim.vehicle.add("new", "timed", "unit", **keys)
        stops = stops_of(sim, "new")
        while not sim.vehicle.getIDList():
            sim.simulationStep()
        return (stops, sim.vehicle.getSpeed("new")), history(sim, edges_of(sim))

    (their_start, theirs), (start, ours) = both(script, [TIMED])
    assert start == their_start
    assert_alike(theirs, ours)


def test_an_added_train_may_be_of_a_type_that_forces_move(both):
    def script(sim):
        sim.vehicle.add("new", "timed", "goods", departPos="900")
        sim.simulationStep(30.0)
        return sim.vehicle.getSpeed("new"), sim.vehicle.getLength("new")

    goods = tag("vType", id="goods", vClass="rail", carFollowModel="Rail", trainType="Freight")
    theirs, ours = both(script, [goods, TIMED])
    assert ours == pytest.approx(theirs, rel=0.02)


def test_a_train_added_at_0_has_its_rear_on_the_edge_before_or_else_moves_up(both):
    def script(sim):
        sim.route.add("from the junction", ["m1", "m2"])
        sim.route.add("trip", ["b0", "s2"])
        for name in sim.route.getIDList():
            sim.vehicle.add(name, name, "unit", departPos="0")
        sim.simulationStep()
        get = sim.vehicle
        return [
            (get.getRoute(t), get.getRoadID(t), get.getLanePosition(t)) for t in get.getIDList()
        ]

    theirs, ours = both(script, [])
    assert ours[0] == (*theirs[0][:2], pytest.approx(0, abs=1e-5))
    assert ours[1] == (*theirs[1][:2], 100)


def test_a_train_that_cannot_enter_is_pending_and_then_late(both):
    def script(sim):
        clock, get = sim.simulation, sim.vehicle

        def look():
            never = clock.getStartingTeleportNumber(), clock.getCollidingVehiclesIDList()
            return {"pending": clock.getPendingVehicles(), "never": never}

        return history(sim, look, until=100), get.getDepartDelay("b"), get.getSpeedFactor("b")

    trains = [train("a", NORTH), train("b", NORTH, depart=10, speedFactor=0.8)]
    (theirs, *their_figures), (ours, *figures) = both(script, trains)
    assert [value for value, _ in ours["pending"]] == [(), ("b",), ()]
    assert figures == pytest.approx(their_figures, abs=1.5) and figures[1] == 0.8
    assert_alike(theirs, ours)


def test_a_platform_and_the_distance_to_it(both):
    def script(sim):
        stops = sim.busstop
        sim.simulationStep()
        calls = stops.getLaneID, stops.getStartPos, stops.getEndPos
        places = (("north", 1000), ("a0", 300), ("a0", 100), ("south", 5))
        seen = [call("North") for call in calls]
        seen += (round(sim.vehicle.getDrivingDistance("a", *place), 3) for place in places)
        calls = stops.getVehicleIDs, stops.getVehicleCount
        return seen, history(sim, lambda: {call.__name__: call("North") for call in calls})

    (their_seen, theirs), (seen, ours) = both(script, [CALLING])
    assert seen == their_seen
    assert len(ours["getVehicleIDs"]) == 3
    assert_alike(theirs, ours)


def test_a_removed_train_has_arrived_at_once(both):
    def script(sim):
        seen = []
        sim.simulationStep(20.0)
        for name in "ab":
            sim.vehicle.remove(name)
            seen.append((sim.simulation.getArrivedIDList(), sim.vehicle.getIDList()))
        sim.route.add("again", SOUTH.split())
        sim.vehicle.add("a", "again", "unit")
        sim.simulationStep()
        lists = sim.simulation.getArrivedIDList(), sim.simulation.getDepartedIDList()
        return seen, lists, sim.vehicle.getRoute("a")

    theirs, ours = both(script, [train("a", NORTH), train("b", SOUTH, depart=100)])
    assert ours == theirs


@pytest.mark.parametrize("time", [1, 130, 200])
def test_a_lower_limit_on_an_edge_slows_trains_until_it_is_lifted(both, time):
    def script(sim):
        edges = edges_of(sim)
        commands = {
            time: lambda: sim.edge.setMaxSpeed("m2", 10),
            600: lambda: sim.lane.setMaxSpeed("m2_0", 25),
        }

        def look():
            tops = {(t, "top"): sim.vehicle.getMaxSpeed(t) for t in sim.vehicle.getIDList()}
            on = sim.edge.getLastStepVehicleIDs("m2"), sim.edge.getLastStepVehicleNumber("m2")
            return edges() | tops | {"limit": sim.lane.getMaxSpeed("m2_0"), "on": on}

        return history(sim, look, commands), sim.lane.getLength("m1_0"), sim.lane.getEdgeID("m1_0")

    (theirs, *their_lane), (ours, *lane) = both(
        script, [train("a", NORTH), train("b", SOUTH, depart=350)]
    )
    assert lane == their_lane
    assert dict(ours["a"])["north"] - dict(ours["a"])["m2"] > 130
    assert_alike(theirs, ours, seconds=4)


def test_the_leader_is_on_the_route_and_on_an_edge_within_reach(both):
    def script(sim):
        seen, stop = [], lambda name, edge: sim.vehicle.setStop(name, edge, 600, duration=900)
        sim.simulationStep()
        stop("north", "north"), stop("south", "south")
        for time in (2.0, 200.0, 400.0):
            sim.simulationStep(time)
            seen += (sim.vehicle.getLeader("a", reach) for reach in (0, 1000, 9000))
        sim.vehicle.subscribeLeader("a", 9000)
        sim.simulationStep()
        return [
            *seen,
            sim.vehicle.getSubscriptionResults("a")[0x68],
            sim.vehicle.getLeader("north"),
        ]

    trains = [train("south", "south s2"), train("north", "north n2"), train("a", NORTH)]
    theirs, ours = both(script, trains)
    assert [each and each[0] for each in ours] == [each and each[0] for each in theirs]
    gaps = [[each[1] for each in seen if each] for seen in (theirs, ours)]
    assert gaps[1] == pytest.approx(gaps[0], abs=15) and len(gaps[1]) >= 6
    assert gaps[1][-1] == pytest.approx(600 - 100 - 5)


def test_slow_down_holds_its_speed_for_a_step_before_it_lapses(both):
    def script(sim):
        speeds, commands = [], {30: (10, 20), 60: (13.8, 0), 70: (18, 2.5)}
        for time in range(80):
            if time in commands:
                sim.vehicle.slowDown("a", *commands[time])
            sim.simulationStep()
            speeds.append(sim.vehicle.getSpeed("a"))
        return speeds

    theirs, ours = both(script, [train("a", NORTH)])
    assert ours == pytest.approx(theirs)


def test_the_time_waited_at_a_signal(both):
    def script(sim):
        sim.simulationStep(5.0)
        sim.trafficlight.setRedYellowGreenState("D", "rr")
        times = []
        for time in (50.0, 400.0):
            sim.simulationStep(time)
            times.append(sim.vehicle.getWaitingTime("a"))
        return times

    theirs, ours = both(script, [train("a", NORTH)])
    assert ours == pytest.approx(theirs, abs=2)


@pytest.mark.parametrize("depart", [0, 10])
def test_a_stop_on_the_way_back_is_not_made_on_the_way_out(both, depart):
    def script(sim):
        get = sim.vehicle
        sim.simulationStep()
        get.setStop("a", "w1", 2500, duration=30)
        get.setStop("a", "-w1", 500, duration=30)
        assert "No lane with index '2'" in answer(get.setStop, "a", "w1", 900, 2, duration=30)

        def stands():
            stopped = filter(get.isStopped, get.getIDList())
            return {(get.getRoadID(t), round(get.getLanePosition(t))): t for t in stopped}

        return list(history(sim, stands))

    theirs, ours = both(script, [train("a", f"{EAST} {WEST}", depart=depart)], railway="single")
    assert ours == theirs == [("w1", 2500), ("-w1", 500)]


def test_a_train_that_comes_the_other_way_is_no_leader(both):
    def script(sim):
        get = sim.vehicle
        return history(sim, lambda: {t: get.getLeader(t, 9000) for t in get.getIDList()})

    for seen in both(script, [train("a", EAST), train("b", WEST)], railway="single"):
        assert seen == {"a": [(None, 1)], "b": [(None, 1)]}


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


def test_a_parameter_can_be_subscribed_to_with_its_key(both):
    def script(sim):
        sim.simulationStep()
        sim.vehicle.subscribeParameterWithKey("a", "tripId")
        sim.simulationStep(250.0)
        return sim.vehicle.getSubscriptionResults("a")

    theirs, ours = both(script, [CALLING])
    assert ours == theirs == {0x3E: ("tripId", "T2")}


def test_the_stop_that_a_train_stands_at_counts_down_and_keeps_its_stated_times(both):
    def script(sim):
        sim.simulationStep(200.0)
        (standing,) = sim.vehicle.getStops("a")
        sim.simulationStep(300.0)
        (made,) = sim.vehicle.getStops("a", -1)
        return standing.duration, standing.until, made.duration, made.until

    theirs, ours = both(
        script, [train("a", NORTH, tag("stop", lane="m1_0", endPos=800, duration=90))]
    )
    assert ours == pytest.approx(theirs, abs=2) and 0 < ours[0] < ours[2] == 90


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


def test_a_jump_in_speed_keeps_the_place_on_the_route_and_a_stand_is_waiting(both):
    def script(sim):
        get, seen = sim.vehicle, []
        while get.getRouteIndex("a") < 15:
            sim.simulationStep(sim.simulation.getTime() + 10)
        get.setSpeedMode("a", 0)
        for speed in (0, 10, 0, -1):
            get.setSpeed("a", speed)
            sim.simulationStep(sim.simulation.getTime() + 10)
            seen += get.getRouteIndex("a"), get.getWaitingTime("a")
        return seen

    shuttle = train("a", f"{EAST} {WEST} {EAST}")
    theirs, ours = both(script, [shuttle], railway="single")
    assert ours == pytest.approx(theirs, abs=0.1)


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


def test_a_train_has_a_length_and_a_top_speed_before_it_enters(both):
    def script(sim):
        get = sim.vehicle
        sim.simulationStep()
        seen = [get.getLength("a"), get.getMaxSpeed("a")]
        get.setMaxSpeed("a", 12)
        seen.append(get.getMaxSpeed("a"))
        sim.simulationStep(100.0)
        return [*seen, get.getMaxSpeed("a"), get.getSpeed("a")]

    theirs, ours = both(script, [train("a", NORTH, depart=20)])
    assert ours == theirs == [100, 30, 12, 12, 12]
