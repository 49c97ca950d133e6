"""Picking events out of a log."""


def pick(events, kind, **fields):
    """The events of a kind that have these fields."""
    wanted = {"kind": kind, **fields}
    return [event for event in events if all(event.get(k) == v for k, v in wanted.items())]


def times(events, kind, **fields):
    """When those events happened."""
    return [event["time"] for event in pick(events, kind, **fields)]
