"""Small scenarios written in a line or two, and the closed forms to check them against."""

import math

from benchmarks.workloads import drive, on, table
from fishplate.lab import embed
from fishplate.scenarios import loads

LEAVE, TURN = {"do": "leave"}, {"do": "turn"}
FOUR_ASPECTS = """
[signalling]
preset = "four_aspect"

[layout]
cell = 100
signalling = "fixed"
generate_signals = false
drawing = "--------------------------------"

[[train]]
id = "ahead"
at = [24, 1]
facing = "east"
""" + "".join(table("signal", id=f"s{x}", at=[x, 1], facing="east") for x in (5, 10, 15, 20))
"""A train stands beyond four signals, which show green, double yellow, yellow and red."""


def wait(seconds):
    return {"do": "wait", "seconds": seconds}


def world(*parts):
    """A client on an embedded world made of some pieces of TOML."""
    return embed(loads("".join(parts)))


def plain(length=10_000, *, signals=(), **layout):
    """A straight track, ``main``, from west to east, with eastbound signals named by offset."""
    settings = table("layout", **{"speed_limit": 40, **layout}).replace("[[layout]]", "[layout]")
    placed = (table("signal", id=f"s{at}", at=on("main", at), facing="east") for at in signals)
    return "".join([settings, table("track", id="main", points=[[0, 0], [length, 0]]), *placed])


def train(name, /, at, *program, facing="east", **more):
    """A train of 200 m at 0.5 m/s². A number for a place is an offset on ``main``."""
    orders = [drive(on("main", o)) if isinstance(o, int | float) else o for o in program]
    at = on("main", at) if isinstance(at, int | float) else at
    keys = {"length": 200, "accel": 0.5, **more}
    return table("train", id=name, at=at, facing=facing, program=orders, **keys)


def events(sim, seconds, kind=None, name=None):
    """Step, and return the events of one kind and one train, or all."""
    found = sim.step(seconds, events=True).events
    return [e for e in found if kind in (None, e["kind"]) and name in (None, e.get("train"))]


def running_time(metres, top, accel, decel=None):
    """From rest to rest."""
    lost = 1 / (2 * accel) + 1 / (2 * (decel or accel))
    peak = min(top, math.sqrt(metres / lost))
    return metres / peak + peak * lost
