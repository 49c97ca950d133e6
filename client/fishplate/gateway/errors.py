"""The ways in which a TraCI command fails, or is carried out otherwise than in SUMO."""

import sys

from fishplate.client import BadArgument, FishplateError
from fishplate.protocol.text import printable


class Unsupported(FishplateError):
    """Answered with TraCI's "not implemented"."""


class Garbled(Exception):
    """A message that cannot be cut into commands, so that there is no answering it."""


class Unknown(BadArgument):
    """No object of a domain has that id. A subscription to it ends."""


def unknown(kind: str, name: str) -> Unknown:
    """Make the error for an unknown id in SUMO's own words, which scripts match on."""
    return Unknown(f"{kind} '{name}' is not known.")


def note(text: str) -> None:
    """Tell the user something on standard error."""
    print(printable(f"note: {text}"), file=sys.stderr)
