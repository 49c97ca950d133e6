"""Where a train really is, in the terms of a plan: to start one from, or to bring one up to date.

Authority that has only been granted in advance does not count.
"""

from bisect import bisect_right
from math import inf
from operator import attrgetter

from msgspec import structs

from fishplate.scenarios.programs.itinerary import Placement
from fishplate.sim.dynamics.envelope import TIDY, advised, measured_from, reached
from fishplate.sim.dynamics.ride import Ending
from fishplate.sim.dynamics.running import Pace, Run, go_on
from fishplate.sim.traffic.course import Course, rounded
from fishplate.sim.traffic.moves import Move, Node
from fishplate.sim.traffic.outlook import Outlook
from fishplate.sim.traffic.schedule import Plan, Schedule, Stage
from fishplate.sim.traffic.timing import NOTICED_S, Retiming
from fishplate.sim.train import Train
from fishplate.sim.train.activity import DrawingUp, Dwelling, Entering
from fishplate.track import TOUCH_M

EARLY_S = 30.0
"""A train that is less early than this keeps its plan. At worst it waits until it is due."""
SLIGHT_S = 120.0
"""A train that is later than this may be better off on another plan, whoever is behind it."""
WARNING_S = 900.0
"""A train that a slight delay will hold up is told so long before. That is a loop or two back."""
_start = attrgetter("start")


def position(outlook: Outlook, train: Train) -> tuple[int, Placement]:
    """The step that a train has still to do at the end of its authority, and its placement."""
    duty, now, network = train.duty, outlook.clock.now, outlook.plant.network
    program, index, last = duty.itinerary.program, duty.index, train.needed(now) - 1
    if duty.running:
        element = train.path.elements[last]
        index = program.after(element.step) if element.ends_step else element.serves(index)
    elif isinstance(duty.activity, Dwelling):
        index = program.after(index)
    placement = train.placement(network, train.path.ends[last])
    if partner := None if duty.partner is None else outlook.trains.get(duty.partner):
        wagons = partner.placement(network, partner.motion.state(now)[0])
        placement = structs.replace(placement, wagons=wagons)
    return index, rounded(placement)


def start(
    outlook: Outlook, train: Train, course: Course | None = None
) -> tuple[Node, Pace, Move | None]:
    """Where a new plan for a train starts, and how.

    For a train on the track, its first move is to hold what it holds.
    """
    activity, now, path = train.duty.activity, outlook.clock.now, train.path
    if isinstance(activity, Entering):
        course = course or _course(outlook, train)
        return course.node(0, activity.places[0], activity.places), _off_track(outlook, train), None
    index, placement = position(outlook, train)
    if course is None:
        course, index = _course_from(outlook, train, index, placement)
    pace, run = _under_way(outlook, train)
    held = path.elements[train.held_index(train.motion.state(now)[0]) : train.needed(now)]
    if held[-1].overlap is not None and not pace.s:  # it has been released
        held[-1] = structs.replace(held[-1], overlap=None)
    move = course.holding(min(index, len(course.program.steps)), placement, held)
    move.run = structs.replace(
        run, changes=pace.profile, clears=move.run.clears, lags=move.run.lags
    )
    if run.ending == "stops" and train.duty.running:
        move.rests = index
    return move.to, structs.replace(pace, profile=()), move


def is_on_time(stage: Stage, ask: float) -> bool:
    """Whether a train that first asks for a stage at some time is running as planned."""
    return stage.ask - EARLY_S <= ask <= stage.ask + NOTICED_S


def is_slightly_late(outlook: Outlook, schedule: Schedule, plan: Plan) -> bool:
    """Whether a train is so little behind its plan that it holds nobody up, and its times can stay.

    That is asked again at each junction, until it has made up the time.
    """
    if plan.disturbed or not (plan.goes_on and outlook.needed_stages(plan) == plan.next > 0):
        return False
    stage, ready = plan.stages[plan.next], outlook.ready(outlook.trains[plan.train])
    if not stage.ask - EARLY_S <= ready < stage.ask + SLIGHT_S:
        return False
    if (late := ready - stage.lock) <= 0:
        return True
    first, made = stage.first - len(stage.pace.clears), plan.reservations
    soon = made[first : bisect_right(made, ready + WARNING_S, first, key=_start)]
    return not any(schedule.close_behind(plan, soon, late + NOTICED_S))


def sync(outlook: Outlook, schedule: Schedule, retiming: Retiming, train: Train) -> None:
    """Tell a retiming where a train really is."""
    plan, ready, duty = schedule.plan(train.number), outlook.ready(train), train.duty
    schedule.rewind(plan, outlook.needed_stages(plan))
    at, now = plan.next, outlook.now
    retiming.touch(plan, at)
    if not at:
        retiming.asks(plan, 0, _off_track(outlook, train), ready)
        return
    done, (pace, run) = plan.stages[at - 1], _under_way(outlook, train)
    clears = _still_held(plan, reached(pace.s))
    gone = first = done.first + len(done.move.sections) - len(clears)
    lags = outlook.plant.sections.lags
    own = lags(r.section for r in plan.reservations[first : first + len(clears)])
    passage = go_on(structs.replace(pace, clears=clears, lags=own), run)
    waits, rests = done.move.waits, done.move.rests if duty.running else None
    if duty.running:
        plan.stages[at - 1] = structs.replace(done, arrival=ready + passage.seconds)
    elif duty.step and duty.step.do == "couple":
        waits = tuple(index for index in waits if index > duty.index)
    else:
        begun = isinstance(duty.activity, Dwelling)
        waits = waits[waits.index(duty.index) + begun :] if duty.index in waits else ()
    while gone and plan.reservations[gone - 1].end > now:
        gone -= 1
    ends = [min(r.end, now + sum(lags([r.section]))) for r in plan.reservations[gone:first]]
    ends += [ready + seconds for seconds in passage.cleared]
    retiming.release(plan, plan.reservations[gone : gone + len(ends)], ends)
    ask = outlook.after_waits(train.number, waits, rests, ready + passage.seconds)
    retiming.asks(plan, at, passage.pace, ask)


def _course(outlook: Outlook, train: Train, steps: int | None = None) -> Course:
    gates = outlook.precedences.gates(train.number)
    return outlook.courses.of(train.duty.itinerary, train.traction.max_speed, gates, steps)


def _course_from(
    outlook: Outlook, train: Train, index: int, placement: Placement
) -> tuple[Course, int]:
    """A train's course. If the rest of its program is unknown or cannot be run, it ends sooner."""
    duty, course = train.duty, _course(outlook, train)
    steps, joining = duty.itinerary.program.steps, isinstance(duty.yard_work, DrawingUp)
    if not joining and course.works(index, placement):
        return course, index
    arrives = duty.running and train.path.elements[train.needed(outlook.clock.now) - 1].stops
    moving = (i for i in range(index, len(steps)) if steps[i].do in ("drive", "recouple", "couple"))
    for end in (index,) if joining and arrives else (next(moving, len(steps)) + 1, index):
        course = _course(outlook, train, end)
        if course.works(index, placement):
            break
    return course, index


def _off_track(outlook: Outlook, train: Train) -> Pace:
    top = min(train.top_speed or inf, train.controls.target or inf)
    duty = train.duty
    rolls = duty.rolling and duty.step is not None and duty.step.do in ("via", "drive")
    return Pace(
        train.traction,
        top,
        (),
        (),
        rolling=duty.rolling if rolls else 0.0,
        sight=outlook.plant.sight,
    )


def _under_way(outlook: Outlook, train: Train) -> tuple[Pace, Run]:
    """A train as it is, but for what it holds, and a run of no more authority than it has."""
    path, duty, now = train.path, train.duty, outlook.clock.now
    last, (s, v) = train.needed(now) - 1, train.motion.state(now)
    end, profile = path.ends[last], path.profile
    within = profile[:1] + [change for change in profile[1:] if change[0] < end - TOUCH_M]
    changes, sight = measured_from(within, end), path.sight(last + 1)
    if duty.caution:  # it may reach beyond an authority that has been cut back
        changes = tuple(change for change in advised(changes, duty.caution, -end) if change[0] < 0)
    stands = outlook.is_held(train) or duty.ready_ns > now  # and will choose its speed afresh
    pace = structs.replace(
        _off_track(outlook, train),
        profile=changes,
        rate=duty.rate,
        sight=sight and (sight.refused() if train.waiting.refusal else sight),
        cruise=duty.pacing.speed if duty.pacing and duty.driving and not stands else None,
        s=s - end + TIDY - TIDY if s < end - TOUCH_M else 0.0,
        v=0.0 if stands else v + TIDY - TIDY,
    )
    if not duty.driving:
        return pace, Run()
    ending: Ending = "asks"
    if duty.running and path.elements[last].stops:
        ending = "runs_off" if train.runs_off else "stops"
    return pace, Run(ending=ending, speed=duty.speed, rate=duty.rate)


def _still_held(plan: Plan, s: float) -> tuple[float, ...]:
    """Where a train at ``s`` will clear each reservation that it was granted and still holds."""
    clears: list[float] = []
    start = 0.0
    for index in range(plan.next - 1, -1, -1):
        move = plan.stages[index].move
        start -= move.run.length
        held = [start + at + TIDY - TIDY for at in move.run.clears if start + at > s]
        clears[:0] = held
        if move.kind != "route" or len(held) < len(move.sections):
            break
    return tuple(clears)
