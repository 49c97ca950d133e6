"""TraCI's traffic lights, which are rail signals, and their constraints."""

from collections.abc import Iterable

from fishplate.client import BadArgument
from fishplate.gateway import wire
from fishplate.gateway.domains.domain import Action, Domain, Getter
from fishplate.gateway.errors import Unsupported
from fishplate.gateway.source import Constraint
from fishplate.gateway.working.constraints import BIDI_PREDECESSOR, PREDECESSOR
from fishplate.gateway.working.railway import Railway
from fishplate.gateway.working.swapping import Swapping


class Signals:
    def __init__(self, rail: Railway) -> None:
        self._rail, self._lights, self._constraints = rail, rail.lights, rail.constraints
        self._parameters = rail.sim.memory.signal_parameters

    def domain(self) -> Domain:
        lights = self._lights
        getters: dict[int, Getter] = {
            0x20: self._letters,  # getRedYellowGreenState
            0x29: lambda signal: wire.string(lights.program(signal)),  # getProgram
            0x26: self._lanes,  # getControlledLanes
            0x27: self._links,  # getControlledLinks
        }
        setters: dict[int, Action] = {
            0x20: ("s", lights.set_letters),  # setRedYellowGreenState
            0x23: ("s", lights.set_program),  # setProgram
            0x7E: ("ss", self._set_parameter),  # setParameter
            0x37: ("sssii", self._add),  # addConstraint
            0x35: ("sss", self._deactivate),  # removeConstraints
            0x36: ("s", self._update),  # updateConstraints
        }
        queries: dict[int, Action] = {
            0x7E: ("s", self._parameter),  # getParameter
            0x25: ("i", self._blocking),  # getBlockingVehicles
            0x30: ("i", lambda signal, index: self._rivals(signal, index, False)),
            0x31: ("i", lambda signal, index: self._rivals(signal, index, True)),
            0x2F: ("s", self._at),  # getConstraints
            0x34: ("s", self._by_foe),  # getConstraintsByFoe
            0x32: ("sss", self._swap),  # swapConstraints
        }
        return Domain("traffic light", lights.ids, getters, setters, queries)

    def _letters(self, signal: str) -> bytes:
        indices = range(len(self._lights.links(signal)))
        return wire.string("".join(self._lights.letter(signal, index) for index in indices))

    def _lanes(self, signal: str) -> bytes:
        return wire.strings([f"{link.edge}_0" for link in self._lights.rail_links(signal)])

    def _links(self, signal: str) -> bytes:
        links = self._lights.rail_links(signal)
        lanes = ([f"{link.edge}_0", f"{link.onward}_0", link.inner_lane] for link in links)
        return wire.records([(wire.integer(1), wire.strings(each)) for each in lanes])

    def _parameter(self, signal: str, key: str) -> bytes:
        self._lights.links(signal)
        return wire.string(self._parameters.get(signal, {}).get(key, ""))

    def _set_parameter(self, signal: str, key: str, value: str) -> None:
        self._lights.links(signal)
        if key == "moving-block" and value.lower() not in ("false", "0"):
            raise Unsupported("moving block at single signals is not implemented")
        self._parameters.setdefault(signal, {})[key] = value

    def _blocking(self, signal: str, index: int) -> bytes:
        return wire.strings(self._rail.blocks.blocking(self._lights.link(signal, index)))

    def _rivals(self, signal: str, index: int, first: bool) -> bytes:
        """``getRivalVehicles``, or with ``first`` ``getPriorityVehicles``."""
        link = self._lights.link(signal, index)
        return wire.strings(self._lights.rivals(link, first=first))

    # Constraints

    def _matching(self, signal: str, trip: str, foe_signal: str, foe: str) -> list[Constraint]:
        """In SUMO's order. An empty id matches any."""
        found = [
            each
            for each in self._constraints.all
            if signal in ("", each.signal)
            and trip in ("", each.trip)
            and foe_signal in ("", each.foe_signal)
            and foe in ("", each.foe)
        ]
        return sorted(found, key=lambda each: (each.signal, each.trip))

    def _at(self, signal: str, trip: str) -> bytes:
        self._lights.rail_links(signal)
        return self._encoded(self._matching(signal, trip, "", ""))

    def _by_foe(self, foe_signal: str, foe: str) -> bytes:
        return self._encoded(self._matching("", "", foe_signal, foe) if foe_signal else ())

    def _add(
        self, signal: str, trip: str, foe_signal: str, foe: str, kind: int, limit: int
    ) -> None:
        self._lights.rail_links(signal)
        self._lights.rail_links(foe_signal)
        if not PREDECESSOR <= kind <= BIDI_PREDECESSOR:
            raise BadArgument(f"the type of a constraint is from 0 to {BIDI_PREDECESSOR}")
        self._constraints.add(Constraint(signal, trip, foe_signal, foe, kind, limit, True, {}, 0))

    def _deactivate(self, signal: str, trip: str, foe_signal: str, foe: str) -> None:
        for each in self._matching(signal, trip, foe_signal, foe):
            self._constraints.deactivate(each)

    def _update(self, train: str, trip: str) -> None:
        """Remove the constraints on a trip, and by it, at signals that it no longer passes."""
        book = self._constraints
        trip = trip or self._rail.services.trip(train)
        for each in [each for each in book.all if book.must_wait(each)]:
            signal = {each.foe: each.foe_signal, each.trip: each.signal}.get(trip)
            if signal and not book.approach(train, trip, signal):
                book.remove(each)

    def _swap(self, signal: str, trip: str, foe_signal: str, foe: str) -> bytes:
        self._lights.rail_links(signal)
        self._lights.rail_links(foe_signal)
        found = self._matching(signal, trip, foe_signal, foe) if trip and foe else []
        if not found:
            raise BadArgument(
                f"Rail signal '{signal}' does not have a constraint for tripId '{trip}' "
                f"with foeSignal '{foe_signal}' and foeId '{foe}'"
            )
        return self._encoded(Swapping(self._constraints, self._rail.services).swap(found[0]))

    def _encoded(self, constraints: Iterable[Constraint]) -> bytes:
        return wire.records(
            [
                (
                    *map(wire.string, (each.signal, each.trip, each.foe, each.foe_signal)),
                    *map(wire.integer, (each.limit, each.kind)),
                    *map(wire.byte, (self._constraints.must_wait(each), each.active)),
                    wire.strings(
                        [word for pair in sorted(each.parameters.items()) for word in pair]
                    ),
                )
                for each in constraints
            ]
        )
