"""Two small SUMO railways with rail signals, and comparing what scripts see on them.

``junction`` is one-way. Two branches merge, and the line divides again at the signal ``D``::

    a0 -- A0 -- a1 -- A -- a2 --.                       .-- north -- N -- n2
                                 J -- m1 -- C -- m2 -- D
    b0 -- B0 -- b1 -- B -- b2 --'                       '-- south -- S -- s2

``single`` is two-way, with a loop in the middle. ``-ID`` is an edge's westbound twin::

    w0 --- W --- w1 --- P --- p1 -- P1 -- main -- Q1 -- q1 --- Q --- e1 --- E --- e0
                          '-- p2 -- P2 -- loop -- Q2 -- q2 --'
"""

import math
import subprocess
from itertools import groupby

import pytest

from support import needs
from support.sumo_runs import sumo_program
from support.sumo_scenarios import tag

QUIET = ["--no-step-log", "--no-warnings", "--time-to-teleport=-1", "--xml-validation=never"]
QUIET += ["--xml-validation.net=never", "--xml-validation.routes=never"]
NORTH, SOUTH = "a0 a1 a2 m1 m2 north n2", "b0 b1 b2 m1 m2 south s2"
EAST, WEST = "w0 w1 p1 main q1 e1 e0", "-e0 -e1 -q2 -loop -p2 -w1 -w0"
TYPE = tag("vType", id="unit", vClass="rail", length=100, accel=0.5, decel=0.5, maxSpeed=30)

_JUNCTION = {
    "nodes": "a:0,200 A0:1000,200 A:2000,200 b:0,-200 B0:1000,-200 B:2000,-200 J:2400,0 "
    "C:4000,0 D:6000,0 N:7500,300 n:9000,300 S:7500,-300 s:9000,-300",
    "signals": "A0 A B0 B C D N S",
    "edges": "a0:a,A0 a1:A0,A a2:A,J b0:b,B0 b1:B0,B b2:B,J m1:J,C m2:C,D "
    "north:D,N n2:N,n south:D,S s2:S,s",
    "stops": "Mid:m2_0,900,1200 North:north_0,700,1000 South:south_0,700,1000",
}
_SINGLE = {
    "nodes": "w:0,0 W:1000,0 P:4000,0 P1:4200,0 Q1:5200,0 P2:4200,30 Q2:5200,30 Q:5400,0 "
    "E:8400,0 e:9400,0",
    "signals": "W P1 Q1 P2 Q2 E",
    "edges": "w0:w,W w1:W,P p1:P,P1 main:P1,Q1 q1:Q1,Q p2:P,P2 loop:P2,Q2 q2:Q2,Q e1:Q,E e0:E,e",
    "stops": "Up:main_0,500,800 Down:-loop_0,500,800",
}


def build(folder):
    """Write ``NAME.net.xml`` and ``NAME.add.xml`` for both railways."""
    for name, plan in (("junction", _JUNCTION), ("single", _SINGLE)):
        nodes, edges, stops = (
            [(word.split(":")[0], *word.split(":")[1].split(",")) for word in plan[key].split()]
            for key in ("nodes", "edges", "stops")
        )
        if name == "single":
            edges += [(f"-{edge}", end, start) for edge, start, end in edges]
        kinds = dict.fromkeys(plan["signals"].split(), "rail_signal")
        nodes = [tag("node", id=n, x=x, y=y, type=kinds.get(n)) for n, x, y in nodes]
        same = {"allow": "rail", "speed": 25, "spreadType": "center"}
        edges = [tag("edge", id=edge, from_=a, to=b, **same) for edge, a, b in edges]
        stops = [tag("busStop", id=s, lane=on, startPos=a, endPos=b) for s, on, a, b in stops]
        (folder / "n.xml").write_text(tag("nodes", *nodes))
        (folder / "e.xml").write_text(tag("edges", *edges))
        (folder / f"{name}.add.xml").write_text(tag("additional", *stops))
        options = ["-n", "n.xml", "-e", "e.xml", "-o", f"{name}.net.xml", "--no-internal-links"]
        options += ["--xml-validation=never", "--offset.disable-normalization"]
        subprocess.run(
            [sumo_program("netconvert"), *options], cwd=folder, check=True, capture_output=True
        )


def train(name, edges, *children, depart=0, **attributes):
    """A ``<vehicle>`` that starts from rest, 200 m along its first edge."""
    keys = {"type": "unit", "departPos": 200, "departSpeed": 0} | attributes
    return tag("vehicle", tag("route", edges=edges), *children, id=name, depart=depart, **keys)


STOPS = (
    tag("stop", lane="m1_0", endPos=800, duration=10, tripId="T2", line="L2"),
    tag("stop", busStop="North", duration=20, until=500, arrival=400),
)
CALLING = train("a", NORTH, *STOPS, tag("param", key="tripId", value="T1"), line="L1")
TIMED = tag("route", tag("stop", busStop="Mid", until=400, arrival=300), id="timed", edges=NORTH)


def at(signal, kind, trip, foe_signal, foes, *children, **more):
    """A ``<railSignalConstraints>`` with one constraint."""
    inner = tag(kind, *children, tripId=trip, tl=foe_signal, foes=foes, **more)
    return tag("railSignalConstraints", inner, id=signal)


def arguments(railways, folder, railway, demand, additional=()):
    """Write the trains and further additional elements, and return the options that name all."""
    (folder / "r.rou.xml").write_text(tag("routes", TYPE, *demand))
    (folder / "more.add.xml").write_text(tag("additional", *additional))
    added = f"{railways / railway}.add.xml,{folder / 'more.add.xml'}"
    files = ["-n", f"{railways / railway}.net.xml", "-r", str(folder / "r.rou.xml"), "-a", added]
    return [*files, *QUIET]


def history(sim, look, commands=None, until=3000):
    """Step until all trains have gone. By key of ``look()``, each new value and its time.

    ``commands`` are functions, by the time at which they are called.
    """
    seen = {}
    while sim.simulation.getMinExpectedNumber() and (now := sim.simulation.getTime()) < until:
        (commands or {}).get(now, tuple)()
        sim.simulationStep()
        for key, value in look().items():
            if key not in seen or seen[key][-1][0] != value:
                seen.setdefault(key, []).append((value, now + 1))
    return seen


def edges_of(sim):
    """A ``look`` that gives the edge of each train, and for one that has arrived None."""

    def look():
        gone = dict.fromkeys(sim.simulation.getArrivedIDList())
        return gone | {name: sim.vehicle.getRoadID(name) for name in sim.vehicle.getIDList()}

    return look


def assert_alike(theirs, ours, seconds=3):
    """Two histories have the same values in the same order, at nearly the same times."""
    assert ours.keys() == theirs.keys()
    for key, expected in theirs.items():
        values, times = zip(*ours[key], strict=True)
        assert values == tuple(value for value, _ in expected), f"{key}: {ours[key]} {expected}"
        assert times == pytest.approx([time for _, time in expected], abs=seconds), (
            f"{key}: {ours[key]} {expected}"
        )


def lasting(seen, seconds):
    """A history without the values that lasted no longer than so many seconds."""
    kept = {}
    for key, changes in seen.items():
        ends = [time for _, time in changes[1:]] + [math.inf]
        long = [each for each, end in zip(changes, ends, strict=True) if end - each[1] > seconds]
        kept[key] = [next(same) for _, same in groupby(long, lambda each: each[0])]
    return kept


def answer(call, *arguments, **keywords):
    """What a call returns, or the message that it is refused with."""
    try:
        return call(*arguments, **keywords)
    except needs.module("traci").TraCIException as error:
        return str(error)


def stops_of(sim, name, limit=0):
    """All but the times at which they were made, which differ by a step."""
    rows = (vars(stop) for stop in sim.vehicle.getStops(name, limit))
    return [
        {k: v > 0 if k in ("arrival", "depart") else pytest.approx(v) for k, v in row.items()}
        for row in rows
    ]
