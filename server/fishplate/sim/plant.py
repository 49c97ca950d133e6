"""The track and what stands beside it, as clients see and name it."""

from functools import cached_property
from typing import Any

from fishplate.sim import aspects, dispatching, interlocking, views
from fishplate.sim.railway import Railway
from fishplate.sim.refusal import Refused, unknown
from fishplate.track import Point, Pose, Spot

SIGNAL_REACH_M = 60.0
"""Off drawings, how near a place must be to name a signal."""


class Plant:
    """Switches, signals and signs by id, and their states."""

    def __init__(self, rail: Railway) -> None:
        self._rail = rail

    @cached_property
    def _toes(self) -> dict[str, int]:
        return {name: toe for toe, name in self._rail.switch_ids.items()}

    @cached_property
    def _signals(self) -> dict[str, int]:
        return {signal.id: i for i, signal in enumerate(self._rail.signalling.signals)}

    @cached_property
    def signal_points(self) -> list[Point]:
        """Where each signal is drawn."""
        return [self._point(signal.poses[0]) for signal in self._rail.signalling.signals]

    def toe(self, name: str) -> int:
        """The switch with an id."""
        if name not in self._toes:
            raise unknown("switch", name, self._toes)
        return self._toes[name]

    def signal(self, name: str) -> int:
        """The signal with an id."""
        if name not in self._signals:
            raise unknown("signal", name, self._signals)
        return self._signals[name]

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
        numbers = self._rail.sign_numbers
        if name not in numbers:
            raise unknown("sign", name, numbers)
        return numbers[name]

    def switch_state(self, toe: int) -> dict[str, Any]:
        """How a switch lies."""
        rail = self._rail
        train = dispatching.locked_by(rail, toe)
        return {
            "id": rail.switch_ids[toe],
            "position": interlocking.position_name(rail.books.lies.get(toe, 0)),
            "locked_by": train and train.id,
            "manual": toe in rail.books.manual,
        }

    def signal_state(self, signal: int) -> dict[str, Any]:
        """What a signal shows."""
        rail = self._rail
        green, train = aspects.aspect(rail, signal)
        return {
            "id": rail.signalling.signals[signal].id,
            "aspect": "green" if green else "red",
            "held": signal in rail.books.held,
            "red_range": rail.books.red_ranges.get(signal, 0.0),
            "cleared_for": train and train.id,
        }

    def describe(self) -> dict[str, Any]:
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
                }
                for track in network.tracks
            ],
            "joins": [list(ways) for ways in network.joined],
            "switches": [self._switch_info(toe) for toe in rail.switch_ids],
            "signals": [
                {
                    "id": signal.id,
                    "at": list(at),
                    "heading": self._heading(signal.poses[0]),
                    "generated": signal.generated,
                }
                for signal, at in zip(rail.signalling.signals, self.signal_points, strict=True)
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
                for sign in rail.books.signs.values()
            ],
            "stations": [
                {
                    "id": s.id,
                    "name": s.name or s.id,
                    "platforms": [list(geometry.point(spot)) for spot in s.platforms],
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
            "crossings": [
                {"id": crossing.id, "at": list(crossing.at)}
                for crossing in (rail.people.crossings if rail.people else ())
            ],
        }

    def _switch_info(self, toe: int) -> dict[str, Any]:
        rail = self._rail
        network, switch = rail.network, rail.network.switches[toe]
        down = network.overhang or 25.0
        legs = (Pose(way, min(down, network.lengths[way])) for way in switch.legs)
        return {
            "id": rail.switch_ids[toe],
            "at": list(switch.at),
            "manual": toe in rail.books.manual,
            "toe": toe,
            "legs": {
                interlocking.position_name(i): list(
                    network.geometry.point(network.geometry.spot(leg))
                )
                for i, leg in enumerate(legs)
            },
        }

    def _point(self, front: Pose) -> Point:
        geometry = self._rail.network.geometry
        return geometry.point(geometry.spot(self._rail.network.at(front)))

    def _heading(self, front: Pose) -> float:
        return views.compass(self._rail, self._rail.network.at(front))

    @staticmethod
    def _one_way(poses: tuple[Pose, ...]) -> bool:
        return not any(a.way == b.way ^ 1 for a in poses for b in poses)
