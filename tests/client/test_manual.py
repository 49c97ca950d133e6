"""The examples of the pages on the protocol, the clients and the server."""

import os
import shlex
import subprocess

import pytest

from fishplate.engine import Engine
from fishplate.scenarios import load
from support import needs
from support.manual import blocks
from support.processes import FISHPLATE
from support.wire import serving


@pytest.mark.parametrize("example", blocks("docs/python.md", "python"), ids=lambda _: "example")
def test_python(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "line.toml").write_text(blocks("docs/python.md", "toml")[0])
    exec(example, {})


def test_server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in blocks("docs/server.md", "python"):
        exec(example, {})
    for line in "".join(blocks("docs/server.md", "sh")).splitlines():
        subprocess.run([*FISHPLATE, *shlex.split(line)[1:]], check=True, capture_output=True)
    assert all(os.path.getsize(name) for name in ("later.jsonl", "shift.jsonl"))


def test_the_client_in_javascript(tmp_path):
    node = needs.program("node")
    probe = subprocess.run(
        [node, "-e", "require('@msgpack/msgpack')"], cwd=tmp_path, capture_output=True
    )
    if probe.returncode:
        needs.missing("needs npm's @msgpack/msgpack on NODE_PATH")
    (tmp_path / "drive.js").write_text(blocks("docs/protocol.md", "js")[0])
    engine = Engine(load("demo"))
    with serving(engine) as address:
        port = address.split(":")[1]
        said = subprocess.check_output([node, tmp_path / "drive.js", port], text=True, timeout=60)
    train = engine.call("getTrains")[0]
    assert said == f"after 30 s, {train} runs at {engine.call('getSpeed', train):.17g} m/s\n"
    assert engine.call("getTrain", train)["target_speed"] == 2
