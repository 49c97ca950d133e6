"""Whether memory stays flat through a week of flows, disruptions and new programs.

    python tests/benchmarks/week.py

Thirty trains tour a grid of single lines, and one gets new orders every five minutes. Trains also
flow down ten plain lines. Signals fail and trains break down at random. The demo is left to itself.
"""

import json
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import psutil

from benchmarks.workloads import corridor, drive, grid, table
from fishplate.lab import embed
from fishplate.scenarios import loads

DAYS, EVERY_S = 7, 300
FAULTS = "".join(
    table("disruption", kind=kind, rate=2, seconds={"distribution": "exponential", "mean": 300})
    for kind in ("breakdown", "signal_failure")
)


def main():
    chance, megabytes, arrivals = random.Random(1), [], []
    tours = loads(grid(8, 30) + FAULTS)
    flows = loads(corridor(10) + FAULTS)
    with embed(tours) as touring, embed(flows) as flowing, embed("demo") as demo:
        stops = {t.id: [order.to.name for order in t.program[::2]] for t in tours.trains}
        for _ in range(DAYS):
            arrivals.append(0)
            for _ in range(86_400 // EVERY_S):
                flowing.step(EVERY_S)
                demo.step(EVERY_S)
                events = touring.step(EVERY_S, events=True).events
                arrivals[-1] += sum(event["kind"] == "arrive" for event in events)
                train, (*away, home) = chance.choice([*stops.items()])
                stand = {"do": "wait", "seconds": chance.uniform(20, 90)}
                tour = *chance.sample(away, chance.randint(1, 2)), home
                orders = [order for stop in tour for order in (drive(stop), stand)]
                touring.set_program(train, orders, repeat=True)
            megabytes.append(round(psutil.Process().memory_info().rss / 2**20))
            print(json.dumps({"mb_by_day": megabytes, "arrivals_by_day": arrivals}), flush=True)


if __name__ == "__main__":
    main()
