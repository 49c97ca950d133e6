"""A train: its parts, and the questions that need more than one of them."""

from bisect import bisect_right
from math import inf

from msgspec import Struct, field

from fishplate.scenarios.model import Drive
from fishplate.scenarios.programs.itinerary import Placement
from fishplate.sim.dynamics.envelope import Envelope, envelope_at, reached, stopping_point
from fishplate.sim.dynamics.ride import BEYOND_BRAKING_M
from fishplate.sim.dynamics.traction import Traction
from fishplate.sim.train.controls import Controls
from fishplate.sim.train.duty import Duty
from fishplate.sim.train.formation import Formation
from fishplate.sim.train.path import TrainPath
from fishplate.sim.train.signs import SignsRead
from fishplate.sim.train.timer import Timer
from fishplate.sim.train.trajectory import Trajectory
from fishplate.sim.train.waiting import Waiting
from fishplate.track import Network, Point


class Train(Struct, eq=False):
    """The one kind of train: programmed, driven by hand, automatic, or just standing wagons.

    ``s`` is the position of its front along its own path.
    """

    number: int
    id: str
    formation: Formation
    duty: Duty
    controls: Controls
    timer: Timer
    member: str = ""
    """What its id has been given as one of a flow, such as ``.3``. Its parts' ids get it too."""
    split_off: bool = False
    """Whether it began as part of another train."""
    splits: int = 0
    """How many unnamed parts have been decoupled from it."""
    path: TrainPath = field(default_factory=TrainPath)
    motion: Trajectory = field(default_factory=Trajectory)
    waiting: Waiting = field(default_factory=Waiting)
    signs: SignsRead = field(default_factory=SignsRead)

    @property
    def traction(self) -> Traction:
        """What it can pull and brake."""
        return self.formation.traction

    @property
    def length(self) -> float:
        """In metres."""
        return self.formation.length

    @property
    def on_track(self) -> bool:
        """Whether it has entered, and has not left."""
        return bool(self.path.elements)

    @property
    def parked(self) -> bool:
        """Whether it has no wish to move, now or later."""
        duty = self.duty
        return duty.failed or (duty.step is None and not duty.wants_to_move)

    @property
    def runs_off(self) -> bool:
        """Whether it will leave the network at the end of its authority without stopping."""
        last = self.path.last_granted
        if not (last.stops and self.duty.running):
            return False
        order = self.duty.itinerary.program.steps[last.step].order
        return isinstance(order, Drive) and not order.stop

    @property
    def top_speed(self) -> float:
        """The speed that it never exceeds, whatever the line allows."""
        own = self.formation.traction.max_speed
        return min(own, self.controls.speed_cap, self.signs.speed_limit)

    def wanted_speed(self, limit: float) -> float:
        """The speed that it is asked for, within a limit."""
        if not self.duty.wants_to_move:
            return 0.0
        target = self.controls.target
        want, pacing = self.duty.speed if target is None else target, self.duty.pacing
        if pacing and target is None and pacing.speed < want:
            want = pacing.speed
        return want if want < limit else limit

    def reform(self, formation: Formation) -> None:
        """Consist of other vehicles, or of the same in another order."""
        self.formation = formation

    def name_part(self) -> str:
        """The id for the next unnamed part that is decoupled from it."""
        self.splits += 1
        return f"{self.id}/{self.splits}"

    def decide(self, now: int) -> None:
        """Work out whether its driver wants to move."""
        self.duty.decide(now, self.controls, powered=self.formation.traction.powered)

    def end_segment(self, now: int) -> tuple[float, float]:
        """End its present segment, and return its position and speed. A new one must follow."""
        return self.motion.end_segment(now, self.formation.traction, self.controls.throttle)

    def energy(self, now: int) -> tuple[float, float]:
        """The joules that traction has put in, and that the brakes have taken out."""
        return self.motion.energy(now, self.formation.traction, self.controls.throttle)

    def stopping_point(self, now: int) -> float:
        """The position at which it would come to a stand if it braked now."""
        s, v = self.motion.state(now)
        return stopping_point(self.path.profile, s, v, self.formation.traction, self.duty.rate)

    def envelope(self, now: int) -> Envelope:
        """The bounds on its speed. On a ride they are not kept up, so they are worked out."""
        if self.motion.envelope.zone_end > -inf:
            return self.motion.envelope
        (s, v), stop = self.motion.state(now), self.path.authority
        stop += BEYOND_BRAKING_M if self.runs_off else 0.0
        return envelope_at(
            self.path.profile, s, v, self.traction, self.duty.rate, self.top_speed, stop
        )

    def needed(self, now: int) -> int:
        """How many elements it would have asked for by now.

        That is the authority which clients see. Any more has only been granted in advance.
        """
        path = self.path
        if path.asked == path.granted:
            return path.granted
        count = bisect_right(path.ends, reached(self.stopping_point(now)), path.asked - 1) + 1
        while count < path.granted and (
            not path.elements[count - 1].may_wait or (path.lineside and self._sights(count, now))
        ):
            count += 1
        return min(count, path.granted)

    def _sights(self, count: int, now: int) -> bool:
        """Whether it is in sight of the first signal that warns of the end of some elements."""
        sight, s = self.path.sight(count), self.motion.state(now)[0]
        assert sight is not None
        return reached(s - self.path.ends[count - 1]) >= sight.signals[0] - sight.sighting

    def authority(self, now: int) -> float:
        """The position at which the authority that it has ``needed`` ends."""
        return self.path.ends[self.needed(now) - 1]

    def tail_index(self, s: float) -> int:
        """The element that its tail is in, with its front at ``s``."""
        return self.path.index_after(s - self.formation.length)

    def held_index(self, s: float) -> int:
        """The first element that it holds. With overlaps, that may be behind its tail."""
        return self.path.held_from(s - self.formation.length)

    def footprint(self, index: int) -> list[int]:
        """The sections that it covers with its front at the end of an element."""
        path = self.path
        return [e.section for e in path.elements[self.tail_index(path.ends[index]) : index + 1]]

    def point(self, network: Network, s: float) -> Point:
        """Where it is said to be, with its front at ``s``."""
        geometry = network.geometry
        return geometry.point(geometry.spot(self.path.pose(s - network.overhang)))

    def placement(self, network: Network, s: float) -> Placement:
        """How it stands with its front at ``s``."""
        body = self.path.body(network, s, self.formation.length)
        return Placement(body, self.formation.traction.vehicles)
