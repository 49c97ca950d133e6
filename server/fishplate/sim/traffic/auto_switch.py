"""Auto-switch: setting the switches ahead of a train with no destination for a way that is clear.

A train chooses where its next grant would take it over a facing switch, or past a signal with a
red range. It keeps to the way that the switches lie unless something bars that.
"""

from collections.abc import Callable, Iterator

from msgspec import Struct, structs

from fishplate.sim.infrastructure import NO_SIGNAL, Element
from fishplate.sim.interlocking import Interlocking, refusals
from fishplate.sim.train import Train
from fishplate.sim.train.waiting import Progress, Refusal, Release
from fishplate.track import TOUCH_M, Span, reverse


class _Sight(Struct, frozen=True):
    """How much further a search looks, in metres."""

    look: float
    guard: float
    """What is left of the red range of ``signal``."""
    signal: int


class AutoSwitch:
    """``next_route`` gives a train's next route by its chosen ways, and ``attempt`` asks for it."""

    def __init__(
        self,
        interlocking: Interlocking,
        next_route: Callable[[Train], list[Element]],
        attempt: Callable[[Train], Refusal | None],
    ) -> None:
        self._interlocking, self._next_route, self._attempt = interlocking, next_route, attempt

    def find_a_way(self, train: Train) -> Refusal | None:
        """Extend a train's authority by the best way that it may choose, or say why not."""
        interlocking, path = self._interlocking, train.path
        if not train.controls.auto_switch:
            path.choose([])
            return self._attempt(train)
        signal, usual = path.elements[-1].signal, path.chosen
        sight = _Sight(self._look(train), interlocking.settings.red_ranges.get(signal, 0.0), signal)
        if signal in interlocking.settings.at_danger or not (sight.look or sight.guard):
            return self._attempt(train)

        wary = _Search(interlocking, train, wary=True)
        for ways in wary.clear_ways(sight):
            refusal = self._take(train, usual if usual[: len(ways)] == ways else ways)
            if refusal is None:
                return None
            if refusal.reason == "crossing" or (
                refusal.reason == "occupied" and signal == NO_SIGNAL
            ):
                for number in refusal.blockers:  # it follows that train, unless that train stops
                    interlocking.waits.wake_on(train, Progress(number))
                return refusal
        red = wary.bars[0] if wary.bars and wary.had_choice else None
        if isinstance(red, refusals.SignalHeld | refusals.RedRange) and red.signal != signal:
            return red  # short of the switch, so as to take whichever way clears first
        refusal = self._attempt(train)
        if refusal and signal != NO_SIGNAL and refusal.reason != "crossing":
            for ways in _Search(interlocking, train, wary=False).clear_ways(sight):
                if self._take(train, ways) is None:
                    return None
        return refusal

    def _take(self, train: Train, ways: list[int]) -> Refusal | None:
        """Ask for the next route by some ways. If granted, set the switches further along them."""
        path, joined = train.path, self._interlocking.infrastructure.network.joined
        usual = path.chosen
        path.choose(ways)
        if refusal := self._attempt(train):
            path.choose(usual)
            return refusal
        for way, after in zip([path.elements[-1].way, *path.chosen], path.chosen, strict=False):
            if len(joined[way]) > 1 and after in joined[way]:
                self._interlocking.preset(train, reverse(way), joined[way].index(after))
        return None

    def _look(self, train: Train) -> float:
        """From a train's authority to its look-ahead past the next route's facing switch, or 0."""
        plant, route, metres = self._interlocking.infrastructure, self._next_route(train), 0.0
        for element in route:
            if (
                element.switch_from is not None
                and len(plant.network.joined[element.switch_from]) > 1
            ):
                break
            metres += element.end - element.start
        else:
            if route:
                return 0.0
        return metres + max(plant.scenario.auto_drive.look_ahead, 1.0) * plant.network.layout.cell


class _Search:
    """The ways ahead, depth first. The train is woken when anything that barred one changes.

    Vehicles in a red range bar a way. In a ``wary`` search so does all else that is in sight and
    would stop the train.
    """

    def __init__(self, interlocking: Interlocking, train: Train, *, wary: bool) -> None:
        self._interlocking, self._train, self._wary = interlocking, train, wary
        self._network, self._sections = (
            interlocking.infrastructure.network,
            interlocking.infrastructure.sections,
        )
        self.bars: list[Refusal] = []
        """What has barred each way so far."""
        self.had_choice = False

    def clear_ways(self, sight: _Sight) -> Iterator[list[int]]:
        """The ways to enter for each run that nothing bars, the usual one first."""
        network, last = self._network, self._train.path.elements[-1]
        trail, seen = [([last.way], last.end, sight)], set()
        while trail:
            ways, along, sight = trail.pop()
            beyond = self._along((ways[-1], along, network.lengths[ways[-1]]), sight)
            if isinstance(beyond, Refusal):
                self.bars.append(beyond)
            elif max(beyond.look, beyond.guard) <= TOUCH_M or not network.onward[ways[-1]]:
                yield ways[1:]
            elif len(ways) > 1 and ways[-1] in ways[1:-1]:  # it has come round again
                yield ways[1:-1]
            else:
                for way in reversed(self._onward(ways[-1])):
                    if (ways[-1], way) not in seen:
                        seen.add((ways[-1], way))
                        trail.append(([*ways, way], 0.0, beyond))

    def _onward(self, way: int) -> list[int]:
        """The ways on that need no manual or locked switch to be thrown, the usual one first."""
        interlocking, train = self._interlocking, self._train
        lying, legs = interlocking.settings.way_after(way), self._network.onward[way]
        onward = [leg for leg in legs if interlocking.settings.manual_against(way, leg) is None]
        self.had_choice = self.had_choice or len(onward) > 1
        if len(self._network.joined[way]) > 1:
            section = interlocking.infrastructure.switch_section(reverse(way))
            if interlocking.locks.others_in([section], train):
                interlocking.waits.wake_on(train, Release(section))
                onward = [leg for leg in onward if leg == lying]
        return sorted(onward, key=lambda leg: (leg not in train.path.chosen, leg != lying))

    def _along(self, span: Span, sight: _Sight) -> _Sight | Refusal:
        """What bars a span, or else how much sight is left beyond it."""
        interlocking, sections = self._interlocking, self._sections
        way, start, _ = span
        for piece in sections.pieces(*span):
            end, signal = sections.ends[way][piece], sections.exits[way][piece]
            if sight.guard > TOUCH_M:
                guarded = [(way, start, min(end, start + sight.guard))]
                if refusal := interlocking.restrictions.in_red_range(
                    self._train, sight.signal, guarded
                ):
                    return refusal
            looking = self._wary and sight.look > TOUCH_M
            if looking and (refusal := self._obstacle((way, start, end), piece)):
                return refusal
            sight = _Sight(sight.look - (end - start), sight.guard - (end - start), sight.signal)
            if looking and sight.look > -TOUCH_M:
                if signal in interlocking.settings.at_danger:
                    return refusals.SignalHeld(signal)
                if (reach := interlocking.settings.red_ranges.get(signal, 0.0)) > max(
                    sight.guard, 0.0
                ):
                    sight = structs.replace(sight, guard=reach, signal=signal)
            if max(sight.look, sight.guard) <= TOUCH_M:
                break
            start = end
        return sight

    def _obstacle(self, span: Span, piece: int) -> Refusal | None:
        """Closed track, or a train on a piece of a way that this one could not just follow."""
        interlocking, train, way = self._interlocking, self._train, span[0]
        if interlocking.settings.is_closed(span):
            return refusals.Closed()
        section = self._sections.along[way][piece]
        for other in interlocking.locks.others_in([section], train):
            head_on = section >= self._sections.junctions and other.path.runs_on(
                reverse(way), other.motion.start - other.length
            )
            if head_on or not other.motion.moving:
                return interlocking.waits.listen(train, refusals.Occupied(other.number, section))
        return None
