"""The one door for files: a scenario, a bare layout or a bundled name goes in."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fishplate.scenarios import readers
from fishplate.scenarios.building.assembly import assemble
from fishplate.scenarios.building.layouts import YAML_SUFFIXES, Resolve
from fishplate.scenarios.collector import collector_paused
from fishplate.scenarios.errors import Findings, ScenarioError, unknown
from fishplate.scenarios.model import Scenario
from fishplate.scenarios.text_files import read_text
from fishplate.scenarios.toml.overrides import override
from fishplate.scenarios.toml.parsing import locate, parse_toml

EXAMPLES = Path(__file__).with_name("examples")


def bundled() -> list[str]:
    """The names of the scenarios that come with fishplate."""
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def load(source: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None) -> Scenario:
    """The scenario in a TOML file, a bare layout file or a feed, or the bundled one of that name.

    ``overrides`` sets dotted keys first, such as ``{"train.goods.max_speed": "60 km/h"}``.
    Raises ScenarioError.
    """
    return read(source, overrides)[0]


@collector_paused()
def read(
    source: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None
) -> tuple[Scenario, Findings]:
    """As ``load``, along with what was read, guessed and left out."""
    path = _find(os.fspath(source))
    if path.suffix.lower() == ".toml":
        return _from_text(read_text(path), str(path), path.parent.joinpath, overrides or {})
    timetable = readers.is_timetable(path)
    data = {"timetable": {"gtfs": str(path)}} if timetable else {"layout": {"file": str(path)}}
    try:
        return _from_tables(data, Path, overrides or {})
    except ScenarioError as error:
        if error.key in (("layout", "file"), ("timetable", "gtfs")):
            error.key = ()
        if error.file is None and not error.cause.startswith(str(path)):
            error.file = str(path)
        raise


def read_stock_file(source: str | os.PathLike[str]) -> Findings | None:
    """Validate a railtoolkit rolling-stock file by itself. None if it is another kind of file."""
    path = Path(source)
    if path.suffix.lower() not in YAML_SUFFIXES:
        return None
    from fishplate.scenarios.readers.railtoolkit.documents import ROLLING_STOCK, schema_of
    from fishplate.scenarios.readers.railtoolkit.stock import read_rolling_stock

    if schema_of(path) != ROLLING_STOCK:
        return None
    findings = Findings()
    read_rolling_stock(path, findings)
    return findings


@collector_paused()
def loads(text: str, name: str = "<scenario>") -> Scenario:
    """The scenario in some TOML, which may not refer to files. Errors call it ``name``."""

    def refuse(file: str) -> Path:
        raise ScenarioError(f"{file!r} cannot be opened: only a scenario file may name files")

    return _from_text(text.removeprefix("\ufeff").replace("\r\n", "\n"), name, refuse, {})[0]


def _find(source: str) -> Path:
    path = Path(source)
    if os.path.exists(source) and not (os.path.isdir(source) and source in bundled()):
        return path
    if source in bundled():
        return EXAMPLES / f"{source}.toml"
    if path.suffix or path.name != source:
        raise ScenarioError("there is no such file", file=source)
    raise ScenarioError(unknown("file or bundled scenario", source, bundled()))


def _from_text(
    text: str, name: str, resolve: Resolve, overrides: Mapping[str, Any]
) -> tuple[Scenario, Findings]:
    data = None
    try:
        data = parse_toml(text)
        return _from_tables(data, resolve, overrides)
    except ScenarioError as error:
        if error.file is None:
            error.file = name
            if data is not None:
                locate(error, text, data)
        raise


def _from_tables(
    data: dict[str, Any], resolve: Resolve, overrides: Mapping[str, Any]
) -> tuple[Scenario, Findings]:
    for key, value in overrides.items():
        override(data, key, value)
    findings = Findings()
    return assemble(data, resolve, findings), findings
