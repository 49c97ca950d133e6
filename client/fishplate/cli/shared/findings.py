"""Printing what a reader read, guessed and left out."""

import sys

from fishplate.protocol.text import clock_text, printable
from fishplate.scenarios import Findings

IDS_SHOWN = 5
KINDS_SHOWN = 3


def print_findings(findings: Findings) -> None:
    """Print what was read, guessed and left out, with counts and the first few ids."""
    if findings.read:
        print("read:")
    for what, count in findings.read.items():
        print(f"  {count:>7,}  {printable(what)}")
    for title, groups in (("guessed", findings.guessed), ("left out", findings.left_out)):
        if groups:
            print(f"{title}:")
        for what, ids in groups.items():
            shown = ", ".join(ids[:IDS_SHOWN]) + (", …" if len(ids) > IDS_SHOWN else "")
            print(f"  {len(ids):>7,}  {printable(what)}: {printable(shown)}")
    if findings.built:
        print("the railway built for the timetable:")
    for what, figure in findings.built.items():
        print(f"  {figure:>7,}  {what.replace('_', ' ')}")
    if findings.impossible:
        print(f"impossible times, missed even flat out ({len(findings.impossible):,}):")
    for call in sorted(findings.impossible, key=lambda call: -call.late)[:IDS_SHOWN]:
        where = printable(f"{call.train} at {call.stop}")
        print(f"  {call.late:>5,.0f} s  {where}, due {clock_text(call.due)}")
    if missed := findings.impossible_connections:
        print(f"connections that are missed even as booked ({len(missed):,}):")
    for each in sorted(missed, key=lambda each: -each.short)[:IDS_SHOWN]:
        feeder = f"{each.feeder}, due at {each.station} at {clock_text(each.arrival)}"
        onward = f"{each.onward}, booked to leave at {clock_text(each.departure)}"
        print(f"  {each.short:>5,.0f} s  {printable(f'from {feeder}, to {onward}')}")


def warn_of_omissions(findings: Findings) -> None:
    """Say in one line, on standard error, if something that matters to a run was left out."""
    kinds = sorted(findings.matters, key=lambda why: -len(findings.left_out[why]))
    if kinds:
        shown = [f"{why} ({len(findings.left_out[why]):,})" for why in kinds[:KINDS_SHOWN]]
        if more := len(kinds[KINDS_SHOWN:]):
            shown.append(f"and {more} more")
        what = printable("; ".join(shown))
        print(f"warning: left out: {what}. `fishplate check` lists it all.", file=sys.stderr)
