"""How a typed, documented stub becomes a row of the command table and a method of every client.

A stub's positional parameters are the wire's params, and its keyword-only ones are the options.
A client supplies only ``_call``, and derives from the class that says what its calls return.
"""

from collections.abc import Callable, Coroutine, Sequence
from functools import update_wrapper
from types import MethodType
from typing import Any, Concatenate, Generic, Literal, ParamSpec, Self, TypeVar, overload

from fishplate.protocol.errors import FishplateError

P = ParamSpec("P")
R = TypeVar("R")

Effect = Literal["reads", "changes", "session", "controls"]


class Reply(Generic[R]):
    """The answer to a call in a batch. It is there once the block has ended."""

    done = False
    error: FishplateError | None = None
    _value: R

    def result(self) -> R:
        """What the command answered. Raises its error if it was refused."""
        if self.error is not None:
            raise self.error
        if not self.done:
            raise RuntimeError("this call has no answer yet: read it after the batch() block")
        return self._value


class Caller:
    """The base of every client: commands are its methods, and all go through ``_call``."""

    _call: Callable[["Command[..., Any]", Sequence[Any]], Any]


class Blocking(Caller):
    """A client whose calls return their results."""


class Awaiting(Caller):
    """A client whose calls are awaited."""


class Queueing(Caller):
    """A client whose calls return a ``Reply``, to be read later."""


class Command(Generic[P, R]):
    """One command."""

    def __init__(self, stub: Callable[Concatenate[Any, P], R], effect: Effect) -> None:
        self.stub = stub
        self.effect = effect
        self.__doc__ = stub.__doc__
        self.method = stub.__name__
        """The name in Python."""
        first, *rest = self.method.split("_")
        self.name = first + "".join("XY" if word == "xy" else word.title() for word in rest)
        """The name on the wire."""
        code = stub.__code__
        self.params = code.co_varnames[1 : code.co_argcount]
        self.options: dict[str, Any] = stub.__kwdefaults__ or {}
        """The options' names, with their defaults."""
        optional = stub.__defaults__ or ()
        self.required = len(self.params) - len(optional)
        self.defaults = dict(zip(self.params[self.required :], optional, strict=True))
        self.read_only = effect in ("reads", "session")

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    @overload
    def __get__(self, client: Queueing, owner: type) -> Callable[P, Reply[R]]: ...
    def __get__(self, client: Caller | None, owner: type) -> Any:
        if client is None:
            return self
        call, required = client._call, self.required

        def method(*args: Any, **keywords: Any) -> Any:
            if keywords or len(args) != required:
                return call(self, self._wire_params(args, keywords))
            return call(self, args)

        # Stored on the instance, the method is found without this descriptor from now on.
        vars(client)[self.method] = update_wrapper(method, MethodType(self.stub, client))
        return method

    def __call__(self, client: Caller, /, *args: P.args, **keywords: P.kwargs) -> Any:
        """Call it through its class, as any method can be. Tab completion looks for this."""
        return getattr(client, self.method)(*args, **keywords)

    def _wire_params(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
        self.stub(None, *args, **keywords)  # raises Python's own TypeError for a wrong call
        params = list(args)
        for name in self.params[len(args) :]:
            params.append(keywords.pop(name, None))
        if keywords:
            params.append({name.rstrip("_"): value for name, value in keywords.items()})
        return params


def reads(stub: Callable[Concatenate[Any, P], R]) -> Command[P, R]:
    """A command that reads the world."""
    return Command(stub, "reads")


def changes(stub: Callable[Concatenate[Any, P], R]) -> Command[P, R]:
    """A command that changes the world. It is recorded, and a scenario may script it."""
    return Command(stub, "changes")


def session(stub: Callable[Concatenate[Any, P], R]) -> Command[P, R]:
    """A command that anyone may send at any time, and that never waits for a lockstep turn."""
    return Command(stub, "session")


def controls(stub: Callable[Concatenate[Any, P], R]) -> Command[P, R]:
    """A command that runs the clock or replaces the world."""
    return Command(stub, "controls")
