"""A single line with one loop, whose trains and stations have ids like a feed's, and names."""

DOWN, UP, NEXT = (f"651206{n}-CT-17JUL-Combo-Weekday-01" for n in range(3))

NAMED_LINE = f"""
start = "07:00"

[layout]
speed_limit = 20

[[track]]
id = "west"
points = [[0, 0], [3000, 0]]

[[track]]
id = "main"
points = [[3000, 0], [3800, 0]]

[[track]]
id = "loop"
points = [[3000, 0], [3150, 20], [3650, 20], [3800, 0]]

[[track]]
id = "east"
points = [[3800, 0], [9000, 0]]

[[station]]
id = "70011"
name = "Ashby"
platforms = [[300, 0]]

[[station]]
id = "70221"
name = "Palo Alto"
platforms = [[3400, 0], [3400, 20]]

[[station]]
id = "70321"
name = "Kölnberg"
platforms = [[8700, 0]]

[[train]]
id = "{DOWN}"
name = "319"
at = "70011"
facing = "east"
length = 100
accel = 1
program = [
  {{ do = "drive", to = "70221", due = "07:03" }},
  {{ do = "wait", seconds = 20 }},
  {{ do = "drive", to = "70321", due = "07:09" }},
  {{ do = "leave" }},
]

[[train]]
id = "{UP}"
name = "322"
at = "70321"
facing = "west"
length = 100
accel = 1
depart = "07:01"
program = [
  {{ do = "drive", to = "70221", due = "07:06" }},
  {{ do = "drive", to = "70011", due = "07:10" }},
  {{ do = "leave" }},
]

[[train]]
id = "{NEXT}"
name = "421"
at = "70011"
facing = "east"
accel = 1
depart = "11:30"
program = [{{ do = "drive", to = "70321", due = "11:40" }}, {{ do = "leave" }}]
"""
SEVEN = 7 * 3600
