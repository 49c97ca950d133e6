"""The characters of an ASCII drawing: which of them join, and which drawings are refused."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fishplate.scenarios.errors import ScenarioError

MAX_CELLS = 200_000

Direction = tuple[int, int]

DIRECTIONS: dict[str, Direction] = {"|": (0, 1), "-": (1, 0), "/": (-1, 1), "\\": (1, 1)}
"""By character, the step out of its second end: bottom, right or lower."""
_ACROSS = {"|": "-", "-": "|"}


class NoDrawing(ScenarioError):
    """A text does not even begin with track."""


class CellEnd(NamedTuple):
    """One end of a cell's track. A diamond's second track has the character that is not drawn."""

    x: int
    y: int
    track: str
    side: int
    """−1 for the first end (top, left or upper), 1 for the second."""

    def other(self) -> "CellEnd":
        """The far end of the same cell."""
        return CellEnd(self.x, self.y, self.track, -self.side)

    def step(self) -> Direction:
        """The step straight out of this end."""
        dx, dy = DIRECTIONS[self.track]
        return dx * self.side, dy * self.side


class Drawing:
    """Rows of characters. Cells are (column, row), both from 1."""

    def __init__(self, rows: Sequence[str]) -> None:
        self.rows = rows

    def at(self, x: int, y: int) -> str:
        """The character in a cell; beyond the edges, a space."""
        inside = 0 < y <= len(self.rows) and 0 < x <= len(self.rows[y - 1])
        return self.rows[y - 1][x - 1] if inside else " "

    def cells(self) -> Iterator[tuple[int, int, str]]:
        """Each cell that is not blank, with its character, in reading order."""
        for y, row in enumerate(self.rows, 1):
            for match in re.finditer(r"[^ ]", row):
                yield match.end(), y, match[0]

    def second_track(self, x: int, y: int) -> str | None:
        """The character of a diamond's second track, or None if the cell is no diamond."""
        return _ACROSS[self.at(x, y)] if self._contacts(x, y) == 2 else None

    def joins(self, end: CellEnd) -> list[CellEnd]:
        """The ends that an end joins, the straight one first."""
        x, y, track, _ = end
        dx, dy = end.step()
        ahead = self.at(x + dx, y + dy)
        found = []
        if ahead == track or self.second_track(x + dx, y + dy) == track:
            found.append(CellEnd(x + dx, y + dy, track, -end.side))
        if track not in _ACROSS:
            if ahead in _ACROSS:
                found.append(CellEnd(x + dx, y + dy, ahead, -dy if ahead == "|" else -dx))
        elif track == self.at(x, y):
            for leg_x, leg_y in ((dx or -1, dy or -1), (dx or 1, dy or 1)):
                diagonal = "\\" if leg_x == leg_y else "/"
                if self.at(x + leg_x, y + leg_y) == diagonal:
                    found.append(CellEnd(x + leg_x, y + leg_y, diagonal, -leg_y))
        return found

    def end_a(self, x: int, y: int) -> CellEnd:
        """The end of a cell that is called ``a``."""
        first = CellEnd(x, y, self.at(x, y), -1)
        before, after = self.joins(first), self.joins(first.other())
        if first.track == "-":
            straight = any(end.track == "-" for end in before + after)
            swapped = not straight and any(end.track == "/" for end in before)
        elif first.track == "|":
            swapped = False
        else:
            swapped = self._is_toe(before) and (not after or self._is_toe(after))
        return first if swapped else first.other()

    def fault(self, x: int, y: int) -> str | None:
        """Why the track in a cell cannot be read for certain, if it cannot."""
        track = self.at(x, y)
        if track not in _ACROSS:
            above = x - DIRECTIONS[track][0]
            if self.at(above, y - 1) == track and self.at(above, y) == "|":
                return f"'{track}' continues a diagonal that has a '|' directly under it"
            return None
        if self._contacts(x, y) == 1:
            return f"'{track}' has '{_ACROSS[track]}' on one side only, which is half a diamond"
        for side in (-1, 1):
            joins = self.joins(CellEnd(x, y, track, side))
            diagonals = sum(end.track != track for end in joins)
            if diagonals == 2:
                return f"one end of '{track}' joins two diagonals"
            if len(joins) == 2 and self.at(joins[0].x, joins[0].y) != track:
                return f"one end of '{track}' joins both a diamond and a diagonal"
        if track == "-" and self.at(x + 1, y - 1) == "/" and self.at(x - 1, y) != "-":
            return "a '-' with '/' above its right end needs another '-' on its left"
        return None

    def _is_toe(self, ends: list[CellEnd]) -> bool:
        return any(len(self.joins(end)) > 1 for end in ends)

    def _contacts(self, x: int, y: int) -> int:
        """On how many sides a line runs squarely into a cell's own."""
        across = _ACROSS.get(self.at(x, y))
        if across is None:
            return 0
        dx, dy = DIRECTIONS[across]
        return (self.at(x - dx, y - dy) == across) + (self.at(x + dx, y + dy) == across)


def read_drawing(text: str) -> Drawing:
    """The drawing in a text. An error has the line and column in that text."""
    rows: list[str] = []
    skipped = 0
    for line in text.split("\n"):
        if not rows and (not line.strip() or line.startswith(("#", "("))):
            skipped += 1
        elif line.startswith("("):
            break
        else:
            rows.append("" if line.startswith("#") else line.rstrip(" "))
    while rows and not rows[-1].strip():
        rows.pop()
    if not rows:
        raise ScenarioError("the drawing has no track")

    def refusal(x: int, y: int, fault: str, kind: type[ScenarioError] = ScenarioError) -> Exception:
        cause = f"{fault} (row {y}, column {x} of the drawing)"
        return kind(cause, line=y + skipped, column=x)

    drawing = Drawing(tuple(rows))
    for count, (x, y, track) in enumerate(drawing.cells()):
        if track not in DIRECTIONS:
            what = "a tab" if track == "\t" else repr(track)
            cause = f"{what} is not track; a drawing has only | - / \\ and spaces"
            raise refusal(x, y, cause, ScenarioError if count else NoDrawing)
        if count == MAX_CELLS:
            raise refusal(x, y, f"the limit is {MAX_CELLS:,} cells of track")
    for x, y, _ in drawing.cells():
        if fault := drawing.fault(x, y):
            raise refusal(x, y, fault)
    return drawing
