"""What the rules need to know of a language. The defaults suit the family of C."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Literal

import tree_sitter
from tree_sitter import Node

from doneness.syntax.lines import Edit, insert, wrap
from doneness.syntax.tree import BLOCKS, RETURNS, children, find, kinds, part, text

if TYPE_CHECKING:
    from doneness.syntax.source import Source, Unit

UnitKind = Literal["function", "container", "binding", "import", "type", "statement"]
NEVER = r"(?!)"


@dataclass(frozen=True)
class Outline:
    """What one statement of a file or class declares."""

    kind: UnitKind
    name: str = ""
    core: Node | None = None
    """The function itself, or the value that is bound."""
    bodies: tuple[Node, ...] = ()
    """The blocks that hold a container's members."""
    titled: bool = False
    """A test or suite that is declared by a call with a title."""


class Language:
    grammar: tuple[str, str]
    functions: frozenset[str]
    containers: frozenset[str] = kinds("")
    bindings: frozenset[str] = kinds("")
    imports: frozenset[str] = kinds("")
    types: frozenset[str] = kinds("")
    """Declarations that cannot alter a result."""
    annotations: frozenset[str] = kinds("")
    """Nodes and tokens inside other code that cannot alter a result."""
    marks: frozenset[str] = kinds("")
    """Decorators and attributes."""
    declarations: tuple[tuple[str, str], ...] = ()
    """The nodes that bind local names, each with the field that holds them."""
    static = False
    """Types are checked before the code runs."""

    # Patterns are compiled on first use, by the cache in `re`.
    idle_mark = NEVER
    """A mark that only speaks to tools."""
    skip_mark = NEVER
    skip_call = NEVER
    automatic = NEVER
    """The marks and name of a function that the runner calls unasked."""
    mock = NEVER
    """Replaces something, which a group names."""
    test_probe = NEVER
    """An expression that is true only under a test runner."""
    unfinished = NEVER
    """A statement that stands for missing work."""
    private = NEVER
    """The start of a function that code outside the product is not meant to call."""
    alarm = ""
    """An expression that fails a test, to stand where an assertion did."""
    true, false, both, either = "true", "false", "&&", "||"
    negation = ("(!(", "))")
    never = ("if (false) { ", "\n}")
    """Wraps a statement so that it still compiles but does not run."""

    @cached_property
    def parser(self) -> tree_sitter.Parser:
        module, function = self.grammar
        return tree_sitter.Parser(tree_sitter.Language(getattr(import_module(module), function)()))

    def outline(self, node: Node) -> Outline:
        name = text(part(node, "name"))
        if node.type in self.functions:
            return Outline("function", name, node)
        if node.type in self.containers and (body := part(node, "body")):
            return Outline("container", name, node, (body,))
        if node.type in self.bindings:
            return Outline("binding", name, part(node, "value"))
        if node.type in self.imports:
            return Outline("import")
        return Outline("type" if node.type in self.types else "statement", name)

    def own_marks(self, node: Node) -> list[Node]:
        return [child for child in node.named_children if child.type in self.marks]

    def function_name(self, function: Node) -> str:
        return text(part(function, "name"))

    def parameters(self, function: Node) -> list[str]:
        listed = children(part(function, "parameters"))
        names = [find(part(each, "name", "pattern") or each, {"identifier"})[:1] for each in listed]
        return [text(name[0]) for name in names if name and text(name[0]) not in ("self", "cls")]

    def is_prose(self, node: Node) -> bool:
        """A statement that is only documentation."""
        return False

    def is_idle(self, node: Node) -> bool:
        return node.type in self.annotations or (node.type in self.marks and bool(re.match(self.idle_mark, text(node))))

    def imported(self, node: Node) -> dict[str, str]:
        """Each name that an import binds, with its origin. What it only runs or re-exports starts with `*`."""
        return {}

    def is_test(self, unit: "Unit") -> bool:
        return False

    def only_for_tests(self, unit: "Unit") -> bool:
        """Test code that may lie in a file of product code."""
        return False

    def collects(self, path: str) -> bool:
        """Whether the usual runners look for tests in a file of this name."""
        return True

    def file_skips(self, source: "Source") -> list[str]:
        return []

    def other_skips(self, unit: "Unit") -> list[str]:
        """What keeps a test from running, besides its marks and calls."""
        return []

    def documentation(self, unit: "Unit") -> tuple[int, int] | None:
        """The bytes of the unit's documentation, in a language that runs examples from there."""
        return None

    def examples(self, documentation: str) -> list[str]:
        return []

    def returned(self, function: Node) -> list[Node]:
        """The expressions that this function itself returns."""
        body = part(function, "body")
        if body and body.type not in BLOCKS:
            return [body]
        return [values[0] for node in find(body, RETURNS, self.functions) if (values := children(node))]

    def on_entry(self, function: Node, statement: str) -> list[Edit]:
        body = part(function, "body")
        return insert(body.start_byte + 1, f" {statement} ") if body else []

    def drop(self, statement: Node) -> list[Edit]:
        return wrap(statement, *self.never)

    def wrong(self, function: Node, results: list[Node], source: "Source") -> list[Edit]:
        """Make the function give wrong answers of the right type, or do nothing if it is a procedure."""
        return []

    def wrong_value(self, value: Node) -> list[Edit]:
        return []

    def blank(self, function: Node) -> list[Edit]:
        """Make the function return null or a default at once."""
        return []

    def trip(self, function: Node, message: str) -> list[Edit]:
        return []

    def rethrow(self, handler: Node) -> list[Edit]:
        return []

    def support(self, source: "Source", edits: list[Edit]) -> list[Edit]:
        """What the file needs besides, to build and run with these edits."""
        return []


def uses(edits: list[Edit], name: str) -> bool:
    return any(isinstance(edit.text, str) and name in edit.text for edit in edits)
