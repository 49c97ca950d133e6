"""Names, addresses and times, as they are shown."""


def printable(text: str) -> str:
    """The text with control characters spelt out, so that a terminal cannot act on them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def address_text(host: str, port: int) -> str:
    """``HOST:PORT``, with an IPv6 host in brackets."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def clock_text(seconds: float) -> str:
    """As a timetable has it, so with hours past 24."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"


def duration_text(seconds: float) -> str:
    """To the second below an hour, and to the minute above: ``45 s``, ``5 min``, ``2 h 10 min``."""
    minutes, rest = divmod(round(seconds), 60)
    parts = [(minutes, "min"), (rest, "s")]
    if minutes >= 60:
        parts = list(zip(divmod(round(seconds / 60), 60), ("h", "min"), strict=True))
    return " ".join(f"{count:,} {unit}" for count, unit in parts if count) or "0 s"
