"""How far a packed file may grow as it is unpacked."""

from fishplate.scenarios.errors import ScenarioError

MOST_BYTES = 4 * 2**30
MOST_RATIO = 100
"""Real timetables and networks pack to between a third and a fortieth of their size."""
FREE_BYTES = 16 * 2**20
"""Up to this size, any ratio is accepted."""


def check_unpacked(file: object, packed: int, unpacked: int) -> None:
    """Refuse a zip member or gzipped file that unpacks to more than the limits allow."""
    if unpacked > MOST_BYTES:
        raise ScenarioError(f"unpacks to more than the limit of {MOST_BYTES >> 30} GiB", file=file)
    if unpacked > max(FREE_BYTES, MOST_RATIO * packed):
        cause = f"unpacks to more than {MOST_RATIO} times its packed size; unpack it yourself first"
        raise ScenarioError(cause, file=file)
