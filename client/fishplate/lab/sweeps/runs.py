"""One run of a sweep. This is all that a worker does."""

import pickle
import zlib
from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from time import perf_counter
from typing import Any, Literal, NamedTuple

import msgspec

from fishplate.engine import Engine, run, shortfalls
from fishplate.lab.output.summaries import flat
from fishplate.lab.output.tables import Table
from fishplate.lab.results.calls import CallLog
from fishplate.lab.results.punctuality import punctuality
from fishplate.lab.worlds.embedding import EmbeddedClient, collecting_seldom
from fishplate.lab.worlds.settings import Controller
from fishplate.protocol import VERSION
from fishplate.protocol.errors import BadArgument, BadState, FishplateError
from fishplate.scenarios import Scenario

Figures = dict[str, Any]
Detail = Literal["calls", "punctuality"]

_REPLACEABLE = ("timed_arrivals", "punctuality", "mean_delay")
"""Studies measure these in many ways, so a controller may give its own."""


class Variant(NamedTuple):
    """One combination of the values that are varied."""

    key: str
    """A digest of everything that its runs depend on, except the seed."""
    values: dict[str, Any]
    scenario: bytes
    """The scenario, as encoded by ``pack``."""
    arguments: dict[str, Any]
    """Keyword arguments for the controller."""
    error: str = ""
    """Why it makes no valid scenario."""


class Run(NamedTuple):
    """One run of a sweep, which becomes one row of its table."""

    variant: Variant
    seed: int

    @property
    def key(self) -> str:
        """An id that this run has in any sweep, by which an interrupted sweep is resumed."""
        return f"{self.variant.key}:{self.seed}"


class Done(NamedTuple):
    """What a run has given."""

    figures: Figures
    """Its row, or else its ``error``."""
    tables: Mapping[Detail, str] = {}
    """Those that were asked for, compressed to text for the journal. See ``table_of``."""


def pack(scenario: Scenario) -> bytes:
    """Encode a scenario for workers, so that they need none of the files that it came from."""
    return zlib.compress(msgspec.msgpack.encode(scenario), 1)


@collecting_seldom()
def run_one(
    scenario: bytes,
    seed: int,
    controller: Controller | None,
    arguments: Mapping[str, Any],
    details: Collection[Detail],
) -> Done:
    """Do a run to its end."""
    try:
        engine = Engine(unpack(scenario), seed)
        calls = _Calls(engine) if details else None
        own = None if controller is None else controller(EmbeddedClient(engine), **arguments)
        outcome = run(engine)
        unmet = shortfalls(engine, outcome.ended)
        figures = flat(outcome.summary) | {"ended": outcome.ended, "unmet": len(unmet)}
        figures["first_unmet"] = unmet[0].message if unmet else None
        figures |= _checked(own, taken={*figures, "seed", "error"}.difference(_REPLACEABLE))
        return Done(figures, calls.tables(details) if calls else {})
    except (Exception, SystemExit) as error:
        name = "" if isinstance(error, FishplateError) else f"{type(error).__name__}: "
        return Done({"error": f"{name}{error}"})


def run_batch(
    version: str,
    controller: bytes,
    jobs: Sequence[tuple[bytes, int, Mapping[str, Any]]],
    details: Collection[Detail],
) -> tuple[list[Done], float]:
    """What some runs give, and the seconds that they took. Each gets a fresh controller."""
    if version != VERSION:
        raise BadState(f"the sweep is from fishplate {version}, and a worker has {VERSION}")
    started = perf_counter()
    done = [
        run_one(scenario, seed, pickle.loads(controller), arguments, details)
        for scenario, seed, arguments in jobs
    ]
    return done, perf_counter() - started


def table_of(table: str) -> Table:
    """One of the ``tables`` of a run that is done."""
    return Table(msgspec.msgpack.decode(zlib.decompress(b64decode(table))))


class _Calls:
    """Logs the calls in an engine's world, and begins again if a controller replaces that."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._begin()
        self._log.hear(engine.fresh_events())
        engine.listeners.append(lambda events: self._log.hear(events))
        engine.load_listeners.append(self._begin)

    def tables(self, details: Collection[Detail]) -> dict[Detail, str]:
        """Those asked for, as ``Done`` has them."""
        calls, tables = self._log.table(), {}
        for detail in details:
            table = calls if detail == "calls" else punctuality(calls, self._engine.scenario)
            tables[detail] = b64encode(
                zlib.compress(msgspec.msgpack.encode(table.columns))
            ).decode()
        return tables

    def _begin(self) -> None:
        self._log = CallLog(self._engine.scenario)


@lru_cache(maxsize=4)
def unpack(data: bytes) -> Scenario:
    """Decode a scenario. It is cached, so that runs share its network and its found paths."""
    return msgspec.msgpack.decode(zlib.decompress(data), type=Scenario)


def _checked(own: object, taken: Collection[str]) -> Figures:
    """Validate the figures that a controller returned, and convert them to plain values."""
    if own is None:
        return {}
    if not isinstance(own, Mapping):
        raise BadArgument(f"a controller returns a dict of figures or None, not {own!r:.40}")
    figures = {str(k): v.item() if hasattr(v, "item") else v for k, v in own.items()}
    for name, value in figures.items():
        if name in taken:
            raise BadArgument(f"the controller's figure {name!r} has the name of another column")
        if not isinstance(value, str | int | float | None):
            raise BadArgument(f"the controller's figure {name!r} is no number or string")
    return figures
