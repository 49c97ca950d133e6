"""One frame drawn over the backdrop."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fishplate.protocol.replies import XY, SwitchInfo
from fishplate.viewer.terminal.map import styles
from fishplate.viewer.terminal.map.backdrop import Backdrop
from fishplate.viewer.terminal.map.sheet import Cell, Sheet

OUTLOOKS = {"clear": styles.GREEN, "caution": styles.ORANGE, "searching": styles.RED}
ON_FOOT = ("walk", "stop")
"""The stages in which a person is drawn. Those on a platform are counted by its name."""
MAIN_STATIONS = 5
"""The two outermost and the three largest."""
NAMED_TRAINS = 20
"""Off a drawing, trains carry their names while no more than this are in view."""


class Liveries(dict[str, str]):
    """Each train's colour, given out in turn as trains are first seen."""

    def __init__(self) -> None:
        super().__init__()
        self._given = 0

    def __missing__(self, train: str) -> str:
        """The wagons that ``goods`` leaves standing, ``goods/wagons``, keep its colour."""
        if livery := self.get(train.rpartition("/")[0]):
            self[train] = livery
        else:
            self[train] = styles.TRAINS[self._given % len(styles.TRAINS)]
            self._given += 1
        return self[train]

    def keep(self, trains: Collection[str]) -> None:
        """Forget all other trains."""
        for train in self.keys() - trains:
            del self[train]


@dataclass
class Emphasis:
    """How the viewer marks trains, beyond what a frame says: colours, selection and alarms."""

    liveries: Liveries = field(default_factory=Liveries)
    name: Callable[[str], str] = str
    """From a train's id to what people call it."""
    selected: str | None = None
    way: Sequence[XY] = ()
    """The planned way of the selected train."""
    deadlocked: Collection[str] = ()
    horns: Collection[str] = ()
    overlay: bool = True
    """Whether to show what auto-driven trains see ahead."""


class Picture:
    """The window as it looks in one frame. Fields that the frame lacks are not drawn."""

    def __init__(self, backdrop: Backdrop, frame: Mapping[str, Any], emphasis: Emphasis) -> None:
        self.canvas = backdrop.canvas.copy()
        self.trains: dict[Cell, str] = {}
        """The train in each cell that holds one."""
        self._backdrop = backdrop
        self._sheet = backdrop.sheet
        self._frame = frame
        self._emphasis = emphasis
        self._ids: list[str] = frame.get("ids", [])
        self._draw_ways()
        self._draw_switches()
        self._draw_signals()
        self._draw_stations()
        self._draw_people()
        self._draw_names(self._draw_trains())

    def _tint(self, lines: list[Any], colours: list[str]) -> None:
        if lines:
            for number, cell in self._sheet.follow(lines, self._backdrop.window):
                if cell in self._backdrop.track:
                    self.canvas.tint(cell, colours[number])

    def _draw_ways(self) -> None:
        """A planned way, each train's authority, the auto-drive overlay, and closed track."""
        if self._emphasis.way and (selected := self._emphasis.selected):
            self._tint([self._emphasis.way], [f"dim {self._emphasis.liveries[selected]}"])
        routes = self._frame.get("route", [])
        self._tint(routes, [self._emphasis.liveries[train] for train in self._ids])
        if self._emphasis.overlay:
            outlooks = [outlook for outlook in self._frame.get("outlook", ()) if outlook]
            colours = [f"bold {OUTLOOKS[outlook['status']]}" for outlook in outlooks]
            self._tint([outlook["points"] for outlook in outlooks], colours)
        if closures := self._frame.get("closures"):
            for _, cell in self._sheet.follow(closures, self._backdrop.window):
                self.canvas.put(cell, "x", styles.RED)

    def _draw_switches(self) -> None:
        """Diverging ones last, so that they show where two switches share a cell."""
        states = self._frame.get("switches", ())
        plain = self._backdrop.plain_track
        for state in sorted(states, key=lambda state: state["position"] != "straight"):
            if cell := self._backdrop.switches.get(state["id"]):
                switch = self._sheet.shapes.switches[state["id"]]
                blade = _blade(self._sheet, switch, state["position"], self._backdrop.is_drawing)
                self.canvas.put(
                    cell, blade, styles.MANUAL_SWITCH if state["manual"] else styles.SWITCH
                )
                leg = self._sheet.cell(switch["legs"][state["position"]])
                if self._backdrop.is_drawing and leg in plain:
                    self.canvas.tint(leg, styles.SET_LEG)

    def _draw_signals(self) -> None:
        for state in self._frame.get("signals", ()):
            if placed := self._backdrop.signals.get(state["id"]):
                _, post, arrow = placed
                colour = styles.ASPECTS[state["aspect"]]
                self.canvas.put(post, arrow, f"reverse {styles.RED}" if state["held"] else colour)

    def _draw_stations(self) -> None:
        """Names with the number waiting. Off a drawing, the first few may be written over track."""
        waiting, drawing = self._frame.get("platforms", {}), self._backdrop.is_drawing
        for rank, (name, ids, platforms) in enumerate(self._backdrop.stations):
            people = sum(waiting.get(station, 0) for station in ids)
            text = f"{name} •{people}" if people else name
            label = partial(self.canvas.label, text=text, style=styles.STATION, reach=2)
            named = next(filter(label, platforms), None)
            if not named and not drawing and rank < MAIN_STATIONS:
                named = next(filter(partial(label, over=styles.TRACK), platforms), None)
            if named and not drawing and self.canvas.is_free(named, over=styles.TRACK):
                self.canvas.put(named, "□", styles.PLATFORM)

    def _draw_people(self) -> None:
        for crossing, closed in self._frame.get("barriers", {}).items():
            if cell := self._backdrop.crossings.get(crossing):
                self.canvas.put(
                    cell, *(("X", f"bold {styles.RED}") if closed else ("+", styles.STATION))
                )
        if people := self._frame.get("people"):
            places = zip(people["x"], people["y"], people["stage"], strict=True)
            crowds = Counter(self._sheet.cell((x, y)) for x, y, stage in places if stage in ON_FOOT)
            for cell, count in crowds.items():
                self.canvas.put(cell, "•" if count == 1 else "∷", styles.PERSON)

    def _draw_trains(self) -> dict[str, Cell]:
        """Draw the trains, and say where the front is of each that has it in view."""
        frame, ids, cell_of = self._frame, self._ids, self._sheet.cell
        if not ids:
            return {}
        colours = [self._style(train) for train in ids]
        marks: dict[Cell, tuple[int, str]] = {}
        if "body" in frame:
            for number, cell in self._sheet.follow(frame["body"], self._backdrop.window):
                marks[cell] = number, "0"
        fronts = list(map(cell_of, zip(frame["x"], frame["y"], strict=True)))
        if "vehicles" not in frame:
            marks.update((cell, (number, "@")) for number, cell in enumerate(fronts))
        for number, vehicles in enumerate(frame.get("vehicles", ())):
            cells = [fronts[number], *map(cell_of, vehicles[1:])]
            for cell, (_, _, powered) in zip(cells, vehicles, strict=True):
                if powered or marks.get(cell) != (number, "@"):
                    marks[cell] = number, "@" if powered else "0"
        for cell, (number, character) in marks.items():
            self.canvas.put(cell, character, colours[number])
            self.trains[cell] = ids[number]
        holds = self._backdrop.window.holds
        return {train: cell for train, cell in zip(ids, fronts, strict=True) if holds(cell)}

    def _style(self, train: str) -> str:
        emphasis = self._emphasis
        style = styles.ALARM if train in emphasis.deadlocked else f"bold {emphasis.liveries[train]}"
        return f"{style} reverse" if train == emphasis.selected else style

    def _draw_names(self, fronts: dict[str, Cell]) -> None:
        """Horns, and off a drawing the names of trains."""
        emphasis = self._emphasis
        named = not self._backdrop.is_drawing and len(fronts) <= NAMED_TRAINS
        for train, cell in fronts.items():
            if train in emphasis.horns:
                self.canvas.label(cell, "♪", f"bold {emphasis.liveries[train]}")
            if named or (train == emphasis.selected and not self._backdrop.is_drawing):
                style = f"italic {emphasis.liveries[train]}"
                self.canvas.label(cell, emphasis.name(train), style, reach=2)


def _blade(sheet: Sheet, switch: SwitchInfo, position: str, exact: bool) -> str:
    """The stroke that shows how a switch lies.

    Real legs part at a few degrees, so off a drawing a diverging leg is turned a full eighth.
    """

    def bearing(leg: str) -> float:
        (x, y), (to_x, to_y) = switch["at"], switch["legs"][leg]
        return math.atan2((to_y - y) * sheet.scale[1], (to_x - x) * sheet.scale[0])

    eighth = round(bearing(position if exact else "straight") / (math.pi / 4))
    if not exact and position != "straight":
        eighth += 1 if math.sin(bearing(position) - bearing("straight")) > 0 else -1
    return "-\\|/"[eighth % 4]
