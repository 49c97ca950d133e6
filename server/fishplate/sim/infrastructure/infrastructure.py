"""All the fixed plant of a scenario, in one object that its worlds share."""

from functools import cache, cached_property, lru_cache, partial
from typing import Any

from fishplate.scenarios.model import Scenario
from fishplate.scenarios.presets import PRESETS
from fishplate.sim.core.naming import fresh_names
from fishplate.sim.dynamics.sight import Sight
from fishplate.sim.infrastructure.elements import Elements
from fishplate.sim.infrastructure.routes import Routes
from fishplate.sim.infrastructure.sections import Sections
from fishplate.sim.infrastructure.times import LineTimes
from fishplate.sim.infrastructure.zones import Zones
from fishplate.track import TOUCH_M, Lines, Point, Pose, reverse

_POSITIONS = ("straight", "diverging")


def position_name(leg: int) -> str:
    """What clients call a leg of a switch."""
    return _POSITIONS[leg] if leg < 2 else f"diverging{leg}"


class Infrastructure:
    """The track of a scenario, with its sections, signals and switches.

    A switch is known by its *toe*, the track end at which its legs part.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.network = scenario, scenario.network
        self.lines = Lines(self.network)
        self.sections = Sections(scenario, self.lines)
        self.signals = self.sections.signals
        rules, self.blocks = scenario.rules, 0
        if not self.sections.moving_block:
            self.blocks = PRESETS[rules.preset].warning_blocks
            """How many caution aspects its signals have."""
        lineside = self.blocks or (rules.sighting and not self.sections.moving_block)
        self.sight = Sight.unknown(rules.sighting, self.blocks) if lineside else None
        """What a driver knows who sets off, unless the cab shows all."""
        self.unusual_switches = [each for each in scenario.switches if each.leg or each.manual]
        self.red_ranges = {i: s.red_range for i, s in enumerate(scenario.signals) if s.red_range}
        """With those, how every world starts."""
        self.kept: dict[type, Any] = {}
        """What higher layers have worked out from it alone, by its type."""
        self.zones = Zones(self.network)
        self.elements = Elements(self.network, self.sections, self.zones)
        self.routes = Routes(self.network, self.sections, self.elements)
        self.line_times = lru_cache(64)(
            partial(LineTimes, self.network, scenario.router, self.zones)
        )
        """For trains of some top speed."""
        self.stop_point = lru_cache(1 << 14)(self._stop_point)
        """Where a train is said to be whose front is some way along a way, if that is on it."""
        self.switches_between = cache(self._switches_between)
        """The toe and the leg of each switch that a train passes from one way to the next."""
        self.beyond_signal = cache(self._beyond_signal)
        """Where the track begins that a signal guards."""
        self.switch_section = cache(self._switch_section)
        """The junction area that a switch is in, by its toe."""

    @staticmethod
    def of(scenario: Scenario) -> "Infrastructure":
        """A scenario's infrastructure. It is made once, and kept on the scenario."""
        kept = vars(scenario)
        if "infrastructure" not in kept:
            kept["infrastructure"] = Infrastructure(scenario)
        infrastructure: Infrastructure = kept["infrastructure"]
        return infrastructure

    @cached_property
    def switch_ids(self) -> dict[int, str]:
        """By toe. Switches that the scenario does not name are P1, P2, … in reading order."""
        named = {spec.toe: spec.id for spec in self.scenario.switches if spec.id}
        names = fresh_names("P", set(named.values()))
        switches = sorted(self.network.switches.values(), key=lambda s: (s.at[1], s.at[0], s.toe))
        return {switch.toe: named.get(switch.toe) or next(names) for switch in switches}

    @cached_property
    def toes(self) -> dict[str, int]:
        """Each switch's toe, by id."""
        return {name: toe for toe, name in self.switch_ids.items()}

    @cached_property
    def toes_in(self) -> dict[int, list[int]]:
        """The switches of each junction area that has any."""
        found: dict[int, list[int]] = {}
        for toe in self.network.switches:
            found.setdefault(self.switch_section(toe), []).append(toe)
        return found

    @cached_property
    def signal_numbers(self) -> dict[str, int]:
        """Each signal's index in ``signals``, by id."""
        return {signal.id: number for number, signal in enumerate(self.signals)}

    def before_signal(self, signal: int) -> list[int]:
        """The sections that end at a signal."""
        poses = self.signals[signal].poses
        return [s for p in poses for s in self.sections.on(p.way, p.along - 1e-3, p.along)]

    def point(self, pose: Pose) -> Point:
        """The coordinates of a pose."""
        geometry = self.network.geometry
        return geometry.point(geometry.spot(pose))

    def _beyond_signal(self, signal: int) -> list[Pose]:
        lengths, joined, found = self.network.lengths, self.network.joined, list[Pose]()
        for pose in self.signals[signal].poses:
            at_end = pose.along >= lengths[pose.way] - TOUCH_M
            found += [Pose(way, 0.0) for way in joined[pose.way]] if at_end else [pose]
        return found

    def _stop_point(self, way: int, along: float) -> Point | None:
        along -= self.network.overhang
        return self.point(Pose(way, along)) if along > TOUCH_M else None

    def _switch_section(self, toe: int) -> int:
        way = toe if self.network.overhang else self.network.switches[toe].legs[0]
        return self.sections.along[way][0]

    def _switches_between(self, before: int, after: int) -> list[tuple[int, int]]:
        joined, sides = self.network.joined, ((before, after), (reverse(after), reverse(before)))
        return [
            (reverse(way), joined[way].index(leg)) for way, leg in sides if len(joined[way]) > 1
        ]
