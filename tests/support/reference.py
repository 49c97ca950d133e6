"""Writes the generated half of docs/protocol.md. Run: python tests/support/reference.py"""

import ast
import inspect
import json
import keyword
import typing
from itertools import pairwise
from pathlib import Path

from fishplate.protocol import frames, limits, replies, status
from fishplate.protocol.commands import GROUPS
from fishplate.protocol.describing import describe, type_name
from fishplate.protocol.errors import FishplateError
from fishplate.protocol.events import EVENT_KINDS
from fishplate.protocol.validation import usage
from fishplate.sim.commands.programs import MOST_TRAINS

PAGE = Path(__file__).resolve().parents[2] / "docs" / "protocol.md"
MARKER = "<!-- The rest of this page is generated: python tests/support/reference.py -->\n"

CLOSED = "the connection is closed"
LIMITS = [
    ("a message", f"{limits.MESSAGE_BYTES // limits.MIB} MiB", f"`limit`; {CLOSED}"),
    (
        "a snapshot",
        f"one message, and {limits.SNAPSHOT_BYTES // limits.MIB} MiB "
        f"or {limits.SNAPSHOT_RATIO} times its size before compression",
        "`saveState` is `limit`, and `loadState` `bad_state`",
    ),
    ("values in a message", f"{limits.MESSAGE_VALUES:,}", f"`limit`; {CLOSED}"),
    ("nesting of an argument", f"{limits.NESTING} deep", f"`limit`; past 500 deep {CLOSED}"),
    ("a string", f"{limits.NAME_CHARACTERS:,} characters", "`bad_argument`"),
    ("a number", f"finite, within ±{limits.MAGNITUDE:g}", "`bad_argument`"),
    ("a step", f"{limits.STEP_S:g} s", "`bad_argument`"),
    ("the clock", f"{limits.CLOCK_S:g} s", "the step ends there, and the next is `limit`"),
    ("events in a step's report", f"{limits.STEP_EVENTS:,}", "the step ends early"),
    (
        "a recording that waits for room on the disk",
        f"{limits.UNWRITTEN_BYTES // limits.MIB} MiB",
        "the step ends early",
    ),
    ("events kept for a subscriber", f"{limits.KEPT_EVENTS:,}", "counted in `missed`"),
    (
        "a server's history",
        f"a frame every {limits.HISTORY_EVERY_S} s for {limits.HISTORY_S // 3600} h, "
        f"and {limits.HISTORY_POSITIONS:,} positions of trains",
        "the oldest frames are dropped",
    ),
    ("an answer to `getHistory`", f"about {limits.HISTORY_ANSWER:,} positions", "it has `more`"),
    (
        "requests in flight",
        f"{limits.QUEUED_REQUESTS:,}, or {limits.QUEUED_BYTES // limits.MIB} MiB",
        f"the server stops reading; if none is answered for {limits.QUEUED_S} s, `limit` and "
        + CLOSED,
    ),
    (
        "replies that a client has not read",
        f"{limits.UNSENT_BYTES // limits.MIB} MiB",
        "its further requests wait",
    ),
    ("trains at once", f"{MOST_TRAINS:,}", "`addTrain` is `limit`"),
    ("connections", f"{limits.CONNECTIONS}", f"`limit`; {CLOSED}"),
    (
        "before `hello`, where there is a token",
        f"{limits.BEFORE_TOKEN_BYTES // limits.KIB} KiB and {limits.BEFORE_TOKEN_S} s",
        f"`unauthorized`; {CLOSED}",
    ),
]


def table(head, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def parameter(info):
    default = f" = {json.dumps(info['default'])}" if info.get("default") is not None else ""
    optional = ", optional" if "default" in info and not default else ""
    return f"`{info['name']}`: {info['type']}{default}{optional}"


def command_section(command):
    info = describe(command)
    lines = [f"- {parameter(param)}" for param in info["params"]]
    lines += [f"- option {parameter(option)}" for option in info["options"]]
    lines.append(f"- answers {info['result']}" + ("; open to observers" * info["read_only"]))
    return [f"#### `{usage(command)}`", info["doc"], "\n".join(lines)]


def key_docs(shape):
    """The strings that follow the keys of a TypedDict."""
    if any(map(keyword.iskeyword, shape.__annotations__)):  # then no class statement can make it
        return {}
    body = ast.parse(inspect.getsource(shape)).body[0].body
    return {
        key.target.id: " ".join(doc.value.value.replace("``", "`").split())
        for key, doc in pairwise(body)
        if isinstance(key, ast.AnnAssign) and isinstance(doc, ast.Expr)
    }


def shape_section(shape):
    docs = key_docs(shape)
    rows = [
        (f"`{key}`", type_name(hint), docs.get(key, ""))
        for key, hint in shape.__annotations__.items()
    ]
    summary = inspect.getdoc(shape).replace("``", "`")
    return [f"### {shape.__name__}", summary, table(["key", "type", "note"], rows)]


def named(head, meanings):
    return table(head, [(f"`{name}`", meaning) for name, meaning in meanings.items()])


def generated():
    parts = ["## Commands"]
    for group, commands in GROUPS.items():
        parts.append(f"### {group.__doc__}")
        for command in commands:
            parts += command_section(command)
    codes = {code: kind.__doc__ for code, kind in FishplateError.by_code.items()}
    parts += [
        "## Fields of a frame",
        named(["numeric column", "holds"], frames.NUMERIC_COLUMNS),
        named(["list column", "holds, for each train"], frames.LIST_COLUMNS),
        named(["layer", "holds"], frames.LAYERS),
        "## Events",
        "Every event is a map with `time` and `kind`.",
        named(["kind", "when"], EVENT_KINDS),
        "## Errors",
        named(["code", "meaning"], codes),
        "## Limits",
        table(["what", "limit", "beyond it"], LIMITS),
        "Tables in a command have the limits of [scenario files](scenarios.md).",
        "## Replies",
        "`StepReport` is `{time}`, with `frame` and `events` if they were asked for. "
        "`Frame` is `{time, ids}` with the fields asked for.",
    ]
    for module in (replies, status):
        for shape in filter(typing.is_typeddict, vars(module).values()):
            parts += shape_section(shape)
    return "\n\n".join(parts) + "\n"


def current_page():
    """The page as it should be."""
    written, _, _ = PAGE.read_text(encoding="utf-8").partition(MARKER)
    return f"{written}{MARKER}\n{generated()}"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
