"""Scenario files as tests: finding them, and checking each."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent
from time import perf_counter

from fishplate.engine import Engine
from fishplate.engine.names import Names
from fishplate.lab.testing.checking import Verdict, judge
from fishplate.lab.testing.expectations import Expectation, read_expectations
from fishplate.lab.worlds.opening import open_engine
from fishplate.protocol.errors import BadArgument, FishplateError
from fishplate.protocol.text import printable
from fishplate.scenarios import Findings, Scenario, ScenarioError, bundled, read
from fishplate.scenarios.text_files import read_text
from fishplate.scenarios.toml.parsing import locate, parse_toml

_SCENARIO_KEYS = {"layout", "track", "timetable", "train", "expect"}
_MOST_ERRORS = 10
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")


@dataclass
class Suite:
    """The verdicts on one scenario's expectations."""

    name: str
    verdicts: list[Verdict] = field(default_factory=list)
    error: str = ""
    """Why it could not be checked."""
    seconds: float = 0.0
    warnings: list[str] = field(default_factory=list)
    """What else did not happen, and fails no test."""
    findings: Findings = field(default_factory=Findings)
    """What was read, guessed and left out of its file."""

    @property
    def failures(self) -> list[Verdict]:
        """The expectations that were not met."""
        return [verdict for verdict in self.verdicts if not verdict.passed]

    @property
    def passed(self) -> bool:
        """Whether it has expectations, and all were met."""
        return bool(self.verdicts) and not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        count = len(self.verdicts)
        if self.error:
            text = f"ERROR {self.error}"
        elif not count:
            text = f"skip  {self.name}: no expectations"
        elif self.passed:
            text = f"ok    {self.name}: {count} met"
        else:
            text = f"FAIL  {self.name}: {len(self.failures)} of {count} not met\n"
            text += "".join(f"\n{indent(_headed(each), '  ')}\n" for each in self.failures)
        return "\n".join(map(printable, text.split("\n")))

    __repr__ = __str__


def check(scenario: Scenario | str | os.PathLike[str], *, seed: int | None = None) -> Suite:
    """Check a scenario's ``[[expect]]`` tables. The result is true only if it passed."""
    started = perf_counter()
    suite = Suite("<scenario>" if isinstance(scenario, Scenario) else os.fspath(scenario))
    try:
        if not isinstance(scenario, Scenario):
            scenario, suite.findings = read(scenario)
        engine, expectations = prepare(scenario, suite.name, seed)
        if expectations:
            suite.verdicts, suite.warnings = judge(engine, expectations)
    except (ScenarioError, FishplateError) as error:
        suite.error = str(error)
    suite.seconds = perf_counter() - started
    return suite


def prepare(
    scenario: Scenario, file: str, seed: int | None = None
) -> tuple[Engine, list[Expectation]]:
    """Return a new engine and the expectations of a scenario that was loaded from ``file``.

    Raises BadArgument, with a line for each, if timed commands, disruptions or expectations
    are wrong.
    """
    late = _located(_after_the_end(scenario), file)
    try:
        engine = open_engine(scenario, seed)
    except FishplateError as error:
        lines = [f"{file}: {line}" for line in str(error).split("\n")]
        raise BadArgument("\n".join(lines + late)) from None
    expectations, errors = read_expectations(Names(scenario, engine.handlers.get_network))
    if late or errors:
        raise BadArgument("\n".join(late + _located(errors, file)))
    return engine, expectations


def _after_the_end(scenario: Scenario) -> list[ScenarioError]:
    """An error for each timed command and disruption that the run stops too soon for."""
    times = {("command", i, "time"): each.time for i, each in enumerate(scenario.commands)}
    times |= {("disruption", i, "start"): d.start or 0 for i, d in enumerate(scenario.disruptions)}
    until = scenario.until
    return [
        ScenarioError(
            f"it would never happen: {time:g} s is after the run stops, at {until:g} s", key=key
        )
        for key, time in times.items()
        if until is not None and time > until
    ]


def _located(errors: list[ScenarioError], file: str) -> list[str]:
    """The first few errors in words, each with its line in the file."""
    for error in errors[:_MOST_ERRORS]:
        error.file = file
        if os.path.isfile(file):
            text = read_text(Path(file))
            locate(error, text, parse_toml(text))
    return [str(error) for error in errors[:_MOST_ERRORS]]


def find_scenarios(paths: Sequence[str]) -> list[str]:
    """Each path, or for a folder the scenarios in and below it, once each and in order."""
    found: dict[str, str] = {}
    for path in paths:
        below = list(_below(path)) if os.path.isdir(path) else [path]
        for name in below or ([path] if path in bundled() else []):
            found.setdefault(os.path.realpath(name), name)
    return list(found.values())


def _below(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder, onerror=_raise):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_SEARCHED)
        for path in (Path(parent, name) for name in sorted(files) if name[0] != "."):
            if path.suffix.lower() == ".toml" and _is_scenario(path):
                yield str(path)


def _is_scenario(path: Path) -> bool:
    """Whether a TOML file is a scenario. One that cannot be parsed counts, to be reported."""
    try:
        return not _SCENARIO_KEYS.isdisjoint(parse_toml(read_text(path)))
    except ScenarioError:
        return True


def _raise(error: OSError) -> None:
    raise error


def _headed(verdict: Verdict) -> str:
    heading = "every scenario" if verdict.index is None else f"expect[{verdict.index}]"
    named = f": {verdict.name}" if verdict.name != verdict.expected else ""
    return f"{heading}{named}\n{indent(str(verdict), '  ')}".rstrip()
