import pytest

from support import needs
from support.manual import blocks


@pytest.fixture
def traci():
    return needs.module("traci")


@pytest.fixture
def line(tmp_path):
    """The manual's scenario."""
    path = tmp_path / "line.toml"
    path.write_text(blocks("docs/traci.md", "toml")[0])
    return path
