"""Where the CPU time of one ``fishplate run`` goes, by sampling its stack.

    python tests/benchmarks/shares.py SCENARIO [OPTION ...]

``traffic`` takes in all that the dispatcher calls, and so the interlocking's grants. What is left
without it bounds what any dispatcher could do for a run's speed.
"""

import json
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from traceback import walk_stack

EVERY_S = 0.002


def part_of(frame):
    folders = {Path(each.f_code.co_filename).parent.name for each, _ in walk_stack(frame)}
    return "traffic" if "traffic" in folders else "trains" if "simpy" in folders else "starting"


def main():
    samples, sampling = Counter(), [0.0]

    def sample(_, frame):
        began = time.process_time()
        samples[part_of(frame)] += 1
        sampling[0] += time.process_time() - began
        signal.setitimer(signal.ITIMER_PROF, EVERY_S)

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, EVERY_S)
    from fishplate.cli import main as fishplate

    with suppress(SystemExit):
        fishplate(["run", *sys.argv[1:]])
    signal.signal(signal.SIGPROF, signal.SIG_IGN)
    shares = {part: round(count / samples.total(), 2) for part, count in samples.items()}
    print(json.dumps({"cpu_s": round(time.process_time() - sampling[0], 2), **shares}))


if __name__ == "__main__":
    main()
