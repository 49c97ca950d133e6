"""Frames, which hold all the trains at one time, and the report of a step."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any

from fishplate.protocol.replies import Event

NUMERIC_COLUMNS = {
    "speed": "m/s",
    "x": "where the train is",
    "y": "where the train is",
    "odometer": "metres run",
    "accel": "m/s²",
    "length": "metres",
    "heading": "degrees clockwise from north",
    "authority": "metres that it may still run",
    "held_behind": "metres of track that it still holds behind its front",
    "delay": "seconds",
    "traction_energy": "joules so far",
    "braking_energy": "joules so far",
    "passengers": "people on board",
    "gap": "metres along the track from its front to the near end of its `leader`, or NaN",
    "leader_speed": "m/s, whichever way the `leader` faces, or NaN",
}
LIST_COLUMNS = {
    "state": "`waiting`, `moving` or `shunting`",
    "leader": "the next train within 10 km along its plan, and then as the switches lie, or nil",
    "body": "a polyline from front to rear",
    "vehicles": "`[x, y, powered]` for each, front first; on a drawing, the cell that it fills",
    "route": "a polyline from the front to the end of authority",
    "outlook": "nil, or for an auto-driven train `{status, points}`",
}
LAYERS = {
    "switches": "a `SwitchState` for each, in `getNetwork`'s order",
    "signals": "a `SignalState` for each, in `getNetwork`'s order",
    "closures": "the closed track, as polylines",
    "deadlocks": "for each that stands, the ids of its trains",
    "revision": "a number that changes when `getNetwork`'s answer does",
    "people": "lists `{ids, x, y, speed, stage}` of those who are not on board",
    "platforms": "by station, how many people wait",
    "barriers": "by level crossing, whether it is closed",
}
FIELDS = NUMERIC_COLUMNS | LIST_COLUMNS | LAYERS


@cache
def _unpacker() -> Callable[[bytearray], Any]:
    import numpy

    return partial(numpy.frombuffer, dtype=numpy.dtype("<f8"))


class Frame(Mapping[str, Any]):
    """The fields that were asked for. Row i of each column is about train ``ids[i]``.

    A column that came packed reads as a numpy array, and any other as a list. Fields are
    attributes too.
    """

    __slots__ = ("_fields",)

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    @property
    def time(self) -> float:
        """The clock's reading."""
        time: float = self._fields["time"]
        return time

    @property
    def ids(self) -> list[str]:
        """The trains, in the order of the rows."""
        ids: list[str] = self._fields["ids"]
        return ids

    def __getitem__(self, field: str) -> Any:
        value = self._fields[field]
        if type(value) is bytes:
            value = self._fields[field] = _unpacker()(bytearray(value))
        return value

    def __getattr__(self, field: str) -> Any:
        if field in FIELDS and field in self._fields:
            return self[field]
        raise AttributeError(f"this frame has no field {field!r}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __eq__(self, other: object) -> bool:
        """Packed columns are compared byte for byte, since arrays give no single answer."""
        if not isinstance(other, Frame):
            return NotImplemented
        return self._packed() == other._packed()

    def _packed(self) -> dict[str, Any]:
        fields = self._fields.items()
        return {name: each.tobytes() if hasattr(each, "dtype") else each for name, each in fields}

    def __repr__(self) -> str:
        return f"<Frame at {self.time:g} s of {len(self.ids)} trains: {', '.join(self)}>"

    def _repr_html_(self) -> str:
        from fishplate.protocol.notebook import table_html
        from fishplate.protocol.text import clock_text

        columns = {name: self[name] for name in self if name in NUMERIC_COLUMNS | LIST_COLUMNS}
        caption = f"At {clock_text(self.time)}"
        if layers := [name for name in self if name in LAYERS]:
            caption += f". It also has {', '.join(layers)}"
        return table_html({"train": self.ids, **columns}, caption)


class Answer(dict[str, Any]):
    """A map that a command answers with. Its keys are attributes too."""

    __slots__ = ()

    def __getattr__(self, key: str) -> Any:
        if key in self:
            return self[key]
        raise AttributeError(f"this answer has no {key!r}, only {', '.join(self)}")


class NetworkAnswer(Answer):
    """The answer to ``getNetwork``, which a notebook shows as a map."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from fishplate.protocol.notebook import network_html

        return network_html(self)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """Keep megabytes of plain text out of the notebook's file."""
        printer.text(f"<Network of {len(self['tracks']):,} tracks: {', '.join(self)}>")


class StepReport(dict[str, Any]):
    """What a step answers with. Its keys are attributes too."""

    __slots__ = ()

    @property
    def time(self) -> float:
        """The clock's reading after the step."""
        time: float = self["time"]
        return time

    @property
    def frame(self) -> Frame:
        """The trains after the step, if it was asked for ``fields``."""
        if "frame" not in self:
            raise AttributeError("this step has no frame: ask for one with fields=[...]")
        frame: Frame = self["frame"]
        return frame

    @property
    def events(self) -> list[Event]:
        """What happened, if the step was asked for ``events``."""
        if "events" not in self:
            raise AttributeError("this step has no events: ask for them with events=True")
        events: list[Event] = self["events"]
        return events
