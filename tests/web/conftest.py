import pytest

from fishplate.client import launch
from support.browsing import Tab, snapshot, web


@pytest.fixture(scope="module")
def served():
    """One server and one ``fishplate web``, into which each test loads its own world."""
    with launch("demo") as sim, web(sim.address, "--control") as url:
        yield sim, url


@pytest.fixture
def open_tab(browser, served):
    """Open a page of some size. It must complain of nothing, and load nothing from elsewhere."""
    url, tabs = served[1], []

    def open_tab(*size):
        tabs.append(Tab(browser, url, *size))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.close()
    for tab in tabs:
        assert tab.errors == []
        assert all(request.startswith(url.partition("?")[0]) for request in tab.requests)


@pytest.fixture
def show(served, open_tab):
    """Load a scenario, run it to some time, and only then open a page."""
    sim = served[0]

    def show(scenario, time=None, size=()):
        sim.pause()
        sim.set_factor(1)
        sim.load_state(snapshot(scenario))
        if time:
            sim.step(time - sim.get_time())
        return sim, open_tab(*size)

    return show
