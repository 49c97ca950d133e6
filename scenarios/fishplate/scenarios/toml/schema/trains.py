"""The tables about trains: their stock, their orders, and the timetables that make them."""

from typing import Annotated, Any

from msgspec import Meta, field

from fishplate.scenarios.model import MAX_VEHICLES, Driving
from fishplate.scenarios.toml.schema.common import (
    Count,
    ListedPlace,
    MaybeRandom,
    PoseTable,
    Several,
    Table,
    Where,
)
from fishplate.scenarios.units import (
    Acceleration,
    Distance,
    Factor,
    Force,
    FractionOrNil,
    Headway,
    Id,
    Length,
    Mass,
    Number,
    PowerOrNil,
    Speed,
    SpeedOrRest,
    Time,
)

Capacity = Annotated[int, Meta(ge=0, le=1_000_000)]
Consist = Annotated[tuple[str, ...], Meta(min_length=1, max_length=MAX_VEHICLES)]


class StockTable(Table):
    file: str | None = None
    id: str | None = None
    consist: Consist | None = None
    name: str | None = None
    mass: Mass | None = None
    length: Length | None = None
    powered: bool | None = None
    power: PowerOrNil | None = None
    tractive_effort: Force | None = None
    effort_curve: Annotated[tuple[tuple[SpeedOrRest, Force], ...], Meta(min_length=1)] | None = None
    adhesive_ratio: FractionOrNil | None = None
    sanding: Factor | None = None
    resistance: tuple[Force, Number, Number] | None = None
    brake: Acceleration | None = None
    regulated_brake: bool | None = None
    rotating_mass: Factor | None = None
    max_speed: Speed | None = None
    capacity: Capacity | None = None


class _OrderTable(Table, tag_field="do"):
    pass


class DriveTable(_OrderTable, tag="drive"):
    to: Where
    via: tuple[ListedPlace, ...] = ()
    speed: Speed | None = None
    accel: Acceleration | None = None
    due: Time | None = None
    stop: bool = True
    pick_up: bool = True
    set_down: bool = True
    name: Id | None = None
    category: Id | None = None


class WaitTable(_OrderTable, tag="wait"):
    seconds: MaybeRandom | None = None
    until: Time | None = None


class TurnTable(_OrderTable, tag="turn"):
    pass


class ShuntTable(_OrderTable, tag="shunt"):
    moves: Annotated[tuple[DriveTable | WaitTable | TurnTable, ...], Meta(min_length=1)]


class DecoupleTable(_OrderTable, tag="decouple"):
    after: Annotated[int, Meta(ge=1, le=MAX_VEHICLES)] = 1
    id: Id | None = None
    program: "tuple[OrderTable, ...]" = ()


class CoupleTable(_OrderTable, tag="couple"):
    train: Id | None = None


class LeaveTable(_OrderTable, tag="leave"):
    pass


OrderTable = (
    DriveTable | WaitTable | TurnTable | ShuntTable | DecoupleTable | CoupleTable | LeaveTable
)


class FormationTable(Table, kw_only=True):
    """What a train is made of."""

    consist: Consist | None = None
    wagons: Annotated[int, Meta(ge=0, le=MAX_VEHICLES)] | None = None
    locomotive: bool | None = None
    rear_locomotive: bool | None = None
    length: Length | None = None
    accel: Acceleration | None = None
    decel: Acceleration | None = None
    max_speed: Speed | None = None
    capacity: Capacity | None = None


class WorkingTable(FormationTable, kw_only=True):
    """What a train is made of, and how it is worked."""

    priority: Annotated[int, Meta(ge=-1_000_000, le=1_000_000)] | None = None
    driving: Driving | None = None
    performance: MaybeRandom | None = None
    min_dwell: Time | None = None
    turnaround: Time | None = None
    depart_delay: MaybeRandom | None = None
    dwell_delay: MaybeRandom | None = None
    name: Id | None = None
    category: Id | None = None


class TrainTable(WorkingTable):
    id: Id
    at: Where | None = None
    facing: str | None = None
    starts: tuple[PoseTable, ...] = ()
    program: tuple[OrderTable, ...] = ()
    repeat: bool = False
    depart: Time | None = None
    depart_speed: SpeedOrRest | None = None
    stop_tolerance: Distance | None = None
    every: Headway | None = None
    count: Count | None = None
    auto_drive: bool = False
    auto_switch: bool = False
    short_notice: bool = False


class ClassTable(WorkingTable):
    route: str | Annotated[tuple[str, ...], Meta(min_length=1)]
    id: Id | None = None


class TimetableTable(WorkingTable):
    gtfs: str
    date: Any = None
    last_date: Any = None
    link: bool = False
    classes: Several[ClassTable] = field(name="class", default=())
    modes: tuple[str, ...] | None = None
