"""Reading a user's text file."""

import unicodedata
from pathlib import Path

from fishplate.scenarios.errors import ScenarioError

MAX_CHARACTERS = 64_000_000


class NotText(ScenarioError):
    """A file's bytes are not UTF-8."""


def hidden_character_note(text: str, line: int) -> str:
    """Text to add to an error if a line has a character that cannot be seen, or else nothing."""
    for char in "".join(text.split("\n")[line - 1 : line]):
        if not char.isprintable() and char != "\t":
            return (
                f" (this line has a hidden {unicodedata.name(char, 'control character').lower()})"
            )
    return ""


def read_text(path: Path, limit: int = MAX_CHARACTERS) -> str:
    """A UTF-8 file of at most ``limit`` characters, whatever its line ends and byte-order mark."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise ScenarioError(f"cannot be read: {error.strerror}", file=path) from None
    except UnicodeDecodeError as error:
        byte = error.object[error.start]
        raise NotText(f"not UTF-8 text (byte {byte:#x}); save it as UTF-8", file=path) from None
    except ValueError:
        raise ScenarioError(f"{str(path)!r} is not a file name") from None
    if len(text) > limit:
        raise ScenarioError(f"the limit for such a file is {limit // 10**6} MB", file=path)
    return text
