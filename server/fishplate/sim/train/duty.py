"""A train's program, and how far it has got with it."""

from math import inf

from msgspec import Struct, structs

from fishplate.scenarios.programs.itinerary import Itinerary
from fishplate.scenarios.programs.steps import Step
from fishplate.sim.core.clock import nanoseconds
from fishplate.sim.dynamics.envelope import Advice
from fishplate.sim.train.activity import (
    IDLE,
    RUNNING,
    STARTING,
    Activity,
    Dwelling,
    Entering,
    Failed,
    Hold,
    Shunting,
    YardWork,
)
from fishplate.sim.train.controls import Controls
from fishplate.sim.train.practice import Pacing, Practice, Stand


class Duty(Struct, gc=False):
    """The work of one train."""

    itinerary: Itinerary
    activity: Activity = IDLE
    index: int = 0
    """The step of the program that it is at."""
    shift_s: float = 0.0
    """How much later than written its program's times are, as a member of a flow."""
    station: str | None = None
    """The station that it is calling at."""
    hold: Hold | None = None
    yard_work: YardWork | None = None
    sought: bool = False
    """Whether it has ever been another train's partner. If not, nobody needs to be looked for."""
    draws: int = 0
    """How many random times it has drawn."""
    delay_s: float = 0.0
    """How late it was at its last timed stop."""
    due_out_s: float | None = None
    """When its program has it depart, if that is stated."""
    next_start: tuple[str, ...] = ("depart",)
    """The events to report when it next starts to move: ``resume``, ``depart``, both or none."""
    wants_to_move: bool = False
    speed: float = 0.0
    """The speed that its order, or auto-drive, asks for."""
    rate: float | None = None
    """The acceleration and braking that its order asks for."""
    steps_begun: tuple[int, int] = (0, 0)
    """The last time at which it began steps, and how many."""
    ready_ns: int = 0
    """The time before which it will not move, for a dwell or a hold."""
    booked_ns: int = 0
    """When it was booked to enter, or came into being."""
    name: str | None = None
    """What people call it, if not by its id."""
    practice: Practice | None = None
    stand: Stand | None = None
    """The stop that it is making, if it has a ``practice``."""
    pacing: Pacing | None = None
    caution: Advice = ()
    """How it runs until the next signal is in sight, if it has passed one at caution."""
    rolling: float = 0.0
    """The speed at which it would like to enter, until it has."""
    step: Step | None = None
    """The step that it is at, unless it has no program or has finished it."""
    driving: bool = False
    """Whether it is on its way to a stop of its program."""

    def __post_init__(self) -> None:
        steps = self.itinerary.program.steps
        self.step = steps[self.index] if self.index < len(steps) else None
        self.become(self.activity)

    @property
    def at_short_notice(self) -> bool:
        """Whether the train has yet to enter, and the dispatcher is not to hear of it early."""
        return isinstance(self.activity, Entering) and self.activity.short_notice

    def is_broken(self, now: int) -> bool:
        """Whether a breakdown holds it."""
        return (
            self.hold is not None and self.hold.reason == "breakdown" and self.hold.until_ns > now
        )

    @property
    def running(self) -> bool:
        """Whether it has also been granted track for that."""
        return self.activity is RUNNING

    @property
    def failed(self) -> bool:
        """Whether its program cannot go on."""
        return isinstance(self.activity, Failed)

    @property
    def shunting(self) -> bool:
        """Whether it is the locomotive of a shunt."""
        return isinstance(self.yard_work, Shunting)

    @property
    def partner(self) -> int | None:
        """The number of the train that it is to couple to."""
        return self.yard_work.partner if self.yard_work else None

    @property
    def halted(self) -> bool:
        """Whether it has been reported as halted, and has not resumed."""
        return "resume" in self.next_start

    def decide(self, now: int, controls: Controls, *, powered: bool) -> None:
        """Work out whether the driver wants to move."""
        if now < self.ready_ns or not powered:
            self.wants_to_move = False
        elif self.driving:
            self.wants_to_move = True
        elif self.step is not None or self.failed:
            self.wants_to_move = False
        else:
            self.wants_to_move = controls.auto_drive or controls.target is not None
            self.speed = inf if controls.auto_drive else 0.0

    # The program

    def assign(self, itinerary: Itinerary) -> None:
        """Start another program."""
        self.itinerary, self.yard_work = itinerary, None
        self.go_to(0)
        if not isinstance(self.activity, Entering):
            self.become(IDLE)

    def amend(self, itinerary: Itinerary) -> None:
        """Go on with another program, whose first step is the one that it is at."""
        self.itinerary = itinerary
        self.go_to(0)

    def unshift(self) -> None:
        """Take the program's times as they are written."""
        self.shift_s = 0.0

    def count_step(self, now: int) -> int:
        """Note that a step begins, and return how many others have begun at this time."""
        began, count = self.steps_begun
        self.steps_begun = now, count + 1 if began == now else 0
        return self.steps_begun[1]

    def go_to(self, index: int) -> None:
        """Be at a step. A drive goes on from there, but needs track of its own."""
        steps = self.itinerary.program.steps
        self.index, self.step = index, steps[index] if index < len(steps) else None
        if self.activity is RUNNING:
            self.activity = STARTING

    def finish_step(self, index: int) -> None:
        """Be idle, at the step that follows one."""
        program = self.itinerary.program
        steps, index = program.steps, index + 1
        if index == len(steps) and program.repeat_from is not None:
            index = program.repeat_from
        self.index, self.step = index, steps[index] if index < len(steps) else None
        self.activity, self.driving, self.ready_ns = (
            IDLE,
            False,
            self.hold.until_ns if self.hold else 0,
        )

    def become(self, activity: Activity) -> None:
        """Be doing something else."""
        self.activity, held = activity, self.hold.until_ns if self.hold else 0
        self.driving = activity is RUNNING or activity is STARTING
        self.ready_ns = (
            activity.until_ns if type(activity) is Dwelling and activity.until_ns > held else held
        )

    def begin_drive(self, speed: float) -> None:
        """Set off for the next stop, at no more than some speed."""
        self.speed, self.driving = speed, True
        if self.activity is not RUNNING:
            self.activity = STARTING

    def note_passed(self, index: int) -> None:
        """Be on the drive that follows the passing point of a step."""
        if index >= self.index:
            self.index, self.step = index + 1, self.itinerary.program.steps[index + 1]
            self.take_name()

    def take_name(self) -> None:
        """Be called what its present order says, if anything."""
        self.name = getattr(self.step and self.step.order, "name", None) or self.name

    def set_pacing(self, pacing: Pacing | None) -> None:
        """Say how it keeps time, or with None have that worked out again."""
        self.pacing = pacing

    def set_caution(self, caution: Advice) -> None:
        """Remember a caution, by positions on the train's path, or forget it."""
        self.caution = caution

    def note_rolled_in(self) -> None:
        """Note that it has entered at whatever speed it could."""
        self.rolling = 0.0

    def note_grant(self) -> None:
        """Note that the train has been granted more track."""
        if self.activity is STARTING:
            self.activity = RUNNING

    def set_rate(self, rate: float | None) -> None:
        """Accelerate and brake at some rate, or with None as the train can."""
        self.rate = rate

    def fail(self, reason: str) -> None:
        """Stop the program."""
        self.become(Failed(reason))
        self.wants_to_move = False

    def retry(self) -> None:
        """Try again the step that has failed, if one has."""
        if isinstance(self.activity, Failed):
            self.activity = IDLE

    def next_draw(self) -> int:
        """The number of its next random draw."""
        self.draws += 1
        return self.draws - 1

    # Stops

    def call_at(self, station: str | None) -> None:
        """Stand at a station's platform, or with None at none."""
        self.station = station

    def note_delay(self, seconds: float) -> None:
        """Record how late it has arrived."""
        self.delay_s = seconds

    def book_departure(self, time_s: float | None) -> None:
        """Record when it should next depart."""
        self.due_out_s = time_s

    def begin_stand(self, now: int) -> None:
        """Note that a train with a ``practice`` has come to a stop, or has entered."""
        if practice := self.practice:
            calls = self.station is not None
            least = now + nanoseconds(practice.min_dwell * calls)
            self.stand = Stand(now, least, calls and practice.dwell_delay is not None)

    def note_turn(self) -> None:
        """Note that the train changes ends during its stop."""
        if self.stand and self.practice:
            least = self.stand.since_ns + nanoseconds(self.practice.turnaround)
            self.stand = structs.replace(self.stand, least_ns=max(least, self.stand.least_ns))

    def note_overstay(self) -> None:
        """Note that it has drawn its extra dwell."""
        self.stand = self.stand and structs.replace(self.stand, overstays=False)

    def keep_standing(self, reason: str, until_ns: int, cause: str | None = None) -> None:
        """Stand until some time at least. The hold that lasts longest gives the reason."""
        self.ready_ns = max(until_ns, self.ready_ns)
        if self.hold is None or until_ns > self.hold.until_ns:
            self.hold = Hold(reason, until_ns, cause)

    def lift_hold(self, reason: str) -> bool:
        """End the hold, if it has some reason, and say whether it had."""
        if lifted := self.hold is not None and self.hold.reason == reason:
            self.hold = None
            self.become(self.activity)
        return lifted

    def owe(self, event: str) -> None:
        """Report ``resume`` or ``depart`` when the train next starts."""
        if event not in self.next_start:
            self.next_start += (event,)

    def start(self) -> None:
        """Note that the train has started to move, and owes no event."""
        if "depart" in self.next_start:
            self.due_out_s = None
        self.stand = None
        self.next_start, self.hold, self.ready_ns, self.station = (), None, 0, None

    # Yard work

    def set_yard_work(self, work: YardWork | None) -> None:
        """Begin, or with None end, a move that another train is part of."""
        self.yard_work = work

    def note_sought(self) -> None:
        """Record that another train is to couple to this one."""
        self.sought = True
