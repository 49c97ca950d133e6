"""The tables about the track and what stands beside it."""

from typing import Annotated, Literal

from msgspec import Meta, field

from fishplate.scenarios.model import Preset, SignKind
from fishplate.scenarios.toml.schema.common import (
    XY,
    ListedPlace,
    Polyline,
    PoseTable,
    Table,
    Where,
)
from fishplate.scenarios.units import (
    Cell,
    Distance,
    Fraction,
    Gradient,
    Id,
    Length,
    Margin,
    Pause,
    Speed,
    Time,
)


class LayoutTable(Table):
    drawing: str | None = None
    file: str | None = None
    path: str | None = None
    modes: tuple[str, ...] | None = None
    routes: tuple[str, ...] = ()
    additional: tuple[str, ...] = ()
    options: dict[str, str | float] | None = None
    coordinates: Literal["plane", "geographic"] | None = None
    cell: Cell | None = None
    speed_limit: Speed | None = None
    adhesion: Fraction | None = None
    signalling: Literal["fixed", "moving"] | None = None
    generate_signals: bool = True
    block_length: Distance | None = None
    keep_blocks: bool | None = None
    turnout_speeds: bool | None = None


class ConditionsTable(Table, kw_only=True):
    """What a track or a stretch may say about the line."""

    speed_limit: Speed | None = None
    speed_limit_back: Speed | None = None
    gradient: Gradient | None = None
    adhesion: Fraction | None = None


class TrackTable(ConditionsTable):
    points: Polyline
    id: Id | None = None
    reverse_id: Id | None = None
    length: Length | None = None
    one_way: bool = False
    preferred: Literal["forward", "backward"] | None = None
    block_length: Length | None = None
    continued_by: Id | None = None


class JunctionTable(Table):
    passes: tuple[tuple[str, str], ...]
    at: XY | None = None
    ends: tuple[str, ...] = ()


class NewTrackTable(Table, kw_only=True):
    """What a loop and a crossover have in common."""

    start: Where = field(name="from")
    id: Id | None = None
    speed_limit: Speed | None = None


class CrossoverTable(NewTrackTable):
    to: Where


class LoopTable(NewTrackTable):
    to: Where | None = None
    length: Length | None = None
    side: Literal["left", "right"] | None = None


class StretchTable(ConditionsTable):
    start: Where = field(name="from")
    to: Where
    via: tuple[ListedPlace, ...] = ()


class SwitchTable(PoseTable):
    id: Id | None = None
    position: Literal["straight", "diverging"] | int | None = None
    manual: bool | None = None
    diverging_speed: Speed | None = None


class SignalTable(PoseTable):
    id: Id | None = None
    red_range: Distance | None = None


class SignTable(PoseTable, kw_only=True):
    kind: SignKind
    id: Id | None = None
    value: float | str | None = None
    auto_only: bool = False


class StationTable(Table):
    id: Id
    platforms: Annotated[tuple[ListedPlace, ...], Meta(min_length=1)]
    access: Time | None = None
    name: str | None = None


class SignallingTable(Table):
    preset: Preset | None = None
    sighting: Margin | None = None
    overlap: Margin | None = None
    margin: Margin | None = None
    route_setting: Pause | None = None
    release: Pause | None = None
    switch_time: Pause | None = None
