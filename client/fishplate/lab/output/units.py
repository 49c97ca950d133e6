"""The units in which results are shown, where those are not SI, and figures in words."""

JOULES_PER_KWH = 3.6e6
KMH_PER_MPS = 3.6


def duration_text(seconds: float) -> str:
    """To the second below an hour, and to the minute above: ``45 s``, ``5 min``, ``2 h 10 min``."""
    minutes, rest = divmod(round(seconds), 60)
    parts = [(minutes, "min"), (rest, "s")]
    if minutes >= 60:
        parts = list(zip(divmod(round(seconds / 60), 60), ("h", "min"), strict=True))
    return " ".join(f"{count:,} {unit}" for count, unit in parts if count) or "0 s"


def percent_text(share: float) -> str:
    """To a tenth, but never rounded to all or to none."""
    percent = min(max(share * 100, 0.1), 99.9) if 0 < share < 1 else share * 100
    return f"{percent:.1f}".removesuffix(".0") + "%"
