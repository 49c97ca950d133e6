"""A ``.sumocfg``: the files of a scenario, and the settings that bear on its trains."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from fishplate.scenarios.errors import Findings, ScenarioError, unknown
from fishplate.scenarios.readers import xml_files
from fishplate.scenarios.readers.sumo import unread, values

_READ = {
    "net-file": ("n", "net"),
    "route-files": ("r", "routes"),
    "additional-files": ("a", "additional"),
    "begin": ("b",),
    "end": ("e",),
    "seed": ("srand",),
    "step-length": (),
    "default.departspeed": (),
    "default.carfollowmodel": ("carfollow.model",),
}
"""The options that are read, with their other names."""
_VARIABLE = re.compile(r"\$\{(\w+)\}")
OUTPUTS = ("tripinfo-output", "stop-output", "fcd-output")
"""Those that only a TraCI run acts on."""


class Options:
    """The options of a configuration, of which any other file has none, and those ``stated``."""

    def __init__(self, path: Path, stated: Mapping[str, str | float], findings: Findings) -> None:
        self._folder = path.parent
        self._given: dict[str, Element] = {}
        if path.suffix.lower() == ".sumocfg":
            self._read(path, findings)
        settings = [option for option in _READ if "file" not in option]
        for option, value in stated.items():
            if option not in settings:
                raise ScenarioError(unknown("option of SUMO's", option, settings))
            self._given[option] = Element(option, value=str(value))

    def _read(self, path: Path, findings: Findings) -> None:
        names = {name: option for option, others in _READ.items() for name in (option, *others)}
        with xml_files.elements(path, "configuration", "sumoConfiguration") as groups:
            for element in (e for group in groups for e in group.iter()):
                value = element.get("v", element.get("value", (element.text or "").strip() or None))
                if value is None:
                    continue
                element.set("value", _VARIABLE.sub(lambda m: os.environ.get(m[1], m[0]), value))
                if element.tag in names:
                    self._given[names[element.tag]] = element
                else:
                    self._given |= {element.tag: element} if element.tag in OUTPUTS else {}
                    unread.note_option(element.tag, findings)
        if "net-file" not in self._given:
            raise ScenarioError("it names no net-file")

    def text(self, option: str, default: str) -> str:
        """An option as it is written."""
        return self._given[option].attrib["value"] if option in self._given else default

    def number(self, option: str) -> float | None:
        """An option that is a number or a time. SUMO writes −1 for none."""
        return values.time(self._given[option], "value") if option in self._given else None

    def files(self, option: str) -> list[Path]:
        """An option that lists files, which are relative to the configuration.

        SUMO saves a space in a name as ``%20``. A file that has just that name comes first.
        """
        names = filter(None, map(str.strip, self.text(option, "").split(",")))
        paths = ((self._folder / name, self._folder / unquote(name)) for name in names)
        return [written if os.path.exists(written) else decoded for written, decoded in paths]
