"""What keeps a train from running as it would with the railway to itself."""

from collections.abc import Iterable, Mapping
from math import inf
from typing import NamedTuple

from msgspec import Struct

from fishplate.scenarios.model import Disruption
from fishplate.sim.infrastructure import Element
from fishplate.sim.interlocking import refusals
from fishplate.sim.operations import Railway
from fishplate.sim.train import Train
from fishplate.sim.train.waiting import Refusal
from fishplate.track import Network

_AS_PLANNED = ("dwell", "sign", "starting")
"""Reasons for a hold that a train would meet in any case."""


class Hindrance(NamedTuple):
    """A cause, with the id of the train in the way or of the disruption, if there is one."""

    cause: str
    train: str | None = None
    disruption: str | None = None


class Loss(Struct, frozen=True, gc=False):
    """Time that a train has lost to one hindrance, which acted from ``start`` to ``end``."""

    train: str
    start: float
    end: float
    seconds: float
    hindrance: Hindrance
    at_stop: bool = False
    """If so it is all the time that the train stood, some of which may have been booked."""


class Detour(NamedTuple):
    """A leg that a train ran off its usual way, whether or not that cost it any time."""

    train: str
    start: float
    end: float
    causes: tuple[Hindrance, ...]
    """The disruption or the trains that were on that way, the likeliest first."""


class Spell(Struct, gc=False):
    """A time for which a disruption was in force."""

    id: str
    kind: str
    start: float
    end: float = inf


def hindrance(
    rail: Railway, train: Train, before: Hindrance | None, ids: Mapping[int, str]
) -> Hindrance | None:
    """What hinders a train now, given what did until now. ``ids`` has the trains that are gone."""
    duty, controls, hold = train.duty, train.controls, train.duty.hold
    if duty.failed:
        return Hindrance("order_failed")
    if duty.step is None and train.on_track and not (controls.auto_drive or controls.target):
        return None  # it has nowhere to go
    stopping = train.motion.moving and not duty.wants_to_move  # even if its hold is over by then
    if hold and (stopping or hold.until_ns > rail.clock.now):
        if hold.reason == "breakdown":
            return Hindrance("breakdown", disruption=hold.cause)
        return None if hold.reason in _AS_PLANNED else Hindrance(hold.reason, hold.cause)
    if duty.driving and controls.target == 0:
        return Hindrance("held")
    if train.waiting.refusal is not None:
        return refused(rail, train, train.waiting.refusal, before, ids)
    if train.motion.stalled:
        return Hindrance("stall")
    if duty.driving and (controls.target is not None or controls.speed_cap < inf):
        return Hindrance("slowed")
    return before if duty.caution else None  # its driver does not know yet that the line is clear


def refused(
    rail: Railway, train: Train, refusal: Refusal, before: Hindrance | None, ids: Mapping[int, str]
) -> Hindrance:
    """The hindrance of a train that may not have the track that it wants."""
    if isinstance(refusal, refusals.SettingRoute):
        # A route that could not be set sooner is part of the wait that came before.
        return before or Hindrance(refusal.reason, ids.get(refusal.after))
    if refusal.blockers == (train.number,):
        return Hindrance("own_tail")
    for number in refusal.blockers:
        if number != train.number:
            other = rail.fleet.by_number.get(number)
            return Hindrance(refusal.reason, other.id if other else ids.get(number))
    active, found = rail.disruptions.active.values(), None
    if isinstance(refusal, refusals.SignalFailed):
        signal = rail.infrastructure.signals[refusal.signal].id
        found = next((each for each in active if each.signal == signal), None)
    elif isinstance(refusal, refusals.Closed):
        closures = [each for each in active if each.kind == "closure"]
        found = first_on(rail.network, closures, train.path.planned)
    return Hindrance(refusal.reason, disruption=found.id if found else None)


def first_on(
    network: Network, disruptions: Iterable[Disruption], elements: Iterable[Element]
) -> Disruption | None:
    """Of some disruptions, the first that a train would meet on some elements."""
    spans = [(span, each) for each in disruptions for span in each.spans]
    met = (each for e in elements for span, each in spans if network.overlap(e.span, span))
    return next(met, None) if spans else None
