"""Speeds and distances as people read them."""

from typing import NamedTuple


class SpeedUnit(NamedTuple):
    name: str
    mps: float
    notch: int
    """By how many of the unit a key changes a train's speed."""

    def figure(self, speed_mps: float) -> str:
        return f"{speed_mps / self.mps:.0f}"

    def text(self, speed_mps: float) -> str:
        return f"{self.figure(speed_mps)} {self.name}"


KMH = SpeedUnit("km/h", 1 / 3.6, 10)
MPH = SpeedUnit("mph", 0.44704, 5)


def distance_text(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{metres / 1000:.1f} km"
