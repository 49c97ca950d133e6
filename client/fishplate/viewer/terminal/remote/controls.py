"""What the keys send to the server. Each reads what it changes, and says what it did."""

from fishplate.client import BadState, Client
from fishplate.protocol.limits import PLAY_FACTOR
from fishplate.protocol.status import Status
from fishplate.viewer.units import SpeedUnit

FIRST_FACTOR = 2.0
SLOWEST_FACTOR = 1 / 64


class Pace:
    """The speed factor: the server's, but ``FIRST_FACTOR`` until anyone plays it or chooses one."""

    def __init__(self) -> None:
        self._chosen = False

    def factor(self, status: Status) -> float:
        self._chosen = self._chosen or status["playing"] or status["factor"] != 1
        return status["factor"] if self._chosen else FIRST_FACTOR

    def play_or_pause(self, sim: Client) -> None:
        status = sim.get_status()
        factor = self.factor(status)
        if status["playing"]:
            sim.pause()
        else:
            sim.play(factor)

    def multiply(self, sim: Client, by: float) -> str:
        status = sim.get_status()
        factor = min(max(self.factor(status) * by, SLOWEST_FACTOR), PLAY_FACTOR)
        sim.set_factor(factor)
        self._chosen = True
        return f"The speed factor is {factor:g}."


def step(sim: Client) -> None:
    """Advance a second, unless that would have to wait for others."""
    if sim.get_status()["playing"]:
        raise BadState("the clock is running; s stops it")
    if any(client["order"] is not None for client in sim.get_clients()):
        raise BadState("a lockstep holds the clock")
    sim.step(1)


def toggle_switch(sim: Client, switch: str) -> str:
    return f"Switch {switch} now lies {sim.toggle_switch(switch)['position']}."


def toggle_manual(sim: Client, switch: str) -> str:
    manual = sim.set_manual(switch, not sim.get_switch(switch)["manual"])["manual"]
    return f"Trains {'no longer' if manual else 'may now'} move switch {switch}."


def toggle_signal(sim: Client, signal: str) -> str:
    state = sim.set_signal(signal, "auto" if sim.get_signal(signal)["held"] else "red")
    if not state["held"]:
        return f"Signal {signal} is released."
    if train := state["cleared_for"]:
        return f"{train} is too near to stop, so signal {signal} goes to red only behind it."
    return f"Signal {signal} is held at red."


def notch(sim: Client, train: str, notches: int, unit: SpeedUnit) -> str:
    """Move the target speed, or at first the speed itself, to the next round figure."""
    state = sim.get_train(train)
    speed = state["speed"] if state["target_speed"] is None else state["target_speed"]
    size = unit.notch * unit.mps
    target = max(round(speed / size) + notches, 0) * size
    if state["max_speed"] is not None:
        target = min(target, state["max_speed"])
    sim.set_speed(train, target)
    return f"{train} is driven at {unit.text(target)}; p hands it back."


def stop(sim: Client, train: str) -> str:
    sim.set_speed(train, 0)
    return f"{train} is told to stop; p hands it back."


def hand_back(sim: Client, train: str) -> str:
    sim.set_speed(train, None)
    return f"{train} is handed back."


def turn(sim: Client, train: str) -> str:
    sim.turn(train)
    return f"{train} has turned."


def couple(sim: Client, train: str) -> str:
    sim.couple(train)
    return f"{train} draws up to couple."


def decouple(sim: Client, train: str) -> str:
    return f"{train} has left its rear part as {sim.decouple(train)}."


def toggle_auto_drive(sim: Client, train: str) -> str:
    on = not sim.get_train(train)["auto_drive"]
    sim.set_auto_drive(train, on)
    return f"Auto-drive is {'on' if on else 'off'} for {train}."


def toggle_auto_switch(sim: Client, train: str) -> str:
    on = not sim.get_train(train)["auto_switch"]
    sim.set_auto_switch(train, on)
    return f"Auto-switch is {'on' if on else 'off'} for {train}."
