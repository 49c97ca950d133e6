"""The examples of the pages on the protocol, the server and watching together."""

import shlex
import subprocess

import pytest

from fishplate.client import Forbidden, connect
from fishplate.engine import Engine
from fishplate.scenarios import load
from support import needs
from support.manual import blocks, examples, follow
from support.processes import ENVIRONMENT, finished, running, serving_process, succeed
from support.wire import serving

WATCHING = "docs/watching.md"


def test_server(tmp_path):
    follow("docs/server.md", tmp_path)
    assert all((tmp_path / name).stat().st_size for name in ("later.jsonl", "shift.jsonl"))


def started(line):
    """A server started by a line of the manual, on loopback and a free port."""
    words = shlex.split(line.replace("0.0.0.0", "127.0.0.1"))
    command = words.index("fishplate")
    tokens = dict(word.split("=") for word in words[:command])
    return serving_process(*words[command + 1 :], env=ENVIRONMENT | tokens)


def test_viewers_and_a_program_join_one_world(tmp_path):
    commands, program, script, _ = examples(WATCHING)
    serve, view, web = commands.code.splitlines()
    with started(serve) as (_, address), connect(address) as sim:
        view, web, code = (t.replace("127.0.0.1:8815", address) for t in (view, web, program.code))
        with running(web.split(), tmp_path, stdout=subprocess.PIPE) as site:
            assert "http://127.0.0.1:" in site.stdout.readline()
        follow(WATCHING, tmp_path, [program._replace(code=code), script])
        assert sim.get_status()["playing"] and sim.get_train("express")["target_speed"] == 0
        assert "express" in succeed(view.split())


def test_a_guest_watches_and_changes_nothing():
    serve, view = examples(WATCHING)[-1].code.splitlines()
    with started(serve) as (_, address):
        token, *view = view.replace("HOST:8815", address).split()
        assert "express" in succeed(["env", token, *view])
        assert finished(view).returncode == 2
        with connect(address, token=token.partition("=")[2]) as guest, pytest.raises(Forbidden):
            guest.set_speed("express", 0)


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
