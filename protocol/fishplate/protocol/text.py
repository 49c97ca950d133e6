"""Names and addresses, as they are shown."""


def printable(text: str) -> str:
    """The text with control characters spelt out, so that a terminal cannot act on them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def address_text(host: str, port: int) -> str:
    """``HOST:PORT``, with an IPv6 host in brackets."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
