"""Why a parser refused a file, in the words of whoever typed it. Loaded only once it has."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import inspect

# Each is looked for in the line that the parser stopped at.
_SLIPS = (
    (r"\r(?!$)", "its lines end in CR alone; save it with LF or CRLF"),
    (r"^\s*```", "it has a Markdown fence; remove the lines of backticks"),
    (r"^(<{7}|={7}|>{7})", "it has an unresolved merge conflict; resolve that"),
    ("[\u00a0\u200b\u202f\ufeff]", "it has a no-break or invisible space; type that line again"),
    ("[\u2018\u2019\u201c\u201d]", "it has curly quotes; use straight ones"),
    (r'"[^"]*\\[^"\\/bfnrt]', "it has a lone backslash within quotes; double it, or use / in a path"),
)
_JSON_SLIPS = ((r"(^|\s)(//|/\*|#)", "JSON has no comments; remove that one"), (r"^[^\"]*'", "use double quotes"))


def syntax_problem(text: str, message: str, syntax: str) -> str:
    if not text.strip():
        return "it is empty; save or export it again"
    if at := re.search(r" \(byte (\d+)\)", message):
        line = text.encode()[: int(at[1])].count(b"\n") + 1
        message = f"{message[: at.start()].removeprefix('JSON is malformed: ')} (at line {line})"
    else:
        line = int(at[1]) if (at := re.search(r"at line (\d+)", message)) else 0
    written = "".join(text.split("\n")[line - 1 : line])[:2000]
    slips = (*_SLIPS, *(_JSON_SLIPS if syntax == "JSON" else ()))
    cause = next((cause for pattern, cause in slips if re.search(pattern, written)), None)
    return f"at line {line}, {cause}" if cause else f"{message}; correct it and try again"


def choices(shape: type, field: str) -> list[str]:
    """The words that a field of this name takes, anywhere within the shape."""
    fields = (each for part in _parts(inspect.type_info(shape), set()) for each in getattr(part, "fields", ()))
    kinds = (part for each in fields if each.encode_name == field for part in _parts(each.type, set()))
    return list(
        dict.fromkeys(repr(word) for kind in kinds if isinstance(kind, inspect.LiteralType) for word in kind.values)
    )


def _parts(kind: Any, seen: set[int]) -> Iterator[Any]:
    if kind is not None and id(kind) not in seen:
        seen.add(id(kind))
        yield kind
        inner = [getattr(kind, name, None) for name in ("item_type", "value_type", "type")]
        for each in (*inner, *getattr(kind, "types", ()), *(field.type for field in getattr(kind, "fields", ()))):
            yield from _parts(each, seen)
