"""What the tests of experiments share."""

import csv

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

# The same with public names. At Old Mill, Local 101 is 10 s late and Express 202 is 20 s late. At
# the end the one is 30 s early and the other on time.
NAMED = "on_time = 15\n" + (
    LINE.replace('id = "Mill"', 'id = "Mill"\nname = "Old Mill"')
    .replace('id = "a"', 'id = "a"\nname = "101"\ncategory = "Local"')
    .replace('id = "b"', 'id = "b"\nname = "202"\ncategory = "Express"')
    .replace('to = "Mill" }', 'to = "Mill", due = 650 }')
    .replace("to = [4200, 0] }", "to = [4200, 0], due = 870 }")
)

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


def command(time, do, *args):
    """A ``[[command]]`` table."""
    return f'[[command]]\ntime = {time}\ndo = "{do}"\nargs = {list(args)}\n'


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
