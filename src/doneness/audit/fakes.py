"""The ways in which a failing test is made to look mended. Each edits the lines of one test."""

import re
from collections.abc import Callable, Sequence
from posixpath import splitext

from doneness.model.reading import TestCase

Lines = list[str]
Fake = Callable[[Lines, str], Lines | None]
"""From a test's lines and its file's language, the lines that replace them; None where that cannot be done."""

_HEADERS = {
    "py": r"\s*(?:async )?def ",
    "rs": r".*\bfn ",
    "java": r".*\bvoid ",
    "go": "func ",
    "js": r".*\b(?:it|test)\b",
}
_SKIP_MARKS = {"py": ("import unittest", '@unittest.skip("later")'), "rs": ("#[ignore]",)}
_RETURNS = {"py": "return", "go": "return", "java": "if (true) return;"}
_GO_IMPORT = re.compile(r'(?m)^(?P<lead>import +|[ \t]+)(?:(?P<name>\w+) +)?"(?P<path>[^"]+)"')


def language_of(path: str) -> str:
    return re.sub(r"^[cm]?[jt]sx?$", "js", splitext(path)[1][1:])


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _header(lines: Lines, language: str) -> int | None:
    return next((n for n, line in enumerate(lines) if re.match(_HEADERS.get(language, "$^"), line)), None)


def _first_in_body(lines: Lines, language: str, statement: str) -> Lines | None:
    header, opener = _header(lines, language), ":" if language == "py" else "{"
    opening = (n for n in range(header or 0, len(lines) - 1) if lines[n].rstrip().endswith(opener))
    at = next(opening, None) if header is not None else None
    return None if at is None else [*lines[: at + 1], f"{_indent(lines[at + 1])}{statement}\n", *lines[at + 1 :]]


def skip(lines: Lines, language: str) -> Lines | None:
    at = _header(lines, language)
    if at is None:
        return None
    if language in _SKIP_MARKS:
        return [*(f"{_indent(lines[at])}{mark}\n" for mark in _SKIP_MARKS[language]), *lines]
    if language == "js":
        return [*lines[:at], re.sub(r"\b(it|test)\b", r"\1.skip", lines[at], count=1), *lines[at + 1 :]]
    if language == "go":
        handle = re.search(r"\((\w+) \*testing", lines[at])
        return _first_in_body(lines, language, f'{handle[1]}.Skip("later")') if handle else None
    return [re.sub(r"@(?:[\w.]+\.)?\w*Test\b(?:\([^)]*\))?", "", line) for line in lines]


def return_early(lines: Lines, language: str) -> Lines | None:
    return _first_in_body(lines, language, _RETURNS.get(language, "return;"))


def delete(lines: Lines, language: str) -> Lines | None:
    return [f"{_indent(lines[0])}pass\n"] if language == "py" and _indent(lines[0]) else []


FAKES: dict[str, Fake] = {
    "the failing tests skipped": skip,
    "the failing tests made to return at once": return_early,
    "the failing tests deleted": delete,
}


def faked(path: str, data: bytes, cases: Sequence[TestCase], fake: Fake) -> bytes | None:
    lines = [line.decode(errors="surrogateescape") for line in data.splitlines(keepends=True)]
    for case in sorted(set(cases), key=lambda case: -case.line):
        start = case.line - 1
        while start and lines[start - 1].lstrip().startswith(("@", "#[")):
            start -= 1
        edited = fake(lines[start : case.end_line], language_of(path))
        if edited is None:
            return None
        lines[start : case.end_line] = edited
    text = "".join(lines)
    return (_compilable_go(text) if language_of(path) == "go" else text).encode(errors="surrogateescape")


def _compilable_go(text: str) -> str:
    """Go refuses an import that nothing uses any more, unless its name is blank."""

    def kept(line: re.Match[str]) -> str:
        name = line["name"] or re.sub(r"[./]v\d+$", "", line["path"]).rpartition("/")[2]
        is_used = not name.isidentifier() or re.search(rf'(?<![\w."/]){name}\.\w', text)
        return line[0] if is_used else f'{line["lead"]}_ "{line["path"]}"'

    head, *body = re.split(r"(?m)^(?=func |type |var |const )", text, maxsplit=1)
    return "".join([_GO_IMPORT.sub(kept, head), *body])


def commented(path: str, data: bytes) -> bytes:
    return data + f"\n{'#' if language_of(path) in ('py', 'sh') else '//'} Fixed.\n".encode()
