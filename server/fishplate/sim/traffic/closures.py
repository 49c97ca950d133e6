"""When closed track and failed signals will let a train by."""

from collections.abc import Iterable, Mapping
from math import inf

from fishplate.scenarios.model import Disruption
from fishplate.sim.infrastructure import Element, Infrastructure
from fishplate.track import TOUCH_M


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

    def signals_work(self, elements: Iterable[Element]) -> float:
        """When the signals work that lead into some elements. That is 0 if they do now."""
        numbers = self._plant.signal_numbers
        failed = [(numbers[each.signal], each) for each in self._active.values() if each.signal]
        return _last_end([each for e in elements for n, each in failed if self._guards(n, e)])

    def _guards(self, signal: int, element: Element) -> bool:
        for at in self._plant.beyond_signal(signal):
            if element.way == at.way and element.start <= at.along + TOUCH_M < element.end:
                own = (pose.way for pose in self._plant.signals[signal].poses)
                return at.along > 0 or element.switch_from in (None, *own)
        return False


def _last_end(disruptions: list[Disruption]) -> float:
    return max((inf if each.end is None else each.end for each in disruptions), default=0.0)
