"""The manual's examples, so that tests run what readers see.

A block whose first line is a comment with a file's name is that file. Any other ``python`` or
``sh`` block is an example. A ``text`` block right after it is what it prints; … is anything.
"""

import re
import shlex
import sys
from typing import NamedTuple

from support.needs import ROOT
from support.processes import succeed

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$(?=\n\n```text\n(.*?)^```$|)", re.MULTILINE | re.DOTALL)
_FILE = re.compile(r"# (\w+\.\w+)\n")


class Example(NamedTuple):
    language: str
    code: str
    shown: str
    """What the page says that it prints."""


def _read(page):
    return [Example(*found) for found in _BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))]


def blocks(page, language):
    """The fenced blocks of one language on a page, such as ``docs/python.md``, in order."""
    found = [block.code for block in _read(page) if block.language == language]
    assert found, f"{page} has no {language} block"
    return found


def examples(page):
    """What a reader of a page would run, in order."""
    return [b for b in _read(page) if b.language in ("python", "sh") and not _FILE.match(b.code)]


def write_files(page, folder):
    """Write the blocks that start with their file's name."""
    for block in _read(page):
        if name := _FILE.match(block.code):
            (folder / name[1]).write_text(block.code, encoding="utf-8")


def output(example, folder):
    """What an example prints, in processes of its own that all have to succeed."""
    if example.language == "python":
        return succeed([sys.executable, "-c", example.code], folder)
    lines = example.code.splitlines()
    return "".join(succeed(shlex.split(line, comments=True), folder) for line in lines)


def follow(page, folder, chosen=None):
    """Write a page's files, run its examples or some of them, and compare what each prints.

    A page need not show a line that only says which files were written.
    """
    write_files(page, folder)
    for example in examples(page) if chosen is None else chosen:
        printed = output(example, folder)
        if not example.shown:
            printed = re.sub(r"^Wrote .*\n", "", printed, flags=re.MULTILINE)
        pattern = ".*".join(map(re.escape, example.shown.replace("…\n", "…").split("…")))
        assert re.fullmatch(pattern, printed, re.DOTALL), (
            f"{page}:\n{example.code}\nprints:\n{printed}\nand the page shows:\n{example.shown}"
        )
