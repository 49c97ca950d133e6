"""Level crossings, as trains see them: closed in time, crossed only when clear, then given back."""

from collections.abc import Iterator

from fishplate.sim import motion
from fishplate.sim.railway import Railway
from fishplate.sim.train import Train, Wait, reached
from fishplate.track import Span

HALF_WIDTH_M = 3.0
SLOWEST_WALKER_MPS = 1.0


def index(rail: Railway) -> None:
    """Find the track that each crossing takes up."""
    assert rail.people is not None
    reach = rail.network.overhang or HALF_WIDTH_M
    for number, crossing in enumerate(rail.people.crossings):
        for spot in crossing.spots:
            span = (2 * spot.track, spot.offset - reach, spot.offset + reach)
            rail.crossings_on.setdefault(spot.track, []).append((span, number))


def on(rail: Railway, span: Span) -> Iterator[tuple[int, Span]]:
    """The crossings on a span, each with its own span along the same way."""
    for part, number in rail.crossings_on.get(span[0] >> 1, ()):
        if rail.network.overlap(span, part):
            yield number, rail.network.as_way(part, span[0])


def _between(
    rail: Railway, train: Train, start: float, end: float
) -> Iterator[tuple[int, float, float]]:
    """The crossings on a train's path between two positions, with where each begins and ends."""
    for span, span_end in train.spans(start, end):
        for number, (_, low, high) in on(rail, span):
            yield number, span_end - (span[2] - low), span_end - max(span[2] - high, 0.0)


def _close(rail: Railway, train: Train, number: int) -> bool:
    assert rail.people is not None
    if number not in train.crossings:
        train.crossings.append(number)
    return rail.people.request_crossing(number, train.id)


def request(rail: Railway, train: Train, start: float, end: float) -> Wait | None:
    """Close the crossings between two positions, and say if anyone is still on one."""
    busy = [n for n, _, _ in _between(rail, train, start, end) if not _close(rail, train, n)]
    return Wait("crossing", (), busy[0]) if busy else None


def review(rail: Railway, train: Train) -> None:
    """Keep closed the crossings that a train holds or is about to ask for, and open the rest."""
    assert rail.people is not None
    s, v = train.state(rail.clock.now)
    needed = set()
    for number, _, end in _between(rail, train, s - train.length, train.authority):
        if reached(s) < end + train.length:
            needed.add(number)
            rail.mark(train, end + train.length, "crossing", 0)
    if train.wait and train.wait.reason == "crossing":
        needed.update(train.crossings)
    elif not train.wait and train.moving and not train.path[train.granted - 1].halt:
        needed.update(_about_to_ask(rail, train, s, max(v, motion.wanted_speed(train))))
    for number in sorted(needed.difference(train.crossings)):
        _close(rail, train, number)
    for number in [number for number in train.crossings if number not in needed]:
        train.crossings.remove(number)
        rail.people.release_crossing(number, train.id)
    for number in () if train.moving else train.crossings:
        rail.people.stands_on(number)


def _about_to_ask(rail: Railway, train: Train, s: float, v: float) -> Iterator[int]:
    """The crossings that must close now if they are to be empty when the train has to brake."""
    assert rail.people is not None
    braking, grant_from = v * v / 2 / train.brake, train.authority
    for i in range(train.granted, len(train.path)):
        element = train.path[i]
        for number, _ in on(rail, element.span):
            warning = rail.people.crossings[number].length / SLOWEST_WALKER_MPS
            close_at = grant_from - braking - v * warning
            if close_at <= reached(s) or number in train.crossings:
                yield number
            else:
                rail.mark(train, close_at, "crossing", 0)
        if element.rest:
            grant_from = train.ends[i]
            if element.halt or grant_from > train.authority + braking + 60 * v:
                return


def release_all(rail: Railway, train: Train) -> None:
    """Open every crossing that is closed for a train."""
    while train.crossings:
        assert rail.people is not None
        rail.people.release_crossing(train.crossings.pop(), train.id)
