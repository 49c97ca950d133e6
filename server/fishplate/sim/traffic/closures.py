"""When closed track and failed signals will let a train by."""

from collections.abc import Mapping
from math import inf

from fishplate.scenarios.model import Disruption
from fishplate.sim.infrastructure import Element, Infrastructure
from fishplate.sim.traffic.moves import Move
from fishplate.track import TOUCH_M, Pose, track_of


class Closures:
    """Reads the disruptions that are in force. A time that nobody knows is infinite."""

    def __init__(self, plant: Infrastructure, active: Mapping[int, Disruption]) -> None:
        self._plant, self._network, self._active = plant, plant.network, active

    def opens(self, element: Element) -> float:
        """When an element that is closed opens again."""
        closures = (each for each in self._active.values() if each.kind == "closure")
        overlap = self._network.overlap
        own = [each for each in closures if any(overlap(element.span, s) for s in each.spans)]
        return _last_end(own) if own else inf

    def signals_work(self, move: Move) -> float:
        """When the signals work that lead into the elements of a move. That is 0 if they do now."""
        plant, failed = self._plant, []
        for each in self._active.values():
            if each.signal:
                for at in plant.beyond_signal(signal := plant.signal_numbers[each.signal]):
                    if track_of(at.way) in move.tracks:
                        failed += [each for e in move.elements if self._guards(signal, at, e)]
        return _last_end(failed) if failed else 0.0

    def _guards(self, signal: int, at: Pose, element: Element) -> bool:
        if element.way == at.way and element.start <= at.along + TOUCH_M < element.end:
            own = (pose.way for pose in self._plant.signals[signal].poses)
            return at.along > 0 or element.switch_from in (None, *own)
        return False


def _last_end(disruptions: list[Disruption]) -> float:
    return max(inf if each.end is None else each.end for each in disruptions)
