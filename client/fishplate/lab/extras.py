"""Which extra installs a library that is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

_PACKAGES = {
    "geo": ("osmium", "pyproj", "defusedxml"),
    "plot": ("matplotlib", "plotly"),
    "sweep": ("cryptography", "dask", "distributed", "pyarrow"),
    "gym": ("gymnasium", "pettingzoo"),
    "web": ("hypercorn", "starlette"),
}


def remedy(error: ModuleNotFoundError) -> str | None:
    """Return the command that installs a missing package, or None if no extra provides it."""
    package = (error.name or "").partition(".")[0]
    for extra, packages in _PACKAGES.items():
        if package in packages:
            return f'this needs {package}. In the checkout, run: pip install ".[{extra}]"'
    return None


@contextmanager
def needing_extras() -> Iterator[None]:
    """Wrap imports, so that one that fails for want of an extra says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if note := remedy(error):
            error.add_note(note)
        raise
