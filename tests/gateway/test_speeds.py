"""Speeds, limits, leaders and waiting, on both SUMO and the gateway."""

import pytest

from support.sumo_railways import (
    EAST,
    NORTH,
    SOUTH,
    WEST,
    assert_alike,
    edges_of,
    history,
    train,
)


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


def test_a_train_that_comes_the_other_way_is_no_leader(both):
    def script(sim):
        get = sim.vehicle
        return history(sim, lambda: {t: get.getLeader(t, 9000) for t in get.getIDList()})

    for seen in both(script, [train("a", EAST), train("b", WEST)], railway="single"):
        assert seen == {"a": [(None, 1)], "b": [(None, 1)]}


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
