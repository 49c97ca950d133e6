"""Which runs a sweep has. Every variant is loaded here, so that only this process reads files."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice, product
from numbers import Integral
from typing import Any

import msgspec

from fishplate.engine import Engine
from fishplate.lab.sweeps import controllers
from fishplate.lab.sweeps.runs import Run, Variant, pack
from fishplate.lab.worlds.settings import Controller, Source, checked_seed, loaded
from fishplate.protocol import VERSION
from fishplate.protocol.errors import BadArgument, FishplateError, LimitExceeded
from fishplate.scenarios import Findings, Scenario, ScenarioError, read

MOST_RUNS = 1_000_000
_ARGUMENT = "controller."


class SweepPlan:
    """The runs in the order of their rows: variant by variant, and in each seed by seed.

    A variant that is no valid scenario gives failed runs. If none is valid, that is raised.
    """

    def __init__(
        self,
        source: Source | Callable[..., Scenario],
        seeds: int | Iterable[int] | None,
        vary: Mapping[str, Iterable[Any]],
        controller: Controller | None,
        until: float | None,
    ) -> None:
        choices = {key: _choices(key, values) for key, values in vary.items()}
        self.keys = list(choices)
        self._seeds = None if seeds is None else _seeds(seeds)
        if math.prod(map(len, choices.values())) * len(self._seeds or [0]) > MOST_RUNS:
            raise LimitExceeded(f"the limit is {MOST_RUNS:,} runs in a sweep")
        arguments = [key.removeprefix(_ARGUMENT) for key in choices if key.startswith(_ARGUMENT)]
        if arguments or controller is not None:
            controllers.check(controller, arguments)
        if until is not None and "until" in choices:
            raise BadArgument("until cannot be both given and varied")

        self._source, self._until = source, until
        self._common = (VERSION, controllers.identity(controller))
        self._own_seeds: dict[str, int] = {}
        self._errors: list[Exception] = []
        self.findings: Findings | None = None
        """What was read, guessed and left out of the first valid variant's file."""
        self._variants = [
            self._variant(dict(zip(choices, values, strict=True)))
            for values in product(*choices.values())
        ]
        if len(self._errors) == len(self._variants):
            raise self._errors[0]

    def __len__(self) -> int:
        return len(self._variants) * len(self._seeds or [0])

    def __iter__(self) -> Iterator[Run]:
        for variant in self._variants:
            for seed in self._seeds or [self._own_seeds.get(variant.key, 0)]:
                yield Run(variant, seed)

    def _variant(self, values: dict[str, Any]) -> Variant:
        settings = {k: v for k, v in values.items() if not k.startswith(_ARGUMENT)}
        arguments = {k.removeprefix(_ARGUMENT): v for k, v in values.items() if k not in settings}
        digest = hashlib.sha256(repr((self._common, sorted(values.items()))).encode())
        try:
            scenario = loaded(self._scenario(settings), until=self._until)
            if scenario.commands:
                Engine(scenario)  # checks them
        except (ScenarioError, FishplateError) as error:
            self._errors.append(error)
            return Variant(digest.hexdigest()[:24], values, b"", arguments, str(error))
        digest.update(msgspec.msgpack.encode(scenario))
        variant = Variant(digest.hexdigest()[:24], values, pack(scenario), arguments)
        self._own_seeds[variant.key] = scenario.seed
        return variant

    def _scenario(self, settings: dict[str, Any]) -> Source:
        source = self._source
        if callable(source):
            return source(**settings)
        if not isinstance(source, Scenario):
            scenario, findings = read(source, settings)
            self.findings = self.findings or findings
            return scenario
        if settings:
            raise BadArgument("a loaded scenario has no keys to vary: give its file, or a function")
        return source


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    each = range(int(seeds)) if isinstance(seeds, Integral | int) else seeds
    listed = [checked_seed(seed) for seed in islice(each, MOST_RUNS + 1)]
    if not listed or len(set(listed)) < len(listed):
        raise BadArgument("a sweep needs at least one seed, and each only once")
    return listed


def _choices(key: str, values: Iterable[Any]) -> list[Any]:
    """Validate a key's values, and convert them to plain Python data, numpy's numbers too."""
    if key == "seed":
        raise BadArgument("the seed cannot be varied as a key: give the seeds")
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise BadArgument(f"{key}: expected a list of values, got {values!r:.40}")
    try:
        listed = list(islice(values, MOST_RUNS + 1))
        choices: list[Any] = msgspec.to_builtins(listed, enc_hook=lambda value: value.tolist())
    except AttributeError:
        raise BadArgument(f"{key}: values must be numbers, strings, lists or tables") from None
    if not choices or len(set(map(repr, choices))) < len(choices):
        raise BadArgument(f"{key}: give at least one value, and each only once")
    return choices
