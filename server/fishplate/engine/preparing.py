"""Making a world from a scenario or a snapshot, without touching the engine that will take it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from fishplate.engine import snapshots
from fishplate.engine.handlers import Handlers
from fishplate.engine.punctuality import Arrivals
from fishplate.engine.timed_commands import DueCommand, check_commands
from fishplate.protocol.errors import BadState
from fishplate.protocol.replies import Event
from fishplate.scenarios.model import Scenario
from fishplate.sim import World


class Prepared(NamedTuple):
    """A world that is ready to take the place of an engine's."""

    world: World
    timed: list[DueCommand]
    scenario_bytes: bytes | None = None
    """Its scenario as snapshots hold it, if that has been worked out."""
    timed_done: int = 0
    events: Sequence[Event] = ()
    """Events of its present instant that are still to be reported."""
    arrivals: Arrivals | None = None
    """The timed arrivals so far, if it is not at its start."""


def started(scenario: Scenario, seed: int | None) -> Prepared:
    """A scenario's world at its start. Raises FishplateError for a wrong timed command."""
    timed = check_commands(scenario)
    world = World(scenario, seed)
    if timed or scenario.disruptions:
        from fishplate.engine.references import check_references

        check_references(scenario, timed, Handlers(world))
    return Prepared(world, timed)


def restored(
    data: bytes, known: Mapping[bytes | None, tuple[Scenario, list[DueCommand]]], seed: int | None
) -> Prepared:
    """The world in a snapshot. Raises BadState if that is damaged.

    ``known`` has scenarios that need not be decoded again, by their bytes.
    """
    snapshot = snapshots.unpack(data)
    try:
        if snapshot.scenario in known:
            scenario, timed = known[snapshot.scenario]
        else:
            scenario = msgspec.msgpack.decode(snapshot.scenario, type=Scenario)
            timed = check_commands(scenario)
        world = World.restore(scenario, snapshot.world, snapshot.version, seed)
        if not 0 <= snapshot.cues_done <= len(timed):
            raise ValueError("it counts timed commands that are not there")
    except Exception as error:  # with a good checksum, so it was made that way
        raise BadState(f"the snapshot cannot be used: {error}") from None
    return Prepared(
        world, timed, snapshot.scenario, snapshot.cues_done, snapshot.events, snapshot.arrivals
    )
