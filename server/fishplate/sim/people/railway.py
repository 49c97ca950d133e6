"""What people need to know of the trains."""

from typing import Any, NamedTuple, Protocol

from fishplate.track import Point


class Carriage(NamedTuple):
    """A vehicle, as a passenger sees it."""

    number: int
    """It keeps this through splits, joins and run-rounds."""
    capacity: int | None
    """None if it has room for all."""
    calls: tuple[str, ...]
    """The stations it will still call at, in order."""


class Railway(Protocol):
    """The side of the world that people see."""

    def emit(self, kind: str, **fields: Any) -> None:
        """Log an event."""

    def carriages(self, train: str) -> list[Carriage]:
        """A train's vehicles."""

    def train_of(self, number: int) -> str | None:
        """The train that a vehicle is in now."""

    def position(self, train: str) -> Point:
        """Where a train is."""

    def speed(self, train: str) -> float:
        """How fast a train runs."""

    def stays(self, train: str) -> bool:
        """Whether a train stands for good: it is parked, or in a deadlock."""

    def services(self) -> list[tuple[str, ...]]:
        """The calls still to be made by each train that carries people, running or yet to enter."""

    def crossing_cleared(self, crossing: int) -> None:
        """Wake the trains that were refused a crossing because people were on it."""
