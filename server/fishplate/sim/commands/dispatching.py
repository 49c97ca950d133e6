"""What an outside dispatcher can decide: who goes first, and which platform a train uses."""

from collections.abc import Sequence

from msgspec import structs

from fishplate.scenarios.model import Drive, Place
from fishplate.scenarios.programs.steps import Program
from fishplate.sim.commands import programs, speeds
from fishplate.sim.core.errors import Refused
from fishplate.sim.operations import Railway, entry, placing
from fishplate.sim.operations.remaining import step_at_first_stop
from fishplate.sim.train import Train

MOST_IN_ORDER = 20
PLATFORM_REACH_M = 500.0
"""How far from a platform's stopping place, along its track, a place may be to mean it."""


def set_priority(rail: Railway, train: Train, priority: int) -> None:
    """Rank a train against others."""
    if priority != train.controls.priority:
        train.controls.set_priority(priority)
        rail.fleet.note_priority()
        speeds.reconsider(rail, train, anyway=True)


def set_order(rail: Railway, place: Place, trains: Sequence[Train]) -> None:
    """Have trains pass a place in an order. No trains lifts it."""
    if len(trains) > MOST_IN_ORDER:
        raise Refused("limit", f"an order can have at most {MOST_IN_ORDER} trains")
    if len(trains) == 1 or len({train.id for train in trains}) < len(trains):
        raise Refused("bad_argument", "an order needs two or more trains, each of them once")
    with entry.engaging(rail, trains) as engaged:
        rail.dispatcher.set_order(place.spots, engaged)


def set_platform(rail: Railway, train: Train, place: Place) -> None:
    """Have a train's next call at a station use the platform at a place."""
    programs.must_not_shunt(rail, train)
    whole, index = train.duty.itinerary.program, step_at_first_stop(rail, train)
    again = whole.steps[whole.repeat_from :] if whole.repeat_from is not None else ()
    steps = [*whole.steps[index:], *again]
    platform = _platform(rail, place)
    calls = (i for i, s in enumerate(steps) if s.place and s.place.station == platform.station)
    if (
        call := next((i for i in calls if steps[i].do == "drive" or steps[i].passing_point), None)
    ) is None:
        raise Refused("bad_argument", f"{train.id} has no call to make at {platform.station}")
    step = steps[call]
    assert step.place is not None and isinstance(step.order, Drive)
    if step.place.spots == platform.spots:
        return
    platform = structs.replace(platform, name=step.place.name)
    order = structs.replace(step.order, to=platform)
    steps[call] = structs.replace(step, order=order, place=platform)
    if call < len(whole.steps) - index:
        del steps[len(whole.steps) - index :]
    program = Program((*steps, *again), len(steps) if again else None)
    programs.must_be_workable(rail, train, program)
    with entry.engaging(rail, [train]) as (train,):
        if train.on_track:
            placing.note_progress(rail, train)
        train.duty.amend(rail.itinerary(program))
        programs.take_up_changes(rail, train)


def must_not_jam(rail: Railway, trial: Railway, train: Train) -> None:
    """Refuse a change for a train, if on a copy it has left a train with no way through."""
    had, has = rail.dispatcher.has_a_way, trial.dispatcher.has_a_way
    if stuck := [t for t in rail.fleet.on_track.values() if had(t.number) and not has(t.number)]:
        names = ", ".join(other.id for other in stuck if other is not train)
        fault = (
            f"{train.id} and {names} would wait for each other" if names else "it would be stuck"
        )
        raise Refused("would_deadlock", f"then {fault}")


def _platform(rail: Railway, place: Place) -> Place:
    """The one platform that a place means."""
    tracks = {spot.track for spot in place.spots}
    near = [
        (
            min(abs(spot.offset - at.offset) for at in place.spots if at.track == spot.track),
            station.id,
            spot,
        )
        for station in rail.scenario.stations
        for spot in station.platforms
        if spot.track in tracks and place.station in (None, station.id)
    ]
    gap, station, spot = min(near, key=lambda each: each[0], default=(float("inf"), "", None))
    if spot is None or gap > PLATFORM_REACH_M:
        raise Refused("bad_argument", f"there is no platform at {place.name}")
    if place.station and len(tracks) > 1:
        raise Refused("bad_argument", f"{place.name} has several platforms: give one by its place")
    own = (each for _, name, each in near if name == station and each.track == spot.track)
    return Place(tuple(own), station, station)
