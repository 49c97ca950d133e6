"""What ``run`` and ``replay`` share: the event log, the progress bar and the summary."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any

import msgspec

from fishplate.cli.shared.output import print_json, print_some
from fishplate.engine import ENDINGS, Engine, Outcome, shortfalls, stuck_trains
from fishplate.lab.output.units import percent_text
from fishplate.protocol.replies import Event
from fishplate.protocol.text import clock_text, duration_text, printable

_BAR_AFTER_S = 1.0


@contextmanager
def event_file(path: Path) -> Iterator[Callable[[list[Event]], None]]:
    """Give a function that writes events to a new file, as JSON Lines."""
    encode = msgspec.json.Encoder().encode_lines
    try:
        with open(path, "wb") as file:

            def write(events: list[Event]) -> None:
                file.write(encode(events))

            yield write
    except OSError as error:
        raise OSError(error.errno, error.strerror, error.filename or str(path)) from None


@contextmanager
def event_log(engine: Engine, path: Path | None) -> Iterator[None]:
    """Write the events of the present instant, and those of the block, as JSON Lines."""
    if path is None:
        yield
        return
    with event_file(path) as write:
        write(engine.fresh_events())
        engine.listeners.append(write)
        yield
        engine.listeners.remove(write)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, float], None] | None]:
    """Give a function to call with the work done and its total, or None off a terminal.

    The bar appears only once the run has lasted a second.
    """
    if not sys.stderr.isatty():
        yield None
        return
    started = perf_counter()
    bar = None

    def show(done: float, total: float) -> None:
        nonlocal bar
        if bar is None and perf_counter() - started > _BAR_AFTER_S:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task("running")
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        yield show


def conclude(engine: Engine, outcome: Outcome, as_json: bool, more: Mapping[str, Any] = {}) -> None:
    """Print the summary and what did not happen, and exit with status 1 if a deadlock stands."""
    summary, unmet = outcome.summary, shortfalls(engine, outcome.ended)
    if as_json:
        result = {**summary, "ended": outcome.ended, "unmet": [each.plain() for each in unmet]}
        if outcome.ended not in ("until", "recording"):
            result["waiting"] = [{"train": t, **why} for t, why in stuck_trains(engine).items()]
        print_json({**result, **more})
    else:
        print(f"Stopped at {at_time(summary['time'])}: {ENDINGS[outcome.ended]}.")
        print(
            f"Trains: {summary['entered']} entered, {summary['left']} left, "
            f"{summary['running']} running, {summary['to_enter']} still to enter."
        )
        print(f"Greatest delay: {summary['max_delay']:.1f} s.")
        if summary["punctuality"] is not None:
            share, allowed = percent_text(summary["punctuality"]), engine.scenario.on_time
            print(
                f"Punctuality: {share} of {summary['timed_arrivals']:,} timed arrivals within "
                f"{duration_text(allowed)}. Mean delay: {summary['mean_delay']:.1f} s."
            )
        if (people := summary.get("people")) and people["departed"]:
            figures = (f"{name.replace('_', ' ')} {value:.6g}" for name, value in people.items())
            print(f"People: {', '.join(figures)}.")
        for deadlock in (each for each in unmet if each.kind == "deadlock"):
            print("Deadlock:")
            for train in deadlock.trains:
                print(" ", printable(f"{train}: {engine.call('explain', train)['message']}"))
        if stuck := [each.message for each in unmet if each.kind == "stuck"]:
            print("Still waiting:")
            print_some(stuck, " ", "which --json lists")
    others = [each.message for each in unmet if each.kind not in ("stuck", "deadlock")]
    print_some(others, "warning:", "which --json lists", sys.stderr)
    if summary["deadlocks"]:
        raise SystemExit(1)


def at_time(seconds: float) -> str:
    """A time as a clock shows it, and in seconds."""
    return f"{clock_text(seconds).removeprefix('0')} ({seconds:.10g} s)"
