"""Time sweeps, scenario tests, results, reports and the Gymnasium environments.

    python tests/benchmarks/sweeps.py [scaling] [interfaces]

``scaling`` is wall-clock time, so it needs two idle cores; it exits with 1 if two workers are not
1.7 times as fast as one. ``interfaces`` is CPU time, beside that of a plain run.
"""

import gc
import json
import resource
import sys
import time

import workloads
from measuring import chosen, timed

from fishplate.engine import Engine, run
from fishplate.lab import check, observe, report_page, sweep
from fishplate.lab.gym import DispatchingEnv, DrivingEnv
from fishplate.lab.worlds.embedding import collecting_seldom
from fishplate.scenarios import loads

SPEED_UP = 1.7


def cpu(job, *args, **options):
    gc.collect()
    return round(timed(job, *args, **options)[1], 4)


def all_cpu():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def scaling():
    """A long sweep of long runs, and one of very short runs, where the overhead shows."""
    single_track = loads(workloads.single_track(1))
    met = True
    for name, scenario, seeds in (("long", single_track, 200), ("short", "late_running", 4000)):
        figures = {"sweep": name, "runs": seeds}
        for workers in (0, 1, 2):
            began, used = time.perf_counter(), all_cpu()
            table = sweep(scenario, seeds, workers=workers, progress=False)
            assert not any(table["error"])
            figures[f"wall_s_{workers}"] = round(time.perf_counter() - began, 1)
            figures[f"cpu_s_{workers}"] = round(all_cpu() - used, 1)
        figures["speed_up"] = round(figures["wall_s_1"] / figures["wall_s_2"], 2)
        met = met and (name != "long" or figures["speed_up"] >= SPEED_UP)
        print(json.dumps(figures), flush=True)
    return met


def expectations(lines):
    """For each line an event, a prohibition and a state."""
    tables = []
    for k in range(lines):
        tables.append(workloads.table("expect", event="leave", train=f"l{k}.0"))
        tables.append(workloads.table("expect", never="halt", train=f"l{k}"))
        tables.append(workloads.table("expect", train=f"l{k}.0", time=100 + k, speed=40))
    return "".join(tables)


def environment(env, action):
    """Milliseconds for a first reset, a later one and a step."""
    first = cpu(env.reset, seed=0)
    again = cpu(lambda: [env.reset(seed=0) for _ in range(20)]) / 20
    step = cpu(lambda: [env.step(action) for _ in range(100)]) / 100
    return [round(seconds * 1e3, 2) for seconds in (first, again, step)]


@collecting_seldom()  # as the commands do, and so that the plain run does too
def interfaces():
    report_page("goods")  # so that imports are not counted
    for lines in (1, 100):
        text = "until = 7200\n" + workloads.corridor(lines, stagger=0.37)
        scenario = loads(text + expectations(lines))
        assert check(scenario)
        figures = {
            "lines": lines,
            "run_s": cpu(lambda scenario=scenario: run(Engine(scenario))),
            "test_s": cpu(check, scenario),
            "tables_s": cpu(observe, scenario),
            "trajectories_s": cpu(observe, scenario, every=10),
            "report_s": cpu(report_page, scenario),
            "driving_ms": environment(DrivingEnv(scenario, "l0.10"), [1.0]),
            "dispatching_ms": environment(DispatchingEnv(scenario, ["S3", "S9"]), [0, 0]),
        }
        print(json.dumps(figures), flush=True)
    return True


if __name__ == "__main__":
    results = [benchmark() for benchmark in chosen(scaling, interfaces)]
    sys.exit(not all(results))
