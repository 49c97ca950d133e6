# mypy: disable-error-code="empty-body"
"""Commands about track, switches and signals."""

from typing import Literal

from fishplate.protocol.arguments import Metres, Place
from fishplate.protocol.replies import Closure, NetworkInfo, Route, SignalState, SwitchState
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

    @changes
    def close_track(self, from_: Place, to: Place) -> Closure:
        """Close the track between two places. Trains go another way, or wait."""

    @changes
    def open_track(self, from_: Place, to: Place) -> Closure:
        """Open the track between two places again."""
