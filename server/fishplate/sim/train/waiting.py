"""Why a train cannot go on, and what will wake it to ask again."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct


class Release(Struct, frozen=True, gc=False):
    """A section is given up by the train that holds it."""

    section: int


class NextUse(Struct, frozen=True, gc=False):
    """A section is given up by the next train to be granted it."""

    section: int


class Passing(Struct, frozen=True, gc=False):
    """A train that holds a section reaches a position."""

    section: int
    train: int
    position: float


class Time(Struct, frozen=True, gc=False):
    """The clock reaches ``due_ns``."""

    due_ns: int


class Progress(Struct, frozen=True, gc=False):
    """A train stops, leaves, is given new orders, or is given another plan."""

    train: int


ANY_TRAIN = -1
"""In place of a train's number in ``Progress``."""


WakeUp = Time | Release | NextUse | Passing | Progress


class Refusal(Struct, frozen=True, gc=False, tag=True):
    """The answer to a train that may not have more track. ``interlocking.refusals`` has the kinds.

    Besides its ``wake_ups``, any change that a client makes to the track wakes a train.
    """

    reason: ClassVar[str]
    """What ``explain`` calls it."""

    @property
    def blockers(self) -> tuple[int, ...]:
        """The numbers of the trains that it waits for, the nearest first."""
        return ()

    @property
    def wake_ups(self) -> Sequence[WakeUp]:
        """What may change the answer."""
        return ()


class Waiting(Struct, gc=False):
    """Whether a train has been refused."""

    refusal: Refusal | None = None
    since_ns: int = 0
    asleep: bool = False
    """Whether it will not ask again until it is woken."""
    reported: bool = False
    """Whether it has been reported as waiting long."""

    def refuse(self, refusal: Refusal, now: int) -> None:
        """Sleep, having been refused for the first time or once more."""
        if self.refusal is None:
            self.since_ns = now
        self.refusal, self.asleep = refusal, True

    def wake(self) -> None:
        """Be ready to ask again."""
        self.asleep = False

    def end(self) -> None:
        """Be refused no longer."""
        self.refusal, self.asleep, self.reported = None, False, False

    def note_reported(self) -> None:
        """Record that clients have been told of this wait."""
        self.reported = True
