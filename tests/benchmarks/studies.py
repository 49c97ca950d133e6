"""Hold ``conflicts`` and ``path`` to their targets, on a day of the Long Island Rail Road.

    python tests/benchmarks/studies.py

Prints one JSON object a benchmark, with CPU seconds. Exits with 1 if a target is missed.
"""

import random
import statistics
import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.measuring import hold_to_targets, timed, whole_process
from fishplate.lab import Timetable
from fishplate.scenarios import load
from support.needs import ROOT
from support.reruns import Reruns

LIRR = ROOT.parent / "shared" / "data" / "gtfs" / "lirr.zip"
HOUR = 3600


def conflicts():
    """Less than a run takes. They take turns, as whole processes that remember nothing."""
    fishplate = partial(whole_process, sys.executable, "-m", "fishplate.cli")
    rounds = [
        (fishplate("conflicts", LIRR, exit_code=1).cpu_s, fishplate("run", LIRR).cpu_s)
        for _ in range(3)
    ]
    seconds, run_s = map(statistics.median, zip(*rounds, strict=True))
    return {"conflicts_s": seconds, "run_s": run_s, "ok": seconds < run_s}


def path():
    """Under 1 s, for a copy of any train in any hour, once the first has planned the day.

    Each path is then tried in a run, which must leave every other train's times as they are.
    """
    timetable, chance = Timetable(load(LIRR)), random.Random(1)
    specs = chance.choices(timetable.scenario.trains, k=101)
    questions = [
        (spec.id, (hour := chance.randrange(5, 23)) * HOUR, (hour + 1) * HOUR) for spec in specs
    ]
    answers = [timed(timetable.path, *question, copy_as="extra") for question in questions]
    first_s, *seconds = (seconds for _, seconds in answers)
    paths, reruns = [path for path, _ in answers if path], Reruns(timetable.scenario)
    faults = [fault for fault in map(reruns.fault, paths) if fault]
    return {
        "asked": len(answers),
        "found": len(paths),
        "inexact": sum(any("Not every way" in note for note in path.notes) for path in paths),
        "first_s": first_s,
        "median_s": statistics.median(seconds),
        "most_s": max(seconds),
        "faults": faults,
        "ok": max(seconds) < 1 and not faults,
    }


if __name__ == "__main__":
    hold_to_targets(conflicts, path)
