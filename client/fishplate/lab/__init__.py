"""Experiments: embedded worlds, scenario tests, sweeps, results and reports.

Each name is imported when it is first used, so that nobody pays for another's libraries. The
Gymnasium environments are in ``fishplate.lab.gym``.
"""

from typing import TYPE_CHECKING

_HOMES = {
    "EmbeddedClient": "worlds.embedding",
    "Results": "results",
    "Table": "output.tables",
    "Timetable": "studies",
    "check": "testing.suites",
    "embed": "worlds.embedding",
    "observe": "results",
    "open_engine": "worlds.opening",
    "report_page": "report",
    "sweep": "sweeps",
}

if TYPE_CHECKING:
    from fishplate.lab.output.tables import Table
    from fishplate.lab.report import report_page
    from fishplate.lab.results import Results, observe
    from fishplate.lab.studies import Timetable
    from fishplate.lab.sweeps import sweep
    from fishplate.lab.testing.suites import check
    from fishplate.lab.worlds.embedding import EmbeddedClient, embed
    from fishplate.lab.worlds.opening import open_engine
else:

    def __getattr__(name):
        from importlib import import_module

        from fishplate.lab.extras import needing_extras

        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with needing_extras():
            return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


__all__ = [
    "EmbeddedClient",
    "Results",
    "Table",
    "Timetable",
    "check",
    "embed",
    "observe",
    "open_engine",
    "report_page",
    "sweep",
]
