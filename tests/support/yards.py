"""Small railways for auto-drive and yard work, each as a drawing and as polylines, in both blocks.

Places are given as *posts*, 25 m apart, and a row. A train that is at a post has its front there,
so distances and times are the same on every kind of layout.
"""

from itertools import pairwise

import tomli_w

from fishplate.lab import embed
from fishplate.scenarios import loads
from support.events import pick, times

CELL = 25
MAIN, LOOP = 3, 1
END = 80
"""The post at the east end of the main line."""

DRAWINGS = {
    "line": ["", "", "-" * END],
    "loop": [" " * 21 + "-" * 28, " " * 20 + "/" + " " * 28 + "\\", "-" * END],
    "fork": [" " * 21 + "-" * 39, " " * 20 + "/", "-" * END],
}
TRACKS = {
    "line": [[(0, MAIN), (END, MAIN)]],
    "loop": [
        [(0, MAIN), (19, MAIN)],
        [(19, MAIN), (51, MAIN)],
        [(19, MAIN), (21, LOOP), (49, LOOP), (51, MAIN)],
        [(51, MAIN), (END, MAIN)],
    ],
    "fork": [
        [(0, MAIN), (19, MAIN)],
        [(19, MAIN), (END, MAIN)],
        [(19, MAIN), (21, LOOP), (60, LOOP)],
    ],
}
TURN, COUPLE = {"do": "turn"}, {"do": "couple"}


class Ground:
    """One way of writing a layout, and one way of signalling it."""

    def __init__(self, kind, signalling):
        self.drawn, self.signalling = kind == "drawing", signalling
        self.west_switch = [20, MAIN] if self.drawn else self.at(19)

    def at(self, post, row=MAIN, facing="east"):
        """The place of a train that has its front at a post."""
        if self.drawn:
            return [post + (facing == "west"), row]
        return [post * CELL, (MAIN - row) * 10]

    def beside(self, post, row=MAIN, facing="east", **keys):
        """A train, signal or sign."""
        return {"at": self.at(post, row, facing), "facing": facing, **keys}

    def train(self, name, post, row=MAIN, facing="east", *, wagons=2, **keys):
        """A train of 25 m vehicles that runs at 10 m/s, and takes 20 s and 100 m to get there."""
        if "consist" not in keys:
            keys = {"wagons": wagons, "accel": 0.5, "max_speed": 10} | keys
            vehicles = wagons + keys.get("locomotive", True) + keys.get("rear_locomotive", False)
            keys |= {} if self.drawn else {"length": CELL * vehicles}
        return self.beside(post, row, facing, id=name, **keys)

    def wagons(self, name, post, row=MAIN, count=2):
        """Standing wagons."""
        return self.train(name, post, row, wagons=count, locomotive=False)

    def drive(self, post, row=MAIN, facing="east", **keys):
        """The order to drive to a post."""
        return {"do": "drive", "to": self.at(post, row, facing), **keys}

    def scenario(self, shape, **tables):
        """A scenario on the ``line``, the ``loop`` or the ``fork``."""
        layout = {"cell": CELL, "signalling": self.signalling}
        if self.drawn:  # rows are counted from the first that has track
            rows = DRAWINGS[shape]
            layout["drawing"] = "\n".join([rows[0] or "-", *rows[1:]])
        else:
            tables["track"] = [{"points": [self.at(*p) for p in track]} for track in TRACKS[shape]]
        return loads(tomli_w.dumps({"layout": layout, **tables}))

    def open(self, shape, **tables):
        """The same, running."""
        return Run(self, self.scenario(shape, **tables))


class Run:
    """An embedded client that keeps every event, and checks that no two trains overlap."""

    def __init__(self, ground, scenario):
        self._ground, self._sim = ground, embed(scenario)
        self.events = []

    def __getattr__(self, name):
        return getattr(self._sim, name)

    def run(self, seconds):
        """Let time pass."""
        steps, rest = divmod(seconds, 10)
        for step in [10] * int(steps) + [rest]:
            self.events += self._sim.step(step, events=True).events
            trains = self._sim.get_frame(["body"], packed=False)["body"]
            assert not _overlap(trains), trains
        return self

    def until(self, kind):
        """Run to the next event of a kind, and return it."""
        events = self._sim.step(3600, events=True, until=[kind]).events
        self.events += events
        return next(event for event in events if event["kind"] == kind)

    def find(self, kind, **fields):
        """The events so far of a kind that have these fields."""
        return pick(self.events, kind, **fields)

    def times(self, kind, **fields):
        """When they happened."""
        return times(self.events, kind, **fields)

    def where(self, name):
        """The post and row of a train's front."""
        train = self._sim.get_train(name)
        if self._ground.drawn:
            return round(train["x"] - (train["heading"] > 180), 3), round(train["y"], 3)
        return round(train["x"] / CELL, 3), round(MAIN - train["y"] / 10, 3)

    def why(self, name):
        """The reason that ``explain`` gives."""
        return self._sim.explain(name)["reason"]


def _overlap(bodies):
    """Whether any of some polylines share a stretch of the same row."""
    stretches = [
        (a[1], *sorted((a[0], b[0])), number)
        for number, body in enumerate(bodies)
        for a, b in pairwise(body)
        if a[1] == b[1]
    ]
    return any(
        y == other_y and number != other and min(high, other_high) - max(low, other_low) > 1e-3
        for y, low, high, number in stretches
        for other_y, other_low, other_high, other in stretches
    )
