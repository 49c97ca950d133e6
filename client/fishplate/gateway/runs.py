"""One scenario as it is being served, and its replacement by ``load`` or ``loadState``."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import NamedTuple, Self

from fishplate.client import Client, Disconnected, FishplateError
from fishplate.gateway import states
from fishplate.gateway.domains.catalogue import Catalogue
from fishplate.gateway.domains.domain import Domain
from fishplate.gateway.domains.journeys import Journeys
from fishplate.gateway.domains.persons import Persons
from fishplate.gateway.domains.platforms import Platforms
from fishplate.gateway.domains.signals import Signals
from fishplate.gateway.domains.tracks import Tracks
from fishplate.gateway.domains.vehicles import Vehicles
from fishplate.gateway.memory import Memory
from fishplate.gateway.outputs import Outputs, Recorder, check_outputs
from fishplate.gateway.source import Source
from fishplate.gateway.working.railway import Railway
from fishplate.gateway.world import SteppedWorld


class Opening(NamedTuple):
    """A scenario that has been read, and how it is to be run."""

    world: AbstractContextManager[Client]
    source: Source
    step_length: float = 1.0
    end: float | None = None
    outputs: dict[str, Path] = {}  # noqa: RUF012
    """By the name of SUMO's option."""
    state: Path | None = None

    def checked(self) -> states.State | None:
        """Refuse files that will not do, and return any state to start from."""
        check_outputs(self.outputs)
        return states.read(self.state, self.source.checksum) if self.state else None


class Run:
    """The run that clients are served. ``read`` takes the command line that ``load`` is given."""

    def __init__(self, opening: Opening, read: Callable[[list[str]], Opening]) -> None:
        self._opening, self._read, self._stack = opening, read, ExitStack()

    def __enter__(self) -> Self:
        self._open(self._opening.checked())
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def load(self, arguments: list[str]) -> None:
        """Start again with another command line. If that cannot be read, this run goes on."""
        opening = self._read(arguments)
        state = opening.checked()
        self._stack.close()
        self._opening = opening
        try:
            self._open(state)
        except (FishplateError, OSError) as error:
            raise Disconnected(f"the scenario could not be started: {error}") from None

    def save_state(self, path: Path) -> None:
        states.save(self.sim, path, self._opening.source.checksum)

    def load_state(self, path: Path) -> None:
        """Go on from a state. The outputs go on in the same files."""
        state = states.read(path, self._opening.source.checksum)
        self.sim.client.load_state(state.world)
        self._begin(state.memory)

    def _open(self, state: states.State | None) -> None:
        opening = self._opening
        with ExitStack() as stack:
            self._client = stack.enter_context(opening.world)
            if state:
                self._client.load_state(state.world)
            self._files = stack.enter_context(Outputs(opening.outputs)).files
            self._begin(state.memory if state else Memory())
            self._stack = stack.pop_all()

    def _begin(self, memory: Memory) -> None:
        opening = self._opening
        self.sim = SteppedWorld(self._client, memory, opening.step_length, opening.end)
        rail = Railway(self.sim, opening.source)
        if self._files:
            Recorder(rail, self._files)
        self.domains = _domains(rail)
        """Those that are the same for every client, by the number of their get command."""


def _domains(rail: Railway) -> dict[int, Domain]:
    catalogue = Catalogue(rail.sim, rail.source, rail.services)
    persons, tracks = Persons(rail.sim), Tracks(rail)
    return {
        0xA2: Signals(rail).domain(),
        0xA3: tracks.lanes(),
        0xA4: Vehicles(rail, catalogue, persons).domain(Journeys(rail, catalogue)),
        0xA5: catalogue.types(),
        0xA6: catalogue.routes(),
        0xAA: tracks.edges(),
        0xAE: persons.domain(),
        0xAF: Platforms(rail).domain(),
    }
