"""The list of trains beside the map, with the card of one of them under it."""

from textual import events
from textual.message import Message

from fishplate.viewer.terminal import panels
from fishplate.viewer.terminal.map.canvas import Row
from fishplate.viewer.terminal.map.picture import Emphasis
from fishplate.viewer.terminal.remote.feed import WorldView
from fishplate.viewer.terminal.widgets.lines import Lines
from fishplate.viewer.units import SpeedUnit

LEAST_LISTED = 6
"""A card is cut short if it would leave room for fewer trains than this."""


class TrainList(Lines):
    """The list of trains. Only the rows in view are built, however many trains there are."""

    class Picked(Message):
        """A train has been clicked."""

        def __init__(self, train: str) -> None:
            super().__init__()
            self.train = train

    class Scrolled(Message):
        """Other trains are to be listed."""

    def __init__(self) -> None:
        super().__init__("trains")
        self._first = 0
        self._listed: list[str] = []
        self._selected: str | None = None

    def draw(self, seen: WorldView, emphasis: Emphasis, unit: SpeedUnit) -> None:
        ids, (width, height) = [entry.id for entry in seen.entries], self.size
        card: list[Row] = []
        if seen.card:
            card = [[], *panels.train_card(seen.card, emphasis.liveries[seen.card.id], unit, width)]
            del card[max(height - 1 - min(len(ids), LEAST_LISTED), 0) :]
        room = max(height - 1 - len(card), 1)
        if seen.card and seen.card.id == emphasis.selected != self._selected:
            self._selected, row = seen.card.id, ids.index(seen.card.id)
            self._first = min(max(self._first, row - room + 1), row)
        self._first = max(min(self._first, len(ids) - room), 0)
        shown = range(self._first, min(self._first + room, len(ids)))
        self._listed = ids[shown.start : shown.stop]
        self.show(panels.train_list(seen.entries, shown, emphasis, unit, width) + card)

    def on_click(self, event: events.Click) -> None:
        if 1 <= event.y <= len(self._listed):
            self.post_message(self.Picked(self._listed[event.y - 1]))

    def on_mouse_scroll_up(self) -> None:
        self._first -= 3
        self.post_message(self.Scrolled())

    def on_mouse_scroll_down(self) -> None:
        self._first += 3
        self.post_message(self.Scrolled())
