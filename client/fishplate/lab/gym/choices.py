"""The choices that trains have: each is a wait for another train that the plans hold in store."""

from collections.abc import Container
from contextlib import suppress
from typing import Any, NamedTuple

from fishplate.engine import Engine
from fishplate.lab.gym.diversions import Diversion, Diversions
from fishplate.protocol.errors import BadArgument, BadState, NoRoute, WouldDeadlock
from fishplate.track import Point

WAIT, GO, OTHER_TRACK = range(3)
WINDING = 1.5
"""How much longer than a straight line the track to a place is taken to be."""


class Choice(NamedTuple):
    """A train is planned to wait for a rival, and could do something else."""

    rival: str
    at: list[float]
    time: float
    wait: float
    can_go: bool
    diversion: Diversion | None


class Choices:
    """Finds the choices of one episode, and carries out what is chosen."""

    def __init__(self, horizon: float, least_wait: float) -> None:
        self._horizon, self._least_wait = horizon, least_wait
        self.conflicts: list[dict[str, Any]] = []
        """All those within the horizon, as at the last look."""
        self._settled: set[tuple[str, str, float, float]] = set()
        """Two trains, in the order of their ids, and a place where they have had a choice."""

    def look(
        self, engine: Engine, diversions: Diversions, agents: Container[str]
    ) -> dict[str, Choice]:
        """For each of some trains that has one, its next choice. None is offered twice."""
        self.conflicts = engine.handlers.get_conflicts(self._horizon)
        found: dict[str, Choice] = {}
        running: dict[str, _Running] | None = None
        for conflict in self.conflicts:
            train, rival, (x, y) = conflict["second"], conflict["first"], conflict["at"]
            wait = self._horizon if conflict["wait"] is None else conflict["wait"]
            key = min(train, rival), max(train, rival), x, y
            if wait < self._least_wait or key in self._settled:
                continue
            if train in found or train not in agents:
                continue
            running = _running(engine) if running is None else running
            if train not in running or _is_in_the_way(engine, running[train], rival, (x, y)):
                continue
            self._settled.add(key)
            can_go = _can_go(engine, running, train, rival, (x, y))
            diversion = _diversion(engine, diversions, train, [x, y])
            if can_go or diversion:
                found[train] = Choice(rival, [x, y], conflict["time"], wait, can_go, diversion)
        return found


def carry_out(engine: Engine, train: str, choice: Choice, action: int, safely: bool) -> str | None:
    """Do what a train has chosen. Return why not, if it has to wait after all."""
    try:
        if action == GO:
            engine.call("setOrder", choice.at, [train, choice.rival])
        elif action == OTHER_TRACK:
            return _divert(engine, train, choice.diversion, safely)
    except (WouldDeadlock, BadArgument, BadState, NoRoute) as refusal:
        return str(refusal)
    return None


def _divert(engine: Engine, train: str, diversion: Diversion | None, safely: bool) -> str | None:
    """Unlike an order, a program is accepted even if it leaves the train with no way through."""
    orders = engine.call("getProgram", train)["orders"]
    drive = _next_drive(orders)
    if diversion is None or drive is None:
        return "there is no other track"
    drive["via"].insert(0, diversion.via)
    before = engine.save(events=[]) if safely else None
    calls = len(engine.handlers.get_plan(train)["calls"]) if safely else 0
    engine.call("setProgram", train, orders)
    if before and len(engine.handlers.get_plan(train)["calls"]) < calls:
        failures = list(engine.failures)
        engine.load(before)
        engine.failures += failures
        return f"on the other track {train} would have no way through"
    return None


class _Running(NamedTuple):
    at: Point
    reach: float
    """The furthest from there that any track which it holds can be."""
    leader: str | None
    gap: float


def _running(engine: Engine) -> dict[str, _Running]:
    fields = ("x", "y", "authority", "held_behind", "leader", "gap")
    frame = engine.handlers.get_frame(fields, packed=False, region=None)
    rows = zip(frame["ids"], *(frame[field] for field in fields), strict=True)
    return {
        train: _Running((x, y), max(ahead, behind), leader, gap)
        for train, x, y, ahead, behind, leader, gap in rows
    }


def _is_in_the_way(engine: Engine, own: _Running, rival: str, at: Point) -> bool:
    """Whether a third train may be between one and a place, so that the turn is not yet its own."""
    metres = engine.scenario.network.geometry.distance(own.at, at)
    return own.leader != rival and own.gap < WINDING * metres


def _can_go(
    engine: Engine, running: dict[str, _Running], train: str, rival: str, at: Point
) -> bool:
    """Whether a rival does not hold a place yet, and does not stand in a train's way."""
    if rival not in running:
        return True
    ahead: dict[str | None, None] = {}
    leader = running[train].leader
    while leader and leader not in ahead:
        ahead[leader] = None
        leader = running[leader].leader
    metres = engine.scenario.network.geometry.distance(running[rival].at, at)
    return metres > running[rival].reach and rival not in ahead


def _next_drive(orders: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The first order that is not a wait, if that is a drive."""
    order = next((each for each in orders if each["do"] != "wait"), None)
    return order if order and order["do"] == "drive" else None


def _diversion(
    engine: Engine, diversions: Diversions, train: str, at: list[float]
) -> Diversion | None:
    """One that a train on the network is not too near to take."""
    with suppress(BadState):  # it is in the middle of a shunt
        program = engine.call("getProgram", train)
        drive = None if program["repeat"] else _next_drive(program["orders"])
        if drive:
            state, network = engine.handlers.get_train(train), engine.scenario.network
            way = 2 * network.track_index[state["track"]] + state["against"]
            along = network.lengths[way] - state["offset"] if state["against"] else state["offset"]
            found = diversions.find(way, at, [*drive["via"], drive["to"]][0])
            if found and found.parts_after - along >= state["authority"]:
                return found
    return None
