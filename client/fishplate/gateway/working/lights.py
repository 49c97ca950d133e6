"""SUMO's rail signals, each with a letter for every link, on the world's signals.

The world has one signal at the end of each edge, for all the links from that edge. To stop only
some trains there, it is held at red while the next train that is due is one of them.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

from fishplate.client import BadArgument
from fishplate.gateway.errors import Unknown, Unsupported
from fishplate.gateway.source import Link, Source
from fishplate.gateway.working.blocks import Blocks, Comer
from fishplate.gateway.working.constraints import Constraints
from fishplate.gateway.world import SteppedWorld

OFF = "off"
_GO = "GgoO"
_LETTERS = {"red": "r", "yellow": "y", "double_yellow": "Y", "green": "G"}


class Lights:
    """A signal that is not one of SUMO's has its own id, and one link that names no edges."""

    def __init__(
        self, sim: SteppedWorld, source: Source, blocks: Blocks, constraints: Constraints
    ) -> None:
        self._sim, self._source, self._blocks, self._constraints = sim, source, blocks, constraints
        self._programs, self._held = sim.memory.programs, sim.memory.held
        self._selective = bool(self._held)
        """Whether any signal is to be held for some trains and not for others."""

    def ids(self) -> Sequence[str]:
        links = self._source.links
        return list(self._own if links is None else links)

    def links(self, signal: str) -> Sequence[Link]:
        links = (self._source.links or {}).get(signal)
        if links is None and signal not in self._own:
            raise Unknown(f"Traffic light '{signal}' is not known")
        return links or [Link(signal, "", "", "")]

    def rail_links(self, signal: str) -> Sequence[Link]:
        """The links of one of SUMO's signals."""
        links = self.links(signal)
        if not links[0].edge:
            raise Unsupported("this is implemented only for the rail signals of SUMO's files")
        return links

    def link(self, signal: str, index: int) -> Link:
        links = self.rail_links(signal)
        if not 0 <= index < len(links):
            allowed = f"the allowed range [0,{len(links) - 1}]"
            raise BadArgument(f"The link index {index} is not in {allowed}.")
        return links[index]

    @cached_property
    def _own(self) -> dict[str, None]:
        return dict.fromkeys(signal["id"] for signal in self._sim.network["signals"])

    # Reading

    def program(self, signal: str) -> str:
        self.links(signal)
        return {None: "0", OFF: OFF}.get(self._programs.get(signal), "online")

    def letter(self, signal: str, index: int) -> str:
        """``r`` if a train would be stopped at a link, and otherwise ``G`` or a yellow."""
        link, program, blocks = self.links(signal)[index], self._programs.get(signal), self._blocks
        if not link.edge:
            return _LETTERS[self._sim.client.get_signal(signal)["aspect"]]
        if program == OFF:
            return "O"
        if program:
            return program[index]
        comer = blocks.approaching(link)
        if comer is None:
            taken = blocks.holding(link) or blocks.blocking(link) or any(blocks.contenders(link))
            return "r" if taken else "G"
        if blocks.cleared_for(link) == comer.train:
            return "G"
        waits = self._hindered(signal, link, comer) or self.rivals(link, first=True)
        return "r" if waits or self._refused(comer) else "G"

    def rivals(self, link: Link, *, first: bool = False) -> list[str]:
        """The trains that could have the block that one approaches, or those that go ``first``."""
        blocks, comer = self._blocks, self._blocks.approaching(link)
        if comer is None or blocks.blocking(link):
            return []
        bound = self._constraints.binding(blocks.at[link.edge, link.onward][0], comer.train)
        return [
            rival.train
            for name, other, rival in blocks.contenders(link)
            if not self._hindered(name, other, rival)
            and (not first or bound or blocks.goes_first(link, comer, other, rival))
        ]

    def _hindered(self, signal: str, link: Link, comer: Comer) -> bool:
        return bool(self._blocks.blocking(link) or self._constraints.binding(signal, comer.train))

    def _refused(self, comer: Comer) -> bool:
        """Whether a train stands at a signal, for whatever reason the dispatcher has."""
        log = self._sim.memory.logs[comer.train]
        return log.halted is not None and comer.distance < 1.0

    # Setting

    def set_letters(self, signal: str, letters: str) -> None:
        """Hold the links that are ``r``, and leave the others to the interlocking."""
        links = self.links(signal)
        if not set(letters) <= {"r", *_GO}:
            raise Unsupported("a link is 'r', which holds it at red, or 'G', which hands it back")
        if len(letters) < len(links):
            raise BadArgument(f"signal '{signal}' has {len(links)} links, and each needs a letter")
        self._set(signal, letters[: len(links)])

    def set_program(self, signal: str, program: str) -> None:
        self.links(signal)
        if program not in ("0", OFF):
            raise BadArgument(
                f"Can not switch tls '{signal}' to program '{program}';\n The program is not known."
            )
        self._set(signal, None if program == "0" else OFF)

    def _set(self, signal: str, program: str | None) -> None:
        self._programs.pop(signal, None)
        self._programs |= {signal: program} if program else {}
        # The scenario may have held these itself.
        own = {link.signal for link in self.links(signal)}
        self._held |= {each for each in own if self._sim.client.get_signal(each)["held"]}
        self.before_step()

    # In each step

    @property
    def busy(self) -> bool:
        return self._selective or self._constraints.busy

    def before_step(self) -> None:
        """Hold just the signals that the next train must not pass."""
        self._selective = False
        wanted = {*self._red(), *self._constrained()}
        for signal in sorted(wanted ^ self._held):
            self._sim.client.set_signal(signal, "red" if signal in wanted else "auto")
            self._held ^= {signal}
            self._sim.changed()

    def after_step(self) -> None:
        pass

    def _red(self) -> Iterator[str]:
        for name, program in self._programs.items():
            if program == OFF or "r" not in program:
                continue
            letters = dict(zip(self.links(name), program, strict=True))
            for signal in {link.signal for link, letter in letters.items() if letter == "r"}:
                own = [link for link in letters if link.signal == signal]
                if any(letters[link] != "r" for link in own):
                    self._selective = True
                    if (due := self._next_due(own)) and letters[due[1]] != "r":
                        continue
                yield signal

    def _constrained(self) -> Iterator[str]:
        for name in self._constraints.signals() - set(self._programs):
            links = self.links(name)
            for signal in {link.signal for link in links}:
                if due := self._next_due([link for link in links if link.signal == signal]):
                    if self._constraints.binding(name, due[0].train):
                        yield signal

    def _next_due(self, links: Sequence[Link]) -> tuple[Comer, Link] | None:
        comers = ((comer, link) for link in links if (comer := self._blocks.nearest(link)))
        return min(comers, default=None)
