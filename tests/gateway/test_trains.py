"""What trains are known by, and how they come and go, on both SUMO and the gateway."""

import pytest

from support.sumo_railways import (
    CALLING,
    NORTH,
    SOUTH,
    TIMED,
    answer,
    assert_alike,
    edges_of,
    history,
    stops_of,
    train,
)
from support.sumo_scenarios import tag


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


def test_a_parameter_can_be_subscribed_to_with_its_key(both):
    def script(sim):
        sim.simulationStep()
        sim.vehicle.subscribeParameterWithKey("a", "tripId")
        sim.simulationStep(250.0)
        return sim.vehicle.getSubscriptionResults("a")

    theirs, ours = both(script, [CALLING])
    assert ours == theirs == {0x3E: ("tripId", "T2")}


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
