"""How many of the arrivals that had a due time kept it."""

from collections.abc import Iterable
from typing import Annotated, Any

from msgspec import Meta, Struct

from fishplate.protocol.replies import Event

ROUNDING_S = 1e-6
"""An arrival that is no more than this beyond the allowance is within it."""


class Arrivals(Struct):
    """Running totals of timed arrivals. Snapshots store them."""

    timed: Annotated[int, Meta(ge=0)] = 0
    punctual: Annotated[int, Meta(ge=0)] = 0
    late_s: Annotated[float, Meta(ge=0, le=1e300)] = 0.0
    """The sum of their lateness. One that is early makes up for no other."""

    def add(self, delay_s: float, on_time_s: float) -> None:
        """Count an arrival. It is punctual if it is no more than ``on_time_s`` late."""
        self.timed += 1
        self.punctual += delay_s <= on_time_s + ROUNDING_S
        self.late_s += max(delay_s, 0.0)

    def count(self, events: Iterable[Event], on_time_s: float) -> None:
        """Count the timed arrivals among some events."""
        for event in events:
            if "delay" in event and event["kind"] == "arrive":
                self.add(event["delay"], on_time_s)

    def figures(self) -> dict[str, Any]:
        """Their part of a summary."""
        return {
            "timed_arrivals": self.timed,
            "punctuality": self.punctual / self.timed if self.timed else None,
            "mean_delay": self.late_s / self.timed if self.timed else None,
        }
