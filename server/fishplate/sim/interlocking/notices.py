"""What the interlocking tells its subscribers. Clients are not told of these."""

from collections.abc import Sequence

from msgspec import Struct

from fishplate.sim.infrastructure import Element
from fishplate.sim.train import Train
from fishplate.sim.train.waiting import Refusal


class AuthorityTakenBack(Struct, frozen=True):
    """A train has lost the end of its authority. Its path still has those elements."""

    train: Train
    elements: list[Element]


class Recalling(Struct, frozen=True):
    """A train is about to lose what it has been granted in advance."""

    train: Train


class WaitChanged(Struct, frozen=True):
    """A train has been refused, and not for the reason that it was before."""

    train: Train
    refusal: Refusal


class WaitEnded(Struct, frozen=True):
    """A train is not, or is no longer, waiting."""

    train: Train


class TrackChanged(Struct, frozen=True):
    """A client has changed a switch, a signal or a closure."""

    sections: Sequence[int]
    """Those that trains may now run over, or no longer may."""


class SectionFreed(Struct, frozen=True):
    """A section is free at this instant. It is a junction, or a train waits for it."""

    section: int
