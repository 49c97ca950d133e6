"""Reversing a constraint, along with those that would then leave trains waiting in a circle."""

from collections.abc import Iterator

from fishplate.gateway.source import Constraint
from fishplate.gateway.working.constraints import (
    BIDI_PREDECESSOR,
    FOE_INSERTION,
    INSERTION_PREDECESSOR,
    Constraints,
)
from fishplate.gateway.working.services import Services

_OPPOSITE = {INSERTION_PREDECESSOR: FOE_INSERTION, FOE_INSERTION: INSERTION_PREDECESSOR}
_PAIRS = {"vehID": "foeID", "line": "foeLine", "arrival": "foeArrival"}
_BIDI_PAIRS = {"busStop": "busStop2", "priorStop": "priorStop2", "stopArrival": "foeStopArrival"}
"""The parameters in which SUMO's generator says the same of the trip and of its foe."""


class Swapping:
    def __init__(self, constraints: Constraints, services: Services) -> None:
        self._constraints, self._services = constraints, services

    def swap(self, constraint: Constraint) -> list[Constraint]:
        """Reverse a constraint. Return the others that had to be reversed, as they are now."""
        made: list[Constraint] = []
        self._swap(constraint, made)
        return made[1:]

    def _swap(self, old: Constraint, made: list[Constraint]) -> None:
        new = _reversed(old)
        self._constraints.remove(old)
        self._constraints.add(new)
        made.append(new)
        while clash := next((each for each in self._clashes(new) if each not in made), None):
            self._swap(clash, made)

    def _clashes(self, new: Constraint) -> Iterator[Constraint]:
        """The constraints that close a circle with a new one, by way of one third train."""
        book = self._constraints
        binding = [each for each in book.all if each.active and not each.met]
        on_leader = [each for each in binding if each.trip == new.foe]
        by_follower = [each for each in binding if each.foe == new.trip]
        for each in on_leader:  # the leader waits for a train that is stuck behind the follower
            if self._is_ahead(new.trip, each.foe, (new.signal, each.foe_signal)):
                yield each
        for each in by_follower:  # the leader is stuck behind a train that waits for the follower
            if self._is_ahead(each.trip, new.foe, (new.foe_signal,)):
                yield each
        for each in by_follower:  # the leader waits for a train that waits for the follower
            for other in on_leader:
                if (book.train_of(other.foe) or other.foe) == (
                    book.train_of(each.trip) or each.trip
                ):
                    yield other if each.kind == INSERTION_PREDECESSOR else each

    def _is_ahead(self, trip: str, behind: str, signals: tuple[str, ...]) -> bool:
        """Whether one trip's train is in another's way, short of the first of some signals."""
        book, services = self._constraints, self._services
        first, second = book.train_of(trip), book.train_of(behind)
        if first is None or second is None or first == second:
            return False
        (index, metres), (own_index, own_metres) = services.front(first), services.front(second)
        edge, route = services.of(first).edges[index], services.of(second).edges[own_index:]
        steps = [a.step for signal in signals if (a := book.approach(second, behind, signal))]
        if edge not in route[: min(steps, default=len(route)) + 1]:
            return False
        if edge != route[0]:
            return True
        if first in services.logs and second in services.logs:
            position = metres - services.starts(first)[index]
            return position > own_metres - services.starts(second)[own_index]
        return second not in services.logs and (
            first in services.logs or services.of(first).depart < services.of(second).depart
        )


def _reversed(old: Constraint) -> Constraint:
    pairs = _PAIRS | (_BIDI_PAIRS if old.kind == BIDI_PREDECESSOR else {})
    pairs |= {other: key for key, other in pairs.items()}
    parameters = {pairs.get(key, key): value for key, value in old.parameters.items()}
    kind = _OPPOSITE.get(old.kind, old.kind)
    return Constraint(
        old.foe_signal, old.foe, old.signal, old.trip, kind, old.limit, True, parameters, 0
    )
