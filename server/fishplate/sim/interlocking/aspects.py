"""What a signal shows. Aspects follow from the interlocking, and trains never consult them."""

from fishplate.sim.infrastructure import NO_SIGNAL
from fishplate.sim.interlocking.interlocking import Interlocking
from fishplate.sim.interlocking.settings import first_metres
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M, Pose, reverse

_CAUTIONS = ("yellow", "double_yellow")


def aspect(interlocking: Interlocking, signal: int) -> tuple[str, Train | None]:
    """What a signal shows, and the train that has authority past it, if any."""
    clear, train, after = _is_clear(interlocking, signal)
    for caution in _CAUTIONS[: interlocking.infrastructure.blocks] if clear else ():
        clear_too, _, after = (
            (False, None, None) if after is None else _is_clear(interlocking, after)
        )
        if not clear_too:
            return caution, train
    return "green" if clear else "red", train


def _is_clear(interlocking: Interlocking, signal: int) -> tuple[bool, Train | None, int | None]:
    """Whether a signal may be passed, by which train, and the next signal as the switches lie."""
    settings, restrictions = interlocking.settings, interlocking.restrictions
    start = interlocking.infrastructure.signals[signal].poses[0]
    refused, after = False, _next_signal(interlocking, start)
    for train, i in restrictions.approaching(signal):
        if train.authority(interlocking.clock.now) > train.path.ends[i] + TOUCH_M:
            return True, train, after
        refused = refused or train.waiting.refusal is not None
    if refused or signal in settings.at_danger:
        return False, None, after
    if reach := settings.red_ranges.get(signal):
        spans = list(first_metres(settings.spans_ahead(start), reach))
        if next(restrictions.trains_on(spans, head_on=True), None):
            return False, None, after
    return _block_is_free(interlocking, start, trailing=not reach), None, after


def _next_signal(interlocking: Interlocking, start: Pose) -> int | None:
    plant = interlocking.infrastructure
    for span in interlocking.settings.spans_ahead(start) if plant.blocks else ():
        for piece in plant.sections.pieces(*span):
            if (signal := plant.sections.exits[span[0]][piece]) != NO_SIGNAL:
                return signal
    return None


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
