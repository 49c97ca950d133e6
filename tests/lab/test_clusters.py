"""Sweeps on real Dask processes, all on loopback, and what happens when those are killed."""

import asyncio
import os
import shlex
import signal
import socket
import ssl
import sys
from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL, PIPE

import psutil
import pytest
from distributed import Security
from distributed.comm import connect

from fishplate.lab import sweep
from fishplate.lab.sweeps import cluster
from support.lab import rows
from support.manual import blocks, write_files
from support.processes import free_port, running, succeed
from support.waiting import eventually

PAGE = "docs/experiments.md"
SWEEP = "fishplate sweep line.toml --seeds 40 --controller control.py:drive"

# Runs past the eleventh wait at a gate, so that the test can strike in the middle of a sweep.
CONTROLLER = """
import gate

def drive(sim):
    gate.pass_through(sim.engine.world.seed)
    sim.step(600)
    return {"speed": sum(sim.get_frame(["speed"])["speed"])}
"""
GATE = """
import os, pathlib, time

def pass_through(seed):
    folder = pathlib.Path({folder!r})
    while seed > 10 and not (folder / "open").exists():
        (folder / f"{{os.getpid()}}.waits").touch()
        time.sleep(0.02)
    with open(folder / "passed", "a") as log:
        print(seed, file=log)
"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    write_files(PAGE, folder)
    (folder / "control.py").write_text(CONTROLLER)
    (folder / "gate.py").write_text(GATE.format(folder=str(tmp_path)))
    return folder


def waiting_workers(project, count):
    def pids():
        found = [int(file.stem) for file in project.parent.glob("*.waits")]
        return len(found) >= count and found

    return eventually(pids, patience=120)


def serial_table(project):
    succeed([*SWEEP.split(), "--workers=0", "--out=serial.csv"], project)
    return (project / "serial.csv").read_bytes()


def test_a_cluster_that_loses_a_worker_gives_the_rows_of_a_serial_run(project, tmp_path):
    lines = blocks(PAGE, "bash")[0].replace("8786", str(free_port())).splitlines()
    scheduler, worker, command = map(shlex.split, lines)
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    with ExitStack() as stack:
        started = [
            stack.enter_context(running(args, elsewhere, stderr=DEVNULL))
            for args in (scheduler, worker, worker)
        ]
        sweeping = stack.enter_context(
            running([*command, "--controller=control.py:drive"], project)
        )
        victim = os.getpgid(waiting_workers(project, 2)[0])
        assert victim in (started[1].pid, started[2].pid)
        os.killpg(victim, signal.SIGKILL)
        (tmp_path / "open").touch()
        assert sweeping.wait(120) == 0
    assert (project / "cluster.csv").read_bytes() == serial_table(project)


@pytest.mark.parametrize(("blow", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_local_sweep_stays_on_loopback_and_resumes(project, tmp_path, blow, status):
    args = [*SWEEP.split(), "--out=out.csv"]
    with running([*args, "--workers=2"], project, stderr=PIPE) as sweeping:
        waiting_workers(project, 2)
        journal = project / "out.csv.journal"
        eventually(lambda: journal.read_text().count('"run"') >= 2, patience=120)
        family = [me := psutil.Process(sweeping.pid), *me.children(recursive=True)]
        assert {c.laddr.ip for each in family for c in each.net_connections()} == {"127.0.0.1"}
        (os.killpg if blow == signal.SIGINT else os.kill)(sweeping.pid, blow)
        assert sweeping.wait(120) == status
        assert "Traceback" not in sweeping.stderr.read()  # which ends when its workers have
    kept = journal.read_text().count('"run"')
    assert len(rows(project / "out.csv")) == kept or blow == signal.SIGKILL
    (tmp_path / "open").touch()
    (tmp_path / "passed").unlink()
    succeed([*args, "--workers=0"], project)
    assert len((tmp_path / "passed").read_text().split()) == 40 - kept
    assert (project / "out.csv").read_bytes() == serial_table(project)


def test_a_run_that_kills_its_worker_fails_alone(tmp_path):
    """The scenario is too large to go with each batch, and the script has no main guard."""
    (tmp_path / "script.py").write_text("""
import os, random
from fishplate.lab import sweep
from fishplate.scenarios import load

def crash(sim):
    if sim.engine.world.seed == 2:
        os._exit(1)

wiggly = [[x, random.random() / 100] for x in range(12001)]
scenario = load("late_running", {"track.line.points": wiggly})
table = sweep(scenario, 5, controller=crash, workers=1)
print(table["left"], table["error"][2])
""")
    out = succeed([sys.executable, "script.py"], tmp_path)
    assert out == "[8, 8, None, 8, 8] the worker's process died during this run\n"


def test_a_scheduler_that_is_not_there_is_named(cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        status, _, err = cli("sweep", "goods", "--scheduler", address, "--out", "out.csv")
    assert (status, f"cannot connect to a Dask scheduler at {address}" in err) == (2, True)
    assert "write HOST:PORT" in cli("sweep", "goods", "--scheduler=bogus://x", "--out=out.csv")[2]
    assert len(sweep("goods", 2, out=Path("out.csv"), workers=0)) == 2


def test_a_sweeps_own_cluster_answers_nobody_who_lacks_its_certificate():
    async def ask(address, **options):
        comm = await connect(address, timeout=0.5, **options)
        await comm.write({"op": "identity", "reply": True})
        answer = await comm.read()
        await comm.close()
        return answer

    stranger = Security.temporary().get_connection_args("client")
    stranger["ssl_context"].verify_mode = ssl.CERT_NONE
    with cluster.connected(None, 1, 1) as client:
        (worker,) = client.cluster.workers.values()
        own = client.security.get_connection_args("client")
        for address in (client.cluster.scheduler_address, worker.address, worker.worker_address):
            assert asyncio.run(ask(address, **own))["type"]
            with pytest.raises(OSError):
                asyncio.run(ask(address, **stranger))
            with pytest.raises(OSError):
                asyncio.run(ask(address.replace("tls://", "tcp://")))
        scratch = Path(client.run(lambda dask_worker: dask_worker.local_directory).popitem()[1])
        assert any(folder.stat().st_mode & 0o077 == 0 for folder in scratch.parents)
