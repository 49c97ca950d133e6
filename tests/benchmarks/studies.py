"""Hold ``conflicts`` and ``path`` to their targets, on a day of the Long Island Rail Road.

    python tests/benchmarks/studies.py

Prints one JSON object a benchmark, with CPU seconds. Exits with 1 if a target is missed.
"""

import random
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.measuring import hold_to_targets, timed
from fishplate.engine import Engine, run
from fishplate.lab import Timetable
from fishplate.scenarios import load
from support.needs import ROOT

LIRR = ROOT.parent / "shared" / "data" / "gtfs" / "lirr.zip"
HOUR = 3600


def conflicts():
    """Less than a run takes. Each has a scenario of its own, so that they share no cache."""
    found, seconds = timed(lambda scenario: Timetable(scenario).conflicts(), load(LIRR))
    _, run_s = timed(lambda scenario: run(Engine(scenario), None), load(LIRR))
    figures = {"trains": len(found.day.plans), "conflicts": len(found)}
    return figures | {"conflicts_s": seconds, "run_s": run_s, "ok": seconds < run_s}


def path():
    """Under 1 s, for a copy of any train in any hour, once the first has planned the day."""
    timetable, chance, answers = Timetable(load(LIRR)), random.Random(1), []
    for spec in chance.choices(timetable.scenario.trains, k=101):
        hour = chance.randrange(5, 23) * HOUR
        answers.append(timed(timetable.path, spec.id, hour, hour + HOUR, copy_as="extra"))
    first_s, *seconds = (seconds for _, seconds in answers)
    figures = {"asked": len(answers), "found": sum(bool(path) for path, _ in answers)}
    figures |= {"first_s": first_s, "median_s": statistics.median(seconds), "most_s": max(seconds)}
    figures["over_1_s"] = sum(each >= 1 for each in seconds)
    return figures | {"ok": not figures["over_1_s"]}


if __name__ == "__main__":
    hold_to_targets(conflicts, path)
