"""The speed limits that a script sets on edges.

The world's own limits are fixed, so a train's top speed is capped from the step in which it must
begin to brake for such an edge, until its tail has left it.
"""

from math import inf

from fishplate.client import BadArgument
from fishplate.gateway.errors import Unsupported, note
from fishplate.gateway.memory import Cap
from fishplate.gateway.source import Source
from fishplate.gateway.working.services import Services
from fishplate.gateway.world import SteppedWorld
from fishplate.protocol.limits import SPEED_MPS


class Limits:
    def __init__(self, sim: SteppedWorld, source: Source, services: Services) -> None:
        self._sim, self._source, self._services = sim, source, services
        self._limits, self._caps = sim.memory.limits, sim.memory.caps
        self._top_speeds, self._warned = sim.memory.top_speeds, False
        services.on_leave.append(lambda train, _: self._forget(train))

    def of(self, edge: str) -> float:
        """An edge's limit."""
        return self._limits.get(self._sim.edges[edge].id, self._source.limit(edge))

    def set(self, edge: str, speed: float) -> None:
        """Lower an edge's limit, or raise it again."""
        usual = self._source.limit(self._sim.edges[edge].id)
        if not 0 <= speed <= SPEED_MPS:
            raise BadArgument(f"a speed limit is from 0 to {SPEED_MPS} m/s")
        if speed > usual + 0.01:  # SUMO's files have two decimals
            raise Unsupported(f"a limit above the edge's own {usual:g} m/s is not implemented")
        self._limits.pop(edge, None)
        self._limits |= {edge: speed} if speed < usual else {}

    def top_speed(self, train: str) -> float:
        """A train's own top speed, whatever limit it is under."""
        state = self._sim.state(train)
        if state is None:
            return min(self._top_speeds.get(train, inf), self._top_of_type(train))
        top = self._caps[train].own if train in self._caps else state["max_speed"]
        return inf if top is None else top

    def _top_of_type(self, train: str) -> float:
        kind = self._source.types.get(self._services.of(train).type)
        return (kind and kind.keys.get("max_speed")) or inf

    def set_top_speed(self, train: str, speed: float) -> None:
        """``vehicle.setMaxSpeed``"""
        sim, cap = self._sim, self._caps.get(train)
        sim.row(train)
        sim.client.set_max_speed(train, speed)
        self._top_speeds[train] = speed
        if speed > (top := self._top_of_type(train)) and not self._warned:
            self._warned = True
            note(f"setMaxSpeed cannot raise {train} above the {top:g} m/s of its type")
        if cap:
            cap.own = min(speed, top)
            sim.client.set_max_speed(train, min(speed, cap.speed))
        sim.changed()

    def _forget(self, train: str) -> None:
        self._caps.pop(train, None)
        self._top_speeds.pop(train, None)

    @property
    def busy(self) -> bool:
        return bool(self._limits or self._caps)

    def before_step(self) -> None:
        sim, services = self._sim, self._services
        wanted = {train: self._binding(train) for train in sim.trains()}
        for train, steps in wanted.items():
            service, cap = services.of(train), self._caps.get(train)
            limits = (self._limits[service.edges[step]] * service.speed_factor for step in steps)
            speed = min(limits, default=None)
            if speed is None:
                if cap:
                    sim.client.set_max_speed(train, self._caps.pop(train).own)
            elif cap and cap.speed == speed:
                cap.steps = steps
            else:
                own = cap.own if cap else sim.client.get_train(train)["max_speed"]
                self._caps[train] = Cap(own, speed, steps)
                sim.client.set_max_speed(train, speed if own is None else min(own, speed))

    def after_step(self) -> None:
        pass

    def _binding(self, train: str) -> list[int]:
        """The edges of a train's route whose limits it is under, or has to brake for by now."""
        sim, services, cap = self._sim, self._services, self._caps.get(train)
        service = services.of(train)
        if service.fixed and self._limits.keys().isdisjoint(service.edges):
            return []
        row, (index, metres) = sim.row(train), services.front(train)
        speed, starts, steps = sim.field("speed")[row], services.starts(train), []
        reach = sim.field("authority")[row] + speed * sim.step_length
        first = min(services.index(train, metres - sim.field("length")[row]), index)
        for step in range(first, len(service.edges)):
            distance = starts[step] - metres
            if distance > reach and not (cap and step <= cap.steps[-1]):
                break
            limit = self._limits.get(service.edges[step])
            if limit is not None and (
                step <= index
                or (cap and step in cap.steps)
                or distance <= self._slowing_distance(train, speed, limit * service.speed_factor)
            ):
                steps.append(step)
        return steps

    def _slowing_distance(self, train: str, speed: float, limit: float) -> float:
        """How far a train runs in the next step, and then while it slows to a limit."""
        sim = self._sim
        faster = speed + max(sim.field("accel")[sim.row(train)], 0.0) * sim.step_length
        share = (faster**2 - limit**2) / speed**2 if speed and faster > limit else 0.0
        return faster * sim.step_length + share * sim.client.get_braking_distance(train)
