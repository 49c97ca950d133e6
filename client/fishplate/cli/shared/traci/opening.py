"""From the options of ``fishplate traci`` to a run for the gateway."""

import gc
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from fishplate.cli.shared.traci.source import ScenarioSource, refusing
from fishplate.client import BadArgument, Client, launch
from fishplate.gateway import Opening
from fishplate.gateway.errors import note
from fishplate.lab.worlds.embedding import embed
from fishplate.scenarios import Findings, Scenario, read
from fishplate.scenarios.readers import MODES
from fishplate.scenarios.units import parse_time
from fishplate.track import reverse

OUTPUTS = ("tripinfo-output", "stop-output", "fcd-output")


class Request(NamedTuple):
    """The options that say what to run, by the names of the command's parameters."""

    words: list[str] | None = None
    configuration: str | None = None
    routes: str = ""
    additional: str = ""
    step_length: float | None = None
    begin: str | None = None
    end: str | None = None
    depart_speed: str | None = None
    seed: int | None = None
    tripinfo_output: str | None = None
    stop_output: str | None = None
    fcd_output: str | None = None
    load_state: str | None = None
    view_port: int | None = None


@refusing()
def opening(request: Request) -> Opening:
    """Read the scenario. What was left out of it is noted on standard error."""
    names = [*(request.words or ()), *filter(None, [request.configuration])]
    if len(names) != 1:
        raise BadArgument("name one scenario, as SCENARIO or with -c or -n")
    begin, end = _time("begin", request.begin), _time("end", request.end)
    if request.load_state:
        begin = None  # the state has the time, and the trains that set out before it
    routes, additional = _paths(request.routes), _paths(request.additional)
    sumos = names[0].lower().endswith((".sumocfg", ".xml", ".xml.gz"))
    stated: dict[str, Any] = {"default.departspeed": request.depart_speed}
    options = _given(stated | ({"begin": begin, "end": end} if sumos else {}))
    overrides = {
        "layout.routes": [*map(str, routes)] or None,
        "layout.additional": [*map(str, additional)] or None,
        "layout.options": options or None,
        "start": None if sumos else begin,
    }
    scenario, findings = read(names[0], _given(overrides))
    _report(findings, sumos)

    step_length, outputs, source = request.step_length, {}, ScenarioSource(scenario)
    if sumos:
        from fishplate.cli.shared.traci.sumo_source import SumoSource
        from fishplate.scenarios.readers.sumo import read_files
        from fishplate.scenarios.readers.sumo.options import Options

        path, constrained = Path(names[0]).absolute(), "constraints" in findings.read
        again = partial(read_files, path, tuple(MODES), Findings(), routes, additional, options)
        source = SumoSource(scenario, lambda: again()[1:], constrained)
        configured = Options(path, {}, Findings())
        step_length = configured.number("step-length") if step_length is None else step_length
        outputs = {option: file for option in OUTPUTS for file in configured.files(option)}
        scenario = _as_in_sumo(scenario)
    given = (request.tripinfo_output, request.stop_output, request.fcd_output)
    outputs |= {option: Path(file) for option, file in zip(OUTPUTS, given, strict=True) if file}
    if step_length is not None and not 0.001 <= step_length <= 3600:
        raise BadArgument("the step length must be from 0.001 to 3600 s")
    return Opening(
        _world(scenario, request.seed, request.view_port),
        source,
        step_length or 1.0,
        scenario.until if end is None else end,
        outputs,
        Path(request.load_state) if request.load_state else None,
    )


def _as_in_sumo(scenario: Scenario) -> Scenario:
    """A scenario whose trains wait where, and for whom, a script that knows SUMO expects.

    Of the orders that keep constraints it has only those that cannot wait for the first step. The
    gateway gives the others, since a script may change the constraints before they are due.
    """
    return replace(
        scenario,
        dispatching="first_come",
        generate_signals=not _signalled(scenario),
        commands=tuple(each for each in scenario.commands if each.time <= scenario.start),
    )


def _signalled(scenario: Scenario) -> bool:
    """Whether each part of a network that has a switch has rail signals of its own."""
    network, rest = scenario.network, [signal.at.way for signal in scenario.signals]
    reached: set[int] = set()
    while rest:
        if (way := rest.pop()) not in reached:
            reached.add(way)
            rest += reverse(way), *network.joined[way]
    return bool(reached) and reached.issuperset(network.switches)


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _paths(names: str) -> list[Path]:
    return [Path(file).absolute() for file in names.split(",") if file]


def _time(option: str, text: str | None) -> float | None:
    """SUMO writes −1 for none."""
    try:
        return None if text in (None, "-1") else parse_time(text or "")
    except ValueError as error:
        raise BadArgument(f"--{option}: {error}") from None


def _report(findings: Findings, sumos: bool) -> None:
    for why, every in findings.left_out.items():
        ids = [each for each in every if each not in OUTPUTS]
        if ids and not (sumos and why.startswith("constraints")):
            note(f"left out {why}: {len(ids):,}, such as {ids[0]}")


@contextmanager
def _world(scenario: Scenario, seed: int | None, view_port: int | None) -> Iterator[Client]:
    """Give a client on a new world: embedded, or served on ``view_port`` if that is given."""
    gc.unfreeze()
    with embed(scenario, seed=seed) as client:
        if view_port is None:
            gc.freeze()
            yield client
            return
        snapshot = client.save_state()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "start")
        file.write_bytes(snapshot)
        served = launch(file, args=[f"--port={view_port}"], name="traci", timeout=None)
    with served:
        print(f"viewers can join at {served.address}", flush=True)
        yield served
