"""Finding the first value in plain data that does not fit its shape, and saying why."""

from collections.abc import Sequence
from typing import Any

from msgspec import inspect

from fishplate.scenarios.errors import ScenarioError, UnknownKey, unknown, within

_ARRAYS = (inspect.CollectionType, inspect.TupleType)
_TAKES: dict[type, tuple[Any, ...]] = {
    dict: (inspect.StructType, inspect.DictType),
    list: _ARRAYS,
    tuple: _ARRAYS,
    str: (inspect.StrType,),
    bool: (inspect.BoolType,),
    int: (inspect.IntType, inspect.FloatType),
    float: (inspect.FloatType,),
    type(None): (inspect.NoneType,),
}
"""By the type of a value, the kinds of shape that it can fit."""
_WORDS = {
    dict: "a table",
    list: "an array",
    tuple: "an array",
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    type(None): "nothing",
}


def raise_first_mismatch(data: Any, shape: Any) -> None:
    """Raise ScenarioError, with the key, for the first part of ``data`` that does not fit."""
    try:
        _check(data, inspect.type_info(shape))
    except RecursionError:
        raise ScenarioError("the tables are nested too deeply") from None


def _check(value: Any, shape: inspect.Type, name: str = "") -> None:
    """Check one value, which may be that of the key ``name``.

    A shape's ``Meta(extra=...)`` may give a better cause for a value of the wrong type.
    """
    hints: dict[str, str] = {}
    if isinstance(shape, inspect.Metadata):
        hints, shape = shape.extra or {}, shape.type
    choices = shape.types if isinstance(shape, inspect.UnionType) else (shape,)
    fitting = [choice for choice in choices if _takes(choice, value)]
    if not fitting:
        got = _WORDS.get(type(value), f"a {type(value).__name__}")
        wanted = " or ".join(dict.fromkeys(filter(None, map(_in_words, choices))))
        raise ScenarioError(hints.get(got, f"expected {wanted}, got {got}").format(key=name))
    match chosen := fitting[0]:
        case inspect.StructType():
            _check_table(value, [each for each in fitting if isinstance(each, inspect.StructType)])
        case inspect.DictType():
            for key, item in value.items():
                with within(str(key)):
                    _check(key, chosen.key_type)
                    _check(item, chosen.value_type)
        case inspect.TupleType():
            if len(value) != len(chosen.item_types):
                size = len(chosen.item_types)
                raise ScenarioError(f"expected an array of length {size}, got {len(value)}")
            _check_items(value, chosen.item_types)
        case inspect.CollectionType():
            _check_range(len(value), chosen.min_length, chosen.max_length, "an array of length")
            _check_items(value, [chosen.item_type] * len(value))
        case inspect.IntType() | inspect.FloatType():
            _check_range(value, chosen.ge, chosen.le, f"{_in_words(chosen)} of")
            if chosen.gt is not None and not value > chosen.gt:
                raise ScenarioError(f"expected a number above {chosen.gt:g}")
        case inspect.LiteralType() if value not in chosen.values:
            raise ScenarioError(unknown("value", str(value), map(str, chosen.values)))
        case inspect.CustomType():
            try:
                chosen.cls.parse(value)  # type: ignore[attr-defined]
            except ValueError as error:
                raise ScenarioError(str(error)) from None


def _takes(shape: inspect.Type, value: Any) -> bool:
    """Whether a value is of the right type for a shape, whatever is in it."""
    if isinstance(shape, inspect.LiteralType):
        return type(value) in map(type, shape.values)
    if isinstance(shape, inspect.CustomType):
        return True
    return isinstance(shape, (inspect.AnyType, *_TAKES.get(type(value), ())))


def _in_words(shape: inspect.Type) -> str | None:
    """What a shape takes. Being allowed to leave a value out is not worth a mention."""
    if isinstance(shape, inspect.LiteralType):
        return _WORDS[type(shape.values[0])]
    kinds = (
        kind for kind in (float, int, bool, str, list, dict) if isinstance(shape, _TAKES[kind])
    )
    return next(map(_WORDS.get, kinds), None)


def _check_table(table: dict[Any, Any], shapes: Sequence[inspect.StructType]) -> None:
    """Of several shapes, the table's tag says which it is meant to have."""
    shape, tag_key = shapes[0], shapes[0].tag_field
    if tag_key is not None and tag_key in table:
        tags = [str(each.tag) for each in shapes]
        if table[tag_key] not in tags:
            raise ScenarioError(unknown("value", str(table[tag_key]), tags), key=(tag_key,))
        shape = shapes[tags.index(table[tag_key])]
    elif len(shapes) > 1:
        raise ScenarioError(f"the key {tag_key!r} is missing")
    fields = {field.encode_name: field for field in shape.fields}
    for key, value in table.items():
        with within(str(key)):
            if key in fields:
                _check(value, fields[key].type, key)
            elif not isinstance(key, str):
                raise ScenarioError("a key must be a string")
            elif shape.forbid_unknown_fields and key != tag_key:
                raise UnknownKey(unknown("key", key, fields))
    for key, field in fields.items():
        if field.required and key not in table:
            raise ScenarioError(f"the key {key!r} is missing")


def _check_items(items: Sequence[Any], shapes: Sequence[inspect.Type]) -> None:
    for index, (item, shape) in enumerate(zip(items, shapes, strict=True)):
        with within(index):
            _check(item, shape)


def _check_range(value: float, least: float | None, most: float | None, what: str) -> None:
    if least is not None and not value >= least:
        raise ScenarioError(f"expected {what} at least {least}")
    if most is not None and not value <= most:
        raise ScenarioError(f"the limit is {what} {most}")
