"""The help screen."""

from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from fishplate.viewer.terminal.map import styles
from fishplate.viewer.terminal.map.backdrop import SIGNS
from fishplate.viewer.terminal.widgets.keys import KEYS

_LEGEND = [
    (
        Text("@000", f"bold {styles.TRAINS[0]}") + Text("---", f"not bold {styles.TRAINS[0]}"),
        "a train and its authority",
    ),
    (Text("---", f"dim {styles.TRAINS[0]}"), "the selected train's plan"),
    (Text("+3", f"bold {styles.RED}"), "minutes late"),
    (Text("- /", styles.SWITCH), "a switch as it lies"),
    (
        Text.assemble(
            *(("▸ ", colour) for colour in styles.ASPECTS.values()), ("▸", f"reverse {styles.RED}")
        ),
        "a signal at each aspect; held",
    ),
    (Text("".join(SIGNS.values()), styles.SIGN), "signs"),
    (
        Text.assemble(("• ", styles.PERSON), ("+ ", styles.STATION), ("X", styles.RED)),
        "people; barrier open, closed",
    ),
]
_MOUSE = [("click", "point; again for Enter"), ("drag wheel", "scroll, zoom")]


class Help(ModalScreen[None]):
    """Every key, and what the marks mean."""

    DEFAULT_CSS = """
    Help { align: center middle; }
    Help > VerticalScroll {
        width: 92; max-width: 100%; height: auto; max-height: 100%;
        padding: 0 1; border: round $primary; background: $surface;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark,enter", "dismiss")]

    def compose(self) -> ComposeResult:
        groups: dict[str, list[tuple[Text, str]]] = {
            title: [(Text(keys.shown, styles.KEY), keys.meaning) for keys in group]
            for title, group in KEYS.items()
        }
        groups["Mouse"] = [(Text(shown, styles.KEY), meaning) for shown, meaning in _MOUSE]
        groups["Marks"] = _LEGEND
        page = Table.grid(expand=True, padding=(0, 2))
        page.add_row(
            _column(groups, "Clock", "Cursor", "Track", "Mouse"),
            _column(groups, "Train", "View", "Marks"),
        )
        with VerticalScroll() as box:
            box.border_title, box.border_subtitle = "Help", "Esc closes"
            yield Static(page)

    def on_click(self) -> None:
        self.dismiss()


def _column(groups: dict[str, list[tuple[Text, str]]], *titles: str) -> Table:
    column = Table.grid(padding=(0, 2))
    for title in titles:
        if column.row_count:
            column.add_row()
        column.add_row(Text(title, f"bold {styles.STATION}"))
        for shown, meaning in groups[title]:
            column.add_row(Text.assemble(shown), meaning)
    return column
