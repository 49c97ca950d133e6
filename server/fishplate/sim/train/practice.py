"""How a train is worked: how it is driven, and how long it must stand."""

from msgspec import Struct

from fishplate.scenarios.model import Driving, Spread, TrainSpec
from fishplate.sim.dynamics.envelope import Advice


class Practice(Struct, frozen=True, gc=False):
    """The fields of a ``TrainSpec`` that stay with a train and its parts."""

    driving: Driving = "fastest"
    min_dwell: float = 0.0
    turnaround: float = 0.0
    dwell_delay: Spread | None = None

    @staticmethod
    def of(spec: TrainSpec) -> "Practice | None":
        """None if the train runs flat out, and stands only as its orders say."""
        own = Practice(spec.driving, spec.min_dwell, spec.turnaround, spec.dwell_delay)
        return None if own == Practice() else own


class Stand(Struct, frozen=True, gc=False):
    """A stop that a train is making."""

    since_ns: int
    least_ns: int
    """The time before which it may not go on."""
    overstays: bool = False
    """Whether it has still to draw its ``dwell_delay``."""


class Pacing(Struct, frozen=True, array_like=True, gc=False):
    """How a train that runs to time means to get to its next timed point."""

    stop: float
    """The position of its next stop when this was worked out."""
    speed: float
    advice: Advice = ()
    """If it drives economically, what it follows instead. Positions count from ``stop``."""
