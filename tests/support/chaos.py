"""Random layouts, and clients that send random commands."""

import contextlib
import random
from itertools import pairwise

from fishplate.client import FishplateError
from support import single_lines
from support.needs import ROOT

GREATEST_RATE = 1.5
SIGNS = ["speed_limit", "stop", "reverse", "horn", "decouple", "auto_on", "auto_off"]
COMPASS = ["north", "east", "south", "west"]


def random_layout(rng):
    """TOML for one of the test drawings, parallel lines with crossovers, or a single line."""
    rules = rng.choice(["ideal"] * 3 + ["three_aspect", "four_aspect", "etcs2", "line_of_sight"])
    return f'[signalling]\npreset = "{rules}"\n{_random_track(rng)}'


def _random_track(rng):
    signalling = rng.choice(["fixed", "moving"])
    kind = rng.random()
    if kind < 0.3:
        blocks = rng.choice(list(single_lines.LAYOUTS.values()))
        return single_lines.scenario(blocks, (), rng.choice(["placed", "generated", "moving"]))
    drawings = sorted((ROOT / "tests/scenarios/drawings").glob("*.txt"))
    drawing = rng.choice(drawings).read_text() if kind < 0.7 else _ladder(rng)
    layout = f'[layout]\nsignalling = "{signalling}"\nspeed_limit = 20\nblock_length = 150\n'
    return f"{layout}drawing = '''\n{drawing}'''\n"


def _ladder(rng):
    width, lines = rng.randint(25, 45), rng.randint(2, 4)
    rows = ["-" * width]
    for line in range(lines - 1):
        between = [" "] * width
        for x in range(2 + 2 * line, width - 3, rng.choice([5, 10])):
            between[x] = rng.choice("/\\ ")
        rows += ["".join(between), "-" * width]
    return "\n".join(rows) + "\n"


class Meddler:
    """Sends every kind of command that changes the railway, with likely arguments."""

    def __init__(self, sim, seed):
        self.sim, self.rng = sim, random.Random(seed)
        self.network = sim.get_network()
        self.drawn = self.network["kind"] == "drawing"
        self.added, self.closed, self.signs = 0, [], []

    def place(self):
        points = self.rng.choice(self.network["tracks"])["points"]
        if self.drawn:
            return self.rng.choice(points[1::2])
        i, share = self.rng.randrange(len(points) - 1), self.rng.choice([0, 1, self.rng.random()])
        return [a + (b - a) * share for a, b in zip(points[i], points[i + 1], strict=True)]

    def place_ahead(self, train):
        points = self.sim.get_plan(train)["points"]
        on_plan = self.rng.choice(points) if points else self.place()
        return [round(value) for value in on_plan] if self.drawn else on_plan

    def order(self):
        rng = self.rng
        drive = {"do": "drive", "to": self.place()}
        return rng.choice(
            [drive] * 4
            + [drive | {"via": [self.place()]}, drive | {"speed": 6, "accel": 0.4}]
            + [drive | {"due": self.sim.get_time() + rng.uniform(0, 300)}]
            + [{"do": "wait", "seconds": rng.uniform(0, 30)}, {"do": "turn"}, {"do": "turn"}]
            + [{"do": "decouple"}, {"do": "couple"}]
        )

    def program(self):
        orders = [self.order() for _ in range(self.rng.randint(1, 3))]
        for order, after in pairwise(orders):
            if order["do"] == after["do"] == "drive" and self.rng.random() < 0.5:
                order["stop"] = False
        return orders + [{"do": "leave"}] * (self.rng.random() < 0.3)

    def add_train(self):
        rng = self.rng
        self.added += 1
        train = {"id": f"t{self.added}", "at": self.place(), "facing": rng.choice(COMPASS)}
        train |= {"wagons": rng.randint(0, 3), "accel": rng.choice([0.3, 0.8, GREATEST_RATE])}
        train |= {"auto_drive": rng.random() < 0.2, "auto_switch": rng.random() < 0.3}
        if rng.random() < 0.3:
            train |= {"driving": "to_time", "turnaround": 15, "performance": 0.9}
        self.sim.add_train(train | ({"program": self.program()} if rng.random() < 0.6 else {}))

    def command(self):
        """Send one command, and return its error code if it was refused."""
        sim, rng = self.sim, self.rng
        trains = sim.get_trains()
        train = rng.choice(trains or ["nobody"])
        switch = rng.choice([s["id"] for s in self.network["switches"]] or ["none"])
        signal = rng.choice([s["id"] for s in self.network["signals"]] or ["none"])
        speed = rng.choice([None, 0, 3, 12, 30, rng.uniform(0, 25)])
        sign = {"at": self.place(), "kind": rng.choice(SIGNS)}
        sign |= {"value": 8} if sign["kind"] in SIGNS[:2] else {}
        some = min(len(trains), rng.choice([0, 2, 2, 2, 3]))
        commands = [
            (6 if len(trains) < 5 else 0, self.add_train),
            (6, lambda: sim.set_speed(train, speed)),
            (2, lambda: sim.set_speeds(trains, [rng.uniform(1, 25) for _ in trains])),
            (9, lambda: sim.set_program(train, self.program(), repeat=rng.random() < 0.3)),
            (4, lambda: sim.toggle_switch(switch)),
            (3, lambda: sim.move_to_xy(train, *self.place(), speed=rng.choice([0, 0, 5]))),
            (2, lambda: sim.set_signal(signal, rng.choice(["red", "auto", "auto"]))),
            (1, lambda: sim.set_red_range(signal, rng.choice([0, 100, 400]))),
            (1, lambda: sim.set_manual(switch, rng.random() < 0.4)),
            (1, lambda: sim.set_throttle(train, rng.uniform(-1, 1))),
            (1, lambda: sim.slow_down(train, max(rng.uniform(-10, 15), 0), rng.uniform(0, 30))),
            (1, lambda: sim.set_max_speed(train, rng.choice([None, 8]))),
            (1, lambda: sim.set_priority(train, rng.randint(0, 2))),
            (2, lambda: sim.set_auto_drive(train, rng.random() < 0.6)),
            (1, lambda: sim.set_auto_switch(train, rng.random() < 0.6)),
            (3, lambda: sim.turn(train)),
            (2, lambda: sim.decouple(train, rng.randint(1, 2))),
            (3, lambda: sim.couple(train)),
            (len(trains) / 4, lambda: sim.remove_train(train)),
            (1, self.close_or_open),
            (2, lambda: sim.add_disruption(self.disruption())),
            (1, lambda: sim.repair(train)),
            (3, lambda: sim.set_order(self.place_ahead(train), rng.sample(trains, some))),
            (1, lambda: sim.set_platform(train, self.place())),
            (1, lambda: (sim.get_plan(train), sim.get_conflicts(600), sim.get_timetable())),
            (1, lambda: self.signs.append(sim.add_sign(sign))),
            (1, lambda: sim.remove_sign(self.signs.pop() if self.signs else "none")),
        ]
        weights, calls = zip(*commands, strict=True)
        try:
            rng.choices(calls, weights)[0]()
        except FishplateError as error:
            assert error.code != "internal", error
            return error.code
        return None

    def disruption(self):
        stretch = {"from": self.place(), "to": self.place()}
        kinds = [{"kind": "closure"} | stretch, {"kind": "speed_limit", "speed": 4} | stretch]
        kinds += [{"kind": "breakdown"}, {"kind": "signal_failure"}]
        return self.rng.choice(kinds) | {"seconds": self.rng.uniform(1, 90)}

    def close_or_open(self):
        if self.closed:
            self.sim.open_track(*self.closed.pop())
        else:
            ends = self.place(), self.place()
            self.sim.close_track(*ends)
            self.closed.append(ends)

    def populate(self, trains):
        for _ in range(trains * 8):
            if len(self.sim.get_trains()) < trains:
                with contextlib.suppress(FishplateError):
                    self.add_train()
