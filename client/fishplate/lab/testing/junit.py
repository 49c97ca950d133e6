"""Verdicts as JUnit XML, which CI systems show."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fishplate.lab.testing.suites import Suite
from fishplate.protocol.text import printable

_OPENING = b"<?xml version='1.0' encoding='utf-8'?>\n<testsuites name=\"fishplate\""


def junit_xml(suites: Sequence[Suite]) -> bytes:
    """A test suite for each scenario, and a test case for each expectation."""
    root = Element("testsuites", name="fishplate")
    root.extend(map(_suite, suites))
    _total(root, sum(suite.seconds for suite in suites))
    indent(root)
    data: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return data + b"\n"


def is_junit_xml(path: Path) -> bool:
    """Whether a file is an earlier report from ``junit_xml``."""
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        return file.read(len(_OPENING)) == _OPENING


def _suite(suite: Suite) -> Element:
    name = printable(suite.name)
    element = Element("testsuite", name=name)

    def case(title: str) -> Element:
        seconds = f"{suite.seconds / max(len(suite.verdicts), 1):.3f}"
        return SubElement(element, "testcase", classname=name, name=printable(title), time=seconds)

    if suite.error:
        _note(case("the scenario is valid"), "error", suite.error, suite.error)
    elif not suite.verdicts:
        _note(case("expectations"), "skipped", "no expectations", "")
    for verdict in suite.verdicts:
        tested = case(verdict.name)
        if not verdict.passed:
            _note(tested, "failure", verdict.actual, str(verdict))
    _total(element, suite.seconds)
    return element


def _note(case: Element, tag: str, message: str, text: str) -> None:
    lines = map(printable, text.split("\n"))
    SubElement(case, tag, message=printable(message)).text = "\n".join(lines)


def _total(element: Element, seconds: float) -> None:
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for name, tag in counted.items():
        element.set(name, str(sum(1 for _ in element.iter(tag))))
    element.set("time", f"{seconds:.3f}")
