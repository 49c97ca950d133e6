"""What the benchmarks share: picking some by name, and timing a call or a whole process."""

import os
import subprocess
import sys
import time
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


def timed(job, *args, **options):
    """The result of a call, and its CPU seconds."""
    began = time.process_time()
    result = job(*args, **options)
    return result, time.process_time() - began


def whole_process(*command):
    """Run a program that has to succeed."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0, command
    wall_s = time.perf_counter() - began
    return Usage(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, output)
