"""One version of one file, parsed on demand and cut into the units that a change is told in."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from doneness.limits import DEEPEST_SYNTAX, LARGEST_PARSED
from doneness.syntax import lines
from doneness.syntax.languages.base import Language, UnitKind
from doneness.syntax.languages.table import language_of
from doneness.syntax.shapes import shape
from doneness.syntax.tree import COMMENTS, part, text

_DEEPEST_CONTAINER = 40
_NEVER_TOO_DEEP = 8000
"""A file of this size is read quickly whatever its shape, so it need not be parsed to see."""

Key = tuple[str, str, str]


@dataclass(eq=False)
class Unit:
    """A function, constant, import or statement, or the header of a class or suite."""

    source: "Source"
    language: Language
    node: Node
    kind: UnitKind
    name: str
    core: Node | None
    bodies: tuple[Node, ...]
    titled: bool
    owners: tuple["Unit", ...]
    marks: list[Node]
    comments: list[Node]
    """Those just above it."""
    start: int

    @property
    def end(self) -> int:
        return self.node.end_byte

    @cached_property
    def line(self) -> int:
        return self.source.line(self.start)

    @cached_property
    def end_line(self) -> int:
        return self.source.line(max(self.start, self.end - 1))

    @cached_property
    def suite(self) -> str:
        receiver = re.findall(r"(\w+)(?:\[.*\])?\)$", text(part(self.node, "receiver")))
        return " ".join([owner.name for owner in self.owners if owner.name] + receiver)

    @property
    def key(self) -> Key:
        return self.suite, self.kind, self.name

    @cached_property
    def text(self) -> str:
        return self.source.data[self.start : self.end].decode(errors="replace").replace("\r\n", "\n")

    @cached_property
    def own_text(self) -> str:
        """Without the members, which are units of their own."""
        if not self.bodies:
            return self.text
        cuts = [lines.Edit(body.start_byte - self.start, body.end_byte - self.start, "") for body in self.bodies]
        return lines.apply(self.source.data[self.start : self.end], cuts).decode(errors="replace")

    @cached_property
    def mark_text(self) -> str:
        return "\n".join(map(text, self.marks))

    @cached_property
    def mentioned(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.own_text))

    @property
    def nodes(self) -> list[Node]:
        return [*(mark for mark in self.marks if mark.end_byte <= self.node.start_byte), self.node]

    @cached_property
    def shape(self) -> int:
        """Equal for code that differs only in comments and layout."""
        return shape(self.nodes, self.language, self.bodies)

    @cached_property
    def essence(self) -> int:
        """Equal also for code that differs in annotations and the names of locals."""
        return shape(self.nodes, self.language, self.bodies, erase=True)

    @cached_property
    def is_test(self) -> bool:
        return self.language.is_test(self)

    @cached_property
    def only_for_tests(self) -> bool:
        return (bool(self.owners) and self.owners[-1].only_for_tests) or self.language.only_for_tests(self)


def _is_too_deep(root: Node) -> bool:
    """Only a node with more descendants than the levels that are left can lead further down."""
    level = [root]
    for left in range(DEEPEST_SYNTAX, 0, -1):
        if not (level := [child for node in level for child in node.children if child.descendant_count >= left]):
            return False
    return True


class Source:
    def __init__(self, path: str, data: bytes | None) -> None:
        self.path = path
        self.exists = data is not None
        self.data = data or b""
        self._mentions: dict[str, bool] = {}

    @cached_property
    def language(self) -> Language | None:
        """None also where the file is too large or too deep to be read as anything but lines."""
        language = language_of(self.path, self.data) if len(self.data) < LARGEST_PARSED else None
        if language and len(self.data) > _NEVER_TOO_DEEP:
            self.root = language.parser.parse(self.data).root_node
            return None if _is_too_deep(self.root) else language
        return language

    @cached_property
    def root(self) -> Node:
        assert self.language
        return self.language.parser.parse(self.data).root_node

    @cached_property
    def lines(self) -> list[str]:
        return lines.split(self.data)

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(rb"\n", self.data))]

    def line(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def line_span(self, line: int) -> tuple[int, int]:
        """The bytes of a line, without its ending."""
        start = self.line_starts[line - 1]
        end = self.line_starts[line] if line < len(self.line_starts) else len(self.data)
        return start, start + len(self.data[start:end].rstrip(b"\r\n"))

    def mentions(self, pattern: str) -> bool:
        if pattern not in self._mentions:
            self._mentions[pattern] = bool(re.search(pattern, self.text))
        return self._mentions[pattern]

    @cached_property
    def units(self) -> list[Unit]:
        found: list[Unit] = []
        pending: list[tuple[Node, tuple[Unit, ...]]] = [(self.root, ())] if self.language and self.data else []
        while pending:
            members = self._members(*pending.pop())
            found += members
            pending += [(body, (*unit.owners, unit)) for unit in members for body in unit.bodies]
        return sorted(found, key=lambda unit: (unit.start, len(unit.owners)))

    def _members(self, body: Node, owners: tuple[Unit, ...]) -> list[Unit]:
        language = self.language
        assert language
        found = []
        marks: list[Node] = []
        comments: list[Node] = []
        for node in body.named_children:
            if node.type in COMMENTS:
                comments.append(node)
            elif node.type in language.marks:
                marks.append(node)
            elif not language.is_prose(node):
                seen = language.outline(node)
                start = (marks[0] if marks else node).start_byte
                marks += language.own_marks(node)
                bodies = seen.bodies if len(owners) < _DEEPEST_CONTAINER else ()
                outline = (seen.kind, seen.name, seen.core, bodies, seen.titled)
                found.append(Unit(self, language, node, *outline, owners, marks, comments, start))
                marks, comments = [], []
        return found

    @cached_property
    def by_key(self) -> dict[Key, list[Unit]]:
        found = defaultdict(list)
        for unit in self.units:
            found[unit.key].append(unit)
        return dict(found)

    @cached_property
    def by_name(self) -> dict[str, list[Unit]]:
        found = defaultdict(list)
        for unit in self.units:
            if unit.name and not unit.titled:
                found[unit.name].append(unit)
        return dict(found)

    @cached_property
    def imports(self) -> dict[str, str]:
        bound = (unit.language.imported(unit.node) for unit in self.units if unit.kind == "import")
        return {name: origin for each in bound for name, origin in each.items()}

    @cached_property
    def tests(self) -> list[Unit]:
        return [unit for unit in self.units if unit.is_test]

    @cached_property
    def skips(self) -> list[str]:
        return self.language.file_skips(self) if self.language else []


def packages(source: Source) -> list[str]:
    """What it imports by name and not by path, as Python and Node.js spell the package."""
    if source.path.endswith(".py"):
        pattern, inline = r"\w+", r"(?m)^[ \t]+(?:from|import) (\w+)"
    else:
        pattern, inline = r"(@[\w.-]+/)?\w[\w.-]*", r"""\b(?:require|import)\(["']([^"'\n]+)"""
    origins = {*source.imports.values(), *re.findall(inline, source.text)}
    return sorted({found[0] for origin in origins if (found := re.match(pattern, origin))})
