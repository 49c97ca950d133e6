"""What clients can do to the track: throw switches, hold signals, close track, put up signs."""

from msgspec import structs

from fishplate.scenarios.model import SignSpec
from fishplate.sim import admission, interlocking, restrictions, signs
from fishplate.sim.naming import fresh_names
from fishplate.sim.railway import Railway
from fishplate.sim.refusal import Refused
from fishplate.sim.train import INF, Train
from fishplate.track import TOUCH_M, Span

MOST_SIGNS = 100_000


def locked_by(rail: Railway, toe: int) -> Train | None:
    """The train that is on a switch or has authority over it."""
    return next(
        iter(interlocking.others_in(rail, [interlocking.switch_section(rail, toe)], None)), None
    )


def set_switch(rail: Railway, toe: int, leg: int) -> None:
    """Throw a switch that is not locked."""
    if leg != rail.books.lies.get(toe, 0):
        if train := locked_by(rail, toe):
            message = f"switch {rail.switch_ids[toe]} is under {train.id} or locked in its route"
            raise Refused("switch_locked", message)
        interlocking.throw(rail, toe, leg)
        _stir(rail)


def set_manual(rail: Railway, toe: int, on: bool) -> None:
    """Say whether trains must leave a switch alone."""
    _flag(rail.books.manual, toe, on)
    rail.books.revision += 1
    _stir(rail)


def hold_signal(rail: Railway, signal: int, on: bool) -> None:
    """Hold a signal at red or let it go. A train that can still stop loses authority past it."""
    _flag(rail.books.held, signal, on)
    restrictions.put_back(rail, [signal])
    _stir(rail)


def set_red_range(rail: Railway, signal: int, metres: float) -> None:
    """Keep a signal at red while a train is within some distance beyond it."""
    rail.books.red_ranges.pop(signal, None)
    if metres:
        rail.books.red_ranges[signal] = metres
    _stir(rail)


def close(rail: Railway, spans: list[Span]) -> list[Train]:
    """Close track, and return the trains that are on it or cannot stop short of it."""
    _reopen(rail, spans)
    for span in spans:
        rail.books.closed.setdefault(span[0] >> 1, []).append(span)
    sections = [section for span in spans for section in rail.signalling.sections_of(*span)]
    keeping = []
    for train in interlocking.others_in(rail, sections, None):
        s = train.state(rail.clock.now)[0]
        starts = [
            end - (own[2] - max(own[1], rail.network.as_way(span, own[0])[1]))
            for own, end in train.spans(s - train.length, train.authority)
            for span in spans
            if rail.network.overlap(own, span)
        ]
        if starts and not restrictions.stop_short(rail, train, min(starts)):
            keeping.append(train)
    claimants = (train for section in sections for train in rail.queues.get(section, ()))
    for train in dict.fromkeys(claimants):
        if train.path:
            admission.reroute(rail, train)
    _stir(rail)
    return keeping


def reopen(rail: Railway, spans: list[Span]) -> None:
    """Open track again."""
    _reopen(rail, spans)
    _stir(rail)


def put_up_sign(rail: Railway, sign: SignSpec, number: int | None = None) -> str:
    """Add a sign, or replace the one with a number, and return its id."""
    books, taken = rail.books, rail.sign_numbers
    if number is not None:
        sign = structs.replace(sign, id=books.signs[number].id)
        signs.unindex(rail, number)
    elif sign.id in taken:
        raise Refused("bad_argument", f"there is already a sign {sign.id!r}")
    elif len(taken) >= MOST_SIGNS:
        raise Refused("limit", f"there can be at most {MOST_SIGNS:,} signs")
    name = sign.id or next(fresh_names("sign", taken, len(taken) + 1))
    number = books.take_numbers() if number is None else number
    books.signs[number] = structs.replace(sign, id=name)
    signs.index(rail, number)
    _signs_changed(rail)
    return name


def take_down_sign(rail: Railway, number: int) -> None:
    """Remove a sign."""
    signs.unindex(rail, number)
    del rail.books.signs[number]
    _signs_changed(rail)


def _signs_changed(rail: Railway) -> None:
    rail.books.revision += 1
    for train in rail.trains.values():
        rail.wake(train)


def _reopen(rail: Railway, spans: list[Span]) -> None:
    closed = rail.books.closed
    for way, start, end in spans:
        parts = [rail.network.as_way(part, way) for part in closed.pop(way >> 1, ())]
        left = [(way, low, min(high, start)) for _, low, high in parts]
        left += [(way, max(low, end), high) for _, low, high in parts]
        if left := [span for span in left if span[2] - span[1] > TOUCH_M]:
            closed[way >> 1] = left


def _flag(flags: dict[int, None], key: int, on: bool) -> None:
    if on:
        flags[key] = None
    else:
        flags.pop(key, None)


def _stir(rail: Railway) -> None:
    """Have every waiting train ask again, and stop those that a red range now bars."""
    restrictions.put_back(rail, rail.books.red_ranges)
    for train in rail.waiting.values():
        train.looks_again = -INF, 0
        rail.wake(train)
