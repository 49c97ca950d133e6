"""The stock client on fishplate's own scenarios, checked against closed forms."""

import inspect
import re
import sys
from contextlib import contextmanager

import pytest

from fishplate.lab import embed
from support import needs
from support.gateway import GATEWAY, connected, threaded
from support.lines import FOUR_ASPECTS
from support.manual import blocks
from support.processes import succeed

PASSENGERS = """
[[station]]
id = "Town"
platforms = [[2000, 0]]

[[train]]
id = "stopper"
at = [200, 0]
facing = "east"
depart = 600
length = 100
program = [
  { do = "drive", to = "Town" }, { do = "wait", seconds = 20 },
  { do = "drive", to = "Halt" }, { do = "wait", seconds = 20 }, { do = "leave" },
]
"""
FORK = """
[[track]]
id = "trunk"
points = [[0, 0], [2000, 0]]

[[track]]
id = "left"
points = [[2000, 0], [4000, 200]]

[[track]]
id = "right"
points = [[2000, 0], [4000, -200]]

[[train]]
id = "t"
at = [200, 0]
length = 100
accel = 0.5
program = [{ do = "drive", to = [4000, 200] }, { do = "turn" }]
"""


@pytest.fixture
def sim(line):
    with threaded(line) as connection:
        connection.simulationStep()
        yield connection


@contextmanager
def refused(kind, words=None):
    with pytest.raises(needs.module("traci").TraCIException, match=words) as caught:
        yield
    assert caught.value.getType() == kind


def test_the_manuals_script(line, traci):
    output = succeed([sys.executable, "-c", blocks("docs/traci.md", "python")[0]], line.parent)
    assert output.endswith(blocks("docs/traci.md", "text")[0])


@pytest.mark.filterwarnings("ignore:Call to deprecated")
def test_the_manuals_table_lists_exactly_the_getters_that_are_implemented(sim, traci):
    page = (needs.ROOT / "docs/traci.md").read_text(encoding="utf-8")
    listed = {
        (domain, call)
        for domain, calls in re.findall(r"^\| `(\w+)` \| (`.*) \|$", page, re.MULTILINE)
        for call in re.findall(r"`(get\w+)`", calls)
    }
    implemented = {("traci", "getVersion")}
    for domain in {domain._name for domain in traci.domain.DOMAINS if not domain._deprecatedFor}:
        for call, method in inspect.getmembers(getattr(sim, domain), inspect.ismethod):
            source = inspect.getsource(method) if call.startswith("get") else ""
            if "_getUniversal" not in source or "@deprecated" in source:
                continue
            needed = [
                p for p in inspect.signature(method).parameters.values() if p.default is p.empty
            ]
            try:
                method(*["" if p.name.endswith(("ID", "Signal")) else 0 for p in needed])
            except traci.TraCIException as error:
                if error.getType() == "Not implemented":
                    continue
            implemented.add((domain, call))
    assert implemented == listed


def test_what_is_not_implemented_says_so_and_the_connection_goes_on(sim, traci):
    tc = traci.constants
    for call in (
        lambda: sim.vehicle.changeLane("local", 1, 5),
        lambda: sim.vehicle.setParameter("local", "device.rerouting.period", "60"),
        lambda: sim.trafficlight.getBlockingVehicles("home", 0),
        lambda: sim.edge.setMaxSpeed("main", 99),
        lambda: sim.vehicle.subscribe("local", [tc.VAR_SPEED, tc.VAR_CO2EMISSION]),
        lambda: sim.vehicle.subscribeContext("local", tc.CMD_GET_VEHICLE_VARIABLE, 100),
        lambda: sim.vehicle.setParkingAreaStop("local", "Halt"),
        lambda: sim.vehicle.moveToXY("local", "", 0, 300, 0, keepRoute=2),
        lambda: sim.vehicle.add("new", "", "local"),
        lambda: sim.trafficlight.setRedYellowGreenState("home", "y"),
    ):
        with refused("Not implemented"):
            call()
    assert sim.simulationStep() == []
    assert sim.vehicle.getSpeed("local") == 0.5


def test_bad_arguments_are_errors_that_change_nothing(sim):
    for words, call in (
        ("Vehicle 'ghost' is not known", lambda: sim.vehicle.getSpeed("ghost")),
        ("Vehicle 'ghost' is not known", lambda: sim.vehicle.getSpeed("ghost")),
        ("Vehicle 'ééé", lambda: sim.vehicle.setSpeed("é" * 500, 1)),
        ("at most", lambda: sim.vehicle.setSpeed("local", float("nan"))),
        ("seconds", lambda: sim.vehicle.slowDown("local", 0, -1)),
        ("no further", lambda: sim.simulationStep(float("inf"))),
        ("Could not map", lambda: sim.vehicle.moveToXY("local", "", 0, 300, 5000)),
        ("not downstream", lambda: sim.vehicle.setStop("local", "main", 100, duration=5)),
        ("Edge 'branch'", lambda: sim.route.add("r", ["main", "branch"])),
        ("Route 'r'", lambda: sim.vehicle.add("new", "r", "local")),
        ("not at a stop", lambda: sim.vehicle.resume("local")),
        ("Traffic light 'far'", lambda: sim.trafficlight.setRedYellowGreenState("far", "r")),
        ("Person 'ann'", lambda: sim.person.getSpeed("ann")),
    ):
        with refused("Error", words):
            call()
    sim.simulationStep(11.0)
    assert (sim.vehicle.getSpeed("local"), sim.vehicle.getDistance("local")) == (5, 25)


def test_a_slow_down_lapses_in_the_middle_of_a_long_step(sim):
    sim.simulationStep(41.0)
    sim.vehicle.slowDown("local", 15, 12.5)
    sim.simulationStep(51.0)
    assert sim.vehicle.getSpeed("local") == pytest.approx(16)
    assert sim.vehicle.getAcceleration("local") == pytest.approx(-0.4)
    sim.simulationStep(61.0)
    assert sim.vehicle.getSpeed("local") == pytest.approx(15 + 7 * 0.5)


def test_set_speed_outlasts_an_earlier_slow_down(sim):
    sim.vehicle.slowDown("local", 2, 10)
    sim.vehicle.setSpeed("local", 3)
    sim.simulationStep(60.0)
    assert sim.vehicle.getSpeed("local") == 3


def test_a_signal_held_at_red_binds_whatever_the_speed_mode(sim):
    sim.trafficlight.setRedYellowGreenState("home", "r")
    sim.vehicle.setSpeedMode("local", 0)
    sim.vehicle.setSpeed("local", 99)
    sim.simulationStep()
    assert sim.vehicle.getSpeed("local") == 30
    assert sim.vehicle.getNextTLS("local")[1] == ("home", 0, pytest.approx(3770), "r")
    sim.simulationStep(400.0)
    assert sim.vehicle.getPosition("local") == pytest.approx((4000, 0))
    assert not sim.vehicle.isStopped("local")
    sim.trafficlight.setProgram("home", "0")
    assert sim.trafficlight.getRedYellowGreenState("home") == "G"


def test_signals_that_warn_of_a_red_read_as_yellow(tmp_path):
    (tmp_path / "s.toml").write_text(FOUR_ASPECTS)
    with threaded(tmp_path / "s.toml") as sim:
        sim.simulationStep()
        letters = [sim.trafficlight.getRedYellowGreenState(f"s{x}") for x in (5, 10, 15, 20)]
    assert letters == ["G", "Y", "y", "r"]


def test_a_stop_too_close_is_refused_and_one_without_a_duration_lasts_until_resumed(sim):
    train = sim.vehicle
    sim.simulationStep(61.0)
    with refused("Error", "too close to brake"):
        train.setStop("local", "main", 1900, duration=5)
    train.setStop("local", "main", 2100)
    sim.simulationStep(5000.0)
    assert train.isStopped("local")
    assert [stop.endPos for stop in train.getStops("local")] == [pytest.approx(2100)]
    train.setStop("local", "main", 2100, duration=10)
    sim.simulationStep(5014.0)
    assert train.getSpeed("local") == pytest.approx(2)


def test_a_train_that_leaves_on_resume_takes_its_slow_down_with_it(sim):
    sim.vehicle.setStop("local", "main", 8000)
    sim.simulationStep(500.0)
    sim.vehicle.slowDown("local", 0, 0.5)
    sim.vehicle.resume("local")
    sim.simulationStep(510.0)
    assert sim.simulation.getArrivedIDList() == ("local",)


def test_added_trains_run_against_the_track_and_turn_where_their_route_doubles_back(sim):
    train = sim.vehicle
    train.remove("local")
    sim.route.add("back", ["-main"])
    train.add("new", "back", "local", departPos="7000")
    sim.simulationStep()
    assert (train.getRoadID("new"), train.getPosition("new")) == ("-main", (1000, 0))
    train.setStop("new", "-main", 7500, duration=1)
    assert [(s.lane, s.endPos) for s in train.getStops("new")] == [("-main_0", 7500)]
    sim.route.add("turning", ["-main", "main"])
    train.add("turner", "turning", "local", depart="200", departPos="7000", arrivalPos="3000")
    sim.simulationStep(210.0)
    assert (train.getRoadID("turner"), train.getAngle("turner")) == ("main", 90)
    sim.simulationStep(400.0)
    assert sim.simulation.getArrivedIDList() == ("turner",)
    assert sim.simulation.getMinExpectedNumber() == 0


def test_a_route_follows_the_program_until_a_script_sets_one(tmp_path):
    path = tmp_path / "fork.toml"
    path.write_text(FORK)
    with threaded(path) as sim:
        train = sim.vehicle
        assert (train.getRoute("t"), train.getTypeID("t")) == (("trunk", "left", "-left"), "t")
        sim.simulationStep(10.0)
        assert (train.getRouteIndex("t"), train.getLeader("t", 9000)) == (0, None)
        train.changeTarget("t", "right")
        sim.edge.setMaxSpeed("right", 5)
        assert train.getRoute("t") == ("trunk", "right")
        sim.simulationStep(200.0)
        assert (train.getRoadID("t"), train.getRouteIndex("t")) == ("right", 1)
        assert (train.getSpeed("t"), sim.edge.getLastStepVehicleIDs("right")) == (5, ("t",))


def test_move_to_xy_counts_in_the_distance_and_is_refused_onto_another_train(sim):
    train = sim.vehicle
    sim.route.add("r", ["main"])
    train.add("ahead", "r", "local", departPos="7000")
    train.moveToXY("local", "", 0, 1200, 3)
    sim.simulationStep()
    assert (train.getPosition("local"), train.getDistance("local")) == ((1200, 0), 1000)
    train.moveToXY("local", "", 0, 6990, 0)
    with refused("Error", "ahead is on"):
        sim.simulationStep()
    assert (sim.simulation.getTime(), train.getDistance("local")) == (3, 1030)


def test_a_person_is_added_waits_rides_and_arrives(line):
    line.write_text(line.read_text() + PASSENGERS)
    with threaded(line) as sim:
        sim.person.add("ann", "main", 1950)
        sim.person.appendWaitingStage("ann", 5)
        with refused("Not implemented"):
            sim.person.appendDrivingStage("ann", "main", "S1", "Halt")
        sim.person.appendDrivingStage("ann", "main", "ANY", "Halt")
        sim.simulationStep(100.0)
        assert sim.simulation.getDepartedPersonIDList() == sim.person.getIDList() == ("ann",)
        assert (sim.busstop.getPersonCount("Town"), sim.person.getVehicle("ann")) == (1, "")
        sim.simulationStep(800.0)
        assert sim.person.getVehicle("ann") == "stopper"
        assert sim.vehicle.getPersonIDList("stopper") == sim.person.getIDList() == ("ann",)
        assert sim.person.getPosition("ann") == sim.vehicle.getPosition("stopper")
        sim.simulationStep(1200.0)
        assert sim.simulation.getArrivedPersonIDList() == ("ann",)
        assert sim.person.getIDCount() == sim.simulation.getMinExpectedNumber() == 0


def test_a_run_through_the_gateway_is_the_native_run_one_step_later():
    with connected([*GATEWAY, "demo", "--no-step-log", "true"]) as sim, embed("demo") as native:
        sim.simulationStep(201.0)
        native.step(200)
        assert sim.vehicle.getIDList() == tuple(sorted(native.get_trains()))
        for train in native.get_trains():
            assert list(sim.vehicle.getPosition(train)) == native.get_position(train)


def test_a_program_read_back_and_set_again_runs_the_same(line):
    line.write_text(line.read_text() + PASSENGERS)

    def arrivals(again):
        with embed(line) as sim:
            events = []
            for _ in range(200):
                events += sim.step(7, events=True).events
                for train in sim.get_trains() if again else ():
                    sim.set_program(train, sim.get_program(train)["orders"])
        return [(e["train"], e["place"], round(e["time"], 3)) for e in events if "place" in e]

    assert len(arrivals(False)) == 3
    assert arrivals(True) == arrivals(False)
