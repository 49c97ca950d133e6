"""What a train does when its timer falls due: look, act, ask for track, and plan the next move."""

from math import inf

from fishplate.scenarios.programs.itinerary import Unworkable
from fishplate.sim.core.clock import NEVER, NS, nanoseconds
from fishplate.sim.core.events import Departed, Halted, HornSounded, Resumed, Stalled
from fishplate.sim.dynamics.envelope import TIDY, Advice, Slowing, advised, measured_from, reached
from fishplate.sim.dynamics.ride import BEYOND_BRAKING_M, SNAP_M, Ending, remembered_ride
from fishplate.sim.infrastructure import NO_SIGNAL
from fishplate.sim.interlocking.refusals import RedRange, SignalHeld
from fishplate.sim.operations import coupling, orders, placing, signs, supervision, timekeeping
from fishplate.sim.operations.notices import Attended, CallEnds
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train
from fishplate.sim.train.activity import IDLE, RUNNING, DrawingUp, Dwelling

WALKING_PACE_MPS = 1.5
COUPLING_CREEP_M = 50.0
"""A train draws up to another at walking pace over so many metres."""
ON_CURVE_NS = 1_000_000
"""Rounding may leave a refused train this far short of its braking curve. Woken, it still asks."""


def attend(rail: Railway, train: Train) -> None:
    """Bring a train up to date, and set its timer for the next thing that will happen to it."""
    clock, motion, duty, controls, timer = (
        rail.clock,
        train.motion,
        train.duty,
        train.controls,
        train.timer,
    )
    now = clock.now
    if now < motion.ride_ends:  # only a mark has come, or been added
        s, v = motion.state(now)
        _pass_marks(rail, train, reached(s), v)
        if rail.crossings.on_track:
            rail.crossings.review(train)
        if now < motion.ride_ends:
            timer.set(clock, max(motion.ride_due(timer.next_mark), now + 1))
        else:  # what it has passed has ended its ride
            timer.set(clock, now)
        return
    undisturbed, stopped = now == motion.ride_ends, False
    must_ask = undisturbed and motion.asks
    s, v = motion.end_segment(now, train.formation.traction, controls.throttle)
    if timer.marks and (front := reached(s)) >= timer.next_mark:
        _pass_marks(rail, train, front, v)
    if v and not must_ask and reached(s) >= train.path.authority and train.runs_off:
        motion.put_at(train.path.authority, v)
        orders.arrive(rail, train)
        orders.leave(rail, train)
        return
    if duty.pacing and not (must_ask or (v and (undisturbed or train.waiting.refusal))):
        duty.set_pacing(None)
    if duty.caution and reached(s) >= duty.caution[0][1]:
        duty.set_caution(())
    if v == 0:
        stopped = _come_to_rest(rail, train, s)
        if not train.path.elements:
            return
        s = motion.segment[1]
        if duty.rolling and (v := _roll_in(rail, train, s)):
            _start(rail, train)
    due = None
    if rail.signs.on_way or train.signs.stop_at < inf:
        pass
    elif duty.wants_to_move:
        if controls.target is None and not duty.yard_work:
            due = _begin_ride(rail, train, s, v, must_ask)
    elif not v:
        due = NEVER
    if due is None:
        due = _begin_segment(rail, train, s, v)
    if controls.target is not None or motion.overruled:
        due = min(due, supervision.review(rail, train))
    if duty.itinerary.program.passes:
        timekeeping.mark_passing_point(rail, train, s)
        due = min(due, motion.due_at(timer.next_mark))
    if train.waiting.refusal is not None and not train.waiting.asleep:
        rail.waits.end(train)
    if v == 0:
        if motion.segment[5] > 0:
            _start(rail, train)
        else:
            due = _stand(rail, train, stopped)
    rail.fleet.note_new_segment(train)
    timer.set(clock, due)
    if rail.crossings.on_track:
        rail.crossings.review(train)
    if Attended in rail.bus.heard:
        rail.bus.notify(Attended(train))


def _begin_ride(rail: Railway, train: Train, s: float, v: float, must_ask: bool) -> int | None:
    """Ask for the track that a train needs now, and settle how it runs until it next must.

    That is for a train that is left to its program. For any other, this returns None.
    """
    path, duty, formation = train.path, train.duty, train.formation
    while duty.driving and duty.wants_to_move and not duty.yard_work:
        last = path.granted - 1
        end = path.ends[last]
        ending: Ending = "stops" if train.waiting.asleep else "asks"
        if path.elements[last].stops and duty.activity is RUNNING:
            ending = "runs_off" if train.runs_off else "stops"
        if ending != "asks" or not (must_ask or s >= end):
            profile = path.profile
            if len(profile) > 1:
                path.forget_profile(s - formation.length)
            changes, top = measured_from(profile, end), min(train.top_speed, duty.speed)
            lead = 0.0
            if sight := ending == "asks" and path.sight(path.granted):
                lead = sight.lead(formation.traction, top, changes)
                if reached(s - end) >= -lead:
                    _ask(rail, train)
                    continue
            if path.lineside and train.waiting.asleep:
                changes = advised(changes, path.lineside.caution(top, changes))
            elif duty.caution:
                changes = advised(changes, duty.caution, -end)
            if duty.practice:
                timekeeping.pace(rail, train, s, v)
                if (pacing := duty.pacing) and pacing.advice and not train.waiting.asleep:
                    changes = advised(changes, pacing.advice, pacing.stop - end + TIDY - TIDY)
                elif pacing:
                    top = min(top, pacing.speed)
            run = remembered_ride(
                formation.traction,
                top,
                duty.rate,
                changes,
                s - end + TIDY - TIDY,
                v and (v + TIDY - TIDY),
                ending,
                lead,
            )
            if run.nanoseconds > (ON_CURVE_NS if train.waiting.refusal else 0) or not run.asks:
                train.motion.follow(run, end)
                return train.motion.ride_due(train.timer.next_mark)
        _ask(rail, train)
        must_ask = False
    return None


def _begin_segment(rail: Railway, train: Train, s: float, v: float) -> int:
    """The same for any train, but only until its acceleration next changes."""
    motion, duty, controls, front = train.motion, train.duty, train.controls, reached(s)
    if v == 0 or front >= motion.envelope.zone_end:
        _look(rail, train, s, front)
    curve = v * v / 2 + motion.envelope.brake * front
    while curve >= motion.ask_curve or front >= motion.ask_at:
        _ask(rail, train)
        _look(rail, train, s, front)
    if not (v or duty.wants_to_move):
        return NEVER
    if duty.practice and duty.driving and controls.target is None:
        timekeeping.pace(rail, train, s, v)
    want, mark, traction = (
        train.wanted_speed(motion.envelope.limit),
        train.timer.next_mark,
        train.formation.traction,
    )
    return motion.plan(traction, want, mark, duty.rate, controls.easing, controls.throttle)


def _roll_in(rail: Railway, train: Train, s: float) -> float:
    """Give a train that has just entered as much as is safe of the speed that it would like."""
    motion, duty, v = train.motion, train.duty, 0.0
    while duty.wants_to_move:
        _look(rail, train, s, reached(s))
        envelope = motion.envelope
        wish = min(duty.rolling, train.wanted_speed(envelope.limit))
        if wish * wish / 2 + envelope.brake * reached(s) < motion.ask_curve:
            motion.put_at(s, v := min(wish, envelope.fastest(reached(s))))
            break
        _ask(rail, train)
    duty.note_rolled_in()
    return v


def _pass_marks(rail: Railway, train: Train, front: float, v: float) -> None:
    passed = []
    while mark := train.timer.pop_mark(front):
        _, kind, number = mark
        if kind == "release":
            rail.waits.released(number)
        elif kind == "sign":
            passed.append(number)
        elif kind == "pass":
            timekeeping.passed(rail, train, number)
        elif kind == "red_range":
            rail.interlocking.check_red_ranges(train)
    if passed:
        signs.passed(rail, train, passed, v)


def _come_to_rest(rail: Railway, train: Train, s: float) -> bool:
    """Do all that a standing train can do now. True if it has just stopped, but not to arrive."""
    motion, path, duty = train.motion, train.path, train.duty
    if stopped := motion.moving:
        motion.note_stop()
        if rail.waits.for_train:
            rail.waits.progressed(train.number)
        if -SNAP_M < s - motion.envelope.stop_at < SNAP_M:
            motion.put_at(s := motion.envelope.stop_at)
    if train.waiting.asleep:
        train.waiting.wake()
    if duty.activity is RUNNING and _at_its_stop(train, s):
        if s != (end := path.ends[path.granted - 1]):
            motion.put_at(end)
        stopped = False
        orders.arrive(rail, train)
    elif stopped and (short := supervision.stopped_short(train, s)):
        stopped = False
        orders.arrive(rail, train, short)
        placing.give_back(rail, train)
    if s > train.signs.stop_at - SNAP_M and path.elements:
        signs.stopped(rail, train)
    if not duty.driving:
        orders.proceed(rail, train)
    if path.elements:
        if train.timer.marks and (front := reached(motion.start)) >= train.timer.next_mark:
            _pass_marks(rail, train, front, 0.0)
        if rail.interlocking.settings.red_ranges:
            rail.interlocking.check_red_ranges(train)
        duty.decide(rail.clock.now, train.controls, powered=train.formation.traction.powered)
    return stopped


def _at_its_stop(train: Train, s: float) -> bool:
    path = train.path
    last = path.granted - 1
    arriving = path.elements[last].stops and train.duty.activity is RUNNING
    return arriving and s > path.ends[last] - SNAP_M


def _look(rail: Railway, train: Train, s: float, front: float) -> None:
    """Find where the train must stop or slow, and where it should ask for more track."""
    path, duty, controls, motion = train.path, train.duty, train.controls, train.motion
    last = path.granted - 1
    stop = end = path.ends[last]
    asking = duty.wants_to_move and not train.waiting.asleep
    if path.elements[last].stops and duty.activity is RUNNING:
        asking = False
        if train.runs_off:
            stop += BEYOND_BRAKING_M
            rail.fleet.mark(train, end, "exit")
    elif controls.target == 0 and not (controls.easing < inf and motion.segment[2]):
        asking = False  # one that eases to a stop may need more track on the way
    slowing: Slowing | None = None
    ask_at = inf
    if controls.auto_drive and duty.step is None:
        habits, cell = rail.scenario.auto_drive, rail.network.layout.cell
        stop = end - habits.stop_short * cell
        slowing = end - habits.caution_within * cell, habits.caution_speed
        ask_at = min(end - habits.look_ahead * cell, slowing[0], stop)
    elif duty.yard_work and isinstance(duty.yard_work, DrawingUp) and path.elements[-1].stops:
        slowing = path.ends[-1] - COUPLING_CREEP_M, WALKING_PACE_MPS
    if rail.signs.on_way or train.signs.stop_at < inf:
        signs.scan(rail, train, s)
        if train.signs.stop_at < inf:
            stop, asking = train.signs.stop_at, False
            slowing = None if ask_at < inf else slowing
    if sight := path.sight(path.granted):
        lead = sight.lead(train.traction, train.top_speed, tuple(path.profile))
        ask_at = min(ask_at, end - lead) if duty.driving else ask_at
    ask = ask_at if asking else None
    if motion.envelope.zone_end == inf and len(path.profile) == 1 and slowing is None:
        motion.move_stop(stop, ask)
    else:
        formation = train.formation
        path.forget_profile(front - formation.length)
        top = train.top_speed
        motion.look_ahead(path.profile, formation.traction, duty.rate, top, stop, slowing, ask)


def _ask(rail: Railway, train: Train) -> None:
    """Ask for the next route. A train that is refused sleeps until it is woken."""
    duty, before = train.duty, train.waiting.refusal
    at_red = before is not None and duty.halted and _stands_at_signal(train)
    caution = _left_of_caution(train) if before is not None else ()
    try:
        refusal = rail.dispatcher.request(train)
    except Unworkable as fault:
        orders.fail(rail, train, fault.message)
        return
    if refusal is not None:
        rail.waits.refuse(train, refusal)
        if duty.driving:
            orders.call_on(rail, train)
        return
    if before is not None:
        rail.waits.end(train)
        duty.set_pacing(None)
    if caution:
        duty.set_caution(caution)
    if duty.activity is not RUNNING:
        duty.note_grant()
    if duty.yard_work:
        coupling.set_joint(rail, train)
    if at_red and train.controls.auto_drive and duty.step is None:
        rail.bus.emit(HornSounded(train.id))
        delay = nanoseconds(rail.scenario.auto_drive.start_delay)
        duty.keep_standing("starting", rail.clock.now + delay)
        train.decide(rail.clock.now)


def _left_of_caution(train: Train) -> Advice:
    """How a train that has been refused would run on, if it were granted its route now."""
    path = train.path
    if (sight := path.sight(path.granted)) is None:
        return ()
    s, top = train.motion.start - path.authority, min(train.top_speed, train.duty.speed)
    left = sight.remembered(train.traction, top, tuple(path.profile), s)
    return tuple((start, end + path.authority, cap) for start, end, cap in left)


def _stands_at_signal(train: Train) -> bool:
    red = isinstance(train.waiting.refusal, SignalHeld | RedRange)
    return red or train.path.last_granted.signal != NO_SIGNAL


def _start(rail: Railway, train: Train) -> None:
    """Report that a train which was at rest is on the move."""
    duty, bus = train.duty, rail.bus
    train.motion.note_start()
    rail.dispatcher.started(train)
    owed, booked, station = duty.next_start, duty.due_out_s, duty.station
    duty.start()
    if "resume" in owed:
        bus.emit(Resumed(train.id))
    if "depart" in owed:
        delay = None if booked is None else rail.clock.now / NS - booked
        bus.emit(Departed(train.id, booked, delay, station))
    if station is not None and CallEnds in bus.heard:
        bus.notify(CallEnds(train))


def _stand(rail: Railway, train: Train, stopped: bool) -> int:
    """Report why a train stays at rest, and return when its timer falls due."""
    now, duty, motion, throttle = rail.clock.now, train.duty, train.motion, train.controls.throttle
    if duty.ready_ns > now and not stopped and type(duty.activity) is Dwelling:
        return duty.ready_ns
    if _at_its_stop(train, motion.start):
        return now
    if train.wanted_speed(train.top_speed) > 0 and (throttle is None or throttle > 0):
        if motion.start < motion.envelope.stop_at - SNAP_M and not motion.stalled:
            motion.note_stop(stalled=True)
            rail.bus.emit(Stalled(train.id, *rail.point(train)))
    refused = duty.wants_to_move and train.waiting.refusal is not None
    if (stopped or refused) and not duty.halted:
        duty.owe("resume")
        cause = rail.causes.of(train)
        blocked_by = [other.id for other in cause.blockers]
        rail.bus.emit(Halted(train.id, cause.reason, blocked_by, *rail.point(train)))
    rail.dispatcher.reconsider(train)
    if duty.ready_ns > now:
        return duty.ready_ns
    if train.waiting.refusal is not None:
        return wait_until(rail, train)
    return now if duty.activity is IDLE and duty.step is not None else NEVER


def wait_until(rail: Railway, train: Train) -> int:
    """When a train that stands refused must be attended to, even if nothing has woken it."""
    return min(rail.watch.stands(train), rail.dispatcher.looks_again_at(train))
