"""What a train can be doing. It is always doing exactly one of these."""

from msgspec import Struct

from fishplate.scenarios.programs.itinerary import Placement


class _Activity(Struct, frozen=True, gc=False, tag=True):
    pass


class Entering(_Activity, frozen=True):
    """It is not on the network yet."""

    source: int
    """The number of the train table that it comes from."""
    due_ns: int
    """When it will be ready to enter."""
    places: tuple[Placement, ...]
    """How it may stand when it does."""
    short_notice: bool = False
    """As in its ``TrainSpec``."""


class Idle(_Activity, frozen=True):
    """It is between two steps of its program, or has none. A client may be driving it."""


class Dwelling(_Activity, frozen=True):
    """It is carrying out a ``wait``."""

    until_ns: int


class Starting(_Activity, frozen=True):
    """It has begun a drive, but has been granted no track for it."""


class Running(_Activity, frozen=True):
    """It has been granted track for a drive, so the next stop on its path ends that."""


class Failed(_Activity, frozen=True):
    """Its program cannot go on."""

    reason: str


Activity = Entering | Idle | Dwelling | Starting | Running | Failed
IDLE, STARTING, RUNNING = Idle(), Starting(), Running()
"""The only ones of their kinds, so that they can be compared by identity."""


class Hold(Struct, frozen=True, gc=False):
    """Something outside its program keeps it standing for a time, whatever it is doing."""

    reason: str
    """As ``explain`` gives it."""
    until_ns: int
    cause: str | None = None
    """The train or the disruption that it is for."""


class DrawingUp(Struct, frozen=True, gc=False, tag=True):
    """It is on its way to couple to another train."""

    partner: int


class Shunting(Struct, frozen=True, gc=False, tag=True):
    """It is a locomotive that has left its wagons, and will come back to them."""

    partner: int | None
    """The wagons, as a train. None if they have been removed."""


YardWork = DrawingUp | Shunting
