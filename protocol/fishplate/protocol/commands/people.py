# mypy: disable-error-code="empty-body"
"""Commands about passengers and pedestrians."""

from typing import Any

from fishplate.protocol.arguments import Metres, Table
from fishplate.protocol.table import changes, reads


class People:
    """People"""

    @changes
    def add_person(self, person: Table) -> str:
        """Add a person or a flow, written like a `[[person]]` table, and answer with the id."""

    @reads
    def get_person(self, person: str) -> dict[str, Any]:
        """Where a person is, and at which stage of their plan."""

    @reads
    def has_pedestrians(self, crossing: str) -> bool:
        """Whether anyone is on a level crossing."""

    @reads
    def blocked_at_dist(self, crossing: str, distance: Metres, *, width: Metres = 3.0) -> bool:
        """Whether anyone is in a strip `width` wide, `distance` along the crossing's footpath."""

    @reads
    def next_blocking(self, crossing: str, *, distance: Metres = 0.0) -> dict[str, Any] | None:
        """`{person, distance}` of the first one on a crossing from `distance` on, or nil."""
