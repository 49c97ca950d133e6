"""Serves an engine over TCP, on trio: connections, access, pacing, lockstep and viewers."""

from fishplate.server.access import Access
from fishplate.server.server import Server, listen

__all__ = ["Access", "Server", "listen"]
