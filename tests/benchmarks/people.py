"""100,000 journeys on foot and by train, beside SUMO doing the same.

    python tests/benchmarks/people.py [--journeys 100000] [--hours 16] [--edges 3] [--repeats 3]

A line has ten stations 2 km apart, and at each a street of ``--edges`` edges of 100 m. A train with
room for 2,000 runs every 5 minutes and calls everywhere. Forty flows, each at a headway of its own,
walk down one street, ride to another station and walk up its street. Both simulators use their
non-interacting pedestrian model, and both are timed as whole processes, by turns, without SUMO's
network building. The exit status is 1 if fishplate's best time is not at most half of SUMO's.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import sumo
import tomli_w
from measuring import whole_process

BIN = Path(sumo.SUMO_HOME) / "bin"
STATIONS = range(10)
PAIRS = list(combinations(STATIONS, 2))[:40]
HEADWAY_S, DWELL_S, ACCESS_S, CAPACITY, PACE = 300, 30, 30, 2000, 1.34


def platform_x(station):
    return 2000 * station + 1900


def flows(args):
    """Origin, destination, first departure, headway and count. Hardly two events coincide."""
    count = args.journeys // len(PAIRS)
    for n, (a, b) in enumerate(PAIRS):
        yield a, b, round(0.61 * n, 2), round(args.hours * 3600 / count * (1 - n / 2003), 3), count


def trains(args):
    return int(args.hours * 3600 / HEADWAY_S) + 6


def fishplate_run(folder, args):
    """The command, and a function from its output to the arrivals and their mean journey."""
    top = 20 + 100 * args.edges
    calls = [
        order
        for s in STATIONS
        for order in ({"do": "drive", "to": f"S{s}"}, {"do": "wait", "seconds": DWELL_S})
    ]
    scenario = {
        "track": [
            {"id": "line", "points": [[0, 0], [20000, 0]], "speed_limit": 40, "one_way": True}
        ],
        "station": [
            {"id": f"S{s}", "platforms": [[platform_x(s), 0]], "access": ACCESS_S} for s in STATIONS
        ],
        "footpath": [
            {"id": f"f{s}_{y}", "points": [[platform_x(s), y], [platform_x(s), y + 100]]}
            for s in STATIONS
            for y in range(20, top, 100)
        ],
        "train": [
            {"id": "t", "at": [200, 0], "facing": "east", "length": 200, "accel": 0.5}
            | {"capacity": CAPACITY, "every": HEADWAY_S, "count": trains(args)}
            | {"program": [*calls, {"do": "leave"}]}
        ],
        "person": [
            {"id": f"p{a}_{b}", "at": [platform_x(a), top], "speed": PACE}
            | {"depart": first, "every": every, "count": count}
            | {
                "plan": [
                    {"do": "walk", "to": f"S{a}"},
                    {"do": "ride", "to": f"S{b}"},
                    {"do": "walk", "to": [platform_x(b), top]},
                ]
            }
            for a, b, first, every, count in flows(args)
        ],
    }
    file = folder / "people.toml"
    file.write_text(tomli_w.dumps(scenario), encoding="utf-8")

    def outcome(output):
        figures = json.loads(output)["people"]
        return figures["arrived"], figures["mean_journey"]

    return [sys.executable, "-m", "fishplate.cli", "run", file, "--json"], outcome


def sumo_run(folder, args):
    """The same for SUMO."""

    def write(root, elements):
        file = folder / f"{root}.xml"
        file.write_text("\n".join([f"<{root}>", *elements, f"</{root}>"]), encoding="utf-8")
        return file

    nodes = [f'<node id="n{n}" x="{2000 * n}" y="0"/>' for n in (0, len(STATIONS))]
    nodes += [f'<node id="n{s}" x="{2000 * s}" y="0" type="rail_signal"/>' for s in STATIONS[1:]]
    edges = [
        f'<edge id="r{s}" from="n{s}" to="n{s + 1}" speed="40" allow="rail"/>' for s in STATIONS
    ]
    stops = []
    for s in STATIONS:
        for k in range(args.edges + 1):
            nodes.append(f'<node id="f{s}_{k}" x="{platform_x(s)}" y="{20 + 100 * k}"/>')
        for k in range(args.edges):
            edges.append(
                f'<edge id="f{s}_{k}" from="f{s}_{k}" to="f{s}_{k + 1}" allow="pedestrian"/>'
            )
        stops.append(
            f'<trainStop id="S{s}" lane="r{s}_0" startPos="1700" endPos="1900">'
            f'<access lane="f{s}_0_0" pos="0" length="{ACCESS_S * PACE}"/></trainStop>'
        )
    routes = [
        '<vType id="t" vClass="rail" carFollowModel="Krauss" length="200" accel="0.5" decel="0.5"'
        f' sigma="0" speedDev="0" personCapacity="{CAPACITY}" boardingDuration="0.5"/>',
        f'<vType id="p" vClass="pedestrian" speedDev="0" desiredMaxSpeed="{PACE}"/>',
        f'<flow id="t" type="t" begin="0" period="{HEADWAY_S}" number="{trains(args)}"'
        ' departPos="200">',
        '<route edges="{}"/>'.format(" ".join(f"r{s}" for s in STATIONS)),
        *(f'<stop trainStop="S{s}" duration="{DWELL_S}"/>' for s in STATIONS),
        "</flow>",
    ]
    last = args.edges - 1
    routes += [
        f'<personFlow id="p{a}_{b}" type="p" begin="{first}" period="{every}" number="{count}"'
        f' departPos="100"><walk from="f{a}_{last}" trainStop="S{a}"/>'
        f'<ride trainStop="S{b}" lines="ANY"/><walk to="f{b}_{last}" arrivalPos="100"/>'
        "</personFlow>"
        for a, b, first, every, count in flows(args)
    ]
    net, report = folder / "net.xml", folder / "report.xml"
    build = ["-n", write("nodes", nodes), "-e", write("edges", edges), "--no-internal-links"]
    quiet = ["--xml-validation", "never"]
    subprocess.run([BIN / "netconvert", *build, *quiet, "-o", net], check=True, capture_output=True)
    command = [
        BIN / "sumo",
        "-n",
        net,
        "-a",
        write("additional", stops),
        "-r",
        write("routes", routes),
    ]
    command += [*quiet, "--pedestrian.model", "nonInteracting", "--no-step-log"]
    command += ["--duration-log.statistics", "--statistic-output", report]

    def outcome(_):
        found = {element.tag: element.attrib for element in ElementTree.parse(report).getroot()}
        persons, walks, rides = (
            found[k] for k in ("persons", "pedestrianStatistics", "rideStatistics")
        )
        on_foot = 2 * (float(walks["duration"]) + ACCESS_S)
        by_train = float(rides["waitingTime"]) + float(rides["duration"])
        return int(persons["loaded"]) - int(persons["running"]), on_foot + by_train

    return command, outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--journeys", type=int, default=100_000)
    parser.add_argument("--hours", type=float, default=16, help="over which people set out")
    parser.add_argument("--edges", type=int, default=3, help="in each of a journey's two walks")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    expected = sum(count for *_, count in flows(args))
    with tempfile.TemporaryDirectory() as scratch:
        runs = {
            "fishplate": fishplate_run(Path(scratch), args),
            "SUMO": sumo_run(Path(scratch), args),
        }
        timings = {name: [] for name in runs}
        for _ in range(args.repeats):
            for name, (command, outcome) in runs.items():
                wall, cpu, _, output = whole_process(*command)
                arrived, journey = outcome(output)
                print(
                    f"{name:10}{wall:6.2f} s, CPU {cpu:5.2f} s: {arrived} trips of {journey:.0f} s"
                )
                if arrived != expected:
                    sys.exit(f"{name} should have carried {expected}")
                timings[name].append((wall, cpu))
    wall, cpu = (
        min(t[i] for t in timings["SUMO"]) / min(t[i] for t in timings["fishplate"]) for i in (0, 1)
    )
    print(f"fishplate is {wall:.2f} times as fast as SUMO ({cpu:.2f} by CPU time)")
    sys.exit(wall < 2)


if __name__ == "__main__":
    main()
