"""What trains tell the rest of the world about their calls. Clients are not told of these."""

from msgspec import Struct

from fishplate.sim.train import Train


class CallBegins(Struct, frozen=True, gc=False):
    """A train stands at a platform: it has arrived or entered, or was split or joined there."""

    train: Train
    station: str


class ReadyToDepart(Struct, frozen=True, gc=False):
    """A train wants to end its call. A subscriber may keep it standing, and is then told again."""

    train: Train


class CallEnds(Struct, frozen=True, gc=False):
    """A train no longer stands at its platform."""

    train: Train


class Attended(Struct, frozen=True, gc=False):
    """A train has done all that was due, and has settled how it runs or stands from now on."""

    train: Train


class AboutToEnter(Struct, frozen=True, gc=False):
    """A train of a source has found its place on the network, and is about to be admitted."""

    train: Train
    source: int


class AboutToLeave(Struct, frozen=True, gc=False):
    """A train is about to be taken off the network."""

    train: Train


class ServiceChanged(Struct, frozen=True, gc=False):
    """Trains have been added, removed, split, joined or given other programs."""
