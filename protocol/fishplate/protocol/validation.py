"""Checking a request's params against the command table."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import Meta, convert
from msgspec.structs import astuple

from fishplate.protocol import limits
from fishplate.protocol.arguments import Array, Between, OneOf
from fishplate.protocol.commands import COMMANDS
from fishplate.protocol.errors import BadArgument, LimitExceeded, UnknownCommand
from fishplate.protocol.table import Command

_ANY_NUMBER = Between(-limits.MAGNITUDE, limits.MAGNITUDE)


def find_command(name: str) -> Command[..., Any]:
    """The table's row for a name on the wire."""
    if name in COMMANDS:
        return COMMANDS[name]
    nearest = get_close_matches(name[:100], COMMANDS, n=1)
    hint = f"did you mean {nearest[0]}?" if nearest else "listCommands gives them all"
    raise UnknownCommand(f"there is no command {name[:100]!r}; {hint}")


def usage(command: Command[..., Any]) -> str:
    """How a command is called, such as ``moveToXY(train, x, y, {facing, speed, tolerance})``."""
    parts = [name.rstrip("_") for name in command.params]
    if command.options:
        parts.append("{" + ", ".join(name.rstrip("_") for name in command.options) + "}")
    return f"{command.name}({', '.join(parts)})"


class Signature:
    """What one command accepts."""

    def __init__(self, command: Command[..., Any]) -> None:
        self._command = command
        hints = command.stub.__annotations__

        def field(name: str, required: bool = False) -> Any:
            checked = _checked(hints[name])
            return (name, checked) if required else (name, checked | None, None)

        fields = [field(name, name not in command.defaults) for name in command.params]
        if command.options:
            options = list(map(field, command.options))
            struct = msgspec.defstruct(
                "options", options, forbid_unknown_fields=True, rename=lambda name: name.rstrip("_")
            )
            fields.append(("options", struct | None, None))
        self.struct = msgspec.defstruct(
            "params", fields, array_like=True, forbid_unknown_fields=True, gc=False
        )
        self._defaults = [(command.params.index(k), v) for k, v in command.defaults.items()]
        self._tables = [n for n, name in enumerate(command.params) if _has_table(hints[name])]
        self.plain = not (command.options or self._defaults or self._tables)
        """Whether the fields of ``struct`` are the arguments as they stand."""

    def arguments(self, params: Any) -> tuple[Any, ...]:
        """Validate params, and return them with no defaults filled in, as a ``plain`` one needs."""
        try:
            return astuple(convert(params, self.struct))
        except msgspec.ValidationError as error:
            raise self._refusal(str(error), params) from None

    def bind(self, params: Any) -> tuple[Sequence[Any], dict[str, Any]]:
        """The positional arguments and all the options, with defaults for absent or nil ones."""
        args = list(self.arguments(params))
        options = self._command.options
        if options and (given := args.pop()) is not None:
            options = options.copy()
            for name, value in zip(options, astuple(given), strict=True):
                if value is not None:
                    options[name] = value
        for index, default in self._defaults:
            if args[index] is None:
                args[index] = default
        for index in self._tables:
            self._check_data(args[index])
        return args, options

    def _check_data(self, value: Any, depth: int = 0) -> None:
        """Refuse anything but what a scenario file could hold."""
        if isinstance(value, dict | list | tuple):
            if depth >= limits.NESTING:
                raise LimitExceeded(
                    f"{self._command.name}: values may be nested at most {limits.NESTING} deep"
                )
            if isinstance(value, dict):
                if not all(isinstance(key, str) for key in value):
                    raise self._bad("the keys of a map must be strings")
                value = (*value, *value.values())
            for item in value:
                self._check_data(item, depth + 1)
        elif isinstance(value, int | float):
            if not abs(value) <= limits.MAGNITUDE:
                raise self._bad(f"numbers must be finite and within ±1e12, and {value} is not")
        elif isinstance(value, str):
            if len(value) > limits.NAME_CHARACTERS:
                raise self._bad(f"a string has at most {limits.NAME_CHARACTERS} characters")
        elif value is not None:
            raise self._bad(f"a map cannot hold {type(value).__name__}")

    def _refusal(self, text: str, params: Any) -> BadArgument:
        """Reword msgspec's error so that it names the parameter, and suggests a right spelling."""
        command = self._command
        cause, _, path = text.rpartition(" - at `$")
        found = re.match(r"\[(\d+)\](?:\.(\w+))?(.*)`", path)
        if found is None:
            return self._bad(
                "wrong number of params" if type(params) is list else "no params array"
            )
        index, option, rest = int(found[1]), found[2], found[3]
        name = option or (*command.params, "options")[index]
        value = params[index][option] if option else params[index]
        if isinstance(value, float) and value - value != 0:
            cause = f"numbers must be finite, and {value} is not"
        elif wrong := re.match(r"Invalid enum value '(.*)'", cause):
            noun, known = _choices(command.stub.__annotations__[name])
            nearest = get_close_matches(wrong[1][:100], known, n=1)
            hint = f"did you mean {nearest[0]!r}?" if nearest else f"known: {', '.join(known)}"
            cause = f"unknown {noun} {wrong[1][:100]!r}; {hint}"
        cause = cause.replace("Object contains unknown field", "there is no option")
        return self._bad(f"{name.rstrip('_')}{rest}: {cause[0].lower()}{cause[1:]}")

    def _bad(self, cause: str) -> BadArgument:
        return BadArgument(f"{usage(self._command)}: {cause}")


signature = cache(Signature)
"""A command's signature, built when it is first needed."""


def _checked(hint: Any, note: Between | OneOf | None = None) -> Any:
    """The type for msgspec to enforce where a stub has ``hint``."""
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _checked(*args)
    if origin in (Union, UnionType):
        return reduce(or_, (_checked(arg) for arg in args if arg is not Array))
    if isinstance(note, OneOf):
        return Literal[note.values]
    if origin is Sequence:
        shortest, longest = note or (0, limits.MESSAGE_VALUES)
        items: Any = list.__class_getitem__(_checked(args[0]))
        return Annotated[items, Meta(min_length=int(shortest), max_length=int(longest))]
    if origin is Mapping:
        return dict[str, Any]
    if hint in (int, float):
        low, high = note or _ANY_NUMBER
        return Annotated[hint, Meta(ge=low, le=high)]
    if hint is str:
        return Annotated[str, Meta(max_length=limits.NAME_CHARACTERS)]
    return hint


def _has_table(hint: Any) -> bool:
    return get_origin(hint) is Mapping or any(map(_has_table, get_args(hint)))


def _choices(hint: Any) -> OneOf:
    """The strings that are allowed somewhere in ``hint``."""
    if isinstance(hint, OneOf):
        return hint
    if get_origin(hint) is Literal:
        return OneOf("value", get_args(hint))
    return next((found for found in map(_choices, get_args(hint)) if found.values), OneOf("", ()))
