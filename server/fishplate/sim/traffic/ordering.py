"""Finding plans that keep an order which a client asks for, or saying why there are none."""

from collections.abc import Callable, Sequence

from fishplate.sim.core.errors import Refused
from fishplate.sim.traffic.control import Control
from fishplate.sim.traffic.precedence import Precedence
from fishplate.sim.traffic.untangling import SMALL_GROUP
from fishplate.sim.train import Train
from fishplate.track import Spot


def set_order(control: Control, spots: tuple[Spot, ...], trains: Sequence[Train]) -> None:
    """Give a place an order, and its trains plans that keep it. A refusal changes nothing."""
    outlook, precedences = control.outlook, control.outlook.precedences
    old, before = precedences.at(spots), list(precedences.by_gate.values())
    numbers = [train.number for train in trains]
    if (old.trains if old else []) == numbers:
        return
    freed = [outlook.trains[n] for n in (old.trains if old else ()) if n not in numbers]
    try:
        _must_pass(control, spots, trains)
        precedences.replace(spots, numbers)
        trial = (
            _keeping_order(control, precedences.at(spots), trains) if trains else control.trial()
        )
    except Refused:
        precedences.restore(before)
        raise
    trial.plan(train for train in freed if trial.schedule.peek(train.number))
    control.adopt(trial)


def _must_pass(control: Control, spots: tuple[Spot, ...], trains: Sequence[Train]) -> None:
    """Refuse a train that would not pass a place if it were alone on the railway."""
    outlook = control.outlook
    for train in trains:
        outlook.precedences.replace(spots, [train.number])
        order, alone = outlook.precedences.at(spots), control.alone()
        assert order is not None
        if not outlook.needs_plan(train):
            raise Refused("bad_state", f"{train.id} has no orders that take it anywhere")
        alone.plan([train])
        if not ((plan := alone.schedule.peek(train.number)) and plan.goes_on):
            alone.renew(train)
        if len(alone.schedule.sections[order.gate.number]) == 1 and not _is_due(
            control, order, train
        ):
            message = f"{train.id} does not pass that place, or has been cleared past it already"
            raise Refused("bad_argument", message)


def _is_due(control: Control, order: Precedence, train: Train) -> bool:
    plan = control.schedule.peek(train.number)
    stages = plan.stages[control.outlook.needed_stages(plan) :] if plan else ()
    elements = (element for stage in stages for element in stage.move.elements)
    return any(order.gate.on(element, for_good=False) is not None for element in elements)


def _keeping_order(control: Control, order: Precedence | None, trains: Sequence[Train]) -> Control:
    """A trial in which the trains keep every order, and all are as sure to get through."""
    assert order is not None
    plans = (control.schedule.peek(train.number) for train in trains)
    finite = all(plan is None or plan.complete for plan in plans)
    crowded = finite and len(control.outlook.fleet.on_track) > SMALL_GROUP
    ways: list[Callable[[Control], object]] = [
        lambda trial: trial.plan_in_turn(trains),
        lambda trial: trial.plan_in_turn([*trains, *_to_enter_behind(trial, trains)]),
        lambda trial: trial.plan(trains, in_turn=True, alone=crowded),
        lambda trial: trial.plan(trains[::-1], in_turn=True, alone=crowded),
    ]
    stuck: list[Train] = []
    for way in ways:
        trial = control.trial()
        way(trial)
        if not (stuck := _stuck(control, trial, trains)):
            return trial
    names = [train.id for train in dict.fromkeys([*trains, *stuck])]
    others = [
        " before ".join(control.outlook.trains[number].id for number in other.trains)
        for other in control.outlook.precedences.by_gate.values()
        if other is not order and sum(train.number in other.trains for train in trains) > 1
    ]
    clash = f", with the order of {' and of '.join(others)} elsewhere" if others else ""
    message = (
        f"in that order{clash}, {', '.join(names[:-1])} and {names[-1]} would wait for each other"
    )
    raise Refused("would_deadlock", message)


def _to_enter_behind(control: Control, trains: Sequence[Train]) -> list[Train]:
    """The trains that are planned to follow some others somewhere, and have yet to enter."""
    schedule, outlook = control.schedule, control.outlook
    plans = filter(None, (schedule.peek(train.number) for train in trains))
    later = {r.train for plan in plans for own in plan.reservations for r in schedule.after(own)}
    found = (outlook.trains[number] for number in sorted(later))
    return sorted((t for t in found if not t.on_track and t not in trains), key=outlook.ready)


def _stuck(control: Control, trial: Control, trains: Sequence[Train]) -> list[Train]:
    """The trains that a trial leaves with no way on, though they had one, or out of order."""
    outlook, draft, stuck = control.outlook, trial.schedule, []
    for number in draft.changed:
        train, old, new = outlook.trains[number], control.schedule.peek(number), draft.peek(number)
        had_way = old is None or old.complete or number in control.live
        has_way = new is not None and (new.complete or number in trial.live)
        gates = outlook.precedences.gates(number)
        if (had_way and not has_way) or (
            new and new.origin.course.gates != gates and train in trains
        ):
            stuck.append(train)
    for gate, order in outlook.precedences.by_gate.items():
        due = list(
            dict.fromkeys(r.train for r in draft.sections[gate][1:] if r.train in order.trains)
        )
        if due != [number for number in order.trains if number in due]:
            stuck += [outlook.trains[number] for number in due]
    return stuck or [train for train in trains if train.number not in draft.changed]
