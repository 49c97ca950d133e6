"""What clients can ask of how a train is driven."""

from collections.abc import Iterable
from math import inf

from fishplate.sim.operations import Railway
from fishplate.sim.train import Train


def set_speeds(rail: Railway, trains: Iterable[Train], speeds: Iterable[float | None]) -> None:
    """Set target speeds. None hands a train back."""
    clock, note_new_segment = rail.clock, rail.fleet.note_new_segment
    now = clock.now
    for train, speed in zip(trains, speeds, strict=True):
        motion, controls = train.motion, train.controls
        mark = motion.steerable_to
        if mark is None or not speed or speed == controls.target:
            _retarget(rail, train, speed)
            continue
        # The usual case in a control loop: a new ramp, and mostly the same timer.
        calm = motion.steer(now, speed, train.duty.rate or train.formation.traction.accel, mark)
        too_fast = speed > motion.envelope.limit
        if calm is None or (calm < inf and too_fast != bool(motion.overruled)):
            demand(rail, train, speed)
            continue
        controls.retarget(speed)
        note_new_segment(train)
        if calm < train.timer.due_ns - now:
            train.timer.set(clock, _round_time_before(now, int(calm)))


def demand(
    rail: Railway,
    train: Train,
    speed: float | None,
    throttle: float | None = None,
    easing: float = inf,
) -> None:
    """Replace whatever a client last asked of a train's speed."""
    train.end_segment(rail.clock.now)
    train.controls.demand(speed, throttle, easing)
    reconsider(rail, train)


def set_throttle(rail: Railway, train: Train, throttle: float | None) -> None:
    """Drive a train by its throttle. None hands it back."""
    demand(rail, train, None if throttle is None else inf, throttle)


def slow_down(rail: Railway, train: Train, speed: float, seconds: float) -> None:
    """Change speed evenly over some time, as far as the train can, and then hold it."""
    change = abs(train.motion.state(rail.clock.now)[1] - speed)
    demand(rail, train, speed, easing=max(change / seconds, 1e-6) if change and seconds else inf)


def set_max_speed(rail: Railway, train: Train, speed: float | None) -> None:
    """Cap a train's speed, or with None lift the cap."""
    train.controls.cap_speed(inf if speed is None else speed)
    reconsider(rail, train)


def set_auto_drive(rail: Railway, train: Train, on: bool) -> None:
    """Turn auto-drive on or off. Turned off, the train holds its speed."""
    _, speed = train.end_segment(rail.clock.now)
    train.controls.set_auto_drive(on, speed, programmed=train.duty.step is not None)
    reconsider(rail, train)


def set_auto_switch(rail: Railway, train: Train, on: bool) -> None:
    """Turn auto-switch on or off."""
    train.controls.set_auto_switch(on)
    reconsider(rail, train)


def reconsider(rail: Railway, train: Train, *, anyway: bool = False) -> None:
    """Have a train act on a change to what it is asked. ``anyway`` has its plan reviewed too."""
    if train.on_track:
        train.decide(rail.clock.now)
        rail.fleet.wake(train)
        rail.waits.progressed(train.number)
    rail.dispatcher.reconsider(train, anyway=anyway)


def _retarget(rail: Railway, train: Train, speed: float | None) -> None:
    """Set a target speed, without disturbing a train that it makes no difference to just now."""
    controls, duty = train.controls, train.duty
    if controls.throttle is None and controls.easing == inf:
        if speed == controls.target:
            return
        stands_anyway = train.waiting.asleep or (duty.step is not None and not duty.wants_to_move)
        if speed and controls.target != 0 and stands_anyway and not train.motion.moving:
            controls.retarget(speed)
            return
    demand(rail, train, speed)


def _round_time_before(now: int, span: int) -> int:
    """A time near the end of a span that other trains will share, and a small change will keep."""
    coarse = max(span.bit_length() - 3, 0)
    return (now + span) >> coarse << coarse
