"""Frames as plain text, for where there is no terminal."""

from fishplate.client import Client
from fishplate.protocol.text import clock_text
from fishplate.viewer import board
from fishplate.viewer.names import Names
from fishplate.viewer.terminal import panels
from fishplate.viewer.terminal.map.backdrop import Backdrop
from fishplate.viewer.terminal.map.camera import Camera
from fishplate.viewer.terminal.map.canvas import segments
from fishplate.viewer.terminal.map.picture import Emphasis, Picture
from fishplate.viewer.terminal.map.sheet import Shapes
from fishplate.viewer.terminal.remote.feed import LIST_FIELDS, read_trains
from fishplate.viewer.units import KMH, SpeedUnit

MAP_COLUMNS, MAP_ROWS, LIST_COLUMNS = 73, 26, 27


def still(sim: Client, unit: SpeedUnit = KMH) -> str:
    """The clock, and the whole layout with the first trains listed beside it."""
    network = sim.get_network()
    camera = Camera(Shapes(network), MAP_COLUMNS, MAP_ROWS)
    camera.fit()
    backdrop = Backdrop(camera.sheet, camera.window)
    frame, bookings = read_trains(sim, sorted({*backdrop.fields, *LIST_FIELDS}))
    entries, emphasis = (
        board.entries(frame, bookings),
        Emphasis(name=Names(network, bookings).train),
    )
    rows = Picture(backdrop, frame, emphasis).canvas.rows
    shown = range(min(len(entries), MAP_ROWS - 1))
    listed = panels.train_list(entries, shown, emphasis, unit, LIST_COLUMNS)
    for row, entry in zip(rows, listed, strict=False):
        row += entry
    lines = ("".join(piece.text for piece in segments(row)).rstrip() for row in rows)
    return "\n".join([clock_text(frame.time), *lines]).rstrip()
