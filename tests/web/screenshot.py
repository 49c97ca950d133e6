"""Make docs/web.png again: PYTHONPATH=tests python tests/web/screenshot.py"""

from fishplate.client import launch
from support.browsing import Tab, chromium, web
from support.needs import ROOT

MOMENT_S = 581

with launch("demo") as sim, web(sim.address, "--control") as url, chromium() as browser:
    sim.step(MOMENT_S)
    tab = Tab(browser, url, 1280, 760, device_scale_factor=1.5)
    tab.page.keyboard.press("t")
    tab.sees("#calls", "Southwater")
    tab.until("viewer.chart.diagram.drawn.some(({ dashed }) => dashed)")
    tab.at_rest(MOMENT_S)
    tab.page.screenshot(path=ROOT / "docs/web.png")
