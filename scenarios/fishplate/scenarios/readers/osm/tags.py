"""What a way's tags say about running on it."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.readers.modes import MODES
from fishplate.scenarios.readers.osm.extract import Way
from fishplate.scenarios.units import KM_H

SERVICE_LIMIT = 40 * KM_H
"""Assumed in yards, sidings, spurs and crossovers."""
MOST_TRACKS = 8
GAUGE_TOLERANCE_MM = 15
"""Trains run through between gauges such as 1,520 and 1,524 mm."""

_SPEED = re.compile(r"(\d{1,3}(?:\.\d{1,2}|,\d)?) *(km/h|kmh|kmph|kph|mph|knots|)")
_SPEED_UNITS = {"mph": 0.44704, "knots": 1852 / 3600}
_INCLINE = re.compile(r"([-+]?\d{1,3}(?:[.,]\d+)?) ?([%‰°])")
_ONE_WAY = {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1}
_PREFERRED = {"forward": 1, "backward": -1}


class Running(NamedTuple):
    """How trains run on a way. Directions are 1 along its nodes, −1 against, and 0 for neither."""

    speed_limit: float
    speed_limit_back: float
    gradient: float
    one_way: int
    preferred: int

    def reversed(self) -> "Running":
        """The same for a way drawn in the other direction."""
        forward, back, gradient, one_way, preferred = self
        return Running(back, forward, 0.0 - gradient, -one_way, -preferred)


@lru_cache
def parse_maxspeed(text: str) -> float | None:
    """A ``maxspeed`` value in m/s: the lowest of a list, and None if it gives no number."""
    speeds = []
    for part in re.split(r"[;|]", text.lower()):
        match = _SPEED.fullmatch(part.strip().replace("walk", "5"))
        if match:
            speeds.append(float(match[1].replace(",", ".")) * _SPEED_UNITS.get(match[2], KM_H))
    return min(filter(None, speeds), default=None)


def running_of(way: Way, speed_limit: float | None, findings: Findings) -> Running:
    """Read a way's tags. ``speed_limit`` stands in for one that they do not give."""
    tags = way.tags
    forward, back = (
        parse_maxspeed(tags.get(f"maxspeed:{side}", "")) or parse_maxspeed(tags.get("maxspeed", ""))
        for side in ("forward", "backward")
    )
    assumed = forward or back or speed_limit
    if assumed is None:
        assumed = SERVICE_LIMIT if "service" in tags else MODES[tags["railway"]].speed_limit
    if forward is None and back is None:
        said = f"maxspeed={tags['maxspeed']}" if "maxspeed" in tags else "no maxspeed"
        findings.guess(f"ways with {said}, taken as {assumed / KM_H:.0f} km/h", f"w{way.id}")
    elif forward is None or back is None:
        findings.guess("ways with maxspeed in one direction only, taken for both", f"w{way.id}")
    _note_unusable(way, findings)
    return Running(
        forward or assumed,
        back or assumed,
        _gradient(way, findings),
        _ONE_WAY.get(tags.get("oneway", ""), 0),
        _PREFERRED.get(tags.get("railway:preferred_direction", ""), 0),
    )


def _note_unusable(way: Way, findings: Findings) -> None:
    """List the tags that are read, but not with the value that this way gives them."""
    for key in sorted(way.tags.keys() & _USABLE):
        if not _USABLE[key](value := way.tags[key]):
            findings.leave_out(f"{key}={value[:40]} on ways", f"w{way.id}")


_USABLE: dict[str, Callable[[str], object]] = {
    "maxspeed:forward": parse_maxspeed,
    "maxspeed:backward": parse_maxspeed,
    "oneway": {*_ONE_WAY, "no", "false", "0", "reversible", "alternating"}.__contains__,
    "railway:preferred_direction": {*_PREFERRED, "both", "no", "none"}.__contains__,
    "tracks": lambda text: text.strip() in map(str, range(1, MOST_TRACKS + 1)),
}


def _gradient(way: Way, findings: Findings) -> float:
    if "incline" not in way.tags:
        return 0.0
    match = _INCLINE.fullmatch(way.tags["incline"].strip().replace("−", "-"))
    if match is None:
        findings.guess("ways whose incline is no figure in %, ‰ or °, taken as level", f"w{way.id}")
        return 0.0
    figure = float(match[1].replace(",", "."))
    if match[2] == "°":
        return math.sin(math.radians(figure))
    gradient = figure / (100 if match[2] == "%" else 1000)
    if abs(gradient) > 1:
        findings.guess("ways steeper than 1 in 1, taken as that", f"w{way.id}")
    return min(max(gradient, -1.0), 1.0)


def track_count(way: Way) -> int:
    """How many tracks a way says that it stands for."""
    text = way.tags.get("tracks", "").strip()
    return min(max(int(text), 1), MOST_TRACKS) if re.fullmatch(r"[0-9]{1,3}", text) else 1


def same_gauge(a: Way, b: Way) -> bool:
    """Whether a train can run on both of two ways. It can if either gives no gauge in figures."""
    if a.tags.get("gauge") == b.tags.get("gauge"):
        return True
    ours, theirs = (re.findall(r"[0-9]{3,4}", way.tags.get("gauge", "")) for way in (a, b))
    gaps = (abs(int(one) - int(other)) for one in ours for other in theirs)
    return min(gaps, default=0) <= GAUGE_TOLERANCE_MM
