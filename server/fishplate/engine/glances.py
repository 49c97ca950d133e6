"""Parts of what ``explain`` and ``getTrain`` say, cheap enough to ask at every event."""

from collections.abc import Callable

from fishplate.engine.engine import Engine
from fishplate.sim.core.events import DeadlockCleared, Deadlocked
from fishplate.sim.operations.notices import AboutToLeave, Attended
from fishplate.sim.queries.trains import delay


def on_each_change(engine: Engine, look: Callable[[str | None], None]) -> None:
    """Have a function called whenever a train has been brought up to date, with its id.

    It is also called, with None, before a train leaves and as a deadlock begins or ends. So it
    comes at the time of each event that leaves a train on the track.
    """
    bus = engine.world.rail.bus
    bus.subscribe(Attended, lambda notice: look(notice.train.id))
    for kind in AboutToLeave, Deadlocked, DeadlockCleared:
        bus.subscribe(kind, lambda _: look(None))


def nearest_cause(engine: Engine, name: str) -> tuple[str, str | None]:
    """Why a train stands, and the first train in its way. Of one that is gone it says nothing."""
    rail = engine.world.rail
    if (train := rail.fleet.on_track.get(name)) is None:
        return "", None
    cause = rail.causes.of(train)
    reason = (
        "deadlock" if rail.deadlocks.cycles and rail.deadlocks.includes(train) else cause.reason
    )
    for other in cause.blockers:
        if other is not train:
            return reason, other.id
    return reason, None


def progress(engine: Engine, name: str) -> tuple[float, float, float] | None:
    """How far a train has run, and the joules of its traction and braking, unless it is gone."""
    rail = engine.world.rail
    if (train := rail.fleet.on_track.get(name)) is None:
        return None
    return train.motion.odometer(now := rail.clock.now), *train.energy(now)


def position(engine: Engine, name: str) -> tuple[float, float] | tuple[None, None]:
    """Where a train is, unless it is gone."""
    train = (rail := engine.world.rail).fleet.on_track.get(name)
    return (None, None) if train is None else rail.point(train)


def lateness(engine: Engine, name: str) -> float:
    """How late a train that is on the track is."""
    return delay(engine.world.train(name), engine.world.now)
