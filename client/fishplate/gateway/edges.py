"""SUMO's edges, which are one-way, on fishplate's tracks."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from fishplate.gateway.errors import unknown
from fishplate.protocol.replies import TrackInfo

Place = dict[str, Any]
"""``{track, offset}``"""


class Edge(NamedTuple):
    """A track, taken one way."""

    id: str
    track: str
    length: float
    against: bool

    @property
    def facing(self) -> str:
        return "backward" if self.against else "forward"

    @property
    def lane(self) -> str:
        return f"{self.id}_0"

    def along(self, offset: float) -> float:
        """The position on the edge of an offset on its track, or the other way round."""
        return self.length - offset if self.against else offset

    def place(self, position: float) -> Place:
        """The place so far along the edge. A negative position counts from its end."""
        position += self.length if position < 0 else 0.0
        return {"track": self.track, "offset": self.along(position)}


class Edges:
    """The edges of a network, by id.

    The edge along a track's points has the track's id. The opposite edge has its ``reverse_id``, or
    else ``-ID``.
    """

    def __init__(self, tracks: Sequence[TrackInfo], joins: Sequence[Sequence[int]]) -> None:
        self._tracks, self._joins = tracks, joins
        self.by_id = {t["id"]: Edge(t["id"], t["id"], t["length"], False) for t in tracks}
        self._reverse: dict[str, Edge] = {}
        for track in tracks:
            if not track["one_way"]:
                name = track["reverse_id"] or f"-{track['id']}"
                edge = self._reverse[track["id"]] = Edge(name, track["id"], track["length"], True)
                self.by_id.setdefault(name, edge)

    def __getitem__(self, name: str) -> Edge:
        if name not in self.by_id:
            raise unknown("Edge", name)
        return self.by_id[name]

    @cached_property
    def ways(self) -> dict[str, int]:
        """By edge, its way as ``getNetwork`` numbers them."""
        numbers = {track["id"]: number for number, track in enumerate(self._tracks)}
        return {name: 2 * numbers[edge.track] + edge.against for name, edge in self.by_id.items()}

    @cached_property
    def onward(self) -> dict[str, list[str]]:
        """By edge, those that it leads on to without a turn, the straightest first."""
        names = {way: name for name, way in self.ways.items()}
        return {
            name: [names[after] for after in self._joins[way] if after in names]
            for name, way in self.ways.items()
        }

    def leads(self, before: str, after: str) -> bool:
        """Whether a train can go from one edge to another, if need be by turning."""
        return after in self.onward[before] or self.ways[before] ^ 1 == self.ways[after]

    def on(self, track: str, against: bool) -> Edge:
        """The edge of a track that runs that way, or else its only one."""
        return (against and self._reverse.get(track)) or self.by_id[track]
