"""Experiments: embedded worlds, scenario tests, sweeps and reports.

Each name is imported when it is first used, so that nobody pays for another's libraries.
"""

from typing import TYPE_CHECKING

_HOMES = {
    "EmbeddedClient": "embedding",
    "embed": "embedding",
    "open_engine": "starting",
}

if TYPE_CHECKING:
    from fishplate.lab.embedding import EmbeddedClient, embed
    from fishplate.lab.starting import open_engine
else:

    def __getattr__(name):
        from importlib import import_module

        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


__all__ = ["EmbeddedClient", "embed", "open_engine"]
