"""The Python prompt that Esc opens under the map."""

import re
import rlcompleter
from os.path import commonprefix
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widgets import Input, Label, Log

from fishplate.protocol.text import printable
from fishplate.viewer.interpreter import Interpreter
from fishplate.viewer.link import Link

KEPT_LINES = 2_000
LONGEST_OUTPUT = 100_000
"""Of what is printed between two looks, only so many characters are shown, from the end."""


class Prompt(Vertical):
    """A transcript and a line to type on. Names and history last until the viewer ends."""

    DEFAULT_CSS = """
    Prompt { height: 10; max-height: 50%; border-top: solid $primary; background: $surface; }
    Prompt Log { height: 1fr; overflow-x: hidden; scrollbar-size-vertical: 1; }
    Prompt Horizontal { height: 1; }
    Prompt Label { width: 4; color: $primary; }
    Prompt Input, Prompt Input:focus {
        width: 1fr; height: 1; border: none; padding: 0; background-tint: transparent;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+d", "go", priority=True),
        Binding("ctrl+c", "interrupt", priority=True),
        Binding("tab", "complete"),
        Binding("up", "recall(-1)"),
        Binding("down", "recall(1)"),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]

    class Left(Message):
        """The user goes back to the map."""

    class Exited(Message):
        """The user has called ``exit()``."""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self.border_title = "Python: sim is the client, go() returns"
        self._python = Interpreter(link, self.action_go, lambda: self.post_message(self.Exited()))
        self._history: list[str] = []
        self._recalled = 0
        self._transcript = Log(max_lines=KEPT_LINES)
        self._transcript.can_focus = False
        self._sign = Label(">>> ")
        self.line = Input(select_on_focus=False)

    def compose(self) -> ComposeResult:
        yield self._transcript
        yield Horizontal(self._sign, self.line)

    def on_mount(self) -> None:
        self.set_interval(0.05, self._catch_up)

    def on_unmount(self) -> None:
        self._python.close()

    def _catch_up(self) -> None:
        if text := self._python.output.take()[-LONGEST_OUTPUT:]:
            width = max(self.size.width - 1, 20)
            lines = "\n".join(printable(line.expandtabs()) for line in text.split("\n"))
            self._transcript.write(re.sub(f"(.{{{width}}})(?=.)", "\\1\n", lines))
        if self._sign.content != self._python.prompt:
            self._sign.update(self._python.prompt, layout=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self._history.append(event.value)
        self._recalled = len(self._history)
        self.line.clear()
        self._python.enter(event.value)

    def action_go(self) -> None:
        self.post_message(self.Left())

    def action_interrupt(self) -> None:
        self.line.clear()
        self._python.interrupt()

    def action_recall(self, direction: int) -> None:
        self._recalled = min(max(self._recalled + direction, 0), len(self._history))
        self.line.value = [*self._history, ""][self._recalled]
        self.line.action_end()

    def action_page(self, direction: int) -> None:
        rows = direction * max(self._transcript.size.height - 1, 1)
        self._transcript.scroll_relative(y=rows, animate=False)

    def action_complete(self) -> None:
        """Complete the name before the caret, or list what it may become. Before none, indent."""
        name = re.split(r"[^\w.]", self.line.value[: self.line.cursor_position])[-1]
        if not name:
            self.line.insert_text_at_cursor("    ")
            return
        completer = rlcompleter.Completer(self._python.names)
        matches = completer.attr_matches(name) if "." in name else completer.global_matches(name)
        if more := commonprefix(matches)[len(name) :]:  # noqa: RUF071 (these are no paths)
            self.line.insert_text_at_cursor(more)
        elif len(matches) > 1:
            names = (match.rpartition(".")[2].rstrip("()") for match in matches)
            self._python.output.write("  ".join(names) + "\n")
