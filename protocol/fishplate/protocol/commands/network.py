# mypy: disable-error-code="empty-body"
"""Commands about track, switches and signals."""

from collections.abc import Sequence
from typing import Literal

from fishplate.protocol.arguments import Metres, Place, Seconds, Table
from fishplate.protocol.replies import (
    Booking,
    Closure,
    Conflict,
    NetworkInfo,
    Plan,
    Route,
    SignalState,
    SwitchState,
)
from fishplate.protocol.table import changes, reads


class Network:
    """Track and switches"""

    @reads
    def get_network(self) -> NetworkInfo:
        """All that a viewer draws and that trains do not change."""

    @reads
    def find_route(self, from_: Place, to: Place, *, facing: str | None = None) -> Route:
        """The shortest way without reversing, setting out `facing` that way or else either."""

    @reads
    def get_switch(self, switch: Place) -> SwitchState:
        """How a switch lies, and which train locks it. A switch is named by id or by place."""

    @changes
    def toggle_switch(self, switch: Place) -> SwitchState:
        """Throw a switch. One under a train or inside a locked route is `switch_locked`."""

    @changes
    def set_switch(self, switch: Place, position: str) -> SwitchState:
        """Set a switch `straight` or `diverging`, if it is not locked."""

    @changes
    def set_manual(self, switch: Place, on: bool) -> SwitchState:
        """Keep trains from moving a switch: they go as it lies, or wait."""


class Dispatching:
    """Dispatching"""

    @reads
    def get_signal(self, signal: Place) -> SignalState:
        """What a signal shows. A signal is named by id or by place."""

    @changes
    def set_signal(self, signal: Place, mode: Literal["red", "auto"]) -> SignalState:
        """Hold a signal at red, or hand it back. A train too near to stop keeps its authority."""

    @changes
    def set_red_range(self, signal: Place, metres: Metres) -> SignalState:
        """Keep a signal at red while any train is within this distance beyond it."""

    @changes
    def set_priority(self, train: str, n: int) -> None:
        """Where trains want the same track, the one with the higher number goes first."""

    @reads
    def get_plan(self, train: str) -> Plan:
        """Where and when a train will call and wait, if nothing else happens."""

    @reads
    def get_conflicts(self, horizon: Seconds = 3600) -> list[Conflict]:
        """The meets, and other waits for a train, that are planned in the next so many seconds."""

    @reads
    def get_timetable(
        self, *, from_: float | None = None, until: float | None = None
    ) -> list[Booking]:
        """The trains that are booked to enter between two times, and have not left."""

    @changes
    def set_order(self, place: Place, trains: Sequence[str]) -> None:
        """Have trains pass a place, station, signal or switch in this order. `[]` lifts it."""

    @changes
    def set_platform(self, train: str, place: Place) -> None:
        """Have a train's next call at a station use the platform at this place."""

    @changes
    def close_track(self, from_: Place, to: Place) -> Closure:
        """Close the track between two places. Trains go another way, or wait."""

    @changes
    def add_disruption(self, disruption: Table) -> str:
        """Add a `[[disruption]]` table, which by default begins at once. Returns its id."""

    @changes
    def repair(self, train: str) -> None:
        """End a train's breakdown now, if it has one."""

    @changes
    def open_track(self, from_: Place, to: Place) -> Closure:
        """Open the track between two places again."""
