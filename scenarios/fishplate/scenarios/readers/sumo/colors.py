"""SUMO's ways of writing a color."""

import re

_NAMED = {
    "red": "#ff0000",
    "green": "#00ff00",
    "blue": "#0000ff",
    "yellow": "#ffff00",
    "cyan": "#00ffff",
    "magenta": "#ff00ff",
    "orange": "#ff8000",
    "white": "#ffffff",
    "black": "#000000",
    "grey": "#808080",
    "gray": "#808080",
    "invisible": "#00000000",
}


def rgba(text: str) -> tuple[int, int, int, int] | None:
    """A name, ``#rrggbb[aa]``, or three or four numbers: up to 255, or all up to 1. Else None."""
    text = _NAMED.get(text.lower(), text).replace(" ", "")
    if re.fullmatch(r"#([0-9a-fA-F]{2}){3,4}", text):
        parts = list(bytes.fromhex(text[1:]))
    elif re.fullmatch(r"(\d*\.?\d+,){2,3}\d*\.?\d+", text):
        numbers = [float(part) for part in text.split(",")]
        scale = 255 if max(numbers) <= 1 else 1
        parts = [int(min(number * scale, 255) + 0.5) for number in numbers]
    else:
        return None
    red, green, blue, alpha, *_ = *parts, 255
    return red, green, blue, alpha
