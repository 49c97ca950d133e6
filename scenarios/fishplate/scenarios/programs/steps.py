"""A program as the flat list of steps that a train works through."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, zip_longest
from math import inf
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from fishplate.scenarios.model import Drive, Order, Place, Shunt, Turn, Vehicle, Wait

Action = Literal[
    "via", "drive", "wait", "turn", "uncouple", "recouple", "decouple", "couple", "leave"
]
"""What a step does. ``uncouple`` and ``recouple`` are a shunt's; ``decouple`` is the order."""
MOVES = frozenset({"via", "drive", "recouple", "couple"})
"""The actions that take a train somewhere."""


class Step(Struct, frozen=True, array_like=True):
    """One action. A drive's ``via`` places come before it, each as a step.

    A drive that passes its place without stopping is a ``via`` too; see ``passing_point``.

    A shunt is ``uncouple``, its moves with the last drive as ``recouple``, and ``turn``.
    """

    do: Action
    order: Order
    where: tuple[int, ...]
    """The order's index in the program, and for a shunting move its index among the moves."""
    place: Place | None = None

    @property
    def passing_point(self) -> bool:
        """Whether this is the place of a drive with ``stop = false`` that another drive follows."""
        if self.do != "via" or not isinstance(self.order, Drive):
            return False
        return not self.order.stop and self.place == self.order.to


class Program(Struct, frozen=True, cache_hash=True, dict=True):
    """A train's steps. If they repeat, ``repeat_from`` is the one that follows the last."""

    steps: tuple[Step, ...] = ()
    repeat_from: int | None = None

    @staticmethod
    def of(orders: Sequence[Order], repeat: bool = False) -> "Program":
        """The program that carries out some orders."""
        steps = tuple(
            step
            for i, (order, after) in enumerate(zip_longest(orders, orders[1:]))
            for step in _steps(order, (i,), after)
        )
        return Program(steps, 0 if repeat and steps else None)

    @cached_property
    def couples(self) -> bool:
        """Whether it has a ``couple`` in it."""
        return any(step.do == "couple" for step in self.steps)

    @cached_property
    def is_timed(self) -> bool:
        """Whether it says when the train is due anywhere."""
        return any(isinstance(s.order, Drive) and s.order.due is not None for s in self.steps)

    @cached_property
    def passes(self) -> bool:
        """Whether it has a passing point."""
        return any(step.passing_point for step in self.steps)

    @cached_property
    def caps(self) -> tuple[float, ...]:
        """The top speed of each step, or nothing if no passing point changes the top speed."""
        speeds = [s.order.speed or inf if isinstance(s.order, Drive) else inf for s in self.steps]
        pairs = zip(self.steps, pairwise(speeds), strict=False)
        changes = (step.passing_point and own != after for step, (own, after) in pairs)
        return tuple(speeds) if any(changes) else ()

    @cached_property
    def beyond_vias(self) -> list[int]:
        """For each step, and for the end, the first from there on that is no ``via``."""
        found = list(range(len(self.steps) + 1))
        for index in reversed(range(len(self.steps))):
            found[index] = found[index + (self.steps[index].do == "via")]
        return found

    @cached_property
    def yard_work(self) -> dict[int, tuple[bool, float]]:
        """For each step from which a train turns or splits before it next moves.

        Whether it changes ends, and for how long it waits after the first such work.
        """
        found, waits = dict[int, tuple[bool, float]](), dict[int, float]()
        backwards = [*enumerate(self.steps)][::-1]
        for index, step in backwards * (1 if self.repeat_from is None else 2):
            after = self.after(index)
            if isinstance(step.order, Wait):
                waits[index] = step.order.expected + waits.get(after, 0.0)
                if after in found:
                    found[index] = found[after]
            elif step.do in ("turn", "decouple", "uncouple"):
                waits[index] = waits.get(after, 0.0)
                turns = step.do == "turn" or (after in found and found[after][0])
                found[index] = turns, waits[index]
        return found

    def after(self, index: int) -> int:
        """The step that follows one. Past the end of the program, that is ``len(steps)``."""
        if index + 1 == len(self.steps) and self.repeat_from is not None:
            return self.repeat_from
        return index + 1

    def rest(self, index: int) -> list[Step]:
        """The steps that are still to come from ``index``, with one round of any repeat."""
        again = self.steps[self.repeat_from : index] if self.repeat_from is not None else ()
        return [*self.steps[index:], *again]

    def interrupted(self, index: int, order: Order) -> "Program":
        """The program that carries out ``order`` and then goes on from a step of this one."""
        steps = (*_steps(order, (), None), *self.steps[index:])
        if self.repeat_from is None:
            return Program(steps)
        return Program(steps + self.steps[self.repeat_from :], len(steps))


def delayed(orders: Sequence[Order], seconds: float) -> tuple[Order, ...]:
    """Some orders with each ``due`` and ``until`` so much later."""

    def later(order: Order) -> Order:
        if isinstance(order, Drive) and order.due is not None:
            return replace(order, due=order.due + seconds)
        if isinstance(order, Wait) and order.until is not None:
            return replace(order, until=order.until + seconds)
        return order

    return tuple(map(later, orders))


def locomotives(vehicles: Sequence[Vehicle]) -> int:
    """How many vehicles a shunt uncouples from the front.

    Those are the powered ones, or just the first if every vehicle is powered.
    """
    return next((i for i, vehicle in enumerate(vehicles) if not vehicle.powered), 1)


def _steps(order: Order, where: tuple[int, ...], after: Order | None) -> Iterator[Step]:
    """The steps of an order, given the order that follows it."""
    if isinstance(order, Drive):
        yield from (Step("via", order, where, place) for place in order.via)
        passes = not order.stop and isinstance(after, Drive)
        yield Step("via" if passes else "drive", order, where, order.to)
    elif isinstance(order, Shunt):
        moves = [
            step
            for i, (move, after) in enumerate(zip_longest(order.moves, order.moves[1:]))
            for step in _steps(move, (*where, i), after)
        ]
        last = next((step for step in reversed(moves) if step.do == "drive"), None)
        yield Step("uncouple", order, where)
        yield from (replace(step, do="recouple") if step is last else step for step in moves)
        yield Step("turn", Turn(), where)
    else:
        action: Action = type(order).__name__.lower()  # type: ignore[assignment]
        yield Step(action, order, where)
