"""How the world says no."""


class Refused(Exception):
    """A request that was not carried out, and changed nothing."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        """One of the protocol's error codes."""
