"""What some tests need from outside the repository. They skip without it, except in CI."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def missing(reason):
    """Skip the test, or fail it where everything should be there."""
    if os.environ.get("FISHPLATE_TEST_EVERYTHING"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared(relative):
    """A file or folder of the public test data, which lies beside the checkout."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        missing(f"needs ../shared/{relative}")
    return path


def program(name):
    """The path of an executable such as ``node`` or ``chromium``."""
    return shutil.which(name) or missing(f"needs {name} on PATH")


def module(name):
    """A package of the ``peer`` or ``dev`` extra, such as ``sumo`` or ``playwright``."""
    if importlib.util.find_spec(name) is None:
        missing(f'needs {name}: pip install -e ".[dev]"')
    return importlib.import_module(name)
