"""Holding places: where a train can wait for as long as it takes, and be in nobody's way."""

from fishplate.sim.elements import Element
from fishplate.sim.railway import Railway
from fishplate.sim.train import Train


def parked(train: Train) -> bool:
    """Whether a train has no wish to move."""
    return bool(train.fault) or (train.step is None and not train.running)


def is_holding_place(rail: Railway, train: Train, element: Element, *, lax: bool = False) -> bool:
    """Whether a train may make its berth at the end of an element.

    It may on track that no other train runs against, at a terminus, and in a passing loop of which
    it leaves a track for the other direction. With ``lax``, any track of a loop will do.
    """
    line = rail.lines.of(element.way)
    if element.halt and not rail.network.joined[line.ways[-1]] and _turns_next(train, element):
        return True
    if not element.clear:
        return False
    bypasses = rail.lines.bypasses(line)
    if not any(_opposed(rail, train, ways) for ways in (line.ways, *bypasses)):
        return True
    if lax or not bypasses:
        return bool(bypasses)
    facing = any(not with_it for _, with_it in _berthed(rail, train, line.ways))
    return not facing and any(
        not any(with_it or parked(other) for other, with_it in _berthed(rail, train, ways))
        for ways in bypasses
    )


def _turns_next(train: Train, element: Element) -> bool:
    steps = train.itinerary.program.rest(element.step)[1:]
    return next((step.do for step in steps if step.do != "wait"), None) not in ("drive", "via")


def _opposed(rail: Railway, train: Train, ways: tuple[int, ...]) -> bool:
    """Whether another train's program runs against any of some ways."""
    return any(
        users.get(way ^ 1, train.id) != train.id
        for users in (rail.users, rail.books.added_users)
        for way in ways
    )


def _berthed(rail: Railway, train: Train, ways: tuple[int, ...]) -> list[tuple[Train, bool]]:
    """The other trains with a berth on some ways, and whether each is heading along them."""
    signalling, berths = rail.signalling, rail.berths
    found = {
        other: other.path[-1].way ^ 1 not in ways
        for way in ways
        for section in berths.keys() & signalling.sections[way]
        if section >= signalling.junctions
        for other in berths[section]
        if other is not train
    }
    return list(found.items())
