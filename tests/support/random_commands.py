"""Seeded commands that suit any scenario. Many are refused, which is part of the test."""

from fishplate.client import FishplateError, InternalError


def meddle(sim, rng, rounds):
    """Send random commands and steps, and return the events."""
    network = sim.get_network()
    switches = [switch["id"] for switch in network["switches"]] or ["none"]
    signals = [signal["id"] for signal in network["signals"]] or ["none"]
    points = [point for track in network["tracks"] for point in track["points"]]
    choices = [
        lambda train: sim.set_speed(train, rng.choice([None, 0, rng.uniform(1, 30)])),
        lambda train: sim.slow_down(train, rng.uniform(0, 10), rng.uniform(1, 40)),
        lambda train: sim.set_throttle(train, rng.choice([None, rng.uniform(-1, 1)])),
        lambda train: sim.set_priority(train, rng.randrange(3)),
        lambda train: sim.move_to_xy(train, *rng.choice(points)),
        lambda train: sim.set_auto_drive(train, rng.random() < 0.5),
        lambda train: sim.decouple(train),
        lambda train: sim.toggle_switch(rng.choice(switches)),
        lambda train: sim.set_signal(rng.choice(signals), rng.choice(["red", "auto"])),
    ]
    events = []
    for _ in range(rounds):
        try:
            rng.choice(choices)(rng.choice(sim.get_trains() or ["none"]))
        except FishplateError as error:
            assert not isinstance(error, InternalError), error
        events += sim.step(rng.choice([0, rng.uniform(0, 60)]), events=True).events
    return events
