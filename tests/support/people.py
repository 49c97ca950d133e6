"""A straight line with three stations, for tests of people."""

import tomli_w

from fishplate.lab import embed
from fishplate.scenarios import loads

HOP_S = 140.0
"""From one station to the next: 2,000 m at up to 20 m/s, with 0.5 m/s² each way."""


def line(**tables):
    """A scenario with stations A, B and C at x = 500, 2,500 and 4,500, and these tables too."""
    stations = [
        {"id": name, "platforms": [[x, 0]], "access": access}
        for name, x, access in (("A", 500, 30), ("B", 2500, 0), ("C", 4500, 12))
    ]
    track = {"id": "main", "points": [[0, 0], [6000, 0]], "speed_limit": 20}
    return scenario(**{"track": [track], "station": stations, **tables})


def scenario(**tables):
    """The scenario that a file of these tables describes."""
    return loads(tomli_w.dumps(tables))


def train(name, *orders, at="A", **keys):
    """A train facing east. An order is a station to drive to, seconds to wait, or a table."""
    return {
        "id": name,
        "at": at,
        "facing": "east",
        "length": 100,
        "accel": 0.5,
        "program": program(*orders),
        **keys,
    }


def program(*orders):
    """Orders written as for `train`."""

    def table(order):
        if isinstance(order, dict):
            return order
        if isinstance(order, str | list):
            return {"do": "drive", "to": order}
        return {"do": "wait", "seconds": order}

    return [table(order) for order in orders]


LEAVE, TURN = {"do": "leave"}, {"do": "turn"}


def path(name, *points, **keys):
    """A footpath."""
    return {"id": name, "points": list(points), **keys}


def person(name, at, *plan, **keys):
    """A person or a flow, who walks at 1 m/s."""
    return {"id": name, "at": at, "plan": list(plan), "speed": 1.0, **keys}


def walk(to):
    return {"do": "walk", "to": to}


def ride(to):
    return {"do": "ride", "to": to}


def travel(to):
    return {"do": "travel", "to": to}


def stop(seconds):
    return {"do": "stop", "seconds": seconds}


def events_of(start, seconds=3600):
    """The events of a run."""
    with embed(start) as sim:
        return sim.step(seconds, events=True).events
