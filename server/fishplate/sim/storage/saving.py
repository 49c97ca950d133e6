"""From a world to its snapshot."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from msgspec import Raw, msgpack, structs

from fishplate.scenarios.collector import collector_paused
from fishplate.scenarios.programs.steps import Program
from fishplate.sim.dynamics.traction import Traction
from fishplate.sim.infrastructure import Element
from fishplate.sim.operations import Railway
from fishplate.sim.storage import schema, working
from fishplate.sim.traffic import Dispatcher
from fishplate.sim.train import Train
from fishplate.sim.train.activity import Dwelling, Entering, Failed
from fishplate.track import TOUCH_M

if TYPE_CHECKING:
    from fishplate.sim.people import People


@collector_paused()
def save(rail: Railway, people: People | None) -> Callable[[], bytes]:
    """A function that gives a world as it is now, on any thread. Equal worlds give equal bytes."""
    railway: Any = Raw(msgpack.encode(described(rail, people)))
    kernel = schema.Versioned(working.VERSION, msgpack.encode(working.of(rail)))
    state, plans = rail.dispatcher.save(), rail.dispatcher.saving_plans()

    @collector_paused()
    def finish() -> bytes:
        dispatcher = schema.Versioned(Dispatcher.VERSION, msgpack.encode((state, plans())))
        return msgpack.encode(schema.Snapshot(railway, kernel, dispatcher))

    return finish


def authority_ahead(
    elements: Iterable[Element], along: float, index: int = 0
) -> list[schema.Stretch]:
    """Granted elements as the schema has them.

    The front is ``along`` the way of the first, and the train is at the step with an ``index``.
    """
    stretches: list[schema.Stretch] = []
    for element in elements:
        start = element.start if stretches else along
        last, step = stretches[-1] if stretches else None, element.serves(index)
        if last and not last.ends_step and last.step == step and start > TOUCH_M:
            start = stretches.pop().span[1]
        span = element.way, start, max(element.end, start)
        stretches.append(schema.Stretch(span, step, element.ends_step, element.stops))
    return stretches


def described(rail: Railway, people: People | None, *, placed: bool = True) -> schema.Railway:
    """A world in the terms of the schema. That shares lists and the like with it.

    Unless its trains are ``placed``, only the working state says where they are.
    """
    fleet, tally = rail.fleet, rail.tally
    tractions: dict[Traction, int] = {}
    stock: dict[tuple[object, ...], schema.Stock] = {}
    programs: dict[Program, int] = {}
    trains = []
    for train in fleet.by_number.values():
        traction, program = train.traction, train.duty.itinerary.program
        if traction not in tractions:
            key = traction.vehicles, traction.rates
            rates = traction.rates.stated, traction.rates.performance, traction.rates.mean_gradient
            stock.setdefault(key, schema.Stock(traction.vehicles, *rates))
            tractions[traction] = list(stock).index(key)
        index = programs.setdefault(program, len(programs))
        position = _position(rail, train) if placed and train.on_track else None
        trains.append(_train(train, tractions[traction], index, position))
    return schema.Railway(
        rail.clock.now,
        rail.seed,
        fleet.next_number,
        list(stock.values()),
        list(programs),
        trains,
        [train.number for train in fleet.on_track.values()],
        {n: schema.Source(s.spec, s.first_ns, s.made) for n, s in rail.sources.by_number.items()},
        _lineside(rail),
        rail.deadlocks.cycles,
        schema.Totals(tally.entered, tally.left, tally.max_delay_s, rail.sources.last_ns),
        Raw(msgpack.encode(people.save() if people else None)),
        rail.clock.reminders,
        [
            (order.spots, order.trains)
            for order in rail.dispatcher.outlook.precedences.by_gate.values()
        ],
        schema.Disruptions(
            {number: structs.astuple(each) for number, each in rail.disruptions.pending.items()},
            rail.disruptions.active,
            rail.disruptions.paused,
            list(rail.disruptions.ids),
        ),
        {index: structs.astuple(each) for index, each in rail.connections.items()},
    )


def _lineside(rail: Railway) -> schema.Lineside:
    settings, signals = rail.interlocking.settings, rail.infrastructure.signals
    switches = rail.infrastructure.switch_ids
    return schema.Lineside(
        {switches[toe]: leg for toe, leg in sorted(settings.lies.items()) if leg},
        [switches[toe] for toe in settings.manual],
        [signals[signal].id for signal in settings.held],
        {signals[signal].id: metres for signal, metres in settings.red_ranges.items()},
        [span for spans in settings.closed.values() for span in spans],
        rail.signs.by_number,
        rail.revision,
    )


def _train(
    train: Train, stock: int, program: int, position: schema.Position | None
) -> schema.Train:
    controls, signs = train.controls, train.signs
    return schema.Train(
        train.number,
        train.id,
        stock,
        [
            (
                carriage.number,
                carriage.seats,
                carriage.rates.stated if carriage.rates else None,
            )
            for carriage in train.formation.carriages
        ],
        _work(train, program),
        schema.Overrides(
            controls.priority,
            controls.auto_drive,
            controls.auto_switch,
            controls.target,
            controls.throttle,
            controls.easing,
            controls.speed_cap,
            signs.speed_limit,
            signs.reached,
            signs.ignored,
            controls.stop_tolerance,
        ),
        position,
        train.member,
        train.split_off,
        train.splits,
    )


def _work(train: Train, program: int) -> schema.Work:
    duty = train.duty
    work = schema.Work(
        program,
        duty.index,
        type(duty.activity).__name__.lower(),  # type: ignore[arg-type]
        hold=(duty.hold.reason, duty.hold.until_ns) if duty.hold else None,
        partner=duty.partner,
        shunting=duty.shunting,
        station=duty.station,
        shift_s=duty.shift_s,
        delay_s=duty.delay_s,
        due_out_s=duty.due_out_s,
        draws=duty.draws,
        next_start=duty.next_start,
        speed=duty.speed,
        rate=duty.rate,
        booked=duty.booked_ns,
        name=duty.name,
        hold_cause=duty.hold.cause if duty.hold else None,
        practice=structs.astuple(duty.practice) if duty.practice else None,
        stand=structs.astuple(duty.stand) if duty.stand else None,
    )
    match duty.activity:
        case Entering(source, due_ns):
            work.source, work.until = source, due_ns
        case Dwelling(until_ns):
            work.until = until_ns
        case Failed(reason):
            work.failure = reason
    return work


def _position(rail: Railway, train: Train) -> schema.Position:
    now, path, motion = rail.clock.now, train.path, train.motion
    s, v = motion.state(now)
    ahead = path.elements[path.index_at(s) : train.needed(now)]
    return schema.Position(
        train.placement(rail.network, s).body.spans(rail.network),
        authority_ahead(ahead, path.pose(s).along, train.duty.index),
        s - motion.skipped,
        v,
        motion.moving,
        motion.stalled,
        *train.energy(now),
        rail.crossings.closed_for.get(train.number, []),
    )
