# mypy: disable-error-code="empty-body"
"""Commands about the connection itself."""

from collections.abc import Sequence
from typing import Annotated

from fishplate.protocol import limits
from fishplate.protocol.arguments import Between, EventKind, Fields, Region
from fishplate.protocol.status import ClientInfo, CommandInfo, Greeting, PastFrames, Role
from fishplate.protocol.table import session


class Connection:
    """Connecting and watching"""

    @session
    def hello(
        self, *, name: str | None = None, role: Role | None = None, token: str | None = None
    ) -> Greeting:
        """Introduce this client. It is needed only where the server has a token.

        `name` is what other clients see. An observer can only read; without `role`, a client may
        do all that its token allows.
        """

    @session
    def list_commands(self) -> list[CommandInfo]:
        """The command table, with types and docs."""

    @session
    def get_clients(self) -> list[ClientInfo]:
        """Who is connected, and who is being waited for."""

    @session
    def subscribe(
        self,
        *,
        fields: Fields | None = None,
        rate: Annotated[float, Between(0.01, limits.FRAME_RATE_HZ)] = 10.0,
        events: bool | Sequence[EventKind] = False,
        region: Region | None = None,
        packed: bool = False,
    ) -> None:
        """Be sent `frame` notifications: one now, then up to `rate` a second while things change.

        `fields`, `region` and `packed` are as for `getFrame`. With `events` (true, or a list of
        kinds), `events` notifications come too, or alone if there are no `fields`. A slow reader
        gets the newest frame, and is told how many events it missed. Subscribing again replaces
        the subscription.
        """

    @session
    def unsubscribe(self) -> None:
        """End this client's subscription."""

    @session
    def get_history(self, since: float = 0, *, packed: bool = False) -> PastFrames:
        """Where the trains have been, from the last frame that is no later than `since` on.

        A server notes that at round times, however long the steps are, and keeps the last hours
        since the world was loaded. If the answer has `more`, ask again since its last frame.
        `packed` is as for `getFrame`.
        """
