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
