"""Questions about syntax trees that read the same in every grammar. Nothing here recurses."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from tree_sitter import Node


def kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


COMMENTS = kinds("comment line_comment block_comment html_comment")
STRINGS = kinds(
    "string template_string interpreted_string_literal raw_string_literal string_literal char_literal "
    "character_literal rune_literal raw_string regex"
)
INTERPOLATIONS = kinds("interpolation template_substitution command_substitution simple_expansion expansion")
NUMBERS = kinds(
    "integer float number int_literal float_literal integer_literal decimal_integer_literal hex_integer_literal "
    "decimal_floating_point_literal"
)
BOOLEANS = kinds("true false boolean_literal")
NULLS = kinds("none null nil null_literal undefined")
LITERALS = STRINGS | NUMBERS | BOOLEANS | NULLS
NAMES = kinds(
    "identifier property_identifier field_identifier type_identifier package_identifier private_property_identifier "
    "shorthand_property_identifier shorthand_property_identifier_pattern shorthand_field_identifier"
)
CALLS = kinds("call call_expression method_invocation macro_invocation new_expression object_creation_expression")
MEMBERS = kinds("attribute member_expression selector_expression field_expression field_access")
IFS = kinds("if_statement if_expression elif_clause")
TERNARIES = kinds("conditional_expression ternary_expression")
RETURNS = kinds("return_statement return_expression")
THROWS = kinds("raise_statement throw_statement")
TRIES = kinds("try_statement try_with_resources_statement")
HANDLERS = kinds("except_clause catch_clause")
BINARIES = kinds("binary_expression binary_operator comparison_operator boolean_operator")
ASSIGNMENTS = kinds("assignment assignment_expression assignment_statement")
BLOCKS = kinds("block statement_block statement_list constructor_body compound_statement")
COLLECTIONS = kinds(
    "list tuple set dictionary array object literal_value array_expression tuple_expression array_initializer "
    "element_value_array_initializer token_tree"
)
WRAPPERS = kinds("parenthesized_expression expression_list literal_element await await_expression")
TRIVIAL = frozenset({"0", "1", "-1", "true", "false", "null", '"'})
"""Values, as `value` spells them, that any code and any test may share."""

_QUOTED = re.compile(r'''[a-zA-Z]{0,3}(#*)("""|\'\'\'|["'`/])(.*)\2\1[a-z]*''', re.S)
_NUMBER_NOISE = re.compile(r"_|(?:[iu](?:8|16|32|64|128|size)|f32|f64|[ln])$|\.0*$")


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def part(node: Node | None, *fields: str) -> Node | None:
    """The first of these fields that the node has."""
    for name in fields if node else ():
        if node and (found := node.child_by_field_name(name)):
            return found
    return None


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type not in COMMENTS] if node else []


def walk(node: Node, closed: Collection[str] = ()) -> Iterator[Node]:
    """The node and the named nodes below it, in order. Nodes of the `closed` types are listed but not entered."""
    yield node
    stack = node.named_children[::-1]
    while stack:
        yield (current := stack.pop())
        if current.type not in closed:
            stack.extend(current.named_children[::-1])


def find(node: Node | None, types: Collection[str], closed: Collection[str] = ()) -> list[Node]:
    return [found for found in walk(node, closed) if found.type in types] if node else []


def ancestors(node: Node, top: Node | None = None) -> list[Node]:
    """Innermost first, up to and including `top`."""
    if top is None:
        top = node
        while parent := top.parent:
            top = parent
    path = []
    current: Node | None = top
    while current and current != node:
        path.append(current)
        current = current.child_with_descendant(node)
    return path[::-1]


def holds(outer: Node | None, inner: Node) -> bool:
    return outer is not None and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def bare(node: Node) -> Node:
    while node.type in WRAPPERS and len(inner := children(node)) == 1:
        node = inner[0]
    return node


def statements(block: Node | None) -> list[Node]:
    if block and block.type not in BLOCKS:
        return [block]
    found = children(block)
    return children(found[0]) if len(found) == 1 and found[0].type == "statement_list" else found


def callee(call: Node) -> str:
    """All that stands before a call's arguments."""
    last = part(call, "arguments") or call.children[-1]
    return (call.text or b"")[: last.start_byte - call.start_byte].decode(errors="replace").strip()


def arguments(call: Node) -> list[Node]:
    return children(part(call, "arguments"))


def operator(node: Node) -> str:
    return " ".join(child.type for child in node.children if not child.is_named)


def condition(branch: Node) -> Node | None:
    return children(branch)[1] if branch.type == "conditional_expression" else part(branch, "condition")


def consequence(branch: Node) -> Node | None:
    return children(branch)[0] if branch.type == "conditional_expression" else part(branch, "consequence")


def is_literal(node: Node) -> bool:
    if node.type in STRINGS:
        return not any(child.type in INTERPOLATIONS for child in node.named_children)
    return node.type in LITERALS


def value(node: Node) -> str:
    """A literal, spelled the same whatever its quotes or language. A string starts with one double quote."""
    spelling = text(node)
    if node.type in STRINGS:
        quoted = _QUOTED.fullmatch(spelling)
        inside = quoted[3] if quoted else spelling
        return '"' + inside.replace("\\'", "'").replace('\\"', '"').replace("\r\n", "\n")
    if node.type in NULLS:
        return "null"
    if node.type not in NUMBERS:
        return spelling.lower()
    hexadecimal = re.match(r"0x[\da-f]{1,32}", spelling.lower().replace("_", ""))
    return str(int(hexadecimal[0], 16)) if hexadecimal else _NUMBER_NOISE.sub("", spelling.lower())


@dataclass
class Words:
    """What a stretch of code mentions."""

    names: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    values: Counter[str] = field(default_factory=Counter)
    sequence: list[str] = field(default_factory=list)
    """Names, values and operators in order."""

    @property
    def telling(self) -> set[str]:
        return self.values.keys() - TRIVIAL

    def absorb(self, other: "Words") -> None:
        self.names |= other.names
        self.calls |= other.calls
        self.values.update(other.values)


def words(nodes: Iterable[Node | None], skip: Collection[Node] = ()) -> Words:
    """Read from tokens rather than from structure, so that the arguments of macros count too."""
    found = Words()
    stack = [node for node in nodes if node][::-1]
    name = ""
    while stack:
        node = stack.pop()
        kind = node.type
        if kind in COMMENTS or (skip and node in skip):
            continue
        if kind in NAMES:
            found.names.add(name := text(node))
            found.sequence.append(name)
            continue
        if kind in LITERALS and node.is_named and is_literal(node):
            found.values[spelling := value(node)] += 1
            found.sequence.append(spelling)
        elif node.child_count:
            stack.extend(node.children[::-1])
            continue
        elif kind == "(" and name:
            found.calls.add(name)
        elif kind in ("string_content", "string_fragment"):
            found.values[spelling := '"' + text(node)] += 1
            found.sequence.append(spelling)
        elif kind not in ("(", ")", ",", ";", "string_start", "string_end"):
            found.sequence.append(text(node))
        name = ""
    return found


def brief(lines: str | Iterable[str], limit: int = 8) -> str:
    """A few lines, fit to quote."""
    rows = [row.strip()[:200] for row in (lines.splitlines() if isinstance(lines, str) else lines) if row.strip()]
    return "\n".join(rows[:limit] + ["..."] * (len(rows) > limit))
