"""Every page of the manual is listed, its links lead somewhere, and its examples are run."""

import re

import pytest

from support.manual import Example, examples, follow
from support.needs import ROOT

ELSEWHERE = {
    "docs/capacity.md": "studies/test_manual.py",
    "docs/delays.md": "lab/test_manual.py",
    "docs/experiments.md": "lab/test_manual.py",
    "docs/people.md": "people/test_manual.py",
    "docs/pettingzoo.md": "lab/test_pettingzoo.py",
    "docs/real-railways.md": "readers/test_import.py",
    "docs/reports.md": "lab/test_manual.py",
    "docs/server.md": "client/test_manual.py",
    "docs/testing.md": "lab/test_manual.py",
    "docs/timetables.md": "lab/test_manual.py",
    "docs/traci.md": "gateway/test_commands.py",
    "docs/traction.md": "scenarios/test_manual.py",
    "docs/viewer.md": "viewer/test_demo.py",
    "docs/watching.md": "client/test_manual.py",
    "docs/web.md": "web/test_site.py",
}
"""The pages whose examples need data, a server or a look at their files, and the tests of each."""
PAGES = sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_the_examples_print_what_the_page_shows(page, tmp_path):
    if page in ELSEWHERE:
        assert f'"{page}"' in (ROOT / "tests" / ELSEWHERE[page]).read_text(encoding="utf-8")
    else:
        follow(page, tmp_path)


def test_the_readmes_uses(tmp_path):
    _install, _test, *uses = examples("README.md")
    follow("README.md", tmp_path, uses)


@pytest.mark.parametrize("shown", ["", "1\n", "1\n3\n", "…\n1\n"])
def test_other_output_is_noticed(shown, tmp_path):
    with pytest.raises(AssertionError, match="the page shows"):
        follow("README.md", tmp_path, [Example("python", "print(1); print(2)", shown)])


def test_the_readme_lists_every_page_and_every_link_leads_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    texts = {page: page.read_text(encoding="utf-8") for page in pages}
    assert all(f"(docs/{page.name})" in texts[pages[0]] for page in pages[1:])
    for page, text in texts.items():
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), f"{page.name} links to {name}"
            headings = re.findall(r"^#+ (.*)", texts.get(target, ""), flags=re.MULTILINE)
            anchors = [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
            assert not anchor or anchor in anchors, f"{page.name} links to {name}#{anchor}"
