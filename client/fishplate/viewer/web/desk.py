"""What a page asks for beyond plain commands: the server's answers, put together and named."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fishplate.client import AsyncClient, BadState, FishplateError, LimitExceeded, UnknownTrain
from fishplate.protocol.replies import XY, Booking, NetworkInfo
from fishplate.protocol.text import duration_text
from fishplate.viewer import board
from fishplate.viewer.names import Names
from fishplate.viewer.units import KMH
from fishplate.viewer.web.liveries import Liveries

ROSTER = ["x", "y", "odometer", "speed", "state", "delay", "passengers"]
MOST_FOUND = 30
SEARCH_HOURS = 24
MOST_SEARCHED = 20_000
"""Trains that a search of the timetable looks through."""

Map = dict[str, Any]


class Order(NamedTuple):
    """That one train is to pass a place before another."""

    at: XY
    first: str
    second: str


@dataclass
class Common:
    """What all the pages of one ``fishplate web`` share."""

    liveries: Liveries = field(default_factory=Liveries)
    orders: list[Order] = field(default_factory=list)
    """Those that pages have set, which a server does not list."""
    loads: int | None = None
    """The server's count of loads in the world that the orders were set in."""


class Desk:
    """One page's view of a server. ``network`` must be called first."""

    def __init__(self, sim: AsyncClient, common: Common) -> None:
        self._sim, self._common = sim, common
        self._network: NetworkInfo | None = None
        self._bookings: dict[str, Booking] = {}
        self._entries: dict[str, board.Entry] = {}
        self._later: dict[str, Booking] = {}
        """Trains that may not be due for hours: those of the last search, and the chosen one."""
        self._chosen: str | None = None

    @property
    def _names(self) -> Names:
        if self._network is None:
            raise BadState("ask for the network first")
        return Names(self._network, (self._later | self._bookings).values())

    def reword(self, message: str) -> str:
        """A refusal with names in place of ids."""
        return self._names.reword(message, KMH) if self._network else message

    async def network(self) -> Map:
        """The answer to ``getNetwork``, and by station how many ``calls`` are due there soon."""
        common, status = self._common, await self._sim.get_status()
        if status["loads"] != common.loads:
            common.loads, common.orders = status["loads"], []
        self._network = await self._sim.get_network()
        await self.roster()
        stations = (call["station"] for each in self._bookings.values() for call in each["calls"])
        return {**self._network, "calls": Counter(filter(None, stations))}

    async def roster(self) -> Map:
        """Every train that runs or is due soon, and the frame of those that run."""
        frame = await self._sim.get_frame(ROSTER, packed=False)
        bookings = await self._timetable(None, frame.time + board.AHEAD_S)
        self._bookings = {booking["id"]: booking for booking in bookings}
        self._entries = {entry.id: entry for entry in board.entries(frame, bookings)}
        return {**frame, "trains": [self._row(entry) for entry in self._entries.values()]}

    async def history(self, since: float) -> Map:
        """The answer to ``getHistory``, packed, with the ``colours`` of its trains."""
        answer = await self._sim.get_history(since, packed=True)
        trains = (train for frame in answer["frames"] for train in frame["ids"] or ())
        return {**answer, "colours": {train: self._common.liveries[train] for train in trains}}

    async def card(self, train: str) -> Map | None:
        """The particulars of a train, or None if it has gone."""
        sim, state, self._chosen = self._sim, None, train
        try:
            explanation, plan = await sim.explain(train), await sim.get_plan(train)
        except UnknownTrain:
            return None
        with suppress(UnknownTrain):
            state = await sim.get_train(train)
        if train not in self._entries and train not in self._later:
            await self.roster()
        names, booking = self._names, self._bookings.get(train) or self._later.get(train)
        if train in self._entries:
            entry = self._entries[train]
        elif booking:
            entry = board.to_come(booking, await sim.get_time())
        else:
            return None
        lines = board.plan_lines(plan, booking, names)
        card = board.card(entry, state, explanation, lines, names, KMH)
        return card._asdict() | {
            "row": self._row(entry),
            "plan": [line._asdict() for line in card.plan],
            "points": plan["points"],
        }

    async def plans(self, trains: list[str]) -> Map:
        """By train, the answer to ``getPlan``, for those that are still there."""
        plans = {}
        for train in trains:
            with suppress(UnknownTrain):
                plans[train] = await self._sim.get_plan(train)
        return plans

    async def find(self, text: str) -> list[Map]:
        """The trains that are not due within the hour, and have some text in their names."""
        now, wanted, searched = await self._sim.get_time(), text.casefold(), 0
        found: dict[str, Booking] = {}
        for hour in range(SEARCH_HOURS):
            start = now + board.AHEAD_S + 3600 * hour
            bookings = await self._timetable(start, start + 3600)
            found |= {each["id"]: each for each in bookings if wanted in each["name"].casefold()}
            searched += len(bookings)
            if len(found) >= MOST_FOUND or searched > MOST_SEARCHED:
                break
        self._later = found | {
            key: each for key, each in self._later.items() if key == self._chosen
        }
        return [self._row(board.to_come(each, now)) for each in list(found.values())[:MOST_FOUND]]

    async def calls(self, stations: list[str]) -> list[Map]:
        """The listed trains that have yet to call at some stations, as they are due there."""
        due = [
            (call["arrival"], self._entries[train])
            for train, booking in self._bookings.items()
            if train in self._entries
            for call in [each for each in booking["calls"] if each["station"] in stations][:1]
        ]
        due.sort(key=lambda call: (call[0] is None, call[0]))
        return [self._row(entry) | {"doing": board.time_text(time)} for time, entry in due]

    async def meets(self) -> Map:
        """The waits of one train for another within the hour, and the orders that stand."""
        conflicts, names = await self._sim.get_conflicts(board.AHEAD_S), self._names
        common = self._common
        common.orders = [o for o in common.orders if {o.first, o.second} <= self._bookings.keys()]
        long = (c for c in conflicts if c["wait"] is None or c["wait"] >= board.SHORTEST_WAIT_S)
        meets = [
            {
                **meet,
                "when": board.time_text(meet["time"]),
                "place": board.wait_place(meet, names),
                "lasts": "" if meet["wait"] is None else duration_text(meet["wait"]),
            }
            for meet, _ in zip(long, range(MOST_FOUND), strict=False)
        ]
        orders = [o._asdict() | {"place": names.place(None, "", o.at)} for o in common.orders]
        return {"meets": meets, "orders": orders}

    async def break_down(self, train: str) -> None:
        """Stop a train until it is repaired."""
        await self._sim.add_disruption({"kind": "breakdown", "train": train})

    async def let_go_first(self, train: str, other: str, time: float) -> None:
        """Reverse the order at the meet, nearest to a time, at which a train waits for another."""
        sim, common = self._sim, self._common
        meets = await sim.get_conflicts(max(time - await sim.get_time(), 0) + board.AHEAD_S)
        meets = [meet for meet in meets if (meet["second"], meet["first"]) == (train, other)]
        if not meets:
            raise BadState(f"{train} is no longer planned to wait for {other}")
        new = Order(min(meets, key=lambda meet: abs(meet["time"] - time))["at"], train, other)
        contrary = [o for o in common.orders if (o.first, o.second) == (other, train)]
        for old in contrary:
            await self.lift_order(old.at)
        try:
            await self._set(new)
        except FishplateError:
            for old in contrary:
                with suppress(FishplateError):  # its first train has been cleared past the place
                    await self._set(old)
            raise

    async def lift_order(self, at: XY) -> None:
        """Leave the order at a place to the dispatcher again."""
        await self._sim.set_order(at, [])
        self._common.orders = [order for order in self._common.orders if order.at != at]

    async def _timetable(self, start: float | None, end: float) -> list[Booking]:
        try:
            return await self._sim.get_timetable(from_=start, until=end)
        except LimitExceeded:  # with so many, trains go by their ids
            return []

    async def _set(self, order: Order) -> None:
        await self._sim.set_order(order.at, [order.first, order.second])
        self._common.orders = [*(o for o in self._common.orders if o.at != order.at), order]

    def _row(self, entry: board.Entry) -> Map:
        calls = self._bookings[entry.id]["calls"] if entry.id in self._bookings else []
        return {
            "id": entry.id,
            "name": entry.name,
            "colour": self._common.liveries[entry.id],
            "entered": entry.entered,
            "doing": entry.doing(KMH),
            "late": board.late_text(entry.delay),
            "stop": calls[0]["station"] if calls else None,
        }


METHODS: dict[str, tuple[Callable[..., Any], Any]] = {
    "network": (Desk.network, tuple[()]),
    "roster": (Desk.roster, tuple[()]),
    "history": (Desk.history, tuple[float]),
    "card": (Desk.card, tuple[str]),
    "plans": (Desk.plans, tuple[list[str]]),
    "find": (Desk.find, tuple[str]),
    "calls": (Desk.calls, tuple[list[str]]),
    "meets": (Desk.meets, tuple[()]),
    "breakDown": (Desk.break_down, tuple[str]),
    "letGoFirst": (Desk.let_go_first, tuple[str, str, float]),
    "liftOrder": (Desk.lift_order, tuple[XY]),
}
"""By the name that a page uses, each method and the type of its params."""
