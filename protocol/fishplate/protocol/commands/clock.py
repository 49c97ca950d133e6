# mypy: disable-error-code="empty-body"
"""Commands that run the clock, or save and replace the world."""

from collections.abc import Sequence
from typing import Annotated

from fishplate.protocol import limits
from fishplate.protocol.arguments import Between, EventKind, Fields, Seconds, Seed
from fishplate.protocol.frames import StepReport
from fishplate.protocol.replies import Summary
from fishplate.protocol.status import Status
from fishplate.protocol.table import controls, reads, session

Factor = Annotated[float, Between(1 / limits.PLAY_FACTOR, limits.PLAY_FACTOR)]


class Clock:
    """Time"""

    @controls
    def step(
        self,
        seconds: Seconds = 1.0,
        *,
        fields: Fields | None = None,
        packed: bool = False,
        brief: bool = False,
        events: bool = False,
        until: EventKind | Sequence[EventKind] | None = None,
    ) -> StepReport:
        """Advance the clock, and answer `{time}` with everything due by then done. 0 is allowed.

        `fields`, with `packed` and `brief`, adds a `frame` as from `getFrame`. `events` adds the
        step's `events`, starting with those of the instant it began at that no step has covered,
        such as the effects of your commands. `until` ends the step early, at the first event of
        one of those kinds. While the world plays, or others hold a lockstep, a step waits for
        that much simulated time to pass.
        """

    @controls
    def execute_move(self, seconds: Seconds = 1.0) -> StepReport:
        """Do a step up to and including insertion. The next `step` goes no further, and reports.

        Send `moveToXY` in between, and that report shows the train exactly there. A playing
        world stands still in between.
        """

    @session
    def get_time(self) -> float:
        """The clock's reading."""

    @session
    def get_status(self) -> Status:
        """Whether the world plays, how fast, and who is being waited for."""

    @reads
    def get_summary(self) -> Summary:
        """The figures of the run so far."""

    @controls
    def play(self, factor: Factor | None = None) -> Status:
        """Run against the wall clock, `factor` times as fast: by default as before, at first 1."""

    @controls
    def pause(self) -> Status:
        """Stop playing. From now on only steps advance the clock."""

    @controls
    def set_factor(self, factor: Factor) -> Status:
        """Change how fast the world plays, or will play, without starting or stopping it."""

    @controls
    def join_lockstep(self, order: int) -> None:
        """Become a member of the lockstep: time passes only as far as every member has asked.

        At each time, members take turns by `order`, lowest first. A turn ends with a step, and a
        member's commands to the world wait for its turn. Joining answers at once.
        """

    @controls
    def leave_lockstep(self) -> None:
        """Let the other members go on without this client."""


class Snapshots:
    """Snapshots"""

    @reads
    def save_state(self) -> bytes:
        """The whole world and its scenario, with a format version and a checksum."""

    @controls
    def load_state(self, state: bytes, *, seed: Seed | None = None) -> None:
        """Replace the world with a snapshot from any server. A damaged one changes nothing.

        With a `seed`, the chance that is still to come is drawn again.
        Other clients get a `loaded` notification, and steps under way end with `bad_state`.
        """

    @controls
    def reset(self, seed: Seed | None = None) -> None:
        """Start the scenario again, by default with the same seed. Otherwise like `loadState`."""
