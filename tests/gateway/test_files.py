"""SUMO's options, its output files, and saved states."""

import gzip
from xml.etree import ElementTree

import pytest

from support.gateway import GATEWAY, connected
from support.processes import fishplate
from support.sumo_railways import (
    NORTH,
    QUIET,
    SOUTH,
    answer,
    arguments,
    assert_alike,
    edges_of,
    history,
    train,
)
from support.sumo_runs import sumo_program
from support.sumo_scenarios import tag

STOPS = (
    tag("stop", lane="m1_0", endPos=800, duration=10, tripId="T2", line="L2"),
    tag("stop", busStop="North", duration=20, until=500, arrival=400),
)
TRAINS = [
    train("a", NORTH, *STOPS),
    train("b", SOUTH, depart=60),
    train("x", SOUTH, depart=600),
]
OUTPUTS = ("tripinfo", "stop", "fcd")


def rows(path):
    """The attributes of each record, with those of its time step."""
    root = ElementTree.parse(path).getroot()
    steps = root.findall("timestep")
    return [step.attrib | each.attrib for step in steps for each in step] or [
        e.attrib for e in root
    ]


def assert_rows_alike(theirs, ours, near):
    """We write fewer attributes. Numbers may differ by 3, or by what ``near`` says."""
    assert len(ours) == len(theirs) > 0
    for own, other in zip(ours, theirs, strict=True):
        for key, value in own.items():
            if value != other[key]:
                assert float(value) == pytest.approx(float(other[key]), abs=near.get(key, 3)), key


def test_the_output_files_say_what_sumos_do(servers, railways, tmp_path):
    files, written = arguments(railways, tmp_path, "junction", TRAINS), []
    for n, sim in enumerate(servers):
        sim.load([*files, *(f"--{kind}-output={tmp_path / kind}{n}.xml" for kind in OUTPUTS)])
        sim.simulationStep(640.0)
        sim.vehicle.remove("x")
        sim.simulationStep(900.0)
        sim.load(files)
        sim.simulationStep()
        written.append({kind: rows(f"{tmp_path / kind}{n}.xml") for kind in OUTPUTS})
    theirs, ours = written
    metres = dict.fromkeys(("arrivalPos", "routeLength"), 15)
    assert_rows_alike(theirs["tripinfo"], ours["tripinfo"], metres | {"waitingCount": 0})
    assert set(theirs["tripinfo"][0]) - set(ours["tripinfo"][0]) == {"devices"}
    assert_rows_alike(theirs["stop"], ours["stop"], {"pos": 0})
    assert {"delay", "arrivalDelay", "busStop"} < set(ours["stop"][1])
    early = [[row for row in each["fcd"] if float(row["time"]) < 55] for each in written]
    assert_rows_alike(*early, {"time": 0, "speed": 0, "angle": 0, "x": 13, "pos": 13})
    assert early[0][0] == early[1][0]
    assert len(ours["fcd"]) == pytest.approx(len(theirs["fcd"]), rel=0.01)


def test_outputs_of_a_scenario_that_is_not_sumos(line, tmp_path, traci):
    options = [f"--{kind}-output={tmp_path / kind}.xml" for kind in OUTPUTS[:2]]
    with connected([*GATEWAY, line, *options, "--fcd-output", tmp_path / "fcd.xml.gz"]) as sim:
        sim.simulationStep()
        sim.vehicle.setBusStop("local", "Halt", duration=30)
        sim.simulationStep(600.0)
    # 60 s up to 30 m/s and 60 s down take 900 m each, twice over.
    (trip,), (stop,) = (rows(tmp_path / f"{kind}.xml") for kind in OUTPUTS[:2])
    assert (stop["busStop"], stop["started"], stop["ended"]) == ("Halt", "253.33", "283.33")
    keys = ("duration", "routeLength", "stopTime", "timeLoss", "arrivalLane", "arrivalPos")
    assert [trip[key] for key in keys] == [
        "410.00",
        "7800.00",
        "30.00",
        "60.00",
        "main_0",
        "8000.00",
    ]
    with gzip.open(tmp_path / "fcd.xml.gz") as file:
        row = rows(file)[10]
    assert [row["time"], row["pos"]] == ["10.00", "225.00"]


def test_a_configurations_outputs_are_written_and_replace_only_their_like(
    railways, tmp_path, traci
):
    files = arguments(railways, tmp_path, "junction", TRAINS)
    settings = {"n": files[1], "r": files[3], "a": files[5], "stop-output": "stops.xml"}
    config = tmp_path / "x.sumocfg"
    config.write_text(tag("configuration", *(tag(k, value=v) for k, v in settings.items())))
    for _ in range(2):
        with connected([*GATEWAY, "-c", config]) as sim:
            sim.simulationStep(300.0)
        assert len(rows(tmp_path / "stops.xml")) == 1
    result = fishplate("traci", "-c", config, "--fcd-output", config, "--remote-port", 0)
    assert result.returncode == 2
    assert "x.sumocfg already exists, and is another kind of file" in result.stderr
    assert config.read_text().startswith("<configuration>")


def test_begin_drops_earlier_trains_and_starts_flows(railways, tmp_path):
    flow = tag("flow", tag("route", edges=SOUTH), id="f", type="unit", period=250, departSpeed=0)
    options = ["-b", "130", "--end=700", "--verbose=false", "--duration-log.disable", "true"]

    options += arguments(railways, tmp_path, "junction", [train("early", NORTH), flow])

    def run(*program):
        with connected([*program, *options]) as sim:
            clock = sim.simulation.getTime(), sim.simulation.getEndTime()
            return clock, history(sim, edges_of(sim))

    (their_clock, theirs), (clock, ours) = run(sumo_program("sumo")), run(*GATEWAY)
    assert clock == their_clock == (130, 700)
    assert list(ours) == ["f.0", "f.1", "f.2"]
    assert_alike(theirs, ours)


CONSTRAINED = tag("railSignalConstraints", tag("predecessor", tripId="a", tl="B", foes="x"), id="A")


def test_a_state_goes_on_as_sumos_does(both, tmp_path):
    def script(sim):
        sim.simulationStep(70.0)
        sim.vehicle.setRoute("a", ["a1", "a2", "m1", "m2", "south"])
        sim.simulation.saveState(str(tmp_path / "state.xml"))
        sim.simulationStep(300.0)
        sim.vehicle.subscribe("a", [0x40])
        sim.simulation.loadState(str(tmp_path / "state.xml"))
        now = sim.simulation.getTime(), sim.vehicle.getIDList(), sim.vehicle.getRoute("a")
        return now, sim.simulationStep(), history(sim, edges_of(sim))

    (*their_start, theirs), (*start, ours) = both(script, TRAINS[:2])
    assert start == their_start
    assert_alike(theirs, ours)


def test_a_state_holds_all_that_a_script_has_done(servers, railways, tmp_path):
    sim, state = servers[1], str(tmp_path / "state")
    files = arguments(railways, tmp_path, "junction", TRAINS, [CONSTRAINED])
    sim.load(files)
    sim.simulationStep(200.0)
    sim.route.add("new", NORTH.split())
    sim.vehicle.add("late", "new", "unit", depart="1000")
    sim.vehicle.setColor("a", (1, 2, 3))
    sim.vehicle.slowDown("b", 10, 60)
    sim.edge.setMaxSpeed("m2", 15)
    sim.trafficlight.setRedYellowGreenState("D", "Gr")
    sim.simulation.saveState(state)

    def rest():
        def look():
            get = sim.vehicle
            seen = {t: (get.getPosition(t), get.getColor(t)) for t in get.getIDList()}
            return seen | {0: repr(sim.trafficlight.getConstraints("A"))}

        return history(sim, look, {1300: lambda: sim.trafficlight.setProgram("D", "0")})

    first = rest()
    assert {"late", "x"} < set(first) and sim.simulation.getMinExpectedNumber() == 0
    sim.simulation.loadState(state)
    assert rest() == first
    sim.load([*files, "--load-state", state, "--begin", "200"])
    assert rest() == first


def test_a_load_that_is_refused_leaves_the_run_as_it_was(servers, railways, tmp_path):
    sim, state, other = servers[1], tmp_path / "state", tmp_path / "notes.txt"
    sim.load(["-n", str(railways / "single.net.xml"), *QUIET])
    sim.simulation.saveState(str(tmp_path / "single"))
    sim.load(files := arguments(railways, tmp_path, "junction", TRAINS))
    sim.simulationStep(20.0)
    sim.simulation.saveState(str(state))
    state.write_bytes(state.read_bytes()[:-9])
    other.write_text("mine")
    for cause, call, argument in (
        ("No such option", sim.load, [*files, "--lateral-resolution", "1"]),
        ("no such file", sim.load, ["-c", "none.sumocfg"]),
        ("another kind of file", sim.load, [*files, "--stop-output", str(other)]),
        ("damaged", sim.load, [*files, "--load-state", str(state)]),
        ("another kind of file", sim.simulation.saveState, str(other)),
        ("no folder", sim.simulation.saveState, str(tmp_path / "none" / "state")),
        ("not a state", sim.simulation.loadState, str(other)),
        ("damaged", sim.simulation.loadState, str(state)),
        ("other track or other trains", sim.simulation.loadState, str(tmp_path / "single")),
    ):
        assert cause in answer(call, argument)
    sim.simulationStep()
    assert (sim.vehicle.getSpeed("a"), other.read_text()) == (10, "mine")
