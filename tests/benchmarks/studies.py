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

    Each is asked for unchecked, which times the search, and then checked as is the default.
    """
    timetable, chance = Timetable(load(LIRR)), random.Random(1)
    specs = chance.choices(timetable.scenario.trains, k=101)
    questions = [
        (spec.id, (hour := chance.randrange(5, 23)) * HOUR, (hour + 1) * HOUR) for spec in specs
    ]
    ask = partial(timetable.path, copy_as="extra")
    answers = [timed(ask, *question, check=False) for question in questions]
    first_s, *seconds = (seconds for _, seconds in answers)
    figures = {"asked": len(answers), "found": sum(bool(path) for path, _ in answers)}
    figures |= {"first_s": first_s, "median_s": statistics.median(seconds), "most_s": max(seconds)}
    figures["over_1_s"] = sum(each >= 1 for each in seconds)

    pairs = zip(questions, answers, strict=True)
    found = [(question, path) for question, (path, _) in pairs if path]
    checked = [(path, *timed(ask, *question)) for question, path in found]
    seconds = [seconds for _, _, seconds in checked]
    figures |= {
        "checked": len(checked),
        "stood": sum(path.calls == again.calls for path, again, _ in checked),
        "stood_over_1_s": sum(path.calls == again.calls and s >= 1 for path, again, s in checked),
        "none_left": sum(not again for _, again, _ in checked),
        "checked_median_s": statistics.median(seconds),
        "checked_most_s": max(seconds),
        "checked_over_1_s": sum(each >= 1 for each in seconds),
    }
    return figures | {"ok": not (figures["over_1_s"] or figures["checked_over_1_s"])}


if __name__ == "__main__":
    hold_to_targets(conflicts, path)
