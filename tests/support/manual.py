"""The manual's examples, so that tests run what readers see."""

import re

from support.needs import ROOT


def blocks(page, language):
    """The fenced blocks of one language on a page, such as ``docs/python.md``, in order."""
    text = (ROOT / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```$", text, flags=re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no {language} block"
    return found
