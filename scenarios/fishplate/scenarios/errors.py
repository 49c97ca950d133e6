"""What loading has to tell the user: why it failed, or what it made of the input."""

from collections.abc import Iterable
from types import TracebackType

from msgspec import Struct, field

Key = tuple[str | int, ...]
"""A way into nested tables and arrays, such as ``("train", 0, "accel")``."""


class ScenarioError(Exception):
    """Bad input. It prints as ``file:line:column: key: cause``, less the parts not known.

    ``code`` is the error's name on the wire: ``bad_argument``, ``off_track``, ``no_route`` or
    ``occupied``.
    """

    def __init__(
        self,
        cause: str,
        *,
        file: object = None,
        line: int | None = None,
        column: int | None = None,
        key: Key = (),
        code: str = "bad_argument",
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = None if file is None else str(file)
        self.line = line
        self.column = column
        self.key = key
        self.code = code

    def __str__(self) -> str:
        where = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.key)
        return ": ".join(part for part in (where, key.removeprefix("."), self.cause) if part)


class UnknownKey(ScenarioError):
    """A table has a key that is none of its own."""


class within:
    """A block in which errors are about something inside ``key``.

    It puts ``key`` in front of the key of any ScenarioError that does not name a file yet.
    """

    def __init__(self, *key: str | int) -> None:
        self._key = key

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if isinstance(error, ScenarioError) and error.file is None:
            error.key = self._key + error.key


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """A message for a name that is not among ``known``, which suggests the nearest that is.

    If several are about as near, it suggests up to three.
    """
    from difflib import SequenceMatcher, get_close_matches

    names, wanted = list(known), name[:100].casefold()
    folded = {each.casefold(): each for each in names}
    near = get_close_matches(wanted, folded, n=3, cutoff=0.6)
    likeness = {folded[each]: SequenceMatcher(None, each, wanted).ratio() for each in near}
    if likeness:
        nearest = (each for each in likeness if likeness[each] > max(likeness.values()) - 0.05)
        return f"unknown {what} {name!r}; did you mean {' or '.join(map(repr, nearest))}?"
    if not names:
        return f"unknown {what} {name!r}; there are none"
    listed = ", ".join(names[:24]) + (", …" if len(names) > 24 else "")
    return f"unknown {what} {name!r}; known: {listed}"


class ImpossibleCall(Struct):
    """A booked arrival that a train would miss even flat out on an empty railway."""

    train: str
    stop: str
    """The station's id, as events give it."""
    due: float
    late: float
    """The least seconds by which it is missed."""


class ImpossibleConnection(Struct):
    """A connection that is missed even when both its trains keep their booked times."""

    feeder: str = field(name="from")
    onward: str = field(name="to")
    station: str = field(name="at")
    arrival: float
    departure: float
    short: float
    """The seconds by which people are too late for the end of the longest wait."""


class Findings(Struct):
    """What was read, guessed and left out, so that nothing is dropped in silence."""

    read: dict[str, int] = {}
    """Counts, by a plural such as ``"signals"``."""
    guessed: dict[str, list[str]] = {}
    """The source's ids, by what was guessed about them."""
    left_out: dict[str, list[str]] = {}
    """The source's ids, by why they were left out."""
    matters: list[str] = []
    """Those keys of ``left_out`` that make a run differ from what its source describes."""
    impossible: list[ImpossibleCall] = []
    impossible_connections: list[ImpossibleConnection] = []
    built: dict[str, int] = {}
    """Figures that say how generous a railway is that was built for a timetable."""

    def count(self, what: str, number: int = 1) -> None:
        """Note that ``number`` more of ``what`` were read."""
        self.read[what] = self.read.get(what, 0) + number

    def guess(self, what: str, source_id: object) -> None:
        """Note a guess, such as ``"ways with no speed limit"``, about one thing in the source."""
        self.guessed.setdefault(what, []).append(str(source_id))

    def leave_out(self, why: str, source_id: object, *, matters: bool = True) -> None:
        """Note that one thing in the source was not used.

        It does not matter if it has no bearing on a run, as a bus has none, or if the scenario
        itself asks to do without it.
        """
        if matters and why not in self.left_out:
            self.matters.append(why)
        self.left_out.setdefault(why, []).append(str(source_id))
