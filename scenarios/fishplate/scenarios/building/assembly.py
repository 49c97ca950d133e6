"""From a file's tables to a Scenario."""

import datetime
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from fishplate.scenarios.building import layouts, lineside, persons, trains
from fishplate.scenarios.building.connections import connections
from fishplate.scenarios.building.disruptions import disruptions
from fishplate.scenarios.building.flows import check_together, rest_of_flow
from fishplate.scenarios.building.layouts import Resolve
from fishplate.scenarios.building.loops import with_loops
from fishplate.scenarios.building.places import Places
from fishplate.scenarios.building.signalling import signalling
from fishplate.scenarios.building.stock import read_stock
from fishplate.scenarios.building.stretches import with_stretches
from fishplate.scenarios.building.timetables import day, with_timetable
from fishplate.scenarios.building.train_names import TrainNames
from fishplate.scenarios.building.turnouts import stated_limits, with_turnouts
from fishplate.scenarios.errors import Findings, ScenarioError, UnknownKey, within
from fishplate.scenarios.model import AutoDrive, Scenario, TimedCommand, TrainSpec
from fishplate.scenarios.readers import Imported
from fishplate.scenarios.toml.schema.document import Document
from fishplate.scenarios.validation import require_unique, validate
from fishplate.track import Network, Track
from fishplate.track.joints import in_order

MAX_NESTING = 20
_TOP_LEVEL = ("seed", "start", "until", "date", "on_time")


def assemble(data: dict[str, Any], resolve: Resolve, findings: Findings) -> Scenario:
    """The scenario that some parsed TOML describes."""
    document = _document(data)
    base = _railway(document, resolve, findings)
    places = Places(Network(base.layout), base.stations)
    signals = lineside.signals(document.signal, places, base.signals)
    require_unique("sign", (table.id for table in document.sign))
    signs = []
    for index, table in enumerate(document.sign):
        with within("sign", index):
            signs.append(lineside.sign(table, places))
    start = document.start if document.start is not None else _default_start(document, base)
    until = document.until if document.until is not None else base.until
    if until is not None and until < start:
        raise ScenarioError(f"{until:g} s is before the start at {start:g} s", key=("until",))
    date = base.date or day(document.date, "date")
    scenario = Scenario(
        base.layout,
        seed=document.seed if document.seed is not None else base.seed or 0,
        start=start,
        until=until,
        **signalling(document, base, placed=bool(signals)),
        switches=lineside.switches(document.switch, places, base.switches),
        signals=signals,
        signs=tuple(signs),
        stations=base.stations,
        stock=base.stock,
        auto_drive=AutoDrive(**document.auto_drive.stated(*AutoDrive.__struct_fields__)),
        footpaths=persons.footpaths(document.footpath, base.footpaths),
        people=persons.settings(document.people),
        commands=(*_commands(document, start), *_during(base.commands, start, until, findings)),
        expectations=_sendable(document.expect, "expect"),
        dispatching=document.dispatching.rule,
        date=date.isoformat() if date else None,
        gradient=document.gradient or base.gradient,
        **document.stated("on_time"),
    )
    imported = _from_start(base.trains, start, findings)
    scenario = _with_trains_and_people(scenario, document, imported)
    names = TrainNames(scenario, base.trips)
    return replace(
        scenario,
        connections=connections(document.connection, names, places, findings),
        disruptions=disruptions(document.disruption, scenario, names, places),
    )


def _document(data: dict[str, Any]) -> Document:
    """In TOML, a key that is added at the end of a file belongs to its last table."""
    try:
        return validate(data, Document)
    except UnknownKey as error:
        if len(error.key) <= 3 and (key := error.key[-1]) in _TOP_LEVEL:
            error.cause = f"unknown key {key!r} here; the scenario's own goes before any table"
        raise


def _railway(document: Document, resolve: Resolve, findings: Findings) -> Imported:
    """Read the layout, the stock and the timetable, and make the file's changes to the track."""
    base = layouts.read_layout(document, resolve, findings)
    stock = read_stock(document.stock, resolve, base.stock if base else {}, findings)
    if base is None:
        base = with_timetable(document, None, stock, resolve, findings)
        if document.layout.block_length is not None:  # it counts for more than what was worked out
            base = _with_tracks(base, (replace(t, block_length=None) for t in base.layout.tracks))
        base = _with_stations_and_stretches(base, document)
    else:
        base = _with_stations_and_stretches(base, document)
        if document.timetable is not None:
            # Its times are judged with the limits of turnouts, which are not yet final.
            tracks, limited = base.layout.tracks, with_turnouts(document, base, Findings())
            base = with_timetable(document, replace(base, layout=limited), stock, resolve, findings)
            pairs = zip(base.layout.tracks, tracks, strict=True)
            base = _with_tracks(base, (replace(new, zones=old.zones) for new, old in pairs))
    base = with_loops(base, document)
    base = replace(base, turnouts={**base.turnouts, **stated_limits(document, base)})
    layout = in_order(with_turnouts(document, base, findings))
    return replace(base, layout=layout, stock={**base.stock, **stock})


def _with_tracks(base: Imported, tracks: Iterable[Track]) -> Imported:
    return replace(base, layout=replace(base.layout, tracks=tuple(tracks)))


def _with_stations_and_stretches(base: Imported, document: Document) -> Imported:
    layout = in_order(layouts.with_layout_keys(base.layout, document.layout))
    places = Places(Network(layout), base.stations)
    lineside.add_stations(document.station, places)
    stations = tuple(places.stations.values())
    return replace(
        base, layout=with_stretches(layout, document.stretch, stations), stations=stations
    )


def _default_start(document: Document, base: Imported) -> float:
    """When the clock starts if the file does not say.

    That is 0, or the start of an imported timetable, or any earlier time that the file uses.
    """
    times = [train.depart for train in document.train]
    times += [person.depart for person in document.person]
    times += [command.time for command in document.command]
    return min([base.start or 0.0, *(time for time in times if time is not None)])


def _from_start(imported: Sequence[TrainSpec], start: float, findings: Findings) -> list[TrainSpec]:
    """The imported trains, and those of each flow, that depart at the start or later."""
    kept = []
    for spec in imported:
        if spec.depart is None or spec.depart >= start:
            kept.append(spec)
        elif rest := rest_of_flow(spec, start):
            findings.leave_out(
                "the first trains of flows, which depart before the start", spec.id, matters=False
            )
            kept.append(rest)
        else:
            findings.leave_out("trains that depart before the start", spec.id, matters=False)
    return kept


def _during(
    imported: Sequence[TimedCommand], start: float, until: float | None, findings: Findings
) -> Iterator[TimedCommand]:
    """The imported commands whose time is within the run."""
    for command in imported:
        if until is not None and command.time > until:
            why = "orders of trains that are due only after the end"
            findings.leave_out(why, f"at {command.time:g} s", matters=False)
        elif command.time >= start:
            yield command


def _with_trains_and_people(
    scenario: Scenario, document: Document, imported: Sequence[TrainSpec]
) -> Scenario:
    """Add the imported trains, and the file's own trains and people, to a scenario."""
    own, people = [], []
    places = Places(scenario.network, scenario.stations)
    for index, train in enumerate(document.train):
        with within("train", index):
            own.append(trains.train(train, scenario, places))
    check_together("train", own, imported, scenario.start)
    trains.refuse_overlaps(own, places.network)
    for index, person in enumerate(document.person):
        with within("person", index):
            people.append(persons.person(person, scenario, places))
    check_together("person", people, (), scenario.start)
    return replace(scenario, trains=(*imported, *own), persons=tuple(people))


def _commands(document: Document, start: float) -> tuple[TimedCommand, ...]:
    commands = []
    for index, table in enumerate(document.command):
        with within("command", index):
            if table.time < start:
                cause = f"{table.time:g} s is before the scenario's start at {start:g} s"
                raise ScenarioError(cause, key=("time",))
            commands.append(TimedCommand(table.time, table.do, _sendable(table.args, "args")))
    return tuple(commands)


def _sendable(value: Any, key: str | int, depth: int = 0) -> Any:
    """Check the free-form data of a command or an expectation, so that it can be sent and saved.

    Numbers must be finite and fit in 64 bits. Dates and times become text.
    """
    with within(key):
        if depth > MAX_NESTING:
            raise ScenarioError(f"the limit is {MAX_NESTING} levels of nesting")
        if isinstance(value, dict):
            return {name: _sendable(item, name, depth + 1) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(_sendable(item, i, depth + 1) for i, item in enumerate(value))
        if isinstance(value, float) and not math.isfinite(value):
            raise ScenarioError(f"must be a finite number, not {value}")
        if isinstance(value, int) and abs(value) >= 2**63:
            raise ScenarioError("the limit for a whole number is 64 bits")
        return value.isoformat() if isinstance(value, datetime.date | datetime.time) else value
