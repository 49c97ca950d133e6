"""A launched server's life and death."""

import subprocess
import sys

import pytest

from fishplate.client import BadArgument, Disconnected, connect, launch
from support.waiting import eventually


def gone(address):
    try:
        connect(address).close()
    except Disconnected:
        return True
    return False


def test_the_server_ends_with_the_block():
    with launch("demo") as sim:
        assert not gone(sim.address)
    assert gone(sim.address)


def test_the_server_does_not_outlive_a_parent_that_is_killed():
    code = (
        "from fishplate.client import launch; sim = launch('demo');"
        "print(sim.address, flush=True); sim.step(1e9)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True
    ) as parent:
        address = parent.stdout.readline().strip()
        assert not gone(address)
        parent.kill()
    eventually(lambda: gone(address))


def test_a_bad_scenario_raises_its_cause(tmp_path):
    (tmp_path / "bad.toml").write_text("sede = 1\n")
    with pytest.raises(BadArgument, match=r"bad\.toml.*sede"):
        launch(tmp_path / "bad.toml")
