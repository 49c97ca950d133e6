"""People and flows of people, as plain data."""

from msgspec import Struct

from fishplate.scenarios.model import PersonSpec
from fishplate.sim.people.footways import Where
from fishplate.sim.people.planner import Steps
from fishplate.track import Point


class Flow(Struct):
    """The people of one `PersonSpec`, who set out one after another."""

    spec: PersonSpec
    first_ns: int
    every_ns: int
    count: int | None
    """None if it never ends."""
    departed: int = 0

    @property
    def numbered(self) -> bool:
        """Whether its people are named ``ID.0``, ``ID.1``, …"""
        return self.spec.every is not None or self.spec.count is not None


class Person(Struct, array_like=True):
    """Someone who has set out and has not arrived."""

    number: int
    id: str
    flow: int
    speed: float
    departed_ns: int
    where: Where | None
    """Where the present step began. None for someone who is at ``lost_at`` instead."""
    steps: Steps
    step: int = 0
    """Which of them they are at."""
    since_ns: int = 0
    """When the present step began."""
    waited_ns: int = 0
    """On platforms, so far."""
    walker: int | None = None
    vehicle: int | None = None
    stranded: str | None = None
    """Why they cannot arrive as things stand."""
    lost_at: Point | None = None


class Tally(Struct):
    """Running totals for the summary."""

    departed: int = 0
    arrived: int = 0
    journey_ns: int = 0
    max_journey_ns: int = 0
    boardings: int = 0
    wait_ns: int = 0
    max_wait_ns: int = 0
    left_behind: int = 0
