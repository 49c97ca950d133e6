from contextlib import ExitStack

import pytest

from fishplate.client import launch
from fishplate.lab import embed
from support.viewing import viewing

LOOP = """
[layout]
cell = 25
drawing = '''
        ----------------
       /                \\
--------------------------------------   ----
'''

[[switch]]
at = [7, 3]
id = "west"

[[switch]]
at = [26, 3]
id = "east"

[[signal]]
at = [22, 3]
facing = "east"
id = "home"

[[sign]]
at = [12, 3]
kind = "horn"

[[train]]
id = "goods"
at = [4, 3]
facing = "east"
wagons = 2
accel = 1
max_speed = 20

[[train]]
id = "parked"
at = [44, 3]
facing = "east"
wagons = 1
rear_locomotive = true
accel = 1
max_speed = 20
"""


@pytest.fixture(autouse=True)
def colours(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture(scope="session")
def server():
    with launch("demo", args=["--viewers-control"]) as sim:
        yield sim


@pytest.fixture
def sim(server):
    """A controller on a real server, which is left stopped and with no lockstep."""
    yield server
    server.pause()
    server.set_factor(1)


@pytest.fixture
def view(sim, tmp_path):
    """Load a scenario's text, by default a passing loop, and open a viewer on it."""

    def open_viewer(scenario=LOOP, **options):
        path = tmp_path / "scenario.toml"
        path.write_text(scenario, encoding="utf-8")
        with embed(path) as world:
            sim.load_state(world.save_state())
        return stack.enter_context(viewing(sim.address, **options))

    with ExitStack() as stack:
        yield open_viewer
