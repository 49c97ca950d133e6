"""What a signal shows. Aspects follow from the interlocking, and trains never consult them."""

from fishplate.sim import interlocking, restrictions
from fishplate.sim.railway import Railway
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M, Pose


def aspect(rail: Railway, signal: int) -> tuple[bool, Train | None]:
    """Whether a signal shows green, and the train that has authority past it, if any."""
    books, start = rail.books, rail.signalling.signals[signal].poses[0]
    refused = False
    for train, i in restrictions.approaching(rail, signal):
        if train.authority > train.ends[i] + TOUCH_M:
            return True, train
        refused = refused or train.wait is not None
    if refused or signal in books.held:
        return False, None
    if reach := books.red_ranges.get(signal):
        spans = list(interlocking.within(interlocking.spans_ahead(rail, start), reach))
        if next(restrictions.vehicles_on(rail, spans, head_on=True), None):
            return False, None
    return _block_is_free(rail, start, trailing=not reach), None


def _block_is_free(rail: Railway, start: Pose, *, trailing: bool) -> bool:
    """Whether the track is open and free as the switches lie, up to the next place to wait.

    With ``trailing``, the trailing switches on the way must lie for it too.
    """
    signalling, before = rail.signalling, None
    for way, low, high in interlocking.spans_ahead(rail, start):
        if trailing and before is not None and interlocking.way_after(rail, way ^ 1) != before ^ 1:
            return False
        before = way
        for piece in signalling.pieces(way, low, high):
            section, end = signalling.sections[way][piece], signalling.ends[way][piece]
            closed = restrictions.is_closed(rail, (way, low, end))
            if closed or interlocking.occupants(rail, section):
                return False
            if signalling.exits[way][piece] >= 0:
                return True
            if signalling.moving_block and section >= signalling.junctions:
                return True
            low = end
    return True
