"""The track and what stands beside it, as clients see and name it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from fishplate.sim.core.errors import Refused, unknown
from fishplate.sim.infrastructure import position_name
from fishplate.sim.interlocking.aspects import aspect
from fishplate.sim.interlocking.crossings import Crossing
from fishplate.sim.operations import Railway
from fishplate.sim.queries.trains import compass
from fishplate.track import Point, Pose, Spot, is_backward, reverse

SIGNAL_REACH_M = 60.0
"""Off drawings, how near a place must be to name a signal."""


class Lineside:
    """Switches, signals and signs by id, and their states."""

    def __init__(self, rail: Railway) -> None:
        self._rail = rail

    @cached_property
    def signal_points(self) -> list[Point]:
        """Where each signal is drawn."""
        return [self._point(signal.poses[0]) for signal in self._rail.infrastructure.signals]

    def toe(self, name: str) -> int:
        """The switch with an id."""
        if name not in self._rail.infrastructure.toes:
            raise unknown("switch", name, self._rail.infrastructure.toes)
        return self._rail.infrastructure.toes[name]

    def signal(self, name: str) -> int:
        """The signal with an id."""
        if name not in self._rail.infrastructure.signal_numbers:
            raise unknown("signal", name, self._rail.infrastructure.signal_numbers)
        return self._rail.infrastructure.signal_numbers[name]

    def signal_at(self, spot: Spot, where: str) -> int:
        """The signal nearest to a spot. Of two that are as near, a placed one comes first."""
        geometry, network = self._rail.network.geometry, self._rail.network
        point = geometry.point(spot)
        near = (
            (round(geometry.distance(point, at), 3), i) for i, at in enumerate(self.signal_points)
        )
        distance, signal = min(near, default=(float("inf"), -1))
        if distance > (3 * network.overhang or SIGNAL_REACH_M):
            raise Refused("unknown_signal", f"there is no signal at {where}")
        return signal

    def sign(self, name: str) -> int:
        """The number of the sign with an id."""
        numbers = self._rail.signs.numbers
        if name not in numbers:
            raise unknown("sign", name, numbers)
        return numbers[name]

    def switch_state(self, toe: int) -> dict[str, Any]:
        """How a switch lies."""
        rail = self._rail
        train = rail.interlocking.locked_by(toe)
        return {
            "id": rail.infrastructure.switch_ids[toe],
            "position": position_name(rail.interlocking.settings.leg(toe)),
            "locked_by": train and train.id,
            "manual": toe in rail.interlocking.settings.manual,
        }

    def signal_state(self, signal: int) -> dict[str, Any]:
        """What a signal shows."""
        rail = self._rail
        shown, train = aspect(rail.interlocking, signal)
        return {
            "id": rail.infrastructure.signals[signal].id,
            "aspect": shown,
            "held": signal in rail.interlocking.settings.held,
            "red_range": rail.interlocking.settings.red_ranges.get(signal, 0.0),
            "cleared_for": train and train.id,
        }

    def describe(self, crossings: Iterable[Crossing]) -> dict[str, Any]:
        """All that a viewer draws and that trains do not change."""
        rail = self._rail
        network, scenario, geometry = rail.network, rail.scenario, rail.network.geometry
        return {
            "kind": network.layout.kind,
            "cell": network.layout.cell,
            "signalling": scenario.signalling,
            "drawing": list(network.layout.drawing),
            "tracks": [
                {
                    "id": track.id,
                    "points": [list(point) for point in track.points],
                    "length": track.length,
                    "one_way": track.one_way,
                    "reverse_id": track.reverse_id,
                    "speed_limit": max(zone.speed_limit for zone in track.zones),
                    "blocks": self._blocks(number),
                }
                for number, track in enumerate(network.tracks)
            ],
            "joins": [list(ways) for ways in network.joined],
            "switches": [self._switch_info(toe) for toe in rail.infrastructure.switch_ids],
            "signals": [
                {
                    "id": signal.id,
                    "at": list(at),
                    "heading": self._heading(signal.poses[0]),
                    "generated": signal.generated,
                    **self._on_track(network.at(signal.poses[0])),
                }
                for signal, at in zip(rail.infrastructure.signals, self.signal_points, strict=True)
            ],
            "signs": [
                {
                    "id": sign.id,
                    "at": list(self._point(sign.at[0])),
                    "kind": sign.kind,
                    "value": sign.value,
                    "heading": self._heading(sign.at[0]) if self._one_way(sign.at) else None,
                    "auto_only": sign.auto_only,
                }
                for sign in rail.signs.by_number.values()
            ],
            "stations": [
                {
                    "id": s.id,
                    "name": s.name or s.id,
                    "platforms": [list(geometry.point(spot)) for spot in s.platforms],
                    "stops": [
                        {"track": network.tracks[spot.track].id, "offset": spot.offset}
                        for spot in s.platforms
                    ],
                }
                for s in scenario.stations
            ],
            "footpaths": [
                {
                    "id": path.id,
                    "points": [list(point) for point in path.points],
                    "width": path.width,
                }
                for path in scenario.footpaths
            ],
            "crossings": [{"id": crossing.id, "at": list(crossing.at)} for crossing in crossings],
        }

    def _switch_info(self, toe: int) -> dict[str, Any]:
        rail = self._rail
        network, switch = rail.network, rail.network.switches[toe]
        down = network.overhang or 25.0
        legs = (Pose(way, min(down, network.lengths[way])) for way in switch.legs)
        return {
            "id": rail.infrastructure.switch_ids[toe],
            "at": list(switch.at),
            "manual": toe in rail.interlocking.settings.manual,
            "toe": toe,
            "legs": {
                position_name(i): list(rail.infrastructure.point(leg)) for i, leg in enumerate(legs)
            },
        }

    def _on_track(self, pose: Pose) -> dict[str, Any]:
        network = self._rail.network
        spot = network.geometry.spot(pose)
        track = network.tracks[spot.track].id
        return {"track": track, "offset": spot.offset, "against": is_backward(pose.way)}

    def _blocks(self, track: int) -> list[tuple[int, float]]:
        sections = self._rail.infrastructure.sections
        if sections.moving_block:
            return []
        return list(zip(sections.along[2 * track], sections.ends[2 * track], strict=True))

    def _point(self, front: Pose) -> Point:
        return self._rail.infrastructure.point(self._rail.network.at(front))

    def _heading(self, front: Pose) -> float:
        return compass(self._rail, self._rail.network.at(front))

    @staticmethod
    def _one_way(poses: tuple[Pose, ...]) -> bool:
        return not any(a.way == reverse(b.way) for a in poses for b in poses)
