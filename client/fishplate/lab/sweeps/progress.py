"""Showing how far a sweep has got, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

LOG_EVERY_S = 10.0

Show = Callable[[int, str], None]
"""Takes how many more runs are done, and what the sweep is doing."""


@contextmanager
def progress_bar(total: int, done: int, wanted: bool) -> Iterator[Show]:
    """A bar in a terminal or a notebook. Anywhere else, such as in a log, a line now and then."""
    if not wanted:
        yield lambda runs, state: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        yield _logger(total, done)
        return
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as bar:
        task = bar.add_task("starting", total=total, completed=done)
        yield lambda runs, state: bar.update(task, advance=runs, description=state)


def _logger(total: int, done: int) -> Show:
    logged = monotonic()

    def show(runs: int, state: str) -> None:
        nonlocal done, logged
        done += runs
        if monotonic() > logged + LOG_EVERY_S:
            logged = monotonic()
            print(f"{state}: {done} of {total} runs done", file=sys.stderr)

    return show
