"""The units in which results are shown, where those are not SI, and figures in words."""

JOULES_PER_KWH = 3.6e6
KMH_PER_MPS = 3.6


def percent_text(share: float) -> str:
    """To a tenth, but never rounded to all or to none."""
    percent = min(max(share * 100, 0.1), 99.9) if 0 < share < 1 else share * 100
    return f"{percent:.1f}".removesuffix(".0") + "%"
