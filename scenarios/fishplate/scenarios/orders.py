"""A train's ``program``, and the random times that it may contain."""

from collections.abc import Sequence

from fishplate.scenarios import model, tables
from fishplate.scenarios.errors import ScenarioError, within
from fishplate.scenarios.model import Order, Spread
from fishplate.scenarios.places import Places
from fishplate.scenarios.units import Time
from fishplate.scenarios.validation import quantity

MAX_ORDERS = 10_000

NEEDED = {
    "uniform": ("max",),
    "normal": ("mean", "sd"),
    "lognormal": ("mean", "sd"),
    "exponential": ("mean",),
}


def program(orders: Sequence[tables.OrderTable], places: Places) -> tuple[Order, ...]:
    """Orders with their places resolved."""
    if len(orders) > MAX_ORDERS:
        raise ScenarioError(f"the limit is {MAX_ORDERS:,} orders in a program")
    made = []
    for index, table in enumerate(orders):
        with within(index):
            if index and isinstance(orders[index - 1], tables.LeaveTable):
                raise ScenarioError("no order can follow 'leave'")
            made.append(_order(table, places))
            leaves = any(
                isinstance(after, tables.LeaveTable) for after in orders[index + 1 : index + 2]
            )
            moves = (
                table.moves if isinstance(table, tables.ShuntTable) else () if leaves else [table]
            )
            if any(isinstance(move, tables.DriveTable) and not move.stop for move in moves):
                raise ScenarioError("only a drive just before 'leave' can have stop = false")
    return tuple(made)


def _order(table: tables.OrderTable, places: Places) -> Order:
    match table:
        case tables.ShuntTable():
            moves = []
            for index, move in enumerate(table.moves):
                with within("moves", index):
                    moves.append(_move(move, places))
            return model.Shunt(tuple(moves))
        case tables.DecoupleTable():
            with within("program"):
                return model.Decouple(table.after, table.id, program(table.program, places))
        case tables.CoupleTable():
            return model.Couple(table.train)
        case tables.LeaveTable():
            return model.Leave()
    return _move(table, places)


def _move(
    table: tables.DriveTable | tables.WaitTable | tables.TurnTable, places: Places
) -> model.Drive | model.Wait | model.Turn:
    if isinstance(table, tables.DriveTable):
        with within("to"):
            to = places.place(table.to)
        via = places.all_of(table.via, "via")
        return model.Drive(to, via, table.speed, table.accel, table.due, table.stop)
    if isinstance(table, tables.WaitTable):
        return model.Wait(seconds(table.seconds or 0.0, "seconds"), table.until)
    return model.Turn()


def seconds(value: float | str | tables.SpreadTable, key: str) -> float | Spread:
    """A fixed or a random number of seconds."""
    if not isinstance(value, tables.SpreadTable):
        return quantity(Time, value, key)
    figures = value.stated("mean", "sd", "min", "max")
    needed = NEEDED[value.distribution]
    with within(key):
        for name in needed:
            if name not in figures:
                raise ScenarioError(f"a {value.distribution} distribution needs {name!r}")
        for name in sorted(figures.keys() - {*needed, "min", "max"}):
            raise ScenarioError(f"a {value.distribution} distribution has no {name!r}", key=(name,))
        if figures.get("mean") == 0 and value.distribution != "normal":
            raise ScenarioError("must be more than 0", key=("mean",))
        if value.max is not None and value.max < (value.min or 0.0):
            raise ScenarioError("'max' is less than 'min'", key=("max",))
    return Spread(value.distribution, **figures)
