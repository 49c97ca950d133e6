"""The pedestrian model in which nobody is in anybody's way: one event an edge."""

from collections.abc import Mapping

from msgspec import Struct, msgpack

from fishplate.sim.clock import NS
from fishplate.sim.people.pedestrians import Move, PedestrianModel, Progress, Street, Walker

_ON, _ARRIVED = Move.ON, Move.ARRIVED  # looked up once, for they are compared at every edge


class Stride(Struct, gc=False):
    """A walker who set out along the present leg at ``since``."""

    walker: Walker
    since: int

    def progress(self, now: int) -> Progress:
        """On at their own speed, and standing once at the end of the leg."""
        speed, length = self.walker.speed, self.walker.leg.length
        if now - self.since >= round(length / speed * NS):
            return Progress(length, 0.0)
        return Progress(speed * (now - self.since) / NS, speed)


class NonInteracting(PedestrianModel):
    """Everyone walks at their own speed, and stops only at closed barriers."""

    def __init__(self, street: Street) -> None:
        super().__init__(street)
        self._strides: dict[int, Stride] = {}

    def add(self, walker: Walker) -> Stride:
        stride = self._strides[walker.number] = Stride(walker, 0)
        self._set_out(stride)
        return stride

    def wake(self, number: int) -> None:
        stride = self._strides[number]
        move = self.street.move_on(stride.walker)
        if move is _ON:
            self._set_out(stride)
        elif move is _ARRIVED:
            del self._strides[number]

    def resume(self, walker: Walker) -> None:
        self.wake(walker.number)

    def save(self) -> bytes:
        return msgpack.encode({number: stride.since for number, stride in self._strides.items()})

    def restore(self, data: bytes, walkers: Mapping[int, Walker]) -> Mapping[int, Stride]:
        saved = msgpack.decode(data, type=dict[int, int])
        self._strides = {number: Stride(walkers[number], since) for number, since in saved.items()}
        return self._strides

    def _set_out(self, stride: Stride) -> None:
        walker = stride.walker
        now = stride.since = self.street.now
        seconds = walker.legs[walker.index].length / walker.speed
        self.street.schedule(now + round(seconds * NS), walker.number)
