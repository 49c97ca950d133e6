"""What a scenario asked for and did not happen. Everything that runs a scenario reports this."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from fishplate.engine.engine import Engine
from fishplate.engine.running import Ending, stuck_trains, unfinished
from fishplate.protocol.replies import Event
from fishplate.protocol.text import clock_text
from fishplate.sim.core.clock import NS

Kind = Literal[
    "deadlock",
    "stuck",
    "cut_off",
    "order_failed",
    "command_failed",
    "command_not_run",
    "disruption_not_begun",
    "stranded",
]


class Shortfall(NamedTuple):
    """One thing that did not happen."""

    kind: Kind
    time: float
    """When it failed, or else the end of the run."""
    trains: list[str]
    message: str
    details: Mapping[str, Any] = {}
    """The event that told of a failure, or for a stuck train what ``explain`` says."""

    def plain(self) -> dict[str, Any]:
        """As ``--json`` prints it."""
        return {
            "kind": self.kind,
            "time": self.time,
            "trains": self.trains,
            "message": self.message,
        }


def shortfalls(engine: Engine, ended: Ending) -> list[Shortfall]:
    """All that has gone wrong in a run that ``ended`` so, the trains that stand first."""
    now, stuck = engine.world.time, stuck_trains(engine)
    cycles = engine.handlers.get_frame(["deadlocks"], packed=False, region=None)["deadlocks"]
    found = [
        Shortfall("deadlock", now, list(cycle), engine.handlers.explain(cycle[0])["message"])
        for cycle in cycles
    ]
    told = {(event.get("train"), event["kind"]) for event in engine.failures}
    found += [
        Shortfall("stuck", now, [train], why["message"], {"train": train, **why})
        for train, why in stuck.items()
        if why["reason"] != "deadlock" and (train, why["reason"]) not in told
    ]
    found += map(_failure, engine.failures)
    if ended == "time_limit" and engine.world.last_departure is not None:
        found += (each for each in _cut_off(engine) if each.trains[0] not in stuck)
    if ended != "recording":  # a recording ends where its client chose to stop
        found += _still_to_come(engine)
    if engine.scenario.persons and (count := engine.summary()["people"]["stranded"]):
        people = "1 person has" if count == 1 else f"{count:,.0f} people have"
        found.append(Shortfall("stranded", now, [], f"{people} no way to go on"))
    return found


def _failure(event: Event) -> Shortfall:
    at = clock_text(event["time"])
    if event["kind"] == "order_failed":
        message = f"{event['train']} could not carry out an order at {at}: {event['reason']}"
        return Shortfall("order_failed", event["time"], [event["train"]], message, event)
    message = f"{event['command']} was refused at {at} ({event['code']}): {event['message']}"
    return Shortfall("command_failed", event["time"], [], message, event)


def _still_to_come(engine: Engine) -> Iterator[Shortfall]:
    """The timed commands and the disruptions whose time has not been reached."""
    now = engine.world.time
    for due, command, *_ in engine.commands_to_come:
        message = f"{command.name}, timed for {clock_text(due / NS)}, has not run"
        yield Shortfall("command_not_run", now, [], message)
    for disruption in (each.disruption for each in engine.world.rail.disruptions.pending.values()):
        if disruption.start is not None and disruption.start > now:
            at = clock_text(disruption.start)
            message = f"disruption {disruption.id}, timed for {at}, has not begun"
            yield Shortfall("disruption_not_begun", now, [], message)


def _cut_off(engine: Engine) -> Iterator[Shortfall]:
    """The trains whose programs would have come to an end, had the run gone on."""
    for train, _ in unfinished(engine):
        message = f"{train} has not finished its program: give the scenario a later `until`"
        yield Shortfall("cut_off", engine.world.time, [train], message)
