"""The orders in which clients have said that trains must pass places.

Each has a *gate*: a section that exists only in plans, and that its trains reserve as they pass.
So such an order is kept, and kept free of deadlock, like the order of any section.
"""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from fishplate.sim.infrastructure import Element, Infrastructure
from fishplate.sim.traffic.schedule import Reservation, Schedule, far
from fishplate.track import TOUCH_M, Pose, Spot


class Gate(Struct, frozen=True, array_like=True):
    """Its number is below 0. A train passes it by entering a junction, or going beyond a pose."""

    number: int
    junctions: tuple[int, ...]
    poses: tuple[Pose, ...]

    def on(self, element: Element, *, for_good: bool) -> float | None:
        """How far before an element's end it is passed. To stop at it ``for_good`` counts too."""
        if element.section in self.junctions and not element.already_held:
            return element.end - element.start
        end = element.end + 2 * TOUCH_M * for_good
        for pose in self.poses:
            if element.way == pose.way and element.start <= pose.along + TOUCH_M < end:
                return max(element.end - pose.along, 0.0)
        return None


class Precedence(Struct, array_like=True):
    """One order."""

    gate: Gate
    spots: tuple[Spot, ...]
    trains: list[int]
    """Those that have yet to be granted the way past."""
    passing: tuple[int, float] | None = None
    """The last that was, and the position at which it will have passed."""


class Precedences:
    """All the orders, by the numbers of their gates."""

    def __init__(self, plant: Infrastructure) -> None:
        self._plant = plant
        self.by_gate: dict[int, Precedence] = {}

    def at(self, spots: tuple[Spot, ...]) -> Precedence | None:
        """The order at a place, if it has one."""
        same = self._gate(0, spots)
        found = (p for p in self.by_gate.values() if self._gate(0, p.spots) == same)
        return next(found, None)

    def replace(self, spots: tuple[Spot, ...], trains: Sequence[int]) -> None:
        """Give a place an order, or with no trains none."""
        number = min(self.by_gate, default=0) - 1
        old = self.at(spots)
        self.by_gate = {n: each for n, each in self.by_gate.items() if each is not old}
        if trains:
            self.by_gate[number] = Precedence(self._gate(number, spots), spots, list(trains))

    def restore(self, orders: Iterable[Precedence]) -> None:
        """Have just these orders."""
        self.by_gate = {order.gate.number: order for order in orders}

    def gates(self, train: int) -> tuple[Gate, ...]:
        """Those at which a train has a turn."""
        return tuple(order.gate for order in self.by_gate.values() if train in order.trains)

    def before(self, schedule: Schedule, train: int, gate: int) -> list[int]:
        """The trains that must pass a gate before one. Any that is bound elsewhere is left out."""
        trains = self.by_gate[gate].trains if gate in self.by_gate else []
        due = {reservation.train for reservation in schedule.sections[gate][1:]}
        return [
            other
            for other in (trains[: trains.index(train)] if train in trains else ())
            if other in due or not ((plan := schedule.peek(other)) and plan.complete)
        ]

    def window(
        self, schedule: Schedule, train: int, gate: int, now: float
    ) -> tuple[float, Reservation | None]:
        """When a train's turn at a gate comes, and the reservation that it must go before."""
        trains = self.by_gate[gate].trains if gate in self.by_gate else []
        first = {due.train: due for due in schedule.sections[gate][:0:-1]}
        if train not in trains or train in first:
            return 0.0, None
        ends = (
            first[n].end if n in first else far(now) for n in self.before(schedule, train, gate)
        )
        later = (first[n] for n in trains[trains.index(train) + 1 :] if n in first)
        return max(ends, default=0.0), next(later, None)

    def passes(self, train: int, gate: int, position: float) -> None:
        """Note that a train has been granted the way past a gate."""
        self.by_gate[gate].passing = train, position
        self.by_gate[gate].trains.remove(train)

    def forget(self, train: int) -> None:
        """Take a train that has gone out of every order."""
        for number, order in list(self.by_gate.items()):
            order.trains = [other for other in order.trains if other != train]
            if not order.trains:
                del self.by_gate[number]

    def _gate(self, number: int, spots: tuple[Spot, ...]) -> Gate:
        sections, poses = self._plant.sections, self._plant.network.fronts(spots)
        back = self._plant.network.overhang + 1e-3
        under = {s for p in poses for s in sections.on(p.way, max(p.along - back, 0.0), p.along)}
        junctions = tuple(sorted(filter(sections.is_junction, under)))
        return Gate(number, junctions, () if junctions else tuple(sorted(poses)))
