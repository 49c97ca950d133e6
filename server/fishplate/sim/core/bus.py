"""How one part of the world tells the others what has happened, without knowing who they are."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import to_builtins

from fishplate.sim.core.clock import NS, Clock
from fishplate.sim.core.events import Event

Message = TypeVar("Message")


class Bus:
    """Hands each message at once to those who have subscribed to its type.

    A message is an *event*, which also goes into the log for clients, or a *notice*, which stays
    inside the world. This is the only way by which a lower layer reaches a higher one.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.heard: dict[type, list[Callable[[Any], None]]] = {}
        """The subscribers, by type of message. A notice that has none need not be made."""
        self.log: list[dict[str, Any]] = []
        """The events as clients get them, until the engine takes them away."""

    def subscribe(self, kind: type[Message], subscriber: Callable[[Message], None]) -> None:
        """Have a function called with every message of a type, after earlier subscribers."""
        self.heard.setdefault(kind, []).append(subscriber)

    def emit(self, event: Event) -> None:
        """Log an event, and tell its subscribers."""
        self.log.append({"time": self._clock.now / NS, **to_builtins(event)})
        for subscriber in self.heard.get(type(event), ()):
            subscriber(event)

    def notify(self, notice: object) -> None:
        """Tell the subscribers of a notice."""
        for subscriber in self.heard.get(type(notice), ()):
            subscriber(notice)
