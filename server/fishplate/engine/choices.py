"""The choices that trains have: each is a wait for another train that the plans hold in store."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from fishplate.engine.engine import Engine
from fishplate.sim.queries.plans import contested
from fishplate.sim.studies import Turns, Unsettled, Wait, Way

WAIT, GO, OTHER_TRACK = range(3)
WHY_NOT = {
    GO: "{train} cannot go before {rival}, which has the track already or could not get by",
    OTHER_TRACK: "there is no other track on which {train} is sure to get through",
}


class Choice(NamedTuple):
    """A train is planned to wait for a rival, and could do something else."""

    rival: str
    at: list[float]
    wait: Wait
    to_go: tuple[float, float]
    """The metres that each of the two is planned to run beyond its authority."""
    passes: int | None
    """If it can go first, before how many trains."""
    detour: float | None
    """If there is another track, by how many metres that is longer."""


class Choices:
    """Finds the choices of one episode, and carries out what is chosen."""

    def __init__(self, horizon: float, least_wait: float) -> None:
        self._horizon, self._least_wait = horizon, least_wait
        self.waits: list[tuple[tuple[str, str], float]] = []
        """All those within the horizon at the last look: who waits, for whom, and how long."""
        self.asked: dict[str, Choice] = {}
        self._settled: set[tuple[int, int, int]] = set()
        """Two trains, the lower number first, and a section that they have had a choice about."""
        self._ways: dict[str, dict[int, Way | None]] = {}
        self._proved: tuple[int, int] | None = None
        """The state of the engine in which those were found."""

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_ways": {}, "_proved": None}

    def look(self, engine: Engine, agents: Container[str]) -> None:
        """Ask each of some trains that has a choice, unless another's choice bears on it."""
        rail = engine.world.rail
        turns, trains = Turns(rail.dispatcher.control, self._horizon), rail.fleet.by_number
        self.waits = [((trains[w.train].id, trains[w.rival].id), w.seconds) for w in turns.waits]
        self.asked, self._ways, self._proved = {}, {}, (engine.changes, engine.world.now)
        changing = set[int]()
        next_waits = {w.train: w for w in turns.waits[::-1] if w.seconds >= self._least_wait}
        for wait in sorted(next_waits.values(), key=lambda wait: wait.time):
            train = trains[wait.train]
            if _key(wait, wait.section) in self._settled or train.id not in agents:
                continue
            try:
                go, other = (turns.way(wait, changing, round_it=it) for it in (False, True))
            except Unsettled:
                continue
            if go or other:
                changing.update(*(way.changed for way in (go, other) if way))
                at = contested(rail, turns.schedule.plan(wait.train), wait.stage, wait.section)
                to_go = turns.to_go(wait.train), turns.to_go(wait.rival)
                offers = len(go.passes) if go else None, other.detour if other else None
                self.asked[train.id] = Choice(trains[wait.rival].id, at, wait, to_go, *offers)
                self._ways[train.id] = {GO: go, OTHER_TRACK: other}
            else:
                self._settled.add(_key(wait, wait.section))

    def carry_out(self, engine: Engine, actions: Mapping[str, int]) -> dict[str, str]:
        """Do what the trains that were asked have chosen. Say why of any that must wait anyway."""
        asked, refused = self.asked, dict[str, str]()
        if self._proved != (engine.changes, engine.world.now):
            self.look(engine, asked)
        for train, choice in asked.items():
            action, still = actions[train], self.asked.get(train)
            way = self._ways[train].get(action) if still and still.rival == choice.rival else None
            sections = (choice.wait.section, *(way.changed if way else ()))
            self._settled.update(_key(choice.wait, section) for section in sections)
            if action != WAIT and way is None:
                refused[train] = WHY_NOT[action].format(train=train, rival=choice.rival)
        for train, ways in self._ways.items():
            if train not in refused and (way := ways.get(actions[train])):
                engine.world.rail.dispatcher.take(way)
        return refused


def _key(wait: Wait, section: int) -> tuple[int, int, int]:
    return min(wait.train, wait.rival), max(wait.train, wait.rival), section
