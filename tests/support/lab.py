"""What the tests of experiments share."""

import csv
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from support.manual import blocks

# 20 s up to 20 m/s over 200 m, and the same down again. So `a` arrives at Mill at 70 s, leaves it
# at 100 s and is at the end at 270 s. `b` is the same, 600 s later.
LINE = """
[layout]
speed_limit = 20

[[track]]
id = "main"
points = [[0, 0], [4200, 0]]
one_way = true

[[signal]]
id = "home"
at = [800, 0]

[[signal]]
id = "advance"
at = [2200, 0]

[[station]]
id = "Mill"
platforms = [[1200, 0]]

[[train]]
id = "a"
at = [200, 0]
length = 100
accel = 1
program = [
  { do = "drive", to = "Mill", due = 60 },
  { do = "wait", seconds = 30, until = 90 },
  { do = "drive", to = [4200, 0], due = 300 },
  { do = "leave" },
]

[[train]]
id = "b"
at = [200, 0]
length = 100
accel = 1
depart = 600
program = [
  { do = "drive", to = "Mill" },
  { do = "wait", seconds = 30 },
  { do = "drive", to = [4200, 0] },
  { do = "leave" },
]
"""

HEAD_ON = """
[layout]
drawing = "--------------------"

[[train]]
id = "up"
at = [2, 1]
program = [{ do = "drive", to = [20, 1] }]

[[train]]
id = "down"
at = [19, 1]
program = [{ do = "drive", to = [1, 1] }]
"""

ENVIRONMENT = {
    key: value for key, value in os.environ.items() if not key.startswith(("PYTEST", "PYTHONPATH"))
} | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
"""A user's, with this installation's commands."""


def command(time, do, *args):
    """A ``[[command]]`` table."""
    return f'[[command]]\ntime = {time}\ndo = "{do}"\nargs = {list(args)}\n'


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_named_blocks(page, folder):
    """Write the examples that start with their file's name, and give the other Python ones."""
    for block in (*blocks(page, "toml"), *blocks(page, "python")):
        if name := re.match(r"# (\w+\.\w+)\n", block):
            (folder / name[1]).write_text(block, encoding="utf-8")
    return [block for block in blocks(page, "python") if not block.startswith("# ")]


def succeed(args, folder):
    """The output of a program that has to exit with status 0."""
    done = subprocess.run(args, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def running(args, folder, **options):
    """A program in a process group of its own, all of which ends with the block."""
    with subprocess.Popen(
        args, cwd=folder, env=ENVIRONMENT, start_new_session=True, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, 9)


def wait_for(condition, patience=120):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
