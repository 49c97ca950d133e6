"""The Python clients: ``launch`` and ``connect`` block; ``open_client`` is for asyncio and trio.

Every command of the protocol is a method, in snake case, with its options as keywords.
"""

from typing import TYPE_CHECKING

from fishplate.client.base import DEFAULT_ADDRESS, Batch
from fishplate.client.blocking import Client, connect
from fishplate.client.notifications import ClockMoved, Notification
from fishplate.protocol.errors import (
    BadArgument,
    BadMessage,
    BadState,
    Disconnected,
    FishplateError,
    Forbidden,
    InternalError,
    LimitExceeded,
    NoRoute,
    Occupied,
    OffTrack,
    RecordingFailed,
    SwitchLocked,
    TimedOut,
    Unauthorized,
    UnknownCommand,
    UnknownCrossing,
    UnknownPerson,
    UnknownSign,
    UnknownSignal,
    UnknownSwitch,
    UnknownTrain,
    WouldDeadlock,
)
from fishplate.protocol.frames import Frame, StepReport
from fishplate.protocol.table import Reply

if TYPE_CHECKING:
    from fishplate.client.asynchronous import AsyncClient, open_client
    from fishplate.client.launching import launch, server_process
else:

    def __getattr__(name):
        """Import anyio and subprocess only for those who use them."""
        if name in ("AsyncClient", "open_client"):
            from fishplate.client import asynchronous as module
        elif name in ("launch", "server_process"):
            from fishplate.client import launching as module
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(module, name)


__all__ = [
    "DEFAULT_ADDRESS",
    "AsyncClient",
    "BadArgument",
    "BadMessage",
    "BadState",
    "Batch",
    "Client",
    "ClockMoved",
    "Disconnected",
    "FishplateError",
    "Forbidden",
    "Frame",
    "InternalError",
    "LimitExceeded",
    "NoRoute",
    "Notification",
    "Occupied",
    "OffTrack",
    "RecordingFailed",
    "Reply",
    "StepReport",
    "SwitchLocked",
    "TimedOut",
    "Unauthorized",
    "UnknownCommand",
    "UnknownCrossing",
    "UnknownPerson",
    "UnknownSign",
    "UnknownSignal",
    "UnknownSwitch",
    "UnknownTrain",
    "WouldDeadlock",
    "connect",
    "launch",
    "open_client",
    "server_process",
]
