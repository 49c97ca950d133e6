"""What a signal shows. Aspects follow from the interlocking, and trains never consult them."""

from fishplate.sim.infrastructure import NO_SIGNAL
from fishplate.sim.interlocking.interlocking import Interlocking
from fishplate.sim.interlocking.settings import first_metres
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M, Pose, reverse


def aspect(interlocking: Interlocking, signal: int) -> tuple[str, Train | None]:
    """What a signal shows, and the train that has authority past it, if any."""
    settings, restrictions = interlocking.settings, interlocking.restrictions
    start = interlocking.infrastructure.signals[signal].poses[0]
    refused = False
    for train, i in restrictions.approaching(signal):
        if train.authority(interlocking.clock.now) > train.path.ends[i] + TOUCH_M:
            return "green", train
        refused = refused or train.waiting.refusal is not None
    if refused or signal in settings.held:
        return "red", None
    if reach := settings.red_ranges.get(signal):
        spans = list(first_metres(settings.spans_ahead(start), reach))
        if next(restrictions.trains_on(spans, head_on=True), None):
            return "red", None
    return "green" if _block_is_free(interlocking, start, trailing=not reach) else "red", None


def _block_is_free(interlocking: Interlocking, start: Pose, *, trailing: bool) -> bool:
    """Whether the track is open and free as the switches lie, up to the next place to wait.

    With ``trailing``, the trailing switches on the way must lie for it too.
    """
    sections, settings, before = interlocking.infrastructure.sections, interlocking.settings, None
    for way, low, high in settings.spans_ahead(start):
        if trailing and before is not None and settings.way_after(reverse(way)) != reverse(before):
            return False
        before = way
        for piece in sections.pieces(way, low, high):
            section, end = sections.along[way][piece], sections.ends[way][piece]
            if settings.is_closed((way, low, end)) or interlocking.locks.occupants(section):
                return False
            if sections.exits[way][piece] != NO_SIGNAL:
                return True
            if sections.moving_block and not sections.is_junction(section):
                return True
            low = end
    return True
