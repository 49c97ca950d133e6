"""The kernel's working state: what a snapshot needs besides the schema to go on bit for bit.

These are the live classes, so ``VERSION`` must rise when they, or what they mean, change.
"""

from msgspec import Struct, structs

from fishplate.sim.core.clock import Instant
from fishplate.sim.dynamics.envelope import Advice
from fishplate.sim.interlocking.refusals import AnyRefusal
from fishplate.sim.interlocking.route_setting import Recent
from fishplate.sim.operations import Railway
from fishplate.sim.train.path import TrainPath
from fishplate.sim.train.practice import Pacing
from fishplate.sim.train.timer import Timer
from fishplate.sim.train.trajectory import Trajectory

VERSION = 5


class WorkingTrain(Struct, array_like=True, gc=False):
    """The parts of a train that the schema gives only in outline, or not at all."""

    path: TrainPath
    motion: Trajectory
    timer: Timer
    waiting: tuple[AnyRefusal | None, int, bool, bool]
    sign_stop: float
    wants_to_move: bool
    sought: bool
    steps_begun: tuple[int, int]
    pacing: Pacing | None
    caution: Advice


class Working(Struct):
    """The trains are in the schema's order."""

    trains: list[WorkingTrain]
    agenda: dict[int, Instant]
    has_priorities: bool
    shared: dict[int, dict[int, float]]
    waiting: list[int]
    for_section: dict[int, list[int]]
    for_train: dict[int, list[int]]
    recently_freed: Recent


def of(rail: Railway) -> Working:
    """A railway's working state."""
    trains = [
        WorkingTrain(
            train.path,
            structs.replace(train.motion, watcher=None, past=[]),
            train.timer,
            structs.astuple(train.waiting),
            train.signs.stop_at,
            train.duty.wants_to_move,
            train.duty.sought,
            train.duty.steps_begun,
            train.duty.pacing,
            train.duty.caution,
        )
        for train in rail.fleet.by_number.values()
    ]
    waits, shared = rail.waits, rail.interlocking.locks.shared
    times = rail.interlocking.route_setting
    waiting = list(waits.trains), waits.for_section, waits.for_train
    return Working(
        trains,
        rail.clock.agenda,
        rail.fleet.has_priorities,
        shared,
        *waiting,
        times.save() if times else {},
    )
