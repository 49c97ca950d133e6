"""Auto-switch: setting the switches ahead of a train with no destination for a way that is clear.

A train chooses where its next grant would take it over a facing switch, or past a signal with a
red range. It keeps to the way that the switches lie unless something bars that.
"""

from collections.abc import Callable, Iterator

from msgspec import Struct, structs

from fishplate.sim import free_running, interlocking, restrictions
from fishplate.sim.railway import Railway
from fishplate.sim.train import Train, Wait
from fishplate.track import TOUCH_M, Span

Attempt = Callable[[Railway, Train], Wait | None]
"""Asks for the next grant along ``train.chosen``, and says why if it is refused."""


class _Sight(Struct, frozen=True):
    """How much further a search looks, in metres."""

    look: float
    guard: float
    """What is left of the red range of ``signal``."""
    signal: int


def find_a_way(rail: Railway, train: Train, attempt: Attempt) -> Wait | None:
    """Extend a train's authority by the best way that it may choose, or say why it must wait."""
    if not train.auto_switch:
        train.chosen = []
        return attempt(rail, train)
    signal, usual = train.path[-1].signal, train.chosen
    sight = _Sight(_look(rail, train), rail.books.red_ranges.get(signal, 0.0), signal)
    if signal in rail.books.held or not (sight.look or sight.guard):
        return attempt(rail, train)

    wary = _Search(rail, train, wary=True)
    for ways in wary.clear_ways(sight):
        train.chosen = usual if usual[: len(ways)] == ways else ways
        if (wait := attempt(rail, train)) is None:
            _set_chosen_way(rail, train)
            return None
        train.chosen = usual
        if wait.reason == "crossing" or (wait.reason == "occupied" and signal < 0):
            for number in wait.blockers:  # it follows that train, unless that train stops
                rail.wait_for(~number, train)
            return wait
    red = wary.bars[0] if wary.bars else None
    if wary.had_choice and red is not None and red.at_red and red.subject != signal:
        return red  # short of the switch, so as to take whichever way clears first
    if (wait := attempt(rail, train)) and signal >= 0 and wait.reason != "crossing":
        for ways in _Search(rail, train, wary=False).clear_ways(sight):
            train.chosen = ways
            if attempt(rail, train) is None:
                _set_chosen_way(rail, train)
                return None
            train.chosen = usual
    return wait


def _look(rail: Railway, train: Train) -> float:
    """From a train's authority to its look-ahead beyond a facing switch in its next grant, or 0."""
    joined, metres = rail.network.joined, 0.0
    grant = free_running.next_grant(rail, train)
    for element in grant:
        if element.joins >= 0 and len(joined[element.joins]) > 1:
            break
        metres += element.end - element.start
    else:
        if grant:
            return 0.0
    return metres + max(rail.scenario.auto_drive.look_ahead, 1.0) * rail.network.layout.cell


class _Search:
    """The ways ahead, depth first. The train is woken when anything that barred one changes.

    Vehicles in a red range bar a way. In a ``wary`` search so does all else that is in sight and
    would stop the train.
    """

    def __init__(self, rail: Railway, train: Train, *, wary: bool) -> None:
        self._rail, self._train, self._wary = rail, train, wary
        self.bars: list[Wait] = []
        """What has barred each way so far."""
        self.had_choice = False

    def clear_ways(self, sight: _Sight) -> Iterator[list[int]]:
        """The ways to enter for each run that nothing bars, the usual one first."""
        network, last = self._rail.network, self._train.path[-1]
        trail, seen = [([last.way], last.end, sight)], set()
        while trail:
            ways, along, sight = trail.pop()
            beyond = self._along((ways[-1], along, network.lengths[ways[-1]]), sight)
            if isinstance(beyond, Wait):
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
        rail, train = self._rail, self._train
        lying, legs = interlocking.way_after(rail, way), rail.network.onward[way]
        onward = [leg for leg in legs if restrictions.manual_against(rail, way, leg) is None]
        self.had_choice = self.had_choice or len(onward) > 1
        if len(rail.network.joined[way]) > 1:
            section = interlocking.switch_section(rail, way ^ 1)
            if interlocking.others_in(rail, [section], train):
                interlocking.await_release(rail, train, section)
                onward = [leg for leg in onward if leg == lying]
        return sorted(onward, key=lambda leg: (leg not in train.chosen, leg != lying))

    def _along(self, span: Span, sight: _Sight) -> _Sight | Wait:
        """What bars a span, or else how much sight is left beyond it."""
        rail, signalling = self._rail, self._rail.signalling
        way, start, _ = span
        for piece in signalling.pieces(*span):
            end, signal = signalling.ends[way][piece], signalling.exits[way][piece]
            if sight.guard > TOUCH_M:
                guarded = [(way, start, min(end, start + sight.guard))]
                if wait := restrictions.range_against(rail, self._train, sight.signal, guarded):
                    return wait
            looking = self._wary and sight.look > TOUCH_M
            if looking and (wait := self._obstacle((way, start, end), piece)):
                return wait
            sight = _Sight(sight.look - (end - start), sight.guard - (end - start), sight.signal)
            if looking and sight.look > -TOUCH_M:
                if signal in rail.books.held:
                    return Wait("signal_held", (), signal)
                if (reach := rail.books.red_ranges.get(signal, 0.0)) > max(sight.guard, 0.0):
                    sight = structs.replace(sight, guard=reach, signal=signal)
            if max(sight.look, sight.guard) <= TOUCH_M:
                break
            start = end
        return sight

    def _obstacle(self, span: Span, piece: int) -> Wait | None:
        """Closed track, or a train on a piece of a way that this one could not just follow."""
        rail, train, way = self._rail, self._train, span[0]
        if restrictions.is_closed(rail, span):
            return Wait("closed")
        section = rail.signalling.sections[way][piece]
        for other in interlocking.others_in(rail, [section], train):
            head_on = section >= rail.signalling.junctions and way ^ 1 in other.ways
            if head_on or not other.moving:
                interlocking.await_release(rail, train, section)
                return Wait("occupied", (other.number,), section)
        return None


def _set_chosen_way(rail: Railway, train: Train) -> None:
    """Throw the facing switches along the chosen ways that lie beyond a train's authority."""
    way = train.path[-1].way
    for after in train.chosen:
        legs = rail.network.joined[way]
        if len(legs) > 1 and after in legs:
            section = interlocking.switch_section(rail, way ^ 1)
            if way ^ 1 not in rail.books.manual and not interlocking.occupants(rail, section):
                interlocking.throw(rail, way ^ 1, legs.index(after), train)
        way = after
