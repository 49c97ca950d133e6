"""Exact motion: the next segment of a train's run, and when it next needs attention.

Planning is in E = v²/2 against position, where constant acceleration is a straight line. The
braking curves back from every lower limit and from the end of authority reduce to one number for
the zone that the front is in: ``E + brake * s <= cap``.
"""

import math
from bisect import bisect_right

from fishplate.sim.clock import NEVER
from fishplate.sim.train import INF, Train, reached
from fishplate.track import TOUCH_M

Slowing = tuple[float, float]
"""A position, and the speed not to exceed from there on."""


def rebase(train: Train, now: int) -> tuple[float, float]:
    """End the current segment now, and return position and speed. A new one must follow."""
    s, v = train.state(now)
    if train.traction.forces:
        train.traction_energy, train.braking_energy = energy(train, now)
    train.segment = (now, s, v, 0.0, 0.0, v)
    return s, v


def energy(train: Train, now: int) -> tuple[float, float]:
    """The joules that traction has put in so far, and that the brakes have taken out."""
    pulled, braked = train.traction_energy, train.braking_energy
    if train.traction.forces:
        _, s0, v0, a, ramp, _ = train.segment
        s, v = train.state(now)
        in_ramp = min(ramp * (v0 + a * ramp / 2), s - s0)
        for start_v, metres in ((v0, in_ramp), (v, s - s0 - in_ramp)):
            if metres > 0 and start_v + v > 0 and train.throttle != 0:
                work = train.traction.work(start_v, v, metres, train.grade)
                pulled, braked = (pulled + work, braked) if work > 0 else (pulled, braked - work)
    return pulled, braked


def brake_rate(train: Train, grade: float, mu: float | None) -> float:
    """The deceleration that the train plans with on some track."""
    traction, asked = train.traction, train.order_rate
    rate = traction.braking(grade, mu)
    if asked is None:
        return max(rate, 1e-3)
    return max(min(rate, asked), 1e-3) if traction.forces else asked


def survey(train: Train, s: float, stop: float, slowing: Slowing | None = None) -> float:
    """Find the limit, gradient and braking curve at ``s`` for a train that must stop at ``stop``.

    Returns the curve for the stop and the slowing alone, without the speed limits ahead.
    """
    profile, front = train.profile, reached(s)
    top = min(train.traction.max_speed, train.speed_cap, train.sign_speed)
    while len(profile) > 1 and profile[1][0] <= front - train.length:
        del profile[0]
    limit, zone_end, here = top, INF, 0
    while here + 1 < len(profile) and profile[here + 1][0] <= front:
        if profile[here][1] <= limit:  # it holds until the tail has cleared it
            limit, zone_end = profile[here][1], profile[here + 1][0] + train.length
        here += 1
    _, line_speed, train.grade, train.mu = profile[here]
    if line_speed <= limit:
        limit, zone_end = line_speed, INF
    train.brake = brake = brake_rate(train, train.grade, train.mu)

    # `gained` is what braking beyond this zone adds to, or takes from, this zone's rate.
    cap = INF
    starts, rates, gained = [-INF], [brake], [0.0]
    for i in range(here + 1, len(profile)):
        start, line_speed, grade, mu = profile[i]
        zone_end = min(zone_end, start)
        at_start = rates[-1] * start + gained[-1]
        if at_start - brake * zone_end > max(limit, train.segment[2]) ** 2 / 2:
            break  # too far off to matter in this zone, as is all that follows
        cap = min(cap, at_start + line_speed * line_speed / 2)
        starts.append(start)
        rates.append(brake_rate(train, grade, mu))
        gained.append(at_start - rates[-1] * start)
    i = bisect_right(starts, stop) - 1
    end_cap = rates[i] * stop + gained[i]
    if slowing is not None:
        start, speed = slowing
        if start <= front:
            limit = min(limit, speed)
        else:
            i = bisect_right(starts, start) - 1
            end_cap = min(end_cap, rates[i] * start + gained[i] + speed * speed / 2)
            zone_end = min(zone_end, start)
    train.limit, train.zone_end, train.stop_at = limit, zone_end, stop
    train.cap = min(cap, end_cap)
    return end_cap


def stopping_point(train: Train, s: float, v: float) -> float:
    """Where the train would come to a stand if it braked now."""
    left, profile = v * v / 2, train.profile
    for i, (_, _, grade, mu) in enumerate(profile):
        end = profile[i + 1][0] if i + 1 < len(profile) else INF
        if end > s:
            rate = brake_rate(train, grade, mu)
            if left <= rate * (end - s):
                return s + left / rate
            left, s = left - rate * (end - s), end
    return s


def wanted_speed(train: Train) -> float:
    """The speed that the train is asked for, within its limit."""
    if not train.running:
        return 0.0
    want = train.usual_speed if train.target is None else train.target
    return want if want < train.limit else train.limit


def plan(train: Train, now: int, s: float, v: float) -> int:
    """Start the next segment, and return when the train next needs attention."""
    brake, traction, want = train.brake, train.traction, wanted_speed(train)
    slack = train.cap - brake * reached(s) - v * v / 2
    mark = min(train.zone_end, train.next_mark, train.ask_at) - s
    holds = True
    if v > want + 1e-6 and slack > 0:
        a = -brake if v > train.limit or train.gentle > brake else -train.gentle
        ramp, vt, holds = (want - v) / a, want, not traction.forces
    elif traction.forces or train.throttle is not None:
        most = min(train.order_rate or INF, train.gentle)
        throttle = 1.0 if train.throttle is None else train.throttle
        a, ramp, vt, holds = traction.fit(v, want, train.grade, train.mu, throttle, most, mark)
    else:
        a = min(train.order_rate or traction.accel, train.gentle) if want > v else 0.0
        ramp, vt = (want - v) / a if a else 0.0, want
    if slack <= 0 and a > -brake:
        a, ramp, vt, holds = -brake, v / brake, 0.0, False
    elif slack > 0:  # how far it runs until it meets the braking curve
        run, slack = ramp * (v + vt) / 2, slack + brake * TOUCH_M
        in_ramp = (a + brake) * run
        mark = min(
            mark, slack / (a + brake) if slack < in_ramp else run + (slack - in_ramp) / brake
        )

    if vt == 0 or not holds:
        ramp = round(ramp * 1e9) * 1e-9  # so that a timer finds the ramp over
    train.segment = (now, s, v, a, ramp, vt)
    run = ramp * (v + vt) / 2
    if mark < run - TOUCH_M:
        seconds = 2 * mark / (v + math.sqrt(max(v * v + 2 * a * mark, 0.0))) if mark > 0 else 0.0
    elif vt > 0 and holds:
        seconds = ramp + (mark - run) / vt
    elif v > 0 or vt > 0:
        seconds = ramp
    else:
        return NEVER
    return now + (round(seconds * 1e9) or 1) if seconds < 4e9 else NEVER


def retarget(train: Train, now: int, speed: float) -> int | None:
    """Ramp to a new speed without a full plan, if nothing is near that could interfere.

    Returns a time before which the train will need no attention, or None if it does need it now.
    """
    limit, brake = train.limit, train.brake
    s, v = train.state(now)
    want = speed if speed < limit else limit
    top = want if want > v else v
    room = (train.cap - top * top / 2) / brake
    if train.zone_end < room or train.next_mark < room or train.ask_at < room:
        room = min(train.zone_end, train.next_mark, train.ask_at)
    if room - s < 1e-3:
        braking_on = train.segment[3] == -brake and train.segment[5] == 0 and want >= v
        return NEVER if braking_on and train.cap - brake * s - v * v / 2 < 1e-6 else None
    a = (train.order_rate or train.traction.accel) if want > v else -brake
    train.segment = (now, s, v, a, (want - v) / a, want)
    return now + int((room - s) / (top + 1e-3) * 1e9)
