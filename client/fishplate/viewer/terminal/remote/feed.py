"""The connection to a server, kept up by a thread so that the screen never waits for it."""

import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any, NamedTuple

from fishplate.client import (
    Client,
    FishplateError,
    Frame,
    LimitExceeded,
    Notification,
    UnknownTrain,
    connect,
)
from fishplate.protocol.replies import XY, Booking, NetworkInfo
from fishplate.protocol.status import Role, Status
from fishplate.viewer import board
from fishplate.viewer.names import Names
from fishplate.viewer.roles import explained, role_for
from fishplate.viewer.units import KMH

FRAMES_PER_SECOND = 20
POLL_S = 0.25
RETRY_S = 0.5
SILENCE_S = 20.0
"""A server that takes longer than this to answer counts as gone."""
HORN_S = 1.0
"""How long a horn stays on the screen."""
LIST_FIELDS = ["x", "y", "speed", "state", "delay", "passengers", "deadlocks", "revision"]

Job = Callable[[Client], str | None]
"""Commands to send. What it returns, or why it was refused, is told to the user."""


class Wanted(NamedTuple):
    """The fields and the region that the screen needs in each frame."""

    fields: list[str]
    region: list[float]


@dataclass(frozen=True)
class WorldView:
    """The latest that is known of the world. It is replaced whole, so its parts agree."""

    network: NetworkInfo
    status: Status
    roster: Mapping[str, Any]
    """The fields ``LIST_FIELDS`` of all trains, in view or not, a few times a second."""
    entries: list[board.Entry]
    """Those trains, and then those that are yet to enter."""
    names: Names = field(compare=False)
    frame: Mapping[str, Any] = field(default_factory=dict)
    """The latest frame of the subscription."""
    card: board.Card | None = None
    way: Sequence[XY] = ()
    """The planned way of the train on the card."""
    horns: Mapping[str, float] = field(default_factory=dict)
    """By train, the time on ``monotonic`` until which its horn is shown."""
    lost: str | None = None
    """While there is no connection, why."""


def read_trains(sim: Client, fields: list[str]) -> tuple[Frame, list[Booking]]:
    """A frame of all trains, and the bookings of those and of the ones that are due soon."""
    frame = sim.get_frame(fields, packed=False)
    try:
        return frame, sim.get_timetable(until=frame.time + board.AHEAD_S)
    except LimitExceeded:  # with so many, trains go by their ids
        return frame, []


class ServerFeed:
    """Keeps ``seen`` up to date from a server, and runs the user's commands on it.

    The screen reads ``seen`` and ``notices``, and sets ``wanted``, ``subject`` and ``unit``. The
    first connection is made at once, and raises if it fails. Later ones are retried for ever.
    """

    role: Role

    def __init__(self, address: str, control: bool | None = None) -> None:
        self._control = control
        self._connect(address)
        self.address = self._sim.address
        self.seen = self._read_world()
        self.wanted: Wanted | None = None
        self.subject: str | None = None
        """The train to describe and explain."""
        self.unit = KMH
        self.notices: deque[tuple[str, bool]] = deque(maxlen=1)
        """The outcome of the last job, and whether it was refused."""
        self.connections = 1
        """How many connections have been made so far."""
        self.fault: Exception | None = None
        """A bug that has ended the thread, for the screen to raise in place of freezing."""
        self._jobs: deque[Job] = deque()
        self._closed = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._keep_up, name="viewer feed", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._sim.close()

    def do(self, job: Job) -> None:
        """Queue a job. Without a connection it is refused, not kept for some later world."""
        if self.seen.lost:
            self.notices.append(("There is no connection to the server.", True))
        else:
            self._jobs.append(job)

    def _connect(self, address: str) -> None:
        self._sim = sim = connect(address, name="viewer", timeout=SILENCE_S)
        self.role = sim.hello(role=role_for(sim.hello(), self._control))["role"]

    def _keep_up(self) -> None:
        while not self._closed.is_set():
            try:
                if self.seen.lost:
                    self._connect(self.address)
                    self.seen = self._read_world()
                    self.connections += 1
                self._serve()
            except OSError:
                self._lose(f"The server at {self.address} has gone")
            except FishplateError as error:
                self._lose(f"The server at {self.address} says: {error}")
            except Exception as error:
                self.fault = error
                break
        self._sim.close()

    def _lose(self, why: str) -> None:
        self.seen = replace(self.seen, lost=why)
        self._sim.close()
        self._jobs.clear()
        self._closed.wait(RETRY_S)

    def _read_world(self) -> WorldView:
        status, network = self._sim.get_status(), self._sim.get_network()
        roster, bookings = read_trains(self._sim, LIST_FIELDS)
        entries = board.entries(roster, bookings)
        return WorldView(network, status, roster, entries, Names(network, bookings))

    def _serve(self) -> None:
        subscribed, described, due = None, None, 0.0
        while not self._closed.is_set():
            while self._jobs:
                self._run(self._jobs.popleft())
                due = 0.0
            if (wanted := self.wanted) and wanted != subscribed:
                self._sim.subscribe(
                    fields=wanted.fields,
                    region=wanted.region,
                    rate=FRAMES_PER_SECOND,
                    events=["horn"],
                    packed=False,
                )
                subscribed = wanted
            if monotonic() >= due or self.subject != described:
                began, described = monotonic(), self.subject
                self._poll(described)
                due = monotonic() + max(POLL_S, min(20 * (monotonic() - began), 2.0))
            if notification := self._sim.receive(0.02):
                self._take(notification)

    def _run(self, job: Job) -> None:
        try:
            if outcome := job(self._sim):
                self.notices.append((outcome, False))
        except FishplateError as error:
            if isinstance(error, OSError):
                raise
            self.notices.append((f"Refused: {explained(error, self.role)}", True))

    def _poll(self, subject: str | None) -> None:
        roster, bookings = read_trains(self._sim, LIST_FIELDS)
        network = self.seen.network
        if roster["revision"] != self.seen.roster["revision"]:
            network = self._sim.get_network()
        entries, names = board.entries(roster, bookings), Names(network, bookings)
        horns = {name: end for name, end in self.seen.horns.items() if end > monotonic()}
        seen = replace(self.seen, network=network, roster=roster, horns=horns)
        seen = replace(seen, entries=entries, names=names, card=None, way=())
        if entry := next((each for each in entries if each.id == subject), None):
            with suppress(UnknownTrain):
                train = self._sim.get_train(entry.id) if entry.entered else None
                explanation, plan = self._sim.explain(entry.id), self._sim.get_plan(entry.id)
                booking = next((each for each in bookings if each["id"] == entry.id), None)
                lines = board.plan_lines(plan, booking, names)
                card = board.card(entry, train, explanation, lines, names, self.unit)
                seen = replace(seen, card=card, way=plan["points"])
        if seen != self.seen:  # a world at rest is not drawn again
            self.seen = seen

    def _take(self, notification: Notification) -> None:
        kind, data = notification
        if kind == "frame":
            loaded = data["status"]["loads"] != self.seen.status["loads"]
            seen = self._read_world() if loaded else self.seen
            self.seen = replace(seen, frame=data, status=data["status"])
        elif kind == "events":
            horns = {event["train"]: monotonic() + HORN_S for event in data["events"]}
            self.seen = replace(self.seen, horns={**self.seen.horns, **horns})
        elif kind == "loaded":
            self.notices.append(("The world has been reset or loaded from a snapshot.", False))
