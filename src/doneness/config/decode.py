"""From the bytes of a file that a person saved to a typed value, or to one sentence on what is wrong."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.limits import DEEPEST_SETTINGS

T = TypeVar("T")

# tomllib's time grows with the square of a dotted key's length.
_LONG_KEY = re.compile(rf"""(?m)(?:^[ \t\[]*+|[{{,])(?:[\w"' \t-]++\.){{{DEEPEST_SETTINGS}}}[\w"' \t.-]*+[=\]]""")


def text_of(data: bytes, origin: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{origin} is not UTF-8 text; save it as UTF-8.") from None


def parse_toml(data: bytes, origin: str) -> dict[str, Any]:
    text = text_of(data, origin)
    if _LONG_KEY.search(text):
        raise too_deep(origin)
    return _parse_with(tomllib.loads, text, origin, "TOML")


def parse_json(data: bytes, origin: str) -> Any:
    return _parse_with(msgspec.json.decode, text_of(data, origin), origin, "JSON")


def _parse_with(parse: Callable[[str], T], text: str, origin: str, syntax: str) -> T:
    try:
        document = parse(text)
    except RecursionError:
        raise too_deep(origin) from None
    except (ValueError, msgspec.DecodeError) as error:
        from doneness.config.hints import syntax_problem

        raise InputError(f"{origin} is not valid {syntax}: {syntax_problem(text, str(error), syntax)}.") from None
    if text.count("[") + text.count("{") > DEEPEST_SETTINGS and _is_too_deep(document):
        raise too_deep(origin)
    return document


def _is_too_deep(document: object) -> bool:
    level: list[Any] = [[document]]
    for _ in range(DEEPEST_SETTINGS + 1):
        members = (each.values() if type(each) is dict else each for each in level)
        if not (level := [item for items in members for item in items if type(item) in (dict, list)]):
            return False
    return True


def too_deep(origin: str) -> InputError:
    return InputError(f"{origin} is nested more than {DEEPEST_SETTINGS} deep; check that it is the right file.")


def convert(value: object, shape: type[T], origin: str, guide: str) -> T:
    """`guide` names the page that describes the format."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        problem = re.sub(r" - at `\$\.?", " at `", str(error))
        fix = f"{guide} lists the fields"
        if field := re.fullmatch(r"Invalid enum value .* at `(?:.*\.)?(\w+)`", problem):
            from doneness.config.hints import choices

            fix = f"write {' or '.join(words)}" if (words := choices(shape, field[1])) else fix
        raise InputError(f"{origin}: {problem[0].lower()}{problem[1:]}; {fix}.") from None


def require_inside(path: str, origin: str) -> None:
    if re.match(r"[/\\]|[A-Za-z]:", path) or ".." in re.split(r"[/\\]", path) or re.search(r"[\x00-\x1f]", path):
        raise InputError(f"{origin}: the path {path!r} leaves the project's root; give it relative to the root.")


def json_records(path: Path, largest: int) -> list[tuple[int, Any]]:
    """The lines of JSON Lines, the items of a JSON list, or a single document; each with its number."""
    text = text_of(read_file(path, largest), str(path))
    lines = [(number, line) for number, line in enumerate(text.encode().splitlines(), 1) if line.strip()]
    first = lines[0][1].strip() if lines else b"{}"
    if first.startswith(b"{") and (first.endswith(b"}") or path.suffix.lower() == ".jsonl"):
        return [(number, parse_json(line, f"{path}, line {number},")) for number, line in lines]
    document = parse_json(text.encode(), str(path))
    return list(enumerate(document if isinstance(document, list) else [document], 1))
