"""Waiting for what another thread or process will bring about."""

import time

PATIENCE_S = 30
"""Long enough for a busy machine. Only a test that fails waits it out."""


def eventually(
    condition,
    failure=lambda: "it never happened",
    pause=lambda: time.sleep(0.002),
    patience=PATIENCE_S,
):
    """The first true value of ``condition()``, with ``pause()`` called between tries."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, failure()
        pause()
    return value
