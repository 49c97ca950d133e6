"""Random timetables, and who is delayed when they are run, by nothing but the events of runs."""

import random

from msgspec.structs import replace

from benchmarks.workloads import drive, on, table
from fishplate.lab import embed
from fishplate.scenarios import loads
from support import single_lines
from support.lines import LEAVE

LAYOUTS = (
    "T2 - L - T2",
    "T2 - L - L - T2",
    "T2 = = L = = T2",
    "T2 = L = h = T2",
    "T2 h L - l - T2",
)
PRESETS = ("ideal", "ideal", "three_aspect", "four_aspect", "etcs2", "metro")
RULES = ("least_delay", "least_delay", "timetable", "first_come")


def through(name, speed, to, depart, /, at=200, **more):
    """A train that enters ``main`` at its top speed, and runs off at that speed."""
    order = drive(on("main", to), stop=False)
    keys = {
        "max_speed": speed,
        "depart_speed": speed,
        "depart": depart,
        "length": 200,
        "accel": 0.5,
    }
    return table(
        "train", id=name, at=on("main", at), facing="east", program=[order, LEAVE], **keys, **more
    )


def random_timetable(seed, trains, spread, layouts=LAYOUTS, timed=None):
    """Trains between two termini, with or without calls, times and slack, over some seconds."""
    rng = random.Random(seed)
    blocks = single_lines.chain(rng.choice(layouts))
    line = f'[signalling]\npreset = "{rng.choice(PRESETS)}"\n'
    line += single_lines.scenario(blocks, signals=rng.choice(["placed", "generated"]))
    line += f'[dispatching]\nrule = "{rng.choice(RULES)}"\n'
    stations = [block.name for block in blocks if block.stop]
    timed = rng.random() < 0.5 if timed is None else timed
    parts = []
    for n in range(trains):
        east = rng.random() < 0.5
        first, *stops = stations if east else stations[::-1]
        stops = [stop for stop in stops if stop == stops[-1] or rng.random() < 0.5]
        keys = {"id": f"t{n}", "at": on(f"{first}.0", 500), "facing": "east" if east else "west"}
        keys |= {
            "length": 150,
            "accel": rng.choice([0.4, 0.9]),
            "depart": rng.randint(30, 30 + spread),
        }
        keys |= {"max_speed": rng.choice([15, 22, 30])}
        keys |= {"priority": rng.choice([0, 0, 0, 1])}
        program = [o for stop in stops for o in (drive(stop), {"do": "wait", "seconds": 30})]
        program[-1] = LEAVE
        if timed:
            alone = loads(line + table("train", **keys, program=program))
            slack, arrivals = rng.choice([1, 1.1, 1.3]), times(alone)[f"t{n}"]["arrive"]
            for index, arrival in enumerate(arrivals):
                due = keys["depart"] + round(slack * (arrival - keys["depart"]) + 0.5)
                program[2 * index]["due"] = due
                program[2 * index + 1] = {"do": "wait", "until": due + 30}
            program[-1], keys["driving"] = LEAVE, rng.choice(["fastest", "to_time"])
        parts.append(table("train", **keys, program=program))
    return loads("".join([line, *parts]))


def times(scenario):
    """By train and by kind of event, when it enters, departs and arrives; and when it is due to."""
    found = {}
    with embed(scenario) as sim:
        for event in sim.step(86_400, events=True).events:
            if event["kind"] in ("enter", "depart", "arrive"):
                own = found.setdefault(
                    event["train"], {"enter": [], "depart": [], "arrive": [], "due": []}
                )
                own[event["kind"]].append(event["time"])
                own["due"] += [event.get("due") or 0] * (event["kind"] == "arrive")
    return found


def delays(scenario):
    """By train, the most by which it is later than both its booked times and those it has alone."""
    together, found = times(scenario), {}
    for spec in scenario.trains:
        own, alone = together[spec.id], times(replace(scenario, trains=(spec,)))[spec.id]
        timed = None if any(own["due"]) else 1
        limits = [*alone["enter"], *alone["depart"][:timed], *map(max, alone["arrive"], own["due"])]
        actual = [*own["enter"], *own["depart"][:timed], *own["arrive"]]
        found[spec.id] = max(time - limit for time, limit in zip(actual, limits, strict=True))
    return found
