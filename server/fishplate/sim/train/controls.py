"""What clients, and the scenario, have asked of how a train is driven."""

from math import inf

from msgspec import Struct

_STANDING_MPS = 0.01


class Controls(Struct, gc=False):
    """The settings that override, or stand in for, a train's program."""

    priority: int = 0
    auto_drive: bool = False
    auto_switch: bool = False
    target: float | None = None
    """The speed that a client asks for."""
    throttle: float | None = None
    easing: float = inf
    """The fastest that speed may change on the way to ``target``, as ``slowDown`` sets it."""
    speed_cap: float = inf
    stop_tolerance: float = 5.0

    def demand(
        self, speed: float | None, throttle: float | None = None, easing: float = inf
    ) -> None:
        """Replace whatever a client last asked of the train's speed. None hands it back."""
        self.target, self.throttle, self.easing = speed, throttle, easing

    def retarget(self, speed: float | None) -> None:
        """Change only the speed that a client asks for."""
        self.target = speed

    def cap_speed(self, speed: float) -> None:
        """Set the speed that the train never exceeds."""
        self.speed_cap = speed

    def set_priority(self, priority: int) -> None:
        """Higher numbers go first."""
        self.priority = priority

    def set_auto_switch(self, on: bool) -> None:
        """Say whether a train with no destination sets the switches ahead of it."""
        self.auto_switch = on

    def set_auto_drive(self, on: bool, speed: float, *, programmed: bool) -> None:
        """Hand the train to auto-drive, or take it back at the speed that it has.

        A program goes before either.
        """
        if not programmed:
            if on:
                self.demand(None)
            elif self.auto_drive and self.target is None and speed > _STANDING_MPS:
                self.target = speed
        self.auto_drive = on
