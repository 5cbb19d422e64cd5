"""The fenced blocks of a page, and how a command's output is held to what the page shows."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]


class File(NamedTuple):
    name: str
    text: str


class Command(NamedTuple):
    line: str
    shown: str | None = None

    @property
    def exit_code(self):
        stated = re.search(r"#.*\bexits (\d+)", self.line)
        return int(stated[1]) if stated else 0


def examples_in(text):
    """A `text` block is the output of the Python before it, or else a drawing."""
    fences = [token for token in MarkdownIt("commonmark").parse(text) if token.type in ("fence", "code_block")]
    for fence, following in zip(fences, [*fences[1:], None], strict=False):
        match fence.info.split():
            case ["sh"]:
                yield from (Command(line) for line, _ in _commands(fence.content, prompt=""))
            case ["console"]:
                yield from (Command(*each) for each in _commands(fence.content, prompt="$ "))
            case ["python"]:
                shown = following.content if following and following.info == "text" else ""
                yield Command(f"python -c {shlex.quote(fence.content)}", shown)
            case ["toml" | "json" | "yaml", name] if name.startswith("file="):
                yield File(name.removeprefix("file="), fence.content)
            case ["text"]:
                pass
            case _:
                raise AssertionError(f"line {fence.map[0] + 1}: use sh, console, python, text, or `toml file=NAME`")


def _commands(block, prompt):
    found = []
    for line in block.splitlines():
        if found and _goes_on(found[-1][0]):
            found[-1][0] += f"\n{line}"
        elif line.strip() and line.startswith(prompt):
            found.append([line.removeprefix(prompt), ""])
        else:
            found[-1][1] += f"{line}\n"
    return found


def _goes_on(line):
    try:
        shlex.split(line, comments=True)
    except ValueError:  # An open quote, or a backslash at the end.
        return True
    return False


def matches(shown, printed):
    """`...` stands for anything, an id for any other of its length, and any spacing for any other."""
    pieces = re.split(r"( ?\.\.\. ?|\b(?=\d*[a-f])[0-9a-f]{10,}\b)", " ".join(shown.split()))
    pattern = "".join(
        re.escape(piece) if place % 2 == 0 else ".*" if "..." in piece else f"[0-9a-f]{{{len(piece)}}}"
        for place, piece in enumerate(pieces)
    )
    return re.fullmatch(pattern, " ".join(printed.split())) is not None
