"""Readers for real railways. Each is imported, with its libraries, only when a file needs it."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from fishplate.scenarios.errors import Findings, ScenarioError, unknown
from fishplate.scenarios.readers.imported import Imported, Request, Route, TripRun
from fishplate.scenarios.readers.modes import MODES, SERVICES

__all__ = [
    "MODES",
    "SERVICES",
    "Imported",
    "Request",
    "Route",
    "TripRun",
    "is_timetable",
    "read_layout",
    "read_timetable",
    "reader_for",
]

_READERS = {
    ".osm": "osm",
    ".osm.gz": "osm",
    ".osm.bz2": "osm",
    ".osm.xml": "osm",
    ".osm.xml.gz": "osm",
    ".pbf": "osm",
    ".json": "railjson",
    ".railjson": "railjson",
    ".sumocfg": "sumo",
    ".xml": "sumo",
    ".xml.gz": "sumo",
}
"""By suffix; the first that fits counts."""


def reader_for(path: Path) -> Callable[..., Imported] | None:
    """``read_layout`` if the file's suffix is that of a real railway's format, else None."""
    return read_layout if _format_of(path) else None


def is_timetable(path: Path) -> bool:
    """Whether a path that is given in place of a scenario is meant as a GTFS feed."""
    return path.suffix.lower() == ".zip" or (path / "stop_times.txt").is_file()


def read_layout(
    path: Path,
    *,
    modes: Sequence[str] | None = None,
    speed_limit: float | None = None,
    findings: Findings,
    routes: Sequence[Path] = (),
    additional: Sequence[Path] = (),
    options: Mapping[str, str | float] | None = None,
) -> Imported:
    """Read an OSM, RailJSON or SUMO file.

    ``speed_limit`` is for track whose limit the file does not state. ``routes`` and ``additional``
    are SUMO's files of those names, and ``options`` count for more than its configuration's.
    """
    name = _format_of(path)
    if name is None:
        raise ScenarioError(f"expected a name that ends in {', '.join(_READERS)}", file=path)
    if name == "sumo":
        return _read(name, path, _checked(modes), findings, routes, additional, options or {})
    if routes or additional or options:
        cause = "options, routes and additional files go only with a SUMO network"
        raise ScenarioError(cause, file=path)
    if name == "osm" or _is_overpass_json(path):
        return _read("osm", path, _checked(modes), speed_limit, findings)
    return _read(name, path, speed_limit, findings)


def read_timetable(
    path: Path,
    request: Request,
    base: Imported | None,
    findings: Findings,
    *,
    modes: Sequence[str] | None = None,
) -> Imported:
    """``base`` with the trips of a GTFS feed added, or with no base a railway built for them."""
    return _read("gtfs", path, request, base, findings, _checked(modes))


def _format_of(path: Path) -> str | None:
    name = path.name.lower()
    return next((kind for suffix, kind in _READERS.items() if name.endswith(suffix)), None)


def _is_overpass_json(path: Path) -> bool:
    """RailJSON and Overpass share a suffix. Overpass lists its ``elements`` after a short head."""
    with suppress(OSError), path.open("rb") as file:
        return re.search(rb'"elements"\s*:\s*\[', file.read(4096)) is not None
    return False


def _read(name: str, path: Path, *arguments: object) -> Imported:
    """Call a format's ``read``. Whatever goes wrong names a file."""
    try:
        path.stat()
        imported: Imported = import_module(f"{__name__}.{name}").read(path, *arguments)
    except ModuleNotFoundError as error:
        if error.name not in ("osmium", "pyproj", "defusedxml"):
            raise
        cause = f'reading it needs {error.name}. In the checkout, run: pip install ".[geo]"'
        raise ScenarioError(cause, file=path) from None
    except OSError as error:
        raise ScenarioError(error.strerror or str(error), file=error.filename or path) from None
    except ScenarioError as error:
        error.file = error.file or str(path)
        raise
    return imported


def _checked(modes: Sequence[str] | None) -> tuple[str, ...]:
    for mode in modes or ():
        if mode not in MODES:
            raise ScenarioError(unknown("mode", mode, MODES), key=("modes",))
    return tuple(modes or MODES)
