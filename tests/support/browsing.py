"""``fishplate web`` in a process of its own, and its page in headless Chromium."""

import subprocess
import sys
from contextlib import contextmanager

from fishplate.lab import embed
from fishplate.scenarios import load, loads
from support import needs
from support.processes import FISHPLATE
from support.waiting import eventually

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@contextmanager
def web(address, *options):
    """The URL that ``fishplate web`` prints. It must end cleanly and in silence."""
    command = [*FISHPLATE, "web", address, *options]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as web:
        try:
            yield web.stdout.readline().strip()
        finally:
            web.terminate()
            errors = web.communicate(timeout=30)[1]
            sys.stderr.write(errors)
    assert (web.returncode, errors) == (0, "")


@contextmanager
def chromium():
    needs.module("playwright")
    from playwright.sync_api import sync_playwright

    path = needs.program("chromium")
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=path, args=QUIET) as it,
    ):
        yield it


def snapshot(scenario):
    """The start of a scenario, which is given by its text, its name or its path."""
    return embed(loads(scenario) if "\n" in str(scenario) else load(scenario)).save_state()


class Tab:
    """The page once it has drawn the railway, with all that it requested and complained of."""

    def __init__(self, browser, url, width=1280, height=800, **options):
        self.page = page = browser.new_page(viewport={"width": width, "height": height}, **options)
        self.errors, self.requests = [], []
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        page.on("request", lambda request: self.requests.append(request.url))
        page.goto(url)
        self._viewer = page.evaluate_handle("import('/static/main.js').then((m) => m.viewer)")
        self.until("viewer.paints && viewer.roster")

    def ask(self, expression):
        """The value of some JavaScript, in which ``viewer`` is the page's."""
        return self._viewer.evaluate(f"async (viewer) => ({expression})")

    def until(self, expression):
        """Wait until some JavaScript gives a true value, and return that."""
        return eventually(
            lambda: self.ask(expression),
            lambda: f"never true: {expression}; {self.errors}",
            lambda: self.page.wait_for_timeout(25),
        )

    def sees(self, selector, text):
        """Wait until an element is shown with some text in it."""
        self.page.locator(selector, has_text=text).first.wait_for()

    def at_rest(self, time):
        """Wait until the page shows a time, and its trains have glided there."""
        self.until(f"viewer.status.time === {time} && viewer.roster.time === {time}")
        self.until("!viewer.scene.glide(performance.now())")
        self.ask("await new Promise(requestAnimationFrame)")

    def pixel(self, place):
        """Where in the window a place of the scenario is."""
        x, y = self.ask(f"viewer.camera.toScreen(viewer.scene.network.place({list(place)}))")
        box = self.page.locator("#map").bounding_box()
        return box["x"] + x, box["y"] + y

    def click(self, place):
        self.page.mouse.click(*self.pixel(place))
