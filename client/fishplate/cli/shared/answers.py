"""Giving an answer about a timetable: in words or as JSON, and perhaps drawn."""

from pathlib import Path

from fishplate.cli.shared.output import check_output, print_json
from fishplate.lab.output.files import check_page_name, replace_file
from fishplate.lab.studies.answer import Answer


def check_report(report: Path | None, overwrite: bool) -> None:
    """Exit now if the page could not be drawn or written."""
    if report is not None:
        check_output(report, overwrite)
        check_page_name(report)
        import fishplate.lab.studies.pages  # noqa: F401 - Plotly may be missing


def give(answer: Answer, json: bool, report: Path | None) -> None:
    """Print an answer, and write its page if that is asked for."""
    if report is not None:
        replace_file(report, answer.page().encode())
    if json:
        print_json(answer.as_dict())
    else:
        print(answer)
