"""What stands on and beside the track, and the rules by which signals keep trains apart."""

from typing import Literal

from msgspec import Struct

from fishplate.track import Pose, Spot

SignKind = Literal["speed_limit", "stop", "reverse", "horn", "decouple", "auto_on", "auto_off"]
Preset = Literal["ideal", "three_aspect", "four_aspect", "etcs2", "metro", "line_of_sight"]


class SwitchSpec(Struct, frozen=True):
    """What a scenario says about the switch whose toe is end ``toe``."""

    toe: int
    id: str | None = None
    leg: int = 0
    """How it lies at the start: 0 is straight."""
    manual: bool = False


class SignalSpec(Struct, frozen=True):
    """A placed signal. A train stops with its front at ``at``."""

    at: Pose
    id: str | None = None
    red_range: float = 0.0
    """It shows red while any vehicle is within so many metres beyond it."""


class SignSpec(Struct, frozen=True):
    """A trigger sign, which acts when a train's front reaches one of ``at``."""

    at: tuple[Pose, ...]
    kind: SignKind
    id: str | None = None
    value: float | None = None
    auto_only: bool = False


class Station(Struct, frozen=True):
    """A named group of platforms."""

    id: str
    platforms: tuple[Spot, ...]
    access: float = 0.0
    name: str | None = None
    """What maps call it, if not by its id."""


class SignallingRules(Struct, frozen=True):
    """The margins that the interlocking keeps, in metres and seconds."""

    preset: Preset = "ideal"
    """It says how far ahead a driver is warned: by so many aspects, or in the cab."""
    sighting: float = 0.0
    """How far before a signal a driver reads it."""
    overlap: float = 0.0
    """The track beyond a signal that must be clear for a train to run up to it."""
    margin: float = 0.0
    """The gap kept under moving block and on line of sight."""
    route_setting: float = 0.0
    release: float = 0.0
    """From a tail clearing a block and its overlap to the block being free."""
    switch_time: float = 0.0
    """What a switch that must move adds to the setting of a route."""
