"""Moving a train to another place at a stroke. Nothing else teleports."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import inf

from fishplate.scenarios.programs.itinerary import Placement, Unworkable
from fishplate.sim.core.errors import Refused
from fishplate.sim.core.events import Relocated
from fishplate.sim.dynamics.envelope import Profile, envelope_at, stopping_point
from fishplate.sim.infrastructure import Element
from fishplate.sim.operations import Railway, orders, placing
from fishplate.sim.operations.notices import CallEnds
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M, Body, Pose


def by_heading(rail: Railway, train: Train, fronts: Iterable[Pose]) -> tuple[Pose, ...]:
    """Some poses, those nearest to the way that a train is heading first."""
    network = rail.network
    s = train.motion.state(rail.clock.now)[0]
    east, north = network.geometry.heading(train.path.pose(s - network.overhang))

    def rank(front: Pose) -> tuple[bool, float]:
        e, n = network.geometry.heading(network.at(front))
        return not network.allows(front.way), -(e * east + n * north)

    return tuple(sorted(fronts, key=rank))


def move(rail: Railway, train: Train, fronts: Iterable[Pose], speed: float) -> None:
    """Put a train with its front at the first of some poses that has room, at some speed."""
    network, duty = rail.network, train.duty
    body = next(filter(None, (Body.behind(network, f, train.length) for f in fronts)), None)
    if body is None:
        raise Refused("off_track", f"there is not {train.length:g} m of track behind that place")
    step = _step_from(rail, train, Placement(body, train.traction.vehicles))
    under = rail.infrastructure.elements.under(body, step, ends_step=False)
    run = _braking_run(rail, train, body, under, step, speed) if speed else []
    for elements, where in ((under, "at"), (run, "within braking distance of")):
        for element in elements:
            _must_be_free(rail, train, element, where)

    duty.go_to(step)
    duty.retry()
    placing.place(rail, train, body)
    rail.dispatcher.replan(train)
    if duty.station is not None:
        rail.bus.notify(CallEnds(train))
        duty.call_at(None)
    rail.bus.emit(Relocated(train.id, *rail.point(train)))
    if speed:
        _set_going(rail, train, run, speed)
    train.decide(rail.clock.now)
    orders.follow(rail, train)


def _set_going(rail: Railway, train: Train, run: list[Element], speed: float) -> None:
    """Give a train that has just been placed some speed, and the authority to stop from it."""
    path, controls, step = train.path, train.controls, train.duty.step
    path.extend(run, train.motion.start - train.length)
    rail.interlocking.grant(train, len(path.elements))
    train.motion.put_at(train.motion.start, speed)
    train.motion.note_start()
    if step is None and not controls.auto_drive and controls.target is None:
        controls.retarget(speed)
    elif step is not None and step.do in ("via", "drive"):
        if not train.duty.driving:
            orders.set_off(rail, train, step)
        train.duty.note_grant()


def _step_from(rail: Railway, train: Train, placement: Placement) -> int:
    """The step to go on with: the next ``via`` that can still be reached, or else the drive."""
    duty, path, now = train.duty, train.path, rail.clock.now
    steps, step = duty.itinerary.program.steps, duty.index
    if duty.running:
        last = train.needed(now) - 1
        ahead = path.elements[path.index_after(train.motion.state(now)[0]) : last]
        vias = sum(element.ends_step and not element.stops for element in ahead)
        step = max(path.elements[last].serves(step) - vias, step)
    while step < len(steps) and steps[step].do == "via":
        if duty.itinerary.works(step, placement):
            break
        step += 1
    return step


def _ahead(rail: Railway, train: Train, body: Body, last: Element, step: int) -> Iterator[Element]:
    """The track beyond a body: by way of any ``via`` places to a stop, or as the switches lie."""
    itinerary, placement = train.duty.itinerary, Placement(body, train.traction.vehicles)
    steps, along = itinerary.program.steps, rail.infrastructure.elements.along
    with suppress(Unworkable):
        while step < len(steps) and steps[step].do in ("via", "drive"):
            path = itinerary.path(step, placement)
            elements = along(path.spans(rail.network), last, train.length, step)
            if steps[step].do == "drive":
                yield from elements
                return
            if to_the_via := list(elements):
                (last := to_the_via[-1]).ends_step = True
            yield from to_the_via
            placement, step = placement.moved(rail.network, path), step + 1
    spans = rail.interlocking.settings.spans_ahead(placement.body.front)
    yield from along(spans, last, train.length, step)


def _braking_run(
    rail: Railway, train: Train, body: Body, under: list[Element], step: int, speed: float
) -> list[Element]:
    """The elements that a train put down at speed needs in order to stop."""
    settings, traction, rate = rail.interlocking.settings, train.traction, train.duty.rate
    profile: Profile = []
    end = -train.length
    for element in under:
        end += element.end - element.start
        profile += element.profile(end)
    run: list[Element] = []
    for element in _ahead(rail, train, body, under[-1], step):
        end += element.end - element.start
        profile += element.profile(end)
        spare = end - stopping_point(profile, 0.0, speed, traction, rate)
        run.append(element.split(element.end - spare)[0] if spare > 2 * TOUCH_M else element)
        if spare > -TOUCH_M:
            break
    else:
        message = f"from {speed:g} m/s, {train.id} could not stop in the {end:.0f} m that it has"
        raise Refused("bad_argument", message)
    run[-1].may_wait = True
    envelope = envelope_at(profile, 0.0, speed, traction, rate, train.top_speed, inf)
    if speed > envelope.limit + 1e-9 or speed * speed / 2 > envelope.curve + 1e-6:
        message = f"{speed:g} m/s would break a speed limit at or after that place"
        raise Refused("bad_argument", message)
    for before, element in zip([under[-1], *run], run, strict=False):
        too_steep = rail.interlocking.restrictions.too_steep(train, element.span)
        if before.signal in settings.at_danger or too_steep:
            raise Refused("occupied", "it could not stop before a signal at red, or on the slope")
        if settings.is_closed(element.span):
            raise Refused("occupied", "it could not stop short of closed track")
    return run


def _must_be_free(rail: Railway, train: Train, element: Element, where: str) -> None:
    interlocking = rail.interlocking
    for other in interlocking.locks.others_in([element.section], train):
        message = f"{other.id} is on, or has authority over, track {where} that place"
        raise Refused("occupied", message)
    if element.switch_from is not None:
        toe = interlocking.settings.manual_against(element.switch_from, element.way)
        if toe is not None:
            name = rail.infrastructure.switch_ids[toe]
            raise Refused("switch_locked", f"manual switch {name}, {where} that place, lies wrong")
    for number, _ in rail.crossings.on(element.span):
        barriers = rail.crossings.barriers
        if barriers.first_on(number) is not None:
            name = barriers.crossings[number].id
            raise Refused("occupied", f"people are on crossing {name}, {where} that place")
