"""Putting a train on the track, turning it, giving back what it does not need, taking it off."""

from msgspec import structs

from fishplate.scenarios.model import Vehicle
from fishplate.sim import authority, crossings, interlocking, motion, restrictions
from fishplate.sim.clock import NEVER
from fishplate.sim.railway import Railway
from fishplate.sim.traction import Rates, traction_of
from fishplate.sim.train import INF, Train
from fishplate.track import Body


def form(train: Train, vehicles: tuple[Vehicle, ...], rates: Rates) -> None:
    """Make a train of some vehicles."""
    train.traction = traction_of(vehicles, rates)
    train.length = train.traction.length


def vacate(rail: Railway, train: Train) -> None:
    """Release all that a train holds and claims, by moving its position beyond all of it."""
    if not train.path:
        return
    for section in interlocking.withdraw(rail, train):
        rail.wake_waiters(section)
    interlocking.set_berth(rail, train, ())
    for _, kind, section in train.marks:
        if kind == "release":
            rail.wake_waiters(section)
    rail.wake_waiters(~train.number)
    train.marks, train.next_mark = [], INF
    s, _ = motion.rebase(train, rail.clock.now)
    _jump(rail, train, s, train.authority + 2 * train.length + 1.0)


def hold(rail: Railway, train: Train, body: Body) -> None:
    """Give a train that holds nothing the track under a body, so far without setting switches."""
    key = (body, train.pc)
    path = rail.memo().get(key)
    if path is None:
        path = rail.memo()[key] = rail.surveyor.under(body, train.pc, done=False)
    s = train.segment[1]
    front = s + body.length if train.path else 0.0
    train.path, train.ends, train.granted, train.ways = [], [front - body.length], 0, {}
    interlocking.extend(train, path)
    del train.ends[0]
    train.ends[-1], train.granted = front, len(path)
    _jump(rail, train, s, front)
    for element, end in zip(path, train.ends, strict=True):
        interlocking.share(rail, train, element.section, end + train.length)


def settle(rail: Railway, train: Train) -> None:
    """Set the switches under a train that ``hold`` has placed, and let it find its bearings."""
    under, train.granted, train.profile = train.granted, 0, []
    interlocking.take(rail, train, under)
    restrictions.put_back(rail, rail.books.red_ranges)
    _stand_anew(rail, train)


def place(rail: Railway, train: Train, body: Body) -> None:
    """Stand a train on some track, which is its berth. Trains that had claimed it are cut."""
    vacate(rail, train)
    hold(rail, train, body)
    settle(rail, train)
    interlocking.cut(rail, train)


def turn(rail: Railway, train: Train, *, planned: bool = False) -> None:
    """Let the other end of a standing train lead. Unless that is planned, it gives up its path."""
    s = train.segment[1]
    body = None if planned else rail.stance(train, s).body.turned(rail.network)
    form(train, train.traction.vehicles[::-1], train.traction.rates)
    train.carriages.reverse()
    train.seats.reverse()
    if body is None:
        last = next(i for i in range(train.granted, len(train.path)) if train.path[i].done)
        interlocking.take(rail, train, last + 1)
        _jump(rail, train, s, train.authority)
        _stand_anew(rail, train)
    else:
        place(rail, train, body)
    rail.emit("turn", train=train.id)


def give_back(rail: Railway, train: Train, step: int) -> None:
    """Leave a train only the authority that it needs to stop, to plan on from there at a step."""
    s, v = train.state(rail.clock.now)
    interlocking.retract(rail, train, motion.stopping_point(train, s, v))
    interlocking.cut(rail, train)
    train.path[-1] = structs.replace(train.path[-1], step=step, done=False, halt=False, rest=True)
    train.chosen = []
    authority.stop_waiting(rail, train)
    rail.wake(train)


def take_off(rail: Railway, train: Train) -> None:
    """Remove a train from the world."""
    crossings.release_all(rail, train)
    vacate(rail, train)
    authority.stop_waiting(rail, train)
    rail.arm(train, NEVER)
    train.path, train.ends, train.granted = [], [INF], 1
    del rail.by_number[train.number]
    if rail.trains.get(train.id) is train:
        del rail.trains[train.id]
        rail.roster += 1
    else:
        del rail.entering[train.id]
    rail.moved.discard(train)


def _jump(rail: Railway, train: Train, s: float, to: float) -> None:
    train.skipped += to - s
    train.segment = (rail.clock.now, to, 0.0, 0.0, 0.0, 0.0)
    train.moving = False
    rail.moved.add(train)


def _stand_anew(rail: Railway, train: Train) -> None:
    train.sign_stop, train.chosen = INF, []
    train.marks = [mark for mark in train.marks if mark[1] != "sign"]
    train.signs_due, train.stalled = [], False
    if train.wait is not None:
        authority.stop_waiting(rail, train)
    rail.wake(train)
