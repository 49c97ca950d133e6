"""Who may connect, and as what."""

import hmac
from dataclasses import dataclass, field

from fishplate.protocol import TOKEN_VARIABLE
from fishplate.protocol.errors import Forbidden, Unauthorized
from fishplate.protocol.status import Role


@dataclass(frozen=True)
class Access:
    """A server's tokens. With no ``token``, anyone who can connect may do anything."""

    token: str | None = field(default=None, repr=False)
    observer_token: str | None = field(default=None, repr=False)

    def role_for(self, token: str | None, wanted: Role | None) -> Role:
        """The role to give a client that shows ``token``. Raises if it is not entitled to it."""
        controls, observes = _same(token, self.token), _same(token, self.observer_token)
        if self.token is None or controls:
            return wanted or "controller"
        if not observes:
            raise Unauthorized(
                "the token is wrong"
                if token
                else f"this server needs a token: set {TOKEN_VARIABLE}, or give it to hello"
            )
        if wanted == "controller":
            raise Forbidden("this token is an observer's")
        return "observer"


def _same(shown: str | None, secret: str | None) -> bool:
    if shown is None or secret is None:
        return False
    return hmac.compare_digest(shown.encode(), secret.encode(errors="replace"))
