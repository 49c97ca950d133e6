"""What clients can do beside the line that changes the description of the network."""

from fishplate.scenarios.model import SignSpec
from fishplate.sim.core.errors import Refused
from fishplate.sim.core.naming import fresh_names
from fishplate.sim.operations import Railway

MOST_SIGNS = 100_000


def set_manual(rail: Railway, toe: int, on: bool) -> None:
    """Say whether trains must leave a switch alone."""
    rail.revise()
    rail.interlocking.set_manual(toe, on)


def put_up_sign(rail: Railway, sign: SignSpec) -> str:
    """Add a sign, and return its id."""
    taken = rail.signs.numbers
    if sign.id in taken:
        raise Refused("bad_argument", f"there is already a sign {sign.id!r}")
    if len(taken) >= MOST_SIGNS:
        raise Refused("limit", f"there can be at most {MOST_SIGNS:,} signs")
    name = sign.id or next(fresh_names("sign", taken, len(taken) + 1))
    rail.signs.put_up(rail.fleet.take_numbers(), name, sign)
    _signs_changed(rail)
    return name


def change_sign(rail: Railway, number: int, sign: SignSpec) -> None:
    """Replace a sign with another that keeps its id."""
    rail.signs.put_up(number, rail.signs.by_number[number].id or "", sign)
    _signs_changed(rail)


def take_down_sign(rail: Railway, number: int) -> None:
    """Remove a sign."""
    rail.signs.take_down(number)
    _signs_changed(rail)


def _signs_changed(rail: Railway) -> None:
    rail.revise()
    for train in rail.fleet.on_track.values():
        rail.fleet.wake(train)
