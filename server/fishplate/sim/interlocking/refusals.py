"""Every answer but yes that a train can get, each with what will wake it to ask again.

``diagnosis.causes`` puts them into words. A snapshot can hold only those in ``AnyRefusal``.
"""

from collections.abc import Sequence
from typing import ClassVar

from fishplate.sim.train.waiting import (
    ANY_TRAIN,
    NextUse,
    Passing,
    Progress,
    Refusal,
    Release,
    Time,
    WakeUp,
)


class _ByTrain(Refusal, frozen=True):
    train: int

    @property
    def blockers(self) -> tuple[int, ...]:
        return (self.train,)


class Occupied(_ByTrain, frozen=True):
    """Another train holds a section."""

    reason: ClassVar[str] = "occupied"
    section: int

    @property
    def wake_ups(self) -> Sequence[WakeUp]:
        return (Release(self.section),)


class Obstructed(Occupied, frozen=True):
    """Another train stands in the way, in a section that the two may share."""

    @property
    def wake_ups(self) -> Sequence[WakeUp]:
        return Release(self.section), Progress(self.train)


class Oncoming(Obstructed, frozen=True):
    """Another train is on its way along the line ahead, from its other end."""

    reason: ClassVar[str] = "giving_way"


class SignalHeld(Refusal, frozen=True):
    """A client holds a signal at red."""

    reason: ClassVar[str] = "signal_held"
    signal: int


class SignalFailed(SignalHeld, frozen=True):
    """A signal has failed, and so shows red."""

    reason: ClassVar[str] = "signal_failure"


class RedRange(_ByTrain, frozen=True):
    """Another train is within the range that a signal needs clear."""

    reason: ClassVar[str] = "red_range"
    signal: int
    section: int
    gone_at: float
    """The position before which that train will not have left the range."""

    @property
    def wake_ups(self) -> Sequence[WakeUp]:
        return (Passing(self.section, self.train, self.gone_at),)


class SettingRoute(Refusal, frozen=True):
    """The track is clear, but it takes time to release it, move its switches and set the route."""

    reason: ClassVar[str] = "route_setting"
    until_ns: int
    after: int
    """The train that has just left it, or -1 if only a switch is waited for."""

    @property
    def wake_ups(self) -> Sequence[WakeUp]:
        return (Time(self.until_ns),)


class Closed(Refusal, frozen=True):
    """The track is closed."""

    reason: ClassVar[str] = "closed"


class ManualSwitch(Refusal, frozen=True):
    """A switch that only clients may throw lies the wrong way."""

    reason: ClassVar[str] = "manual_switch"
    toe: int


class TooSteep(Refusal, frozen=True):
    """The train's brakes could not hold it on a slope."""

    reason: ClassVar[str] = "steep"
    gradient: float


class CrossingInUse(Refusal, frozen=True):
    """People are still on a level crossing. The last to step off wakes the train."""

    reason: ClassVar[str] = "crossing"
    crossing: int


class DeadEnd(Refusal, frozen=True):
    """There is no more track that the train may use."""

    reason: ClassVar[str] = "dead_end"


class AwaitingPartner(Refusal, frozen=True):
    """The train that it is to couple to is not ready, or is not there."""

    reason: ClassVar[str] = "couple"
    train: int | None

    @property
    def blockers(self) -> tuple[int, ...]:
        return () if self.train is None else (self.train,)

    @property
    def wake_ups(self) -> Sequence[WakeUp]:
        return (Progress(ANY_TRAIN),)


class GivingWay(_ByTrain, frozen=True):
    """The track is free, but the dispatcher lets another train have it first."""

    reason: ClassVar[str] = "giving_way"
    section: int

    @property
    def wake_ups(self) -> Sequence[WakeUp]:
        return NextUse(self.section), Progress(self.train)


class NoWayThrough(Refusal, frozen=True):
    """The dispatcher has found no order of moves that gets the train any further."""

    reason: ClassVar[str] = "no_berth"
    trains: tuple[int, ...]
    for_good: bool = False
    """Whether those trains will run for ever, and never let it through."""

    @property
    def blockers(self) -> tuple[int, ...]:
        return self.trains

    @property
    def wake_ups(self) -> Sequence[WakeUp]:
        return [] if self.for_good else [Progress(number) for number in self.trains]


class NoRoom(Refusal, frozen=True):
    """A train cannot enter at any of its places. Each has a refusal of its own."""

    first: "AnyRefusal"
    trains: tuple[int, ...]

    @property
    def reason(self) -> str:  # type: ignore[override]
        return self.first.reason

    @property
    def blockers(self) -> tuple[int, ...]:
        return self.trains


AnyRefusal = (
    Occupied
    | Obstructed
    | Oncoming
    | SignalHeld
    | SignalFailed
    | RedRange
    | SettingRoute
    | Closed
    | ManualSwitch
    | TooSteep
    | CrossingInUse
    | DeadEnd
    | AwaitingPartner
    | GivingWay
    | NoWayThrough
    | NoRoom
)
