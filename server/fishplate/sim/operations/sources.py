"""The train tables, from the scenario or from clients, that still have trains to enter."""

from msgspec import Struct

from fishplate.scenarios.model import TrainSpec
from fishplate.sim.core.clock import NEVER, nanoseconds


class Source(Struct):
    """One train, or a flow of them."""

    spec: TrainSpec
    first_ns: int
    """When its first train is due."""
    made: int = 0
    """How many of its trains exist, or have existed."""
    waiting: int = 0
    """How many of those have yet to enter. It is more than one only if a command has named one."""


class Sources:
    """The sources by number."""

    def __init__(self, by_number: dict[int, Source] | None = None, last_ns: int = 0) -> None:
        self.by_number = by_number or {}
        self.last_ns = last_ns
        """When the last train of all is due. ``NEVER`` if a flow has no end."""

    @property
    def unmade(self) -> int:
        """How many trains are still to be made, not counting those of endless flows."""
        return sum((s.spec.count or s.made) - s.made for s in self.by_number.values())

    def add(self, number: int, spec: TrainSpec, now: int) -> None:
        """Add a train table."""
        last = first = now if spec.depart is None else nanoseconds(spec.depart)
        if spec.every is not None:
            endless = spec.count is None
            last = NEVER if endless else first + nanoseconds(spec.every * ((spec.count or 1) - 1))
        self.last_ns = min(max(self.last_ns, last, now), NEVER)
        self.by_number[number] = Source(spec, first)

    def take(self, number: int) -> int | None:
        """Count one more train from a source, and return how many came before it.

        If it has no more, return None and forget it.
        """
        source = self.by_number[number]
        spec, made = source.spec, source.made
        if made >= (1 if spec.every is None else spec.count or made + 1):
            del self.by_number[number]
            return None
        source.made, source.waiting = made + 1, source.waiting + 1
        return made

    def give_back(self, number: int) -> None:
        """Undo a ``take``."""
        self.by_number[number].made -= 1
        self.note_gone(number)

    def note_gone(self, number: int) -> None:
        """Note that one of a source's trains has entered, or never will."""
        self.by_number[number].waiting -= 1
