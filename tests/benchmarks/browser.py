"""Frames a second of the map in headless Chromium, with the corridor's 1,024 trains playing.

Run: python tests/benchmarks/browser.py [LINES]
A frame counts only if the page drew the trains anew in it. The goal is 30.
"""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.workloads import corridor
from fishplate.client import launch
from support.browsing import Tab, chromium, web

SECONDS = 8
WARM_S = 2400
COUNT = """new Promise((resolve) => {
  const began = performance.now(), paints = viewer.paints, gaps = [];
  let last = began;
  const tick = () => {
    const now = performance.now();
    gaps.push(now - last);
    last = now;
    EACH_FRAME;
    if (now - began < SECONDS * 1000) return requestAnimationFrame(tick);
    gaps.sort((a, b) => a - b);
    resolve({
      frames_per_s: Math.round(((viewer.paints - paints) / (now - began)) * 1000),
      p95_gap_ms: Math.round(gaps[Math.floor(gaps.length * 0.95)]),
      trains_drawn: viewer.scene.trains.size,
    });
  };
  requestAnimationFrame(tick);
})"""
VIEWS = {
    "whole": ("viewer.fit()", ""),
    "panning": ("viewer.fit()", "viewer.camera.move(1, [0, 0], [Math.sin(now / 300), 0])"),
    "zoomed": ("viewer.camera.move(8)", ""),
}


def cpu_seconds(probe):
    """Of all the browser's processes. Unlike the frame rate, it holds on a busy machine."""
    return sum(each["cpuTime"] for each in probe.send("SystemInfo.getProcessInfo")["processInfo"])


def main(lines=128):
    slowest = 60
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "corridor.toml")
        file.write_text(corridor(int(lines)))
        with launch(file) as sim, web(sim.address) as url, chromium() as browser:
            sim.step(WARM_S)
            sim.play(10)
            tab = Tab(browser, url)
            probe = browser.new_browser_cdp_session()
            for view, (prepare, each_frame) in VIEWS.items():
                tab.ask(prepare)
                tab.page.wait_for_timeout(1000)
                script = COUNT.replace("EACH_FRAME", each_frame).replace("SECONDS", str(SECONDS))
                before = cpu_seconds(probe)
                figures = tab.ask(script)
                frames = max(figures["frames_per_s"], 1) * SECONDS
                figures["cpu_ms_a_frame"] = round((cpu_seconds(probe) - before) / frames * 1000, 1)
                print(json.dumps({"view": view} | figures), flush=True)
                slowest = min(slowest, figures["frames_per_s"])
    sys.exit(slowest < 30)


if __name__ == "__main__":
    main(*sys.argv[1:])
