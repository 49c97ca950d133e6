"""What a signal shows. Aspects follow from the interlocking, and trains never consult them."""

from fishplate.sim import interlocking, restrictions
from fishplate.sim.railway import Railway
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M, Pose


def aspect(rail: Railway, signal: int) -> tuple[bool, Train | None]:
    """Whether a signal shows green, and the train that has authority past it, if any."""
    books, now = rail.books, rail.clock.now
    poses = rail.signalling.signals[signal].poses
    refused = False
    for pose in poses:
        approach = rail.signalling.sections_of(pose.way, pose.along - 1e-3, pose.along)
        for train in interlocking.others_in(rail, approach, None):
            s = train.state(now)[0]
            for i in range(train.index_at(s), train.granted):
                if train.path[i].signal == signal and train.ends[i] > s - TOUCH_M:
                    if train.authority > train.ends[i] + TOUCH_M:
                        return True, train
                    refused = refused or train.wait is not None
    if refused or signal in books.held:
        return False, None
    reach = books.red_ranges.get(signal)
    if reach and next(restrictions.in_range(rail, poses[0], reach), None):
        return False, None
    return _block_is_free(rail, poses[0]), None


def _block_is_free(rail: Railway, start: Pose) -> bool:
    """Whether the track is open and free as the switches lie, up to the next place to wait."""
    signalling = rail.signalling
    for way, low, high in interlocking.spans_ahead(rail, start):
        for piece in signalling.pieces(way, low, high):
            section, end = signalling.sections[way][piece], signalling.ends[way][piece]
            if interlocking.occupants(rail, section) or restrictions.is_closed(
                rail, (way, low, end)
            ):
                return False
            if signalling.exits[way][piece] >= 0:
                return True
            if signalling.moving_block and section >= signalling.junctions:
                return True
            low = end
    return True
