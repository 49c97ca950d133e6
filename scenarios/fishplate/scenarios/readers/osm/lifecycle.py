"""The ways in which OpenStreetMap says that something is no longer, or not yet, in use."""

from collections.abc import Mapping

_PAST = ("disused", "abandoned", "razed")
STAGES = (*_PAST, "construction", "proposed")


def out_of_use(tags: Mapping[str, str]) -> str | None:
    """The tag, as ``key=value``, by which a way or a node is out of use, if it is.

    ``railway=rail`` with ``construction=rail`` is in use, since that tag tends to outlive the work.
    """
    kind = tags.get("railway")
    for key in ("railway", "station"):
        if tags.get(key) in STAGES:
            return f"{key}={tags[key]}"
    for stage in STAGES:
        value = tags.get(stage)
        if value in ("yes", "true") or (value and value == kind and stage in _PAST):
            return f"{stage}={value}"
        if kind is None and (value := tags.get(f"{stage}:railway")):
            return f"{stage}:railway={value}"
    return None
