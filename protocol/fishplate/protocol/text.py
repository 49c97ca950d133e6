"""Names from scenarios and clients, made safe to show."""


def printable(text: str) -> str:
    """The text with control characters spelt out, so that a terminal cannot act on them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
