"""The command table as data, which ``listCommands`` answers with."""

from collections.abc import Mapping, Sequence
from functools import cache
from inspect import cleandoc
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Union, get_args, get_origin

from fishplate.protocol.arguments import Array, Between, OneOf
from fishplate.protocol.commands import COMMANDS
from fishplate.protocol.status import CommandInfo, ParameterInfo
from fishplate.protocol.table import Command


@cache
def command_table() -> list[CommandInfo]:
    """Every command, with its types and docs."""
    return [describe(command) for command in COMMANDS.values()]


def describe(command: Command[..., Any]) -> CommandInfo:
    """One row of the table."""
    hints = command.stub.__annotations__
    defaults = command.defaults | command.options

    def parameter(name: str) -> ParameterInfo:
        info = ParameterInfo(name=name.rstrip("_"), type=type_name(hints[name]))
        if name in defaults:
            info["type"] = info["type"].removesuffix(" or nil")
            info["default"] = defaults[name]
        return info

    return CommandInfo(
        name=command.name,
        params=list(map(parameter, command.params)),
        options=list(map(parameter, command.options)),
        result=type_name(hints["return"]),
        read_only=command.read_only,
        doc=cleandoc(command.__doc__ or ""),
    )


def type_name(hint: Any) -> str:
    """A type in words that suit any language, such as ``[str] or nil``."""
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        base, note = args
        if isinstance(note, OneOf):
            return note.noun
        assert isinstance(note, Between)
        if get_origin(base) is not Sequence:
            return f"{type_name(base)} {note.low:g}…{note.high:g}"
        return f"[{note.low} floats]" if note.low else type_name(base)
    if origin in (Union, UnionType):
        return " or ".join(type_name(arg) for arg in args if arg is not Array)
    if origin is Literal:
        return " or ".join(f'"{arg}"' for arg in args)
    if origin is NotRequired:
        return f"{type_name(args[0])}, optional"
    if origin in (Sequence, list):
        return f"[{type_name(args[0])}]"
    if origin in (Mapping, dict):
        return "map"
    return "nil" if hint in (None, NoneType) else str(hint.__name__)
