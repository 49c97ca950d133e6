"""A booked conflict in words."""

from fishplate.engine.studies.conflicts import Conflict
from fishplate.protocol.text import duration_text


def overlap_text(seconds: float | None) -> str:
    """How long an overlap lasts. A short one is no less of a conflict, so it is never 0 s."""
    if seconds is None:
        return "good"
    return f"{seconds:.2g} s" if seconds < 10 else duration_text(seconds)


def conflict_text(conflict: Conflict, first: str, second: str) -> str:
    """For the trains of a conflict, by some names."""
    return f"{first} and {second} both need {conflict.site}, for {overlap_text(conflict.seconds)}"
