"""Adding and removing trains, and what clients can order them to do."""

from fishplate.scenarios.model import Couple, Order, TrainSpec
from fishplate.scenarios.programs.itinerary import Unworkable
from fishplate.scenarios.programs.steps import Program
from fishplate.sim.commands import speeds
from fishplate.sim.core.errors import Refused
from fishplate.sim.operations import Railway, coupling, entry, orders, placing, yard
from fishplate.sim.operations.notices import ServiceChanged
from fishplate.sim.operations.remaining import remaining
from fishplate.sim.train import Train

MOST_TRAINS = 100_000


def add_train(rail: Railway, spec: TrainSpec) -> None:
    """Schedule a train or a flow."""
    flows = (source.spec.id for source in rail.sources.by_number.values())
    first = spec.id if spec.every is None else f"{spec.id}.0"
    if rail.fleet.find(first) or (spec.every and spec.id in flows):
        raise Refused("bad_argument", f"there is already a train {first!r}")
    _must_have_room(rail)
    if train := entry.add_source(rail, spec):
        rail.waits.progressed(train.number)
    rail.bus.notify(ServiceChanged())


def remove_train(rail: Railway, train: Train) -> None:
    """Take a train away, whether or not it has entered."""
    if train.on_track:
        orders.leave(rail, train, removed=True)
        for seeker in coupling.seekers(rail, train):
            orders.lose_partner(rail, seeker)
    else:
        rail.waits.progressed(train.number)
        placing.take_off(rail, train)
        rail.sources.note_gone(entry.source_of(train))
        entry.make_next(rail, entry.source_of(train))
        rail.bus.notify(ServiceChanged())


def set_program(rail: Railway, train: Train, given: tuple[Order, ...], repeat: bool) -> None:
    """Replace a train's orders. A moving train takes them up from where it could first stop."""
    program, duty = Program.of(given, repeat), train.duty
    if not (duty.failed or duty.shunting) and _has_already(rail, train, program):
        return
    must_be_workable(rail, train, program)
    with entry.engaging(rail, [train]) as (train,):
        train.duty.unshift()
        _start_program(rail, train, program)


def must_be_workable(rail: Railway, train: Train, program: Program) -> None:
    """Refuse a program that a train could not run from where it can first stop."""
    if train.on_track:
        _must_be_able_to_stop(rail, train)
        stop = min(train.stopping_point(rail.clock.now), train.path.authority)
        placements = [train.placement(rail.network, stop)]
    else:
        placements = entry.placements(train)
    itinerary = rail.itinerary(program)
    placement = next((p for p in placements if itinerary.works(0, p)), placements[0])
    try:
        itinerary.check(0, placement)
    except Unworkable as fault:
        could_stop = " from where it can first stop" if train.motion.moving else ""
        message = f"{train.id} cannot carry out order {fault.order[0] + 1}{could_stop}: {fault}"
        raise Refused("no_route", message) from None


def take_up_changes(rail: Railway, train: Train) -> None:
    """Have a train act on a program that has just been changed."""
    if train.on_track:
        placing.give_back(rail, train)
        train.timer.drop_marks("pass")
        rail.interlocking.reprofile(train)
        if train.motion.moving:
            orders.take_up(rail, train)
    else:
        rail.dispatcher.replan(train)
    speeds.reconsider(rail, train)
    rail.bus.notify(ServiceChanged())


def turn(rail: Railway, train: Train) -> None:
    """Let the other end of a standing train lead. An order that has failed is tried again."""
    _must_stand(rail, train, "turn")
    train.duty.retry()
    placing.turn(rail, train)


def decouple(rail: Railway, train: Train, after: int, name: str | None) -> Train:
    """Split a standing train, and return the rear part. An order that has failed is tried again."""
    _must_stand(rail, train, "decouple")
    must_not_shunt(rail, train)
    if not 0 < after < (count := len(train.formation.carriages)):
        message = f"{train.id} has no vehicle behind vehicle {after}: it has {count} in all"
        raise Refused("bad_argument", message)
    if name == "":
        raise Refused("bad_argument", "the rear part's id is empty")
    if name and rail.fleet.find(name):
        raise Refused("bad_argument", f"there is already a train {name!r}")
    _must_have_room(rail)
    train.duty.retry()
    return yard.decouple(rail, train, after, name)


def couple(rail: Railway, train: Train, other: Train | None) -> None:
    """Have a train draw up to another and join it, and then go on with its program."""
    if other is train:
        raise Refused("bad_argument", f"{train.id} cannot couple to itself")
    must_not_shunt(rail, train)
    _must_be_able_to_stop(rail, train)
    other = other or coupling.neighbour(rail, train)
    if other is None:
        raise Refused("no_route", f"there is no train ahead of {train.id} to couple to")
    must_not_shunt(rail, other)
    if why := coupling.hindrance(rail, train, other):
        raise Refused("switch_locked", why)
    if not yard.joined(rail, train, other):
        if not train.traction.powered:
            message = f"{train.id} has no locomotive to draw up to {other.id} with"
            raise Refused("bad_state", message)
        if not (other.motion.moving or coupling.can_draw_up(rail, train, other)):
            raise Refused("no_route", f"{train.id} cannot reach {other.id} without a turn")
    placing.note_progress(rail, train)
    duty = train.duty
    resume = duty.index + coupling.commanded(duty.step)
    speeds.demand(rail, train, None)
    _start_program(rail, train, duty.itinerary.program.interrupted(resume, Couple(other.id)))


def _must_stand(rail: Railway, train: Train, action: str) -> None:
    if train.motion.state(rail.clock.now)[1] > 0:
        raise Refused("bad_state", f"{train.id} must stand still to {action}")


def _must_be_able_to_stop(rail: Railway, train: Train) -> None:
    if train.runs_off and train.stopping_point(rail.clock.now) > train.path.authority:
        raise Refused("bad_state", f"{train.id} is about to leave, and too fast to stop first")


def must_not_shunt(rail: Railway, train: Train) -> None:
    """Refuse a train that is part of a shunt."""
    if shunter := coupling.shunter(rail, train):
        message = f"{train.id} is in the middle of a shunt: setProgram on {shunter.id} ends that"
        raise Refused("bad_state", message)


def _must_have_room(rail: Railway) -> None:
    if len(rail.fleet.by_number) >= MOST_TRAINS:
        raise Refused("limit", f"there can be at most {MOST_TRAINS:,} trains at once")


def _start_program(rail: Railway, train: Train, program: Program) -> None:
    if train.duty.shunting and train.duty.partner is not None:
        rail.waits.progressed(train.duty.partner)
    train.duty.assign(rail.itinerary(program))
    take_up_changes(rail, train)


def _has_already(rail: Railway, train: Train, program: Program) -> bool:
    """Whether a program is what is left of a train's own, or all of one that it goes round."""
    own, left = train.duty.itinerary.program, remaining(rail, train)
    if program.repeat_from is not None:
        return program == own or (own.repeat_from is not None and program == Program.of(left, True))
    unstarted = remaining(rail, train, whole_wait=True)
    return own.repeat_from is None and program in (Program.of(left), Program.of(unstarted))
