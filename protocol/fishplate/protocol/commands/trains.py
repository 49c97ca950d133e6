# mypy: disable-error-code="empty-body"
"""Commands about trains."""

from collections.abc import Sequence
from typing import Annotated

from fishplate.protocol import limits
from fishplate.protocol.arguments import (
    Array,
    Between,
    Fields,
    Metres,
    Region,
    Seconds,
    Speed,
    Table,
)
from fishplate.protocol.frames import Frame
from fishplate.protocol.replies import XY, Explanation, Program, TrainState
from fishplate.protocol.table import changes, reads


class Trains:
    """Trains"""

    @reads
    def get_trains(self) -> list[str]:
        """The ids of the trains on the network."""

    @reads
    def get_train(self, train: str) -> TrainState:
        """Everything about one train, and what lies ahead of it."""

    @reads
    def get_speed(self, train: str) -> float:
        """The train's speed."""

    @reads
    def get_position(self, train: str) -> XY:
        """Where the train is: its leading vehicle's cell on a drawing, else its front."""

    @reads
    def get_frame(
        self,
        fields: Fields,
        *,
        packed: bool = False,
        brief: bool = False,
        region: Region | None = None,
    ) -> Frame:
        """`{time, ids, FIELD: column…}` for all trains, or those in `region` `[x0, y0, x1, y1]`.

        With `packed`, numeric columns are little-endian float64 bytes. With `brief`, `ids` is nil
        if it is the same as in the last frame that this client asked for. The Python clients turn
        both on unless told otherwise, and give numpy arrays and the ids.
        """

    @reads
    def explain(self, train: str) -> Explanation:
        """Why the train stands, runs slower than asked or has not entered, and who it waits for."""

    @changes
    def add_train(self, train: Table) -> str:
        """Add a train or a flow, written like a `[[train]]` table, and answer with its id."""

    @changes
    def remove_train(self, train: str) -> None:
        """Take the train off the network."""

    @reads
    def get_program(self, train: str) -> Program:
        """The orders that are left, as `setProgram` takes them; if they repeat, this round's."""

    @changes
    def set_program(self, train: str, orders: Sequence[Table], *, repeat: bool = False) -> None:
        """Replace the train's orders, written as in a scenario. `repeat` runs them for ever."""

    @changes
    def move_to_xy(
        self,
        train: str,
        x: float,
        y: float,
        *,
        facing: str | None = None,
        speed: Speed = 0.0,
        tolerance: Metres = 100.0,
    ) -> XY:
        """Put the whole train at the nearest point of track, and answer with that point.

        It is routed on from there. Without `facing` it keeps its heading, unless it only fits the
        other way round. A point more than `tolerance` away is `off_track`, and one on another
        train or inside its braking distance is `occupied`.
        """


class Driving:
    """Driving"""

    @changes
    def set_speed(self, train: str, speed: Speed | None) -> None:
        """Set a target speed, which lasts until nil hands the train back.

        It is reached within the train's acceleration. Line speed and signals still bind, and the
        program goes on, stops included. The latest of `setSpeed`, `setThrottle` and `slowDown`
        wins, over auto-drive too.
        """

    @changes
    def set_speeds(
        self, trains: Sequence[str] | None, speeds: Sequence[Speed | None] | bytes | Array
    ) -> None:
        """Many `setSpeed`s, all or none. `speeds` is a column of either form.

        Nil for `trains` means those of the last frame that this client asked for.
        """

    @changes
    def set_throttle(self, train: str, throttle: Annotated[float, Between(-1, 1)] | None) -> None:
        """Drive by hand, from full brake at −1 to full power at 1. Nil hands the train back."""

    @changes
    def slow_down(self, train: str, speed: Speed, seconds: Seconds) -> None:
        """Change speed evenly to `speed` over `seconds`."""

    @changes
    def set_max_speed(self, train: str, speed: Speed | None) -> None:
        """Cap the train's speed, whoever drives it. Nil lifts the cap."""

    @changes
    def turn(self, train: str) -> None:
        """Let the other end of a standing train lead."""

    @reads
    def get_braking_distance(self, train: str) -> float:
        """How far the train would run if it braked now."""


class YardWork:
    """Yard work"""

    @changes
    def set_auto_drive(self, train: str, on: bool) -> None:
        """Let the train drive itself by sight, following the switches as they lie."""

    @changes
    def set_auto_switch(self, train: str, on: bool) -> None:
        """Let the train throw the switches ahead of it to find a clear way."""

    @changes
    def decouple(
        self,
        train: str,
        after: Annotated[int, Between(1, limits.MAGNITUDE)] = 1,
        *,
        id: str | None = None,
    ) -> str:
        """Split the train behind its first `after` vehicles, and answer with the rear part's id."""

    @changes
    def couple(self, train: str, *, to: str | None = None) -> None:
        """Draw up to the train `to`, or else to the next one ahead, and join it."""

    @changes
    def add_sign(self, sign: Table) -> str:
        """Put up a trigger sign, written like a `[[sign]]` table, and answer with its id."""

    @changes
    def change_sign(self, id: str, sign: Table) -> None:
        """Replace a sign, keeping its id."""

    @changes
    def remove_sign(self, id: str) -> None:
        """Take a sign down."""
