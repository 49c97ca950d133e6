"""Parts of what ``explain`` and ``getTrain`` say, cheap enough to ask at every event."""

from fishplate.engine.engine import Engine
from fishplate.sim.queries.trains import delay


def nearest_cause(engine: Engine, name: str) -> tuple[str, str | None]:
    """Why a train stands, and the first train in its way."""
    rail, train = engine.world.rail, engine.world.train(name)
    cause = rail.causes.of(train)
    reason = "deadlock" if rail.deadlocks.includes(train) else cause.reason
    return reason, next((other.id for other in cause.blockers if other is not train), None)


def progress(engine: Engine, name: str) -> dict[str, float]:
    """Where a train is, how far and how late it has run, and on what energy, unless it is gone."""
    rail = engine.world.rail
    if (train := rail.fleet.on_track.get(name)) is None:
        return {}
    now, (x, y) = rail.clock.now, rail.point(train)
    pulled, braked = train.energy(now)
    return {
        "x": x,
        "y": y,
        "odometer": train.motion.odometer(now),
        "traction_energy": pulled,
        "braking_energy": braked,
        "delay": delay(train, now),
    }
