"""The ``fishplate`` command and other programs, in processes of their own."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

FISHPLATE = [sys.executable, "-m", "fishplate.cli"]
ENVIRONMENT = {
    key: value for key, value in os.environ.items() if not key.startswith(("PYTEST", "PYTHONPATH"))
} | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
"""A user's, with this installation's commands."""


def finished(args, folder=None, **environment):
    """A program that has been run to its end, with its output as text."""
    command, env = list(map(str, args)), ENVIRONMENT | environment
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")


def fishplate(*args, folder=None, **environment):
    """The same for a ``fishplate`` command."""
    return finished([*FISHPLATE, *args], folder, **environment)


def succeed(args, folder=None):
    """The output of a program that has to exit with status 0."""
    done = finished(args, folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def modules_after(code):
    """The modules that a fresh Python has loaded once it has run some code."""
    report = "import atexit, sys; atexit.register(lambda: print('\\n', *sys.modules))"
    return set(succeed([sys.executable, "-c", f"{report}\n{code}"]).splitlines()[-1].split())


@contextmanager
def running(args, folder, **options):
    """A program in a process group of its own, all of which ends with the block."""
    with subprocess.Popen(
        args, cwd=folder, env=ENVIRONMENT, start_new_session=True, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, 9)


@contextmanager
def serving_process(*args, **popen):
    """Run a ``fishplate`` command that serves. Gives the process and its address."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*FISHPLATE, *map(str, args), "--port=0"], **pipes, **popen) as process:
        try:
            banner = process.stdout.readline()
            assert banner.startswith("listening on "), process.stderr.read()
            yield process, banner.split()[-1]
        finally:
            process.kill()


def free_port():
    """A loopback port that nothing listened on a moment ago."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
