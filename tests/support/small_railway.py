"""Two small scenarios for the tests of the engine, the server and the clients."""

LINE = """
[[track]]
id = "main"
points = [[0, 0], [20000, 0]]
speed_limit = 20

[[track]]
id = "branch"
points = [[0, 500], [20000, 500]]
speed_limit = 20

[[train]]
id = "goods"
at = [500, 0]
facing = "east"
length = 100
accel = 0.5
program = [{ do = "drive", to = [2500, 0] }, { do = "wait", seconds = 30 }, { do = "leave" }]

[[train]]
id = "hand"
at = [500, 500]
facing = "east"
length = 100
accel = 0.5
"""
"""``goods`` arrives at 140 s (40 s up to 20 m/s, 60 s at it, 40 s down) and leaves at 170 s."""

SHUTTLE = """
[[track]]
id = "main"
points = [[0, 0], [1000, 0]]
speed_limit = 20

[[train]]
id = "shuttle"
at = [200, 0]
facing = "east"
length = 100
accel = 1
repeat = true
program = [
  { do = "drive", to = [900, 0] }, { do = "turn" },
  { do = "drive", to = [100, 0] }, { do = "turn" },
]
"""
"""One train that never stops having events, so that a step of years takes hours."""
