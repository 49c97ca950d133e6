"""Where a section is, for people and for maps."""

from dataclasses import dataclass
from functools import cached_property

from fishplate.engine.studies.booking import Booking
from fishplate.track import Point, Pose

NEAR_M = 2000.0
"""A section is named after a station that is no further away than this."""


@dataclass(frozen=True)
class Site:
    """A section."""

    section: str
    """Its name, as in a run's blocking times."""
    at: Point
    """The middle of its longest piece of track."""
    near: str | None
    """The name of the nearest station."""

    def __str__(self) -> str:
        first, *more = self.section.split("+")
        name = f"{first}+...+{more[-1]}" if len(more) > 2 and "@" not in more[-1] else self.section
        return name + (f" near {self.near}" if self.near else "")


class Sites(dict[int, Site]):
    """By the number of a section."""

    def __init__(self, booking: Booking) -> None:
        self._booking, self._plant = booking, booking.rail.infrastructure

    def __missing__(self, section: int) -> Site:
        at, geometry = self._plant.point(self._middles[section]), self._plant.network.geometry
        distances = ((geometry.distance(at, point), name) for point, name in self._stations)
        metres, name = min(distances, default=(0.0, None))
        near = name if metres <= NEAR_M else None
        site = self[section] = Site(self._booking.section_names[section], at, near)
        return site

    @cached_property
    def _middles(self) -> dict[int, Pose]:
        sections, pieces = self._plant.sections, []
        for way in range(0, len(sections.ends), 2):
            ends = sections.ends[way]
            for section, start, end in zip(sections.along[way], [0.0, *ends], ends, strict=False):
                pieces.append((end - start, section, Pose(way, (start + end) / 2)))
        return {section: middle for _, section, middle in sorted(pieces)}

    @cached_property
    def _stations(self) -> list[tuple[Point, str]]:
        geometry, stations = self._plant.network.geometry, self._booking.scenario.stations
        return [(geometry.point(each.platforms[0]), each.name or each.id) for each in stations]
