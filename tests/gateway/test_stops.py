"""Stops and platforms, on both SUMO and the gateway."""

import pytest

from support.sumo_railways import (
    CALLING,
    EAST,
    NORTH,
    WEST,
    answer,
    assert_alike,
    history,
    stops_of,
    train,
)
from support.sumo_scenarios import tag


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
