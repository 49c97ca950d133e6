"""A checker that sees only what a client sees, and shares no code with the interlocking."""

import math
from itertools import combinations, pairwise

FIELDS = ["x", "y", "speed", "odometer", "length", "body", "heading", "signals"]
TOUCH = 1e-4
WATCHED = ["switch", "turn", "couple", "decouple", "enter"]


class Inspector:
    """Call ``look`` after every command and step, with the events since the last look."""

    def __init__(self, sim, greatest_rate, switch_time=0.0):
        self.sim, self.rate, self.switch_time = sim, greatest_rate, switch_time
        self.moving = {}
        """By switch that a route or a client has thrown, when it will have moved."""
        self.network = sim.get_network()
        self.drawn = self.network["kind"] == "drawing"
        self.unit = self.network["cell"] if self.drawn else 1.0
        tracks = self.network["tracks"]
        if self.network["kind"] == "plane":  # a track may state a length shorter than it looks
            drawn = (sum(map(math.dist, t["points"], t["points"][1:])) for t in tracks)
            self.unit = min(1.0, *(t["length"] / d for t, d in zip(tracks, drawn, strict=True)))
        self.switches = {
            s["id"]: tracks[s["toe"] >> 1]["points"][-(s["toe"] & 1)]
            for s in self.network["switches"]
        }
        self.before, self.red, self.time = {}, set(), sim.get_time()

    def watch(self, events, seconds):
        """Step for at least so long, and look before each step. A listener fills ``events``."""
        end = self.sim.get_time() + seconds
        while self.sim.get_time() < end:
            self.look(events)
            events.clear()
            self.sim.step(25, until=WATCHED)

    def look(self, events):
        frame = self.sim.get_frame(FIELDS, packed=False)
        rows = zip(*(frame[field] for field in FIELDS[:-1]), strict=True)
        trains = dict(
            zip(frame.ids, (dict(zip(FIELDS, r, strict=False)) for r in rows), strict=True)
        )
        placed = {e["train"] for e in events if e["kind"] in ("enter", "moved")}
        placed |= {e["other"] for e in events if e["kind"] == "decouple" and e["train"] in placed}
        coupled = {e["train"] for e in events if e["kind"] == "couple"}  # perhaps over a switch
        changed = placed | {
            name
            for event in events
            if event["kind"] in ("turn", "couple", "decouple")
            for name in (event["train"], event.get("other"))
        }
        bodies = {name: _shortened(train["body"]) for name, train in trains.items()}
        for a, b in combinations(bodies, 2):
            assert not self._meet(bodies[a], bodies[b]), f"{a} and {b} overlap at {frame.time}"
        for event in events:
            if event["kind"] == "switch" and event["time"] == frame.time:
                point = self.switches[event["switch"]]
                for name in bodies.keys() - placed - coupled:
                    assert not _covers(bodies[name], point), f"{event} moved under {name}"
        self._check_moving_switches(events, frame.time, bodies, placed | changed)
        seconds = frame.time - self.time
        for name in trains.keys() & self.before.keys() - changed:
            self._check_motion(name, self.before[name], trains[name], seconds)
        self.before, self.time = trains, frame.time
        pairs = zip(self.network["signals"], frame["signals"], strict=True)
        self.red = [(info, state["held"]) for info, state in pairs if state["aspect"] == "red"]

    def _check_moving_switches(self, events, time, bodies, placed):
        """A train that is put down sets the switches under it and ahead of it at once.

        So do the routes that a run begins with.
        """
        for event in events:
            if event["kind"] == "switch" and (event["time"] or not event.get("train")):
                self.moving[event["switch"]] = event["time"] + self.switch_time
        self.moving = {name: end for name, end in self.moving.items() if end > time and not placed}
        for switch in self.moving:
            for name, body in bodies.items():
                assert not _covers(body, self.switches[switch]), (
                    f"{name} is on {switch} as it moves"
                )

    def _check_motion(self, name, old, new, seconds):
        run = new["odometer"] - old["odometer"]
        assert abs(new["speed"] - old["speed"]) <= self.rate * seconds + 1e-6, f"{name} jerked"
        most = (old["speed"] + new["speed"] + self.rate * seconds) / 2 * seconds
        assert -TOUCH <= run <= most + TOUCH, f"{name} ran {run} m in {seconds} s"
        start, end = (old["x"], old["y"]), (new["x"], new["y"])
        stretch = math.sqrt(5) if self.drawn else 1.0  # from a switch to the middle of a diagonal
        assert math.dist(start, end) * self.unit <= stretch * run + TOUCH, f"{name} jumped"
        for signal, held in self.red if run > TOUCH else ():
            near, far = math.dist(start, signal["at"]), math.dist(signal["at"], end)
            straight_past = near + far < math.dist(start, end) + 1e-9 and far * self.unit > 1e-2
            facing = math.cos(math.radians(signal["heading"] - old["heading"])) > 0.9
            if straight_past and facing:  # unless held, it may have cleared since the last look
                could_stop = old["speed"] ** 2 / (2 * self.rate) <= near * self.unit * 1.5 + TOUCH
                assert could_stop and not held, f"{name} passed {signal['id']} at red"

    def _meet(self, first, second):
        for (a, b), (c, d) in ((p, q) for p in pairwise(first) for q in pairwise(second)):
            point = _meeting(a, b, c, d)
            bridge = self.drawn and point and all(abs(v % 1 - 0.5) < 1e-6 for v in point)
            if point and not bridge:
                return True
        return False


def _shortened(points):
    """A polyline less a little at each end, since trains may touch."""
    for _ in range(2):
        points, left = list(reversed(points)), TOUCH
        while (gap := math.dist(points[0], points[1])) <= left:
            points, left = points[1:], left - gap
        points[0] = [p + (q - p) * left / gap for p, q in zip(*points[:2], strict=True)]
    return points


def _covers(points, point):
    return any(_on(point, a, b) for a, b in pairwise(points))


def _on(point, a, b):
    along = (point[0] - a[0]) * (b[0] - a[0]) + (point[1] - a[1]) * (b[1] - a[1])
    length = math.dist(a, b)
    return (
        length > 0
        and -1e-12 <= along <= length**2 + 1e-12
        and abs(_side(a, b, point)) < 1e-9 * length
    )


def _side(a, b, point):
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])


def _meeting(a, b, c, d):
    """A point that two segments share, or None."""
    if max(a[0], b[0]) < min(c[0], d[0]) - 1e-9 or max(c[0], d[0]) < min(a[0], b[0]) - 1e-9:
        return None
    for point, segment in ((a, (c, d)), (b, (c, d)), (c, (a, b)), (d, (a, b))):
        if _on(point, *segment):
            return point
    sa, sb = _side(c, d, a), _side(c, d, b)
    if sa * sb < -1e-18 and _side(a, b, c) * _side(a, b, d) < -1e-18:
        return [p + (q - p) * sa / (sa - sb) for p, q in zip(a, b, strict=True)]
    return None
