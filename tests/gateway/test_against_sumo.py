"""The same scripts, run on SUMO and on the gateway with the same files."""

import json
import subprocess
import sys

import pytest

from support import needs
from support.gateway import GATEWAY, connected

TIMES = """
import json, sys
import traci

traci.start(sys.argv[1:])
departed, arrived, running = {}, {}, {}
while traci.simulation.getTime() < 3600:
    traci.simulationStep()
    now = traci.simulation.getTime()
    departed |= dict.fromkeys(traci.simulation.getDepartedIDList(), now)
    arrived |= dict.fromkeys(traci.simulation.getArrivedIDList(), now)
    if now % 600 == 0:
        running[now] = {t: traci.vehicle.getDistance(t) for t in traci.vehicle.getIDList()}
traci.close()
print(json.dumps([departed, arrived, running]))
"""
EDGES = [f"l0n{i}-l0n{i + 1}" for i in range(30)]
DEMAND = f"""
<routes>
  {{train}}
  <vType id="short" vClass="rail" carFollowModel="Krauss" length="50" maxSpeed="20" accel="1"
         decel="1" sigma="0" speedFactor="1" speedDev="0"/>
  <route id="calling" edges="{" ".join(EDGES[:3])}"><stop trainStop="halt" duration="30"/></route>
  <vehicle id="t" type="train" depart="0" departPos="200" departSpeed="0">
    <route edges="{" ".join(EDGES[:6])}"/>
  </vehicle>
</routes>
"""
STOPS = f"""
<additional><trainStop id="halt" lane="{EDGES[1]}_0" startPos="1200" endPos="1500"/></additional>
"""


@pytest.fixture(scope="module")
def peer():
    needs.module("sumo")
    return needs.module("benchmarks.sumo_peer")


@pytest.fixture(scope="module")
def corridor(peer, tmp_path_factory):
    """A folder with one line of the corridor, as ``corridor.sumocfg`` and with one train."""
    folder = tmp_path_factory.mktemp("corridor")
    peer.corridor(folder, 1)
    (folder / "one.rou.xml").write_text(DEMAND.format(train=peer.TRAIN))
    (folder / "stops.add.xml").write_text(STOPS)
    (folder / "corridor.sumocfg").write_text(
        '<configuration><input><net-file value="corridor1.net.xml"/>'
        '<route-files value="corridor1.rou.xml"/></input></configuration>'
    )
    return folder


@pytest.fixture
def on_both(peer, corridor):
    """Runs a script on the line with one train, and gives SUMO's result and the gateway's."""

    def run(script, *options):
        files = ["-n", "corridor1.net.xml", "-r", "one.rou.xml", "-a", "stops.add.xml"]
        files[1::2] = [corridor / name for name in files[1::2]]
        results = []
        for program in ([peer.BIN / "sumo"], GATEWAY):
            with connected([*program, *files, *peer.OPTIONS, *options]) as sim:
                results.append(script(sim))
        return results

    return run


def test_an_unchanged_script_sees_the_same_trains_and_times_on_the_corridor(peer, corridor):
    def run(*program):
        command = [sys.executable, "-c", TIMES, *program, "-c", corridor / "corridor.sumocfg"]
        output = subprocess.check_output([*command, *peer.OPTIONS], text=True, timeout=200)
        return json.loads(output.splitlines()[-1])

    departed, arrived, running = run(peer.BIN / "sumo")
    ours = run(*GATEWAY)
    assert ours[0] == departed
    assert list(ours[1]) == list(arrived) == [f"l0.{n}" for n in range(5)]
    for train, time in arrived.items():
        assert ours[1][train] - departed[train] == pytest.approx(time - departed[train], rel=0.005)
    for time, distances in running.items():
        assert ours[2][time] == pytest.approx(distances, rel=0.005)


def test_steps_and_the_move_phase(on_both):
    def script(sim):
        seen = []

        def look():
            clock = sim.simulation
            speeds = [sim.vehicle.getSpeed(train) for train in sim.vehicle.getIDList()]
            seen.append((clock.getTime(), clock.getMinExpectedNumber(), speeds))

        look()
        for time in (0, 0, 10.0, 5.0, 10.0, 12.2):
            sim.simulationStep(time)
            look()
        sim.simulation.executeMove()
        look()
        sim.simulationStep()
        look()
        return seen, sim.simulation.getDeltaT(), sim.getVersion()[0]

    theirs, ours = on_both(script, "--step-length", "0.5")
    assert ours == theirs


def test_speed_commands(on_both):
    def script(sim):
        train, speeds = sim.vehicle, []
        commands = {
            1: lambda: train.setSpeed("t", 10),
            40: lambda: train.slowDown("t", 5, 20),
            80: lambda: train.slowDown("t", 20, 40),
            130: lambda: train.setSpeed("t", 15),
            160: lambda: train.setSpeed("t", -1),
            170: lambda: train.setMaxSpeed("t", 25),
            200: lambda: (train.setSpeedMode("t", 0), train.setSpeed("t", 3)),
            205: lambda: train.setSpeed("t", 22),
        }
        for time in range(1, 210):
            sim.simulationStep()
            commands.get(time, tuple)()
            speeds.append(train.getSpeed("t"))
        return speeds, train.getDistance("t")

    (theirs, their_distance), (ours, distance) = on_both(script)
    assert ours == pytest.approx(theirs, abs=0.05)
    assert distance == pytest.approx(their_distance, rel=0.02)


def test_move_to_xy_waits_for_the_step_and_sets_the_speed(on_both):
    def script(sim):
        train, seen = sim.vehicle, []
        sim.simulationStep()
        x, y = train.getPosition("t")
        for metres, by_phases in ((2, False), (6, True), (12, False)):
            if by_phases:
                sim.simulation.executeMove()
            before = train.getPosition("t")
            train.moveToXY("t", "", 0, x + metres, y)
            assert train.getPosition("t") == before
            sim.simulationStep()
            seen += [*train.getPosition("t"), train.getSpeed("t"), train.getLanePosition("t")]
        return seen

    theirs, ours = on_both(script)
    assert ours.pop(6) == pytest.approx(4)
    del theirs[6]  # after executeMove, SUMO keeps the speed of the move phase
    assert ours == pytest.approx(theirs)


def test_added_trains_stops_and_removal(on_both):
    def script(sim):
        train, clock, times = sim.vehicle, sim.simulation, {}
        sim.simulationStep()
        train.setStop("t", EDGES[2], 700, duration=20)
        train.setBusStop("t", "halt", duration=10, until=200)
        train.setStop("t", EDGES[4], 900, duration=50)
        train.setStop("t", EDGES[4], 900, duration=0)
        train.setStop("t", EDGES[5], 900, duration=999)
        seen = [(s.lane, s.endPos, s.stoppingPlaceID, s.until) for s in train.getStops("t")]
        sim.route.add("short", EDGES[:2])
        train.add("calling", "calling", "short", depart="400")
        train.add("gone", "short", "short", depart="800", departPos="100")
        seen.append((train.getSpeed("gone"), train.getRoadID("gone"), clock.getMinExpectedNumber()))
        while clock.getMinExpectedNumber():
            sim.simulationStep()
            now = clock.getTime()
            for what in ("Departed", "Arrived", "StopStartingVehicles", "StopEndingVehicles"):
                for name in getattr(clock, f"get{what}IDList")():
                    times.setdefault((what, name), []).append(now)
            if now in (180, 900):
                seen.append((train.getStopState("t"), train.getRoadID("t")))
            if now == 820:
                train.remove("gone")
                seen.append(train.getIDList())
            if now == 900:
                train.resume("t")
        return seen, times

    (their_seen, their_times), (seen, times) = on_both(script)
    assert seen == their_seen
    assert times["StopEndingVehicles", "t"].pop() == 901  # SUMO does not list a resume
    assert times.keys() == their_times.keys()
    for key, expected in their_times.items():
        assert times[key] == pytest.approx(expected, abs=4), key


def test_subscriptions_and_signals(on_both):
    tc = needs.module("traci").constants

    def script(sim):
        sim.simulation.subscribe([tc.VAR_DEPARTED_VEHICLES_IDS, tc.VAR_TIME])
        sim.simulation.subscribeContext("", tc.CMD_GET_VEHICLE_VARIABLE, 0, [tc.VAR_SPEED])
        sim.trafficlight.subscribe("l0n1", [tc.TL_RED_YELLOW_GREEN_STATE], begin=90)
        sim.vehicle.subscribe("t", [tc.VAR_SPEED, tc.VAR_LENGTH])
        sim.vehicle.subscribe("t", [tc.VAR_ROAD_ID, tc.VAR_ANGLE])
        seen = [sorted(sim.trafficlight.getIDList())]
        for time in (1, 20, 100, 200, 500):
            sim.simulationStep(time)
            seen += [
                dict(sim.simulation.getSubscriptionResults()),
                dict(sim.simulation.getContextSubscriptionResults("")),
                dict(sim.vehicle.getAllSubscriptionResults()),
                dict(sim.trafficlight.getAllSubscriptionResults()),
            ]
        return seen

    theirs, ours = on_both(script)
    assert ours == theirs
