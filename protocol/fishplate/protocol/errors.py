"""Errors, with one class for each code of the wire."""

from typing import Any, ClassVar


class FishplateError(Exception):
    """A command was refused or could not be delivered. ``code`` says how, ``str()`` why."""

    code = "error"
    by_code: ClassVar[dict[str, type["FishplateError"]]] = {}

    def __init_subclass__(cls, code: str | None = None) -> None:
        if code is not None:
            cls.code = code
            FishplateError.by_code[code] = cls

    @property
    def message(self) -> str:
        """The cause, in words."""
        return str(self)

    def to_wire(self) -> dict[str, str]:
        """The map that stands in a reply."""
        return {"code": self.code, "message": self.message}


def error_for(code: str, message: str) -> FishplateError:
    """The error of that code's class, or a plain one if the code is newer than this library."""
    error = FishplateError.by_code.get(code, FishplateError)(message)
    error.code = code
    return error


def from_wire(error: Any) -> FishplateError:
    """The error that a reply carries."""
    if isinstance(error, dict) and "code" in error:
        return error_for(str(error["code"]), str(error.get("message", "")))
    return FishplateError(str(error))


class UnknownCommand(FishplateError, code="unknown_command"):
    """There is no command of that name."""


class BadArgument(FishplateError, code="bad_argument"):
    """An argument is missing, of the wrong type or out of range."""


class UnknownTrain(FishplateError, code="unknown_train"):
    """No train on the network has that id."""


class UnknownSwitch(FishplateError, code="unknown_switch"):
    """There is no switch of that id, or at that place."""


class UnknownSignal(FishplateError, code="unknown_signal"):
    """There is no signal of that id, or at that place."""


class UnknownSign(FishplateError, code="unknown_sign"):
    """There is no sign of that id."""


class UnknownPerson(FishplateError, code="unknown_person"):
    """There is no person of that id."""


class UnknownCrossing(FishplateError, code="unknown_crossing"):
    """There is no level crossing of that id."""


class SwitchLocked(FishplateError, code="switch_locked"):
    """The switch is under a train or inside a locked route."""


class OffTrack(FishplateError, code="off_track"):
    """There is no track at that place, or no room on it for the train."""


class Occupied(FishplateError, code="occupied"):
    """The place is under another train or inside its braking distance."""


class NoRoute(FishplateError, code="no_route"):
    """The destination cannot be reached."""


class WouldDeadlock(FishplateError, code="would_deadlock"):
    """Trains could not keep that order without waiting for each other."""


class BadState(FishplateError, code="bad_state"):
    """The command cannot be done as things stand, or a snapshot is damaged."""


class Unauthorized(FishplateError, code="unauthorized"):
    """The server wants a token, and has not been given the right one."""


class Forbidden(FishplateError, code="forbidden"):
    """An observer sent a command that would change something."""


class LimitExceeded(FishplateError, code="limit"):
    """The request is beyond one of the server's stated limits."""


class BadMessage(FishplateError, code="bad_message"):
    """The bytes received are not MessagePack-RPC. The connection is closed."""


class RecordingFailed(FishplateError, code="recording_failed"):
    """The recording cannot be written, so the world can no longer be changed."""


class InternalError(FishplateError, code="internal"):
    """A fault in fishplate itself. The server has logged it, and goes on."""


class Disconnected(FishplateError, ConnectionError, code="disconnected"):
    """Raised by a client: the server cannot be reached, or has gone."""


class TimedOut(FishplateError, TimeoutError, code="timeout"):
    """Raised by a client: the server did not answer in time."""
