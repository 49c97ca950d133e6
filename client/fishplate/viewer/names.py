"""What people call trains and places, where the protocol uses ids."""

import math
import re
from collections.abc import Collection, Iterable, Sequence

from fishplate.protocol.replies import Booking, NetworkInfo
from fishplate.viewer.units import SpeedUnit

METRES_PER_DEGREE = 111_195
AT_STATION_M = 400.0
"""How near to a platform a place is said to be at its station, off a drawing."""
AT_STATION_CELLS = 6

_SPEED = r"(?P<speed>\d+(?:\.\d+)?) m/s"
_BEFORE_STATION = r"(?:(?<=\bat )|(?<=\ba way to ))"
_BEFORE_TRAIN = r"(?<![^\s(])(?<!signal )(?<!switch )(?<!track )(?<!crossing )"
_AFTER_ID = r"(?=$|[\s),;]|[.:](?:\s|$))(?! (?:m|s|kN|%)(?:$|[\s,;.]))"


class Names:
    """The names of a network's stations, and of the trains of some bookings."""

    def __init__(self, network: NetworkInfo, bookings: Iterable[Booking] = ()) -> None:
        self._network = network
        self._stations = {station["id"]: station["name"] for station in network["stations"]}
        self._trains = {booking["id"]: booking["name"] for booking in bookings}

    def train(self, train: str) -> str:
        """A train's public name, or else its id."""
        return self._trains.get(train, train)

    def place(self, station: str | None, otherwise: str, at: Sequence[float] | None = None) -> str:
        """The name of a station, or of the one that a point is at, or else ``otherwise``."""
        if station is not None:
            return self._stations.get(station, station)
        network = self._network
        if at is None or not network["stations"]:
            return otherwise
        east, north, reach = 1.0, 1.0, AT_STATION_M
        if network["kind"] == "drawing":
            north, reach = AT_STATION_CELLS / 2, AT_STATION_CELLS
        elif network["kind"] == "geographic":
            east, north = METRES_PER_DEGREE * math.cos(math.radians(at[1])), METRES_PER_DEGREE
        gap, name = min(
            (math.hypot((x - at[0]) * east, (y - at[1]) * north), each["name"])
            for each in network["stations"]
            for x, y in each["platforms"]
        )
        return name if gap == 0 else f"near {name}" if gap <= reach else otherwise

    def reword(self, message: str, unit: SpeedUnit) -> str:
        """A sentence of the server's, with names for ids and speeds in the viewer's unit."""

        def any_of(names: dict[str, str]) -> str:
            return _any_of([key for key, name in names.items() if key != name and key in message])

        def replacement(match: re.Match[str]) -> str:
            if match["speed"]:
                return unit.text(float(match["speed"]))
            return (self._stations if match["station"] else self._trains)[match[0]]

        station = f"{_BEFORE_STATION}(?P<station>{any_of(self._stations)}){_AFTER_ID}"
        train = f"{_BEFORE_TRAIN}(?:{any_of(self._trains)}){_AFTER_ID}"
        return re.sub(f"{_SPEED}|{station}|{train}", replacement, message)


def _any_of(words: Collection[str]) -> str:
    """A pattern for the longest of some words that fits. With no words, nothing fits."""
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
