"""The text around the map: the banner, the train list, a train's card and the status line."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from fishplate.protocol.replies import SignalState, SignInfo, SwitchState, TrainState
from fishplate.protocol.status import Status
from fishplate.protocol.text import clock_text, printable
from fishplate.viewer.board import Card, Entry, late_text
from fishplate.viewer.names import Names
from fishplate.viewer.terminal.map import styles
from fishplate.viewer.terminal.map.canvas import Row
from fishplate.viewer.terminal.map.picture import Emphasis
from fishplate.viewer.terminal.remote.feed import WorldView
from fishplate.viewer.units import SpeedUnit, distance_text

_STATES = {"moving": styles.GREEN, "shunting": styles.ORANGE, "waiting": styles.FAINT}
_HINTS = {"s": "stop/go", "+ -": "speed", "n": "train", "Esc": "Python", "?": "help", "q": "quit"}


def fit(text: str, width: int) -> str:
    """Text padded or cut to a width."""
    text = printable(text)
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def spread(left: Row, right: Row, width: int) -> Row:
    """One part at each end of a line. The right one gives way if there is no room for both."""
    gap = width - sum(cell_len(printable(text)) for text, _ in left + right)
    return [*left, (" " * gap, ""), *right] if gap > 0 else left


def banner(seen: WorldView, address: str, watching: bool, width: int) -> Row:
    """The top line: an alarm if there is one, else the address and the main keys."""
    if seen.lost:
        return [(fit(f" {seen.lost}. Reconnecting…", width), f"bold #1a1a1a on {styles.ORANGE}")]
    if deadlocks := seen.roster["deadlocks"]:
        cycles = "; ".join(", ".join(map(seen.names.train, trains)) for trains in deadlocks)
        return [(fit(f" DEADLOCK  {cycles}", width), styles.ALARM)]
    hints: Row = []
    for key, meaning in _HINTS.items():
        hints += [(key, styles.KEY), (f" {meaning}  ", styles.FAINT)]
    title = [(" fishplate ", f"bold {styles.STATION}"), (f" {address}", styles.TEXT)]
    title += [("  watching only", styles.ORANGE)] if watching else []
    line = spread(title, hints, width)
    return line if line is not title else spread(title, hints[-4:], width)


def status_line(status: Status, factor: float, cursor: Row, place: str, width: int) -> Row:
    """The speed factor and the clock, who holds it up, and what the cursor is on."""
    playing = status["playing"]
    left = [
        (f" ×{factor:g} ", f"bold #1a1a1a on {styles.GREEN if playing else styles.ORANGE}"),
        (f" {clock_text(status['time'])} ", "bold"),
        (" " if playing else "stopped  ", styles.ORANGE),
    ]
    if status["waiting_for"]:
        left.append((f"waiting for {', '.join(status['waiting_for'])}  ", f"bold {styles.ORANGE}"))
    return spread(left + cursor, [(f"{place} ", styles.FAINT)], width)


def switch_text(switch: str, state: SwitchState | None, names: Names) -> Row:
    """What the status line says of a switch, whose state is unknown if it is too small to draw."""
    if state is None:
        return [(f"switch {switch}  ", styles.SET_LEG)]
    manual = ", manual" if state["manual"] else ""
    locked = f", locked by {names.train(state['locked_by'])}" if state["locked_by"] else ""
    return [(f"switch {switch}: {state['position']}{manual}{locked}  ", styles.SET_LEG)]


def _aspect(aspect: str) -> str:
    return aspect.replace("_", " ")


def signal_text(state: SignalState, names: Names) -> Row:
    held = ", held" if state["held"] else ""
    cleared = f", cleared for {names.train(state['cleared_for'])}" if state["cleared_for"] else ""
    red_range = f", red range {distance_text(state['red_range'])}" if state["red_range"] else ""
    text = f"signal {state['id']}: {_aspect(state['aspect'])}{held}{cleared}{red_range}  "
    return [(text, styles.ASPECTS[state["aspect"]])]


def sign_text(sign: SignInfo, unit: SpeedUnit) -> Row:
    text = f"sign: {sign['kind'].replace('_', ' ')}"
    if (value := sign["value"]) is not None:
        text += f" {unit.text(value)}" if sign["kind"] == "speed_limit" else f" {value:g} s"
    return [(text + (", auto-drive only  " if sign["auto_only"] else "  "), styles.STATION)]


def train_list(
    entries: Sequence[Entry], shown: range, emphasis: Emphasis, unit: SpeedUnit, width: int
) -> list[Row]:
    """A heading, and a line for each of the entries ``shown``."""
    running, carrying = sum(each.entered for each in entries), any(e.passengers for e in entries)
    name_width = width - (19 if carrying else 15)
    count = f"{running:,} train{'' if running == 1 else 's'}"
    count = count if len(count) < name_width else f"{running:,}"
    heading = f" {fit(count, name_width)}{unit.name:>4} {'state':8}{'•' if carrying else '':>4}"
    rows: list[Row] = [[(heading, styles.FAINT)]]
    for entry in entries[shown.start : shown.stop]:
        late = (text := late_text(entry.delay)) and f" {text} "
        weight = "bold" if entry.entered else "italic"
        pieces = [
            (
                f" {fit(entry.name, name_width - len(late))}",
                f"{weight} {emphasis.liveries[entry.id]}",
            ),
            (late, f"bold {styles.RED}"),
        ]
        if entry.entered:
            stuck = entry.id in emphasis.deadlocked
            pieces += [
                (f"{unit.figure(entry.speed):>4} ", styles.TEXT),
                ("deadlock", styles.RED) if stuck else (f"{entry.state:8}", _STATES[entry.state]),
                (f"{entry.passengers:4.0f} " if carrying else " ", styles.TEXT),
            ]
        else:
            pieces.append((fit(entry.doing(unit), width - name_width - 1), styles.FAINT))
        shade = f" on {styles.SHADE}" if entry.id == emphasis.selected else ""
        rows.append([(text, style + shade) for text, style in pieces])
    return rows


def train_card(card: Card, livery: str, unit: SpeedUnit, width: int) -> list[Row]:
    """The particulars of one train, and then its plan."""
    stop = card.next_stop
    facts = {"next stop": stop and stop.place, "due": stop and stop.due, "delay": card.delay}
    rows: list[Row] = [[(f" {fit(card.name, width - 1)}", f"bold {livery} on {styles.SHADE}")]]
    for name, fact in (facts | (_running(card.train, unit) if card.train else {})).items():
        if fact:
            rows.append([(f" {name:10}", styles.FAINT), (fit(str(fact), width - 11), styles.TEXT)])
    for line in card.plan:
        time, late = (line.expected or line.due).ljust(8), line.late and f" {line.late}"
        room, style = (
            max(width - 10 - len(late), 1),
            styles.ORANGE if line.waits else styles.STATION,
        )
        for text in textwrap.wrap(line.waits, room) or [line.place]:
            rows.append([(f" {time} ", styles.FAINT), (fit(text, room), style), (late, styles.RED)])
            time = " " * len(time)
    return rows


def _running(train: TrainState, unit: SpeedUnit) -> dict[str, object]:
    top = train["max_speed"]
    signal = next((each for each in train["ahead"] if each["kind"] == "signal"), None)
    return {
        "speed": unit.text(train["speed"]),
        "limit": unit.text(train["speed_limit"] if top is None else min(train["speed_limit"], top)),
        "driver": _driver(train, unit),
        "switches": train["auto_switch"] and "auto-switch",
        "authority": distance_text(train["authority"]),
        "signal": signal and f"{_aspect(signal['aspect'])} in {distance_text(signal['distance'])}",
        "on board": train["passengers"],
    }


def _driver(train: TrainState, unit: SpeedUnit) -> str:
    if train["target_speed"] is not None:
        return f"hand, {unit.text(train['target_speed'])}"
    if train["throttle"] is not None:
        return f"throttle {train['throttle']:.0%}"
    if train["auto_drive"]:
        return "auto-drive"
    return "program" if train["program"] else "none"
