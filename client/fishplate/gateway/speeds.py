"""The speeds that scripts ask for, which are collected and sent to the world together."""

from fishplate.client import BadArgument, Client, UnknownTrain
from fishplate.protocol import limits


class Speeds:
    """``lapses`` has, by train, the nanosecond at which its ``slowDown`` is over."""

    def __init__(self, lapses: dict[str, int]) -> None:
        self.unsent: dict[str, float | None] = {}
        self.lapses = lapses

    def set(self, train: str, speed: float | None) -> None:
        """Hold a train at a speed. None hands it back."""
        if speed is not None and not speed <= limits.SPEED_MPS:
            raise BadArgument(f"a speed is at most {limits.SPEED_MPS} m/s")
        self.unsent[train] = speed
        if self.lapses:
            self.lapses.pop(train, None)

    def lapse(self, now: int, target: int) -> int:
        """Release trains whose ``slowDown`` is over. Return when the next ends, or ``target``."""
        for train in [train for train, due in self.lapses.items() if due <= now]:
            self.set(train, None)
        return min([target, *self.lapses.values()])

    def send(self, client: Client) -> None:
        speeds, self.unsent = self.unsent, {}
        try:
            client.set_speeds(list(speeds), list(speeds.values()))
        except UnknownTrain:  # a command has taken one away since
            with client.batch(check=False) as batch:
                for train, speed in speeds.items():
                    batch.set_speed(train, speed)
