"""Running totals for the summary."""

from msgspec import Struct

from fishplate.sim.core.bus import Bus
from fishplate.sim.core.events import Arrived, Entered, Left


class Tally(Struct):
    """Counts events as they happen."""

    entered: int = 0
    left: int = 0
    max_delay_s: float = 0.0

    def follow(self, bus: Bus) -> None:
        """Start counting."""
        bus.subscribe(Entered, self._entered)
        bus.subscribe(Left, self._left)
        bus.subscribe(Arrived, self._arrived)

    def _entered(self, _: Entered) -> None:
        self.entered += 1

    def _left(self, event: Left) -> None:
        self.left += not event.removed

    def _arrived(self, event: Arrived) -> None:
        if event.delay is not None:
            self.max_delay_s = max(self.max_delay_s, event.delay)
