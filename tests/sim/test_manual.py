"""The examples in the README and on the page about signalling."""

import re

from support.manual import blocks
from support.needs import ROOT

SIGNALLING = "docs/signalling.md"


def test_the_readme_script_drives_the_goods_train(capsys):
    exec(blocks("README.md", "python")[0], {})
    assert capsys.readouterr().out == "5.0 [9.5, 3.0]\ngoods stands until 00:01:37\n"


def test_the_dispatcher_that_counts_passengers_beats_the_default(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "meet.toml").write_text(blocks(SIGNALLING, "toml")[0], encoding="utf-8")
    exec(blocks(SIGNALLING, "python")[0], {})
    assert capsys.readouterr().out == blocks(SIGNALLING, "text")[-1]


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
