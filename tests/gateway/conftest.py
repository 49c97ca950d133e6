import pytest

from support import needs, sumo_railways
from support.gateway import GATEWAY, connected
from support.manual import blocks
from support.sumo_runs import sumo_program


@pytest.fixture
def traci():
    return needs.module("traci")


@pytest.fixture
def line(tmp_path):
    """The manual's scenario."""
    path = tmp_path / "line.toml"
    path.write_text(blocks("docs/traci.md", "toml")[0])
    return path


@pytest.fixture(scope="session")
def railways(tmp_path_factory):
    """A folder with the networks of ``support.sumo_railways``."""
    folder = tmp_path_factory.mktemp("railways")
    sumo_railways.build(folder)
    return folder


@pytest.fixture(scope="module")
def servers(railways):
    """Connections to SUMO and to the gateway. Loading is quicker than starting them anew."""
    options = ["-n", railways / "junction.net.xml", *sumo_railways.QUIET]
    with (
        connected([sumo_program("sumo"), *options]) as theirs,
        connected([*GATEWAY, *options]) as ours,
    ):
        yield theirs, ours


@pytest.fixture
def both(servers, railways, tmp_path):
    """Runs a script on some trains, and gives SUMO's result and the gateway's."""

    def run(script, demand, additional=(), *options, railway="junction"):
        files = sumo_railways.arguments(railways, tmp_path, railway, demand, additional)
        results = []
        for sim in servers:
            sim.load([*files, *options])
            results.append(script(sim))
        return results

    return run
