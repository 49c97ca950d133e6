"""What the benchmarks share: picking some by name, and timing a call or a whole process."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    """What a process took, and what it printed."""

    wall_s: float
    cpu_s: float
    megabytes: float
    output: str


def chosen(*benchmarks):
    """Those of some functions that the command line names, or else all."""
    by_name = {benchmark.__name__: benchmark for benchmark in benchmarks}
    if unknown := [name for name in sys.argv[1:] if name not in by_name]:
        sys.exit(f"unknown: {', '.join(unknown)}; choose from {', '.join(by_name)}")
    return [by_name[name] for name in sys.argv[1:] or by_name]


def hold_to_targets(*benchmarks):
    """Print the figures of each chosen one as JSON, and exit with 1 unless all are ``ok``."""
    missed = False
    for benchmark in chosen(*benchmarks):
        figures = benchmark()
        shown = {k: round(v, 3) if isinstance(v, float) else v for k, v in figures.items()}
        print(json.dumps({"benchmark": benchmark.__name__} | shown), flush=True)
        missed |= not figures["ok"]
    sys.exit(missed)


@contextmanager
def on_one_core():
    """Pin this process and those that it starts to one core. Gives a folder for their files."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        os.environ["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"
        yield Path(folder)


def timed(job, *args, **options):
    """The result of a call, and its CPU seconds."""
    began = time.process_time()
    result = job(*args, **options)
    return result, time.process_time() - began


def whole_process(*command, exit_code=0):
    """Run a program that has to end with some code."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == exit_code, command
    wall_s = time.perf_counter() - began
    return Usage(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, output)
