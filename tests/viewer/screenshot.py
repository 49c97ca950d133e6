"""Make docs/viewer.svg again: PYTHONPATH=tests python tests/viewer/screenshot.py"""

import re

from fishplate.client import launch
from fishplate.protocol import DEFAULT_PORT
from support.needs import ROOT
from support.viewing import viewing

MOMENT_S = 120

with launch("demo", args=[f"--port={DEFAULT_PORT}"]) as sim, viewing(sim.address) as seat:
    sim.step(MOMENT_S)
    seat.press("n", "n", "n")
    seat.click((20, 16))
    sim.play(2)
    seat.wait(lambda: "stopped" not in seat.text and "authority" in seat.text)

    async def export():
        return seat.app.export_screenshot(title="fishplate demo", simplify=True)

    picture = seat.run(export())

picture = re.sub(r"\s*(@font-face \{.*?\}|<!--.*?-->)", "", picture, flags=re.DOTALL)
picture = picture.replace("Fira Code,", "Menlo, Consolas, DejaVu Sans Mono,")
(ROOT / "docs/viewer.svg").write_text(picture, encoding="utf-8")
