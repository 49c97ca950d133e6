"""The state of connections and disruptions. Times are nanoseconds."""

from msgspec import Struct

from fishplate.scenarios.model import Disruption


class Meeting(Struct):
    """How far one connection has got."""

    ready: int | None = None
    """When the people from the feeder will have changed, once it has arrived."""
    limit: int | None = None
    """When the onward train goes without them, once it has wanted to go."""
    settled: bool = False


class Pending(Struct):
    """A disruption that has yet to happen, or to happen again."""

    disruption: Disruption
    due: int
    count: int = 0
    """How often it has."""


class DisruptionBook(Struct):
    """By numbers from the fleet's series."""

    pending: dict[int, Pending] = {}
    active: dict[int, Disruption] = {}
    """Each with the train or signal that it has struck, and with its ``end`` if it has one."""
    paused: list[int] = []
    """The random ones that need no alarm until a train enters, since no train is left."""
    ids: dict[str, None] = {}
