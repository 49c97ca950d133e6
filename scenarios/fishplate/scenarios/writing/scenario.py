"""Any scenario as TOML to edit by hand, which refers to no file and runs the same."""

from collections.abc import Callable, Sequence
from itertools import count, groupby
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from fishplate.scenarios import model
from fishplate.scenarios.building.bundled_stock import BUNDLED_STOCK
from fishplate.scenarios.building.places import Places
from fishplate.scenarios.building.spreads import NEEDED
from fishplate.scenarios.building.stock import TRACTION, simple_vehicles
from fishplate.scenarios.model import Order, Scenario, Spread, TrainSpec, Vehicle
from fishplate.scenarios.presets import PRESETS
from fishplate.scenarios.units import show_clock
from fishplate.scenarios.writing.text import toml_text
from fishplate.scenarios.writing.track import PlaceWriter, Table, layout_tables, speed
from fishplate.track import Pose, reverse


def dumps(scenario: Scenario) -> str:
    """The text of a scenario file that runs the same as this scenario."""
    places = PlaceWriter(Places(scenario.network, scenario.stations))
    stock = _StockWriter(scenario)
    track = layout_tables(scenario.layout)
    track["layout"] = {
        "signalling": scenario.signalling,
        "generate_signals": None if scenario.generate_signals else False,
        "block_length": scenario.block_length or 0,
        "turnout_speeds": None if scenario.rules.preset == "ideal" else False,
        "keep_blocks": scenario.keep_blocks or None,
        **track["layout"],
    }
    trains = [_train(spec, places, stock) for spec in scenario.trains]
    return toml_text(
        {
            "format": 1,
            "seed": scenario.seed,
            "start": _clock(scenario.start),
            "until": _clock(scenario.until),
            "date": scenario.date,
            "on_time": None
            if scenario.on_time == Scenario(scenario.layout).on_time
            else scenario.on_time,
            "gradient": None if scenario.gradient == "mean" else scenario.gradient,
            "signalling": _rules(scenario.rules),
            **track,
            "switch": [_switch(spec, scenario, places) for spec in scenario.switches],
            "signal": [_table(spec, **places.front(spec.at)) for spec in scenario.signals],
            "sign": [
                _table(spec, **at, id=None if index else spec.id)
                for spec in scenario.signs
                for index, at in enumerate(places.fronts(spec.at))
            ],
            "station": [
                _table(station, platforms=[places.spot(spot) for spot in station.platforms])
                for station in scenario.stations
            ],
            "stock": stock.tables,
            "auto_drive": _table(scenario.auto_drive),
            "dispatching": {}
            if scenario.dispatching == "least_delay"
            else {"rule": scenario.dispatching},
            "train": trains,
            "connection": [_connection(each) for each in scenario.connections],
            "disruption": [
                _table(each, spans=None, **places.ends(each.spans)) for each in scenario.disruptions
            ],
            "footpath": [_table(path) for path in scenario.footpaths],
            "people": _table(scenario.people),
            "person": [
                _table(person, plan=[_table(stage) for stage in person.plan])
                for person in scenario.persons
            ],
            "command": [_table(command) for command in scenario.commands],
            "expect": list(scenario.expectations),
        }
    )


def program_tables(orders: Sequence[Order], scenario: Scenario) -> list[Table]:
    """Some orders as ``setProgram`` takes them."""
    tables = _program(orders, PlaceWriter(Places(scenario.network, scenario.stations))) or ()
    return [{key: value for key, value in each.items() if value is not None} for each in tables]


def _table(value: Struct, **instead: Any) -> Table:
    """A model value as a table: the fields that differ from their defaults, then ``instead``."""
    defaults = dict(
        zip(value.__struct_fields__[::-1], value.__struct_defaults__[::-1], strict=False)
    )
    table: Table = {}
    for key, item in asdict(value).items():
        if isinstance(item, Spread):
            table[key] = _table(
                item, **{name: getattr(item, name) for name in NEEDED[item.distribution]}
            )
        elif key not in defaults or item != defaults[key]:
            table[key] = _WRITERS[key](item) if key in _WRITERS else item
    return table | instead


def _clock(seconds: float | None) -> float | str | None:
    """A time as it is best written: ``"07:15"`` from the second hour on, and else in seconds."""
    if seconds is None or seconds % 1 or not 3600 <= seconds < 7 * 86400:
        return seconds
    return show_clock(int(seconds)).removesuffix(":00")


_WRITERS: dict[str, Callable[[float], Any]] = dict.fromkeys(
    ("depart", "due", "until", "time", "start", "end", "arrival", "departure"), _clock
)
_WRITERS |= dict.fromkeys(("speed", "max_speed", "caution_speed", "depart_speed"), speed)


def _rules(rules: model.SignallingRules) -> Table:
    """The preset, and the margins that differ from its own."""
    usual = asdict(PRESETS[rules.preset].rules) | {"preset": "ideal"}
    return {key: value for key, value in asdict(rules).items() if value != usual[key]}


def _connection(connection: model.Connection) -> Table:
    who = {"from": connection.feeder, "to": connection.onward, "at": connection.station}
    return who | _table(connection, feeder=None, onward=None, station=None)


def _switch(spec: model.SwitchSpec, scenario: Scenario, places: PlaceWriter) -> Table:
    approach = Pose(reverse(spec.toe), scenario.network.lengths[spec.toe])
    position = (None, "diverging")[spec.leg] if spec.leg < 2 else spec.leg
    return _table(spec, toe=None, leg=None, **places.front(approach), position=position)


def _train(spec: TrainSpec, places: PlaceWriter, stock: "_StockWriter") -> Table:
    starts = [places.front(front) for front in spec.starts]
    one = len(starts) == 1 and spec.station is None
    table = {"id": spec.id, **(starts[0] if one else {"at": spec.station, "starts": starts})}
    figures = _table(spec, decel=None if spec.decel == spec.accel else spec.decel)
    for key in ("vehicles", "starts", "station", "program"):
        figures.pop(key, None)
    return (
        table | stock.train(spec.vehicles) | figures | {"program": _program(spec.program, places)}
    )


def _program(orders: Sequence[Order], places: PlaceWriter) -> list[Table] | None:
    tables = []
    for order in orders:
        table = {"do": type(order).__name__.lower(), "to": None, **_table(order)}
        if isinstance(order, model.Drive):
            table |= {"to": places.place(order.to), "via": [*map(places.place, order.via)] or None}
        elif isinstance(order, model.Shunt):
            table["moves"] = _program(order.moves, places)
        elif isinstance(order, model.Decouple):
            table["program"] = _program(order.program, places)
        tables.append(table)
    return tables or None


class _StockWriter:
    """The ``[stock]`` tables, which grow as trains turn out to need vehicles of their own."""

    def __init__(self, scenario: Scenario) -> None:
        self._cell = scenario.layout.cell if scenario.layout.kind == "drawing" else None
        self._taken = {*scenario.stock, *BUNDLED_STOCK}
        self._names: dict[Vehicle, str] = {}
        self.tables: dict[str, Table] = {}
        for name, vehicles in scenario.stock.items():
            if len(vehicles) == 1:
                self._add(name, vehicles[0])
        for name, vehicles in BUNDLED_STOCK.items():
            if name not in scenario.stock:
                self._names.setdefault(self._as_run(vehicles[0]), name)
        for name, vehicles in scenario.stock.items():
            if len(vehicles) > 1:
                self.tables[name] = {"consist": self._consist(vehicles)}

    def train(self, vehicles: tuple[Vehicle, ...]) -> Table:
        """The keys that say what a train is made of."""
        count, length = len(vehicles), vehicles[0].length
        front, rear = vehicles[0].powered, count > 1 and vehicles[-1].powered
        wagons = count - front - rear
        simple = tuple(replace(v, length=length) for v in simple_vehicles(front, wagons, rear))
        totals = [
            total for total in (round(length * count, 6), length * count) if total / count == length
        ]
        if vehicles != simple or not totals:
            return {"consist": self._consist(vehicles)}
        return {
            "locomotive": None if front else False,
            "wagons": wagons or None,
            "rear_locomotive": rear or None,
            "length": None if self._cell else totals[0],
        }

    def _consist(self, vehicles: tuple[Vehicle, ...]) -> list[str]:
        runs = ((name, len([*like])) for name, like in groupby(map(self._name, vehicles)))
        return [f"{times} x {name}" if times > 1 else name for name, times in runs]

    def _name(self, vehicle: Vehicle) -> str:
        if self._as_run(vehicle) not in self._names:
            names = (f"{vehicle.name}_{n}" if n > 1 else vehicle.name for n in count(1))
            self._add(next(name for name in names if name not in self._taken), vehicle)
        return self._names[self._as_run(vehicle)]

    def _add(self, name: str, vehicle: Vehicle) -> None:
        table = _table(vehicle, name=None if vehicle.name == name else vehicle.name)
        evident = any(key in table for key in TRACTION)
        if vehicle.effort_curve:
            table["effort_curve"] = [(speed(at), effort) for at, effort in vehicle.effort_curve]
        self.tables[name] = table | {
            "powered": None if evident == vehicle.powered else vehicle.powered
        }
        self._taken.add(name)
        self._names.setdefault(self._as_run(vehicle), name)

    def _as_run(self, vehicle: Vehicle) -> Vehicle:
        return replace(vehicle, length=self._cell or vehicle.length)
