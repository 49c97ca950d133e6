"""The terminal viewer: what is on the screen, and the keys that act on the world."""

import textwrap
from collections.abc import Callable
from functools import partial
from time import monotonic

from textual import on
from textual.app import App, ComposeResult
from textual.containers import Horizontal
from textual.theme import Theme

from fishplate.client import Client
from fishplate.protocol.text import printable
from fishplate.viewer.terminal import panels
from fishplate.viewer.terminal.map import styles
from fishplate.viewer.terminal.map.canvas import Row
from fishplate.viewer.terminal.remote import controls
from fishplate.viewer.terminal.remote.feed import FRAMES_PER_SECOND, ServerFeed, Wanted, WorldView
from fishplate.viewer.terminal.widgets.help import Help
from fishplate.viewer.terminal.widgets.lines import Lines
from fishplate.viewer.terminal.widgets.mapview import MapView
from fishplate.viewer.terminal.widgets.prompt import Prompt
from fishplate.viewer.terminal.widgets.trainlist import TrainList
from fishplate.viewer.units import KMH, MPH, SpeedUnit, distance_text

NOTICE_S = 8.0

_THEME = Theme(
    "fishplate",
    primary=styles.STATION,
    foreground=styles.TEXT,
    background="#10141b",
    surface="#171d27",
    panel="#212936",
)


class Viewer(App[None]):
    """A viewer on the server at ``address``. Raises at once if there is none."""

    TITLE = "fishplate"
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    #banner, #status { height: 1; background: $panel; }
    #middle { height: 1fr; }
    #map { width: 1fr; height: 100%; background: $background; }
    #trains { width: 27%; min-width: 27; max-width: 44; height: 100%; background: $surface; }
    #words { height: 2; background: $surface; }
    """

    def __init__(self, address: str, unit: SpeedUnit = KMH, control: bool | None = None) -> None:
        super().__init__()
        self.feed = ServerFeed(address, control)
        self.map = MapView(self.feed.seen.network)
        self._trains = TrainList()
        self._banner, self._words, self._status = Lines("banner"), Lines("words"), Lines("status")
        self._prompt: Prompt | None = None
        self._pace = controls.Pace()
        self.feed.unit = unit
        self._drawn: WorldView = self.feed.seen
        self._notice: tuple[str, bool] | None = None
        self._notice_ends = 0.0

    def compose(self) -> ComposeResult:
        yield self._banner
        yield Horizontal(self.map, self._trains, id="middle")
        yield self._words
        yield self._status

    def on_mount(self) -> None:
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.feed.start()
        self.set_interval(1 / FRAMES_PER_SECOND, self._tick)

    def on_unmount(self) -> None:
        self.feed.close()

    def _tick(self) -> None:
        if self.feed.fault:
            raise self.feed.fault
        if self.feed.notices:
            self._tell(*self.feed.notices.pop())
        elif self._notice and monotonic() > self._notice_ends:
            self._tell("")
        elif self.feed.seen is not self._drawn:
            self.draw()

    def _tell(self, text: str, refused: bool = False) -> None:
        self._notice = (text, refused) if text else None
        self._notice_ends = monotonic() + NOTICE_S
        self.draw()

    @on(TrainList.Scrolled)
    def draw(self) -> None:
        """Bring the screen up to date, and tell the feed what the screen now needs."""
        before, seen = self._drawn, self.feed.seen
        self._drawn = seen
        emphasis = self.map.emphasis
        if seen.network is not before.network:
            self.map.load(seen.network)
        if seen.entries is not before.entries:
            listed = {entry.id for entry in seen.entries}
            emphasis.liveries.keep({*listed, *seen.frame.get("ids", ())})
            if emphasis.selected not in listed:
                emphasis.selected = None
        emphasis.deadlocked = {train for trains in seen.roster["deadlocks"] for train in trains}
        emphasis.horns, emphasis.name = seen.horns, seen.names.train
        emphasis.way = seen.way if seen.card and seen.card.id == emphasis.selected else ()
        self._trains.draw(seen, emphasis, self.feed.unit)
        self.map.draw(seen.frame, seen.roster)
        self.feed.wanted = Wanted(self.map.backdrop.fields, self.map.backdrop.region)
        self.feed.subject = self.map.train or emphasis.selected

        width, factor = self.size.width, self._pace.factor(seen.status)
        self._banner.show(
            [panels.banner(seen, self.feed.address, self.feed.role == "observer", width)]
        )
        self._words.show(self._sentences(seen, width))
        pointed = self._under_cursor(seen)
        self._status.show([panels.status_line(seen.status, factor, pointed, self._place(), width)])

    def _sentences(self, seen: WorldView, width: int) -> list[Row]:
        """What came of the last key, and why the train under the cursor does what it does."""
        sentences = []
        if self._notice:
            text, refused = self._notice
            text = seen.names.reword(text, self.feed.unit)
            sentences.append((text, f"bold {styles.RED}" if refused else styles.TEXT))
        if card := seen.card:
            text = card.why if card.why.startswith(f"{card.name} ") else f"{card.name}: {card.why}"
            sentences.append((text, self.map.emphasis.liveries[card.id]))
        return [
            [(f" {line}", style)]
            for text, style in sentences
            for line in textwrap.wrap(printable(text), max(width - 2, 10), max_lines=2)
        ]

    def _under_cursor(self, seen: WorldView) -> Row:
        row: Row = []
        if switch := self.map.switch:
            row += panels.switch_text(switch, self.map.switch_states.get(switch), seen.names)
        if signal := self.map.signal:
            for state in seen.frame.get("signals", ()):
                row += panels.signal_text(state, seen.names) if state["id"] == signal else []
        for sign in self.map.signs:
            row += panels.sign_text(sign, self.feed.unit)
        return row

    def _place(self) -> str:
        """The cursor's coordinates as commands take them, and off a drawing the width in view."""
        camera = self.map.camera
        digits = 5 if camera.sheet.shapes.network["kind"] == "geographic" else 0
        x, y = camera.sheet.point(camera.cursor)
        across = distance_text(camera.window.width * camera.sheet.metres_per_column)
        scale = "" if self.map.backdrop.is_drawing else f"↔ {across}  "
        return f"{scale}[{x:z.{digits}f}, {y:z.{digits}f}]"

    def on_map_view_changed(self, message: MapView.Changed) -> None:
        self._tell(message.notice)

    def on_train_list_picked(self, message: TrainList.Picked) -> None:
        self._select(message.train)

    def _select(self, train: str) -> None:
        self.map.select(train, self._drawn.frame, self._drawn.roster)
        self._tell("")

    def action_next_train(self, direction: int) -> None:
        ids, selected = [entry.id for entry in self._drawn.entries], self.map.emphasis.selected
        if not ids:
            self._tell("There are no trains.")
        elif selected in ids:
            self._select(ids[(ids.index(selected) + direction) % len(ids)])
        else:
            self._select(ids[0 if direction > 0 else -1])

    def action_play_or_pause(self) -> None:
        self.feed.do(self._pace.play_or_pause)

    def action_pace(self, by: float) -> None:
        self.feed.do(partial(self._pace.multiply, by=by))

    def action_step(self) -> None:
        self.feed.do(controls.step)

    def action_operate(self) -> None:
        if switch := self.map.switch:
            self.feed.do(partial(controls.toggle_switch, switch=switch))
        elif signal := self.map.signal:
            self.feed.do(partial(controls.toggle_signal, signal=signal))
        else:
            self._tell("There is no switch or signal here. Tab goes to the next switch.")

    def action_toggle_manual(self) -> None:
        if switch := self.map.switch:
            self.feed.do(partial(controls.toggle_manual, switch=switch))
        else:
            self._tell("There is no switch here. Tab goes to the next.")

    def action_drive(self, control: str) -> None:
        self._drive(getattr(controls, control))

    def action_notch(self, notches: int) -> None:
        self._drive(partial(controls.notch, notches=notches, unit=self.feed.unit))

    def _drive(self, control: Callable[[Client, str], str]) -> None:
        emphasis = self.map.emphasis
        if train := emphasis.selected or self.map.train:
            emphasis.selected = train
            self.feed.do(lambda sim: control(sim, train))
        else:
            self._tell("No train is selected. n selects the next.")

    def action_toggle_overlay(self) -> None:
        shown = self.map.emphasis.overlay = not self.map.emphasis.overlay
        self._tell(f"The auto-drive overlay is {'on' if shown else 'off'}.")

    def action_toggle_units(self) -> None:
        self.feed.unit = MPH if self.feed.unit is KMH else KMH
        self._tell(f"Speeds are in {self.feed.unit.name}.")

    def action_toggle_list(self) -> None:
        self._trains.display = not self._trains.display

    def action_help(self) -> None:
        self.push_screen(Help())

    async def action_prompt(self) -> None:
        if self._prompt is None:
            self._prompt = Prompt(self.feed)
            await self.mount(self._prompt, before=self._status)
        self._prompt.display = True
        self.screen.set_focus(self._prompt.line)

    def on_prompt_left(self) -> None:
        self.query_one(Prompt).display = False
        self.screen.set_focus(self.map)

    def on_prompt_exited(self) -> None:
        self.exit()
