"""What TraCI calls a domain: a kind of object, with variables to get and to set."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from fishplate.gateway import wire
from fishplate.gateway.errors import Unsupported
from fishplate.gateway.wire import Reader

Getter = Callable[[str], bytes]
"""From an object's id to a typed value."""
Action = tuple[str, Callable[..., bytes | None]]
"""The shape of its values (see ``Reader.values``), and a function of the id and those values."""

ID_LIST, ID_COUNT, PARAMETER, PARAMETER_WITH_KEY = 0x00, 0x01, 0x7E, 0x3E


@dataclass(frozen=True)
class Domain:
    """One kind of object. Its getters, setters and queries are keyed by variable number."""

    name: str
    ids: Callable[[], Collection[str]] | None
    getters: Mapping[int, Getter] = field(default_factory=dict)
    setters: Mapping[int, Action] = field(default_factory=dict)
    queries: Mapping[int, Action] = field(default_factory=dict)
    """Getters that take parameters."""

    def getter(self, variable: int, content: Reader) -> Getter:
        """Return a variable's getter. Any parameters that it takes are read from ``content``."""
        if variable in self.getters:
            return self.getters[variable]
        if variable in self.queries:
            shape, query = self.queries[variable]
            values = content.values(shape)
            return lambda name: query(name, *values) or b""
        if variable == PARAMETER_WITH_KEY and PARAMETER in self.queries:
            (key,), (_, parameter) = content.values("s"), self.queries[PARAMETER]
            return lambda name: wire.compound(wire.string(key), parameter(name, key) or b"")
        if (ids := self.ids) and variable == ID_LIST:
            return lambda _: wire.strings(sorted(ids()))
        if ids and variable == ID_COUNT:
            return lambda _: wire.integer(len(ids()))
        raise Unsupported(f"getting {self.name} variable 0x{variable:02x} is not implemented")

    def setter(self, variable: int) -> Action:
        """Return a variable's setter, with the shapes of the values that it accepts."""
        if variable not in self.setters:
            raise Unsupported(f"setting {self.name} variable 0x{variable:02x} is not implemented")
        return self.setters[variable]
