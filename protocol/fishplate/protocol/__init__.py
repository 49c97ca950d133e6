"""What passes between a server and its clients: commands, messages, errors, frames. No I/O."""

VERSION = "0.1.0"
"""The release of fishplate."""

PROTOCOL = 1
"""Rises only when a client written for the number before could break."""

DEFAULT_PORT = 8815

TOKEN_VARIABLE = "FISHPLATE_TOKEN"
"""The environment variable from which servers and clients take their token."""
