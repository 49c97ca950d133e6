"""The wheel, installed with no extras and used outside the checkout."""

import json
import os
import subprocess
import sys
import venv
from zipfile import ZipFile

import pytest

from support.needs import ROOT

FOLDERS = ("protocol", "scenarios", "server", "client")

pytestmark = pytest.mark.skipif(
    not os.environ.get("FISHPLATE_TEST_EVERYTHING"),
    reason="needs pip's index: set FISHPLATE_TEST_EVERYTHING=1",
)


def test_the_wheel_is_whole_and_runs_outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", ROOT], check=True)
    [wheel] = tmp_path.glob("fishplate-*.whl")

    with ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    wanted = {"fishplate/scenarios/examples/demo.toml", "fishplate/viewer/web/static/index.html"}
    for folder in map(ROOT.joinpath, FOLDERS):
        for package in folder.glob("fishplate/*/__init__.py"):
            wanted.add(f"fishplate/{package.parent.name}/py.typed")
        for kind in ("py", "toml", "js", "css", "svg"):
            wanted |= {path.relative_to(folder).as_posix() for path in folder.rglob(f"*.{kind}")}
    assert wanted - packed == set()
    assert "fishplate/__init__.py" not in packed

    venv.create("fresh")
    subprocess.run(
        [*pip, "--python=fresh/bin/python", "install", "--no-compile", wheel], check=True
    )
    summary = json.loads(subprocess.check_output(["fresh/bin/fishplate", "run", "goods", "--json"]))
    assert (summary["entered"], summary["deadlocks"]) == (1, 0)

    report = ["fresh/bin/fishplate", "report", "goods", "--out", "report.html"]
    refused = subprocess.run(report, capture_output=True, text=True)
    assert (refused.returncode, 'pip install ".[plot]"' in refused.stderr) == (2, True)
