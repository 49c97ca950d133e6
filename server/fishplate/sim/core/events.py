"""The events that clients are told of. docs/protocol.md describes each.

An event's tag is its ``kind`` on the wire, and a field that has its default is left out.
"""

from msgspec import Struct


class Event(Struct, frozen=True, gc=False, omit_defaults=True, tag_field="kind"):
    """Something that has happened, and that goes into the log. It names things by their ids."""


# Trains


class Entered(Event, frozen=True, tag="enter"):
    train: str
    station: str | None = None


class Departed(Event, frozen=True, tag="depart"):
    train: str
    due: float | None = None
    delay: float | None = None
    station: str | None = None


class Arrived(Event, frozen=True, tag="arrive"):
    train: str
    place: str
    x: float
    y: float
    station: str | None = None
    due: float | None = None
    delay: float | None = None
    stop_error: float | None = None


class Intervened(Event, frozen=True, tag="intervention"):
    train: str
    reason: str


class Passed(Event, frozen=True, tag="pass"):
    train: str
    place: str
    x: float
    y: float
    station: str | None = None
    due: float | None = None
    delay: float | None = None


class ConnectionKept(Event, frozen=True, tag="connection_kept"):
    train: str
    other: str
    station: str


class ConnectionMissed(Event, frozen=True, tag="connection_missed"):
    train: str
    other: str
    station: str


class Halted(Event, frozen=True, tag="halt"):
    train: str
    reason: str
    blocked_by: list[str]
    x: float
    y: float


class Resumed(Event, frozen=True, tag="resume"):
    train: str


class Stalled(Event, frozen=True, tag="stall"):
    train: str
    x: float
    y: float


class Left(Event, frozen=True, tag="leave"):
    train: str
    odometer: float
    traction_energy: float
    braking_energy: float
    removed: bool


class Turned(Event, frozen=True, tag="turn"):
    train: str


class Coupled(Event, frozen=True, tag="couple"):
    train: str
    other: str


class Decoupled(Event, frozen=True, tag="decouple"):
    train: str
    other: str


class Relocated(Event, frozen=True, tag="moved"):
    train: str
    x: float
    y: float


class HornSounded(Event, frozen=True, tag="horn"):
    train: str


class SignObeyed(Event, frozen=True, tag="sign"):
    train: str
    sign: str | None
    effect: str


class OrderFailed(Event, frozen=True, tag="order_failed"):
    train: str
    reason: str


# Signalling and traffic


class SwitchThrown(Event, frozen=True, tag="switch"):
    switch: str
    position: str
    train: str | None = None


class SignalApproached(Event, frozen=True, tag="approach"):
    train: str
    signal: str


class Rerouted(Event, frozen=True, tag="reroute"):
    train: str


class LongWait(Event, frozen=True, tag="long_wait"):
    train: str
    reason: str
    blocked_by: list[str]
    message: str


class Deadlocked(Event, frozen=True, tag="deadlock"):
    trains: list[str]
    places: list[list[float]]
    behind: list[str]
    message: str


class DeadlockCleared(Event, frozen=True, tag="deadlock_cleared"):
    trains: list[str]


class DisruptionBegan(Event, frozen=True, tag="disruption"):
    disruption: str
    effect: str
    train: str | None = None
    signal: str | None = None
    until: float | None = None


class DisruptionEnded(Event, frozen=True, tag="disruption_ended"):
    disruption: str
    train: str | None = None
    signal: str | None = None


class CommandFailed(Event, frozen=True, tag="command_failed"):
    command: str
    code: str
    message: str


# People


class PersonDeparted(Event, frozen=True, tag="person_depart"):
    person: str


class PersonArrived(Event, frozen=True, tag="person_arrive"):
    person: str
    station: str | None
    journey: float
    waited: float


class PersonStranded(Event, frozen=True, tag="person_stranded"):
    person: str
    station: str | None
    reason: str


class Boarded(Event, frozen=True, tag="board"):
    person: str
    train: str
    station: str


class Alighted(Event, frozen=True, tag="alight"):
    person: str
    train: str
    station: str


class LeftBehind(Event, frozen=True, tag="left_behind"):
    train: str
    station: str
    count: int


class BarrierMoved(Event, frozen=True, tag="barrier"):
    crossing: str
    closed: bool
    train: str
