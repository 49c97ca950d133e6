"""TOML text: parsing it, and finding the line and column that an error is about."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import tomli

from fishplate.scenarios.errors import Key, ScenarioError
from fishplate.scenarios.text_files import hidden_character_note

_STRING = r"""'''.*?'{3,5}|\"\"\"(?:\\.|[^\\])*?"{3,5}|'[^']*'|"(?:\\.|[^"\\])*\""""
_NAME = r"""(?:[\w-]+|'[^']*'|"(?:\\.|[^"\\])*")"""
_DOTTED = rf"{_NAME}(?:[ \t]*\.[ \t]*{_NAME})*"
_GAP = r"(?:[\s,]|#[^\n]*)*"
_VALUE = rf"{_STRING}|[^,\]}}\n#]+"
_QUOTES = "Put a drawing between ''' quotes, in which a backslash is just a backslash"


def parse_toml(text: str) -> dict[str, Any]:
    """The tables of a text."""
    try:
        data = tomli.loads(text)
    except RecursionError:
        raise ScenarioError("the tables are nested too deeply") from None
    except ValueError as error:
        place = re.search(r" \(at line (\d+), column (\d+)\)$", str(error))
        cause = "not valid TOML: " + (str(error)[: place.start()] if place else str(error))
        if "'\\'" in cause:
            cause += f". {_QUOTES}"
        line, column = map(int, place.groups()) if place else (text.rstrip().count("\n") + 1, None)
        raise ScenarioError(
            cause + hidden_character_note(text, line), line=line, column=column
        ) from None
    if '"""' in text and (quoted := re.search(r'\bdrawing\s*=\s*"""([^"]*)', text)):
        swallowed = re.search(r"(?<!\\)(?:\\\\)*(\\)[ \t]*\n", quoted[1])
        if swallowed and quoted[1][: swallowed.start()].strip():
            line, column = _line_and_column(text, quoted.start(1) + swallowed.start(1))
            cause = (
                f'between """ quotes, a backslash that ends a line joins it to the next. {_QUOTES}'
            )
            raise ScenarioError(cause, line=line, column=column)
    return data


def locate(error: ScenarioError, text: str, data: Any) -> None:
    """Give an error the line and column of its key in ``text``, which parses to ``data``.

    If it has a line and column already, they count from the start of that key's string.
    """
    found: Key = ()
    start, value = None, 0
    for key, key_at, value_at in _Scanner(text).entries():
        if len(key) > len(found) and key == error.key[: len(key)]:
            found, start, value = key, key_at, value_at
    if start is not None and error.line and found == error.key:
        start = _inside_string(error, text, value, _value_at(data, found)) or start
    if start is not None:
        error.line, error.column = _line_and_column(text, start)
    error.key = _with_ids(error.key, data)


def _inside_string(error: ScenarioError, text: str, start: int, string: str) -> int | None:
    """Where in ``text`` the error's character is, unless escapes in the string hide it."""
    assert error.line and error.column
    before = sum(len(line) + 1 for line in string.split("\n")[: error.line - 1]) + error.column - 1
    opening = re.compile(r"""(?:'''|\"\"\")\n?|['"]""").match(text, start)
    if opening and text.startswith(string[:before], opening.end()):
        return opening.end() + before
    return None


def _line_and_column(text: str, at: int) -> tuple[int, int]:
    return text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)


def _value_at(data: Any, key: Key) -> Any:
    for step in key:
        try:
            data = data[step]
        except (LookupError, TypeError):
            return None
    return data


def _with_ids(key: Key, data: Any) -> Key:
    """A key with a table's id in place of its index: ``train.goods`` for ``train[0]``."""
    name = _value_at(data, (*key[:2], "id")) if len(key) > 1 and isinstance(key[1], int) else None
    if isinstance(name, str) and 0 < len(name) <= 40 and name.isprintable():
        return (key[0], name, *key[2:])
    return key


class _Scanner:
    """Walks text that is known to be valid TOML."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def entries(self) -> Iterator[tuple[Key, int, int]]:
        """Each table, key and array item, with the offsets at which it and its value start."""
        table: Key = ()
        counts: Counter[Key] = Counter()
        while self._next():
            start = self._at
            brackets = self._take(r"\[\[?[ \t]*|").strip()
            if not brackets:
                yield from self._pair(table)
                continue
            table = ()
            names = self._names()
            for depth, name in enumerate(names, 1):
                table = (*table, name)
                counts[table] += brackets == "[[" and depth == len(names)
                if counts[table]:
                    table = (*table, counts[table] - 1)
            self._take(r"[ \t]*\]\]?")
            yield from ((table[:depth], start, start) for depth in range(1, len(table) + 1))

    def _pair(self, table: Key) -> Iterator[tuple[Key, int, int]]:
        start = self._at
        key = (*table, *self._names())
        self._take(r"[ \t]*=[ \t]*")
        yield from self._value(key, start)

    def _value(self, key: Key, start: int) -> Iterator[tuple[Key, int, int]]:
        yield key, start, self._at
        opening = self._take(r"[\[{]|")
        if not opening:
            self._take(_VALUE)
            return
        index = 0
        while self._next() not in "]}":
            yield from self._pair(key) if opening == "{" else self._value((*key, index), self._at)
            index += 1
        self._at += 1

    def _names(self) -> list[str]:
        return [name.strip("'\"") for name in re.findall(_NAME, self._take(_DOTTED))]

    def _next(self) -> str:
        self._take(_GAP)
        return self._text[self._at : self._at + 1]

    def _take(self, pattern: str) -> str:
        match = re.compile(pattern, re.DOTALL).match(self._text, self._at)
        assert match
        self._at = match.end()
        return match[0]
