"""``[layout]`` and ``[timetable]``: the track, from whichever source, and what comes with it."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from fishplate.scenarios import readers
from fishplate.scenarios.building.polylines import with_polylines
from fishplate.scenarios.drawing.cells import NoDrawing, read_drawing
from fishplate.scenarios.drawing.tracks import drawn_layout
from fishplate.scenarios.errors import Findings, ScenarioError, within
from fishplate.scenarios.readers import Imported
from fishplate.scenarios.text_files import NotText, read_text
from fishplate.scenarios.toml.schema.document import Document
from fishplate.scenarios.toml.schema.railway import LayoutTable
from fishplate.track import Layout
from fishplate.track.zones import merged

SPEED_LIMIT = 160 / 3.6
CELL_M = 25.0
YAML_SUFFIXES = (".yaml", ".yml")
_BY_NAME = (
    "It was taken for a drawing because of its name. That of a scenario ends in .toml, "
    "OpenStreetMap in .osm or .pbf, RailJSON in .json, SUMO in .net.xml or .sumocfg, "
    "GTFS in .zip, and railtoolkit in .yaml"
)

Resolve = Callable[[str], Path]
"""From a file name in a scenario to the file."""


def read_layout(document: Document, resolve: Resolve, findings: Findings) -> Imported | None:
    """The layout that a document states, or None if it leaves that to its timetable."""
    table = document.layout
    sources = [*table.stated("drawing", "file")]
    if len(sources) > 1 or not (sources or document.track or document.timetable):
        found = " and ".join(sources) or "none"
        cause = f"a layout is one of a drawing, a file or [[track]] tables; here: {found}"
        raise ScenarioError(cause, key=("layout",))
    if document.junction and not document.track:
        raise ScenarioError(
            "junctions join [[track]] tables, and there are none", key=("junction",)
        )
    _refuse_misplaced_keys(document)
    if table.file is not None:
        with within("layout", "file"):
            base = _from_file(resolve(table.file), table, resolve, findings)
    elif table.drawing is not None:
        with within("layout", "drawing"):
            base = _from_drawing(table.drawing, table)
    elif document.track:
        base = Imported(Layout((), kind=table.coordinates or "plane"))
    else:
        return None
    if not document.track:
        return base
    if base.layout.kind == "drawing":
        cause = "a drawing has only the track that is drawn, and takes no [[track]] tables"
        raise ScenarioError(cause, key=("layout",))
    usual = SPEED_LIMIT if base.preset == "ideal" else readers.MODES["rail"].speed_limit
    return with_polylines(
        base, document.track, document.junction, table.speed_limit or usual, findings
    )


def _refuse_misplaced_keys(document: Document) -> None:
    """Refuse keys that are meant for another kind of layout than this one."""
    table = document.layout
    file = Path(table.file or "")
    real = readers.reader_for(file) is not None
    for key, applies, kind in (
        ("coordinates", bool(document.track) and not table.file, "[[track]] tables alone"),
        ("path", file.suffix.lower() in YAML_SUFFIXES, "a railtoolkit file"),
        ("modes", real or document.timetable is not None, "real railway data"),
        ("routes", real, "a SUMO network"),
        ("additional", real, "a SUMO network"),
        ("options", real, "a SUMO network"),
    ):
        if getattr(table, key) and not applies:
            raise ScenarioError(f"this key goes only with {kind}", key=("layout", key))


def _from_drawing(text: str, table: LayoutTable) -> Imported:
    drawing = read_drawing(text)
    return Imported(drawn_layout(drawing, table.cell or CELL_M, table.speed_limit or SPEED_LIMIT))


def _from_file(path: Path, table: LayoutTable, resolve: Resolve, findings: Findings) -> Imported:
    if reader := readers.reader_for(path):
        return reader(
            path,
            modes=table.modes,
            speed_limit=table.speed_limit,
            findings=findings,
            routes=[resolve(name) for name in table.routes],
            additional=[resolve(name) for name in table.additional],
            options=table.options,
        )
    if path.suffix.lower() in YAML_SUFFIXES:
        from fishplate.scenarios.readers.railtoolkit.paths import read_running_path

        speed_limit = table.speed_limit or SPEED_LIMIT
        return Imported(
            read_running_path(path, table.path, speed_limit, findings), gradient="front"
        )
    try:
        return _from_drawing(read_text(path), table)
    except ScenarioError as error:
        error.file = str(path)
        if isinstance(error, NoDrawing | NotText):
            error.cause += f".\n{_BY_NAME}"
        raise


def with_layout_keys(layout: Layout, table: LayoutTable) -> Layout:
    """Apply ``adhesion`` and ``cell`` to a layout."""
    tracks = []
    for track in layout.tracks:
        zones = [replace(zone, adhesion=zone.adhesion or table.adhesion) for zone in track.zones]
        tracks.append(replace(track, zones=merged(zones)))
    return replace(layout, tracks=tuple(tracks), **table.stated("cell"))
