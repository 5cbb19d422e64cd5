"""The small alterations that can be made to changed lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from doneness.syntax import tree
from doneness.syntax.changes import Changed
from doneness.syntax.languages.base import Language
from doneness.syntax.lines import Edit, replace, wrap
from doneness.syntax.tree import bare, callee, children, part, text

_SWAPS = {
    "<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "===": "!==", "!==": "===",
    "+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "*", "&&": "||", "||": "&&", "and": "or", "or": "and",
    "+=": "-=", "-=": "+=", "is": "is not", "is not": "is", "in": "not in", "not in": "in", "<<": ">>", ">>": "<<",
}  # fmt: skip
_OPERATIONS = tree.BINARIES | tree.kinds(
    "augmented_assignment augmented_assignment_expression compound_assignment_expr assignment_statement "
    "assignment_expression"
)
LOGGING = re.compile(
    r"(?i)(\w+\.)*_?(log|logger|logging|slog|tracing)(\.|::)"
    r"(trace|debug|info|notice|warn(ing)?|error|exception|critical|log|print|fine|severe)\w*!?$"
    r"|(trace|debug|info|warn|error|dbg)!$|console\.(debug|trace)$"
)
_UNOBSERVED = re.compile(LOGGING.pattern + r"|warnings\.|debug_assert|require$|import$|super$|include_\w+!|cfg!|env!")
_NOT_VALUES = tree.kinds(
    "type type_annotation array_type attribute_item annotation field_declaration_list type_arguments case_pattern "
    "match_pattern switch_label token_tree_pattern macro_definition extern_modifier"
)
_LOOSE_SWAPS = (
    (r"(?<=\s)==(?=\s)", "!="), (r"(?<=\s)!=(?=\s)", "=="), (r"(?<=\s)>=(?=\s)", "<"), (r"(?<=\s)<=(?=\s)", ">"),
    (r"\btrue\b", "false"), (r"\bfalse\b", "true"), (r"(?<=\s)-eq\b", "-ne"), (r"(?<=\s)-ne\b", "-eq"),
    (r"(?<=\s)-[gl]e\b", "-eq"), (r"(?<=[\w)] )\+(?= [\w(])", "-"), (r"(?<=[\w)] )-(?= [\w(])", "+"),
    (r"(?<![\w.&#%\\-])\d+(?![\w.>])", ""), (r"(?:(?<=return ['\"])|(?<=echo ['\"])|(?<== ['\"]))(?=\w)", "~"),
)  # fmt: skip


class Mutation(NamedTuple):
    kind: str
    line: int
    description: str
    edits: list[Edit]


def _number(spelling: str) -> str:
    found = re.match(r"[\d_]+", spelling)
    if not found or re.match(r"0[\dxXbBoO]", spelling):
        return ""
    number = int(found[0].replace("_", "")[:30])
    at_limit = number > 100 and (number + 1) & number == 0
    return f"{number - 1 if at_limit else number + 1}{spelling[found.end() :]}"


def _literal(node: Node, language: Language) -> str:
    spelling = text(node)
    if node.type in tree.BOOLEANS:
        return language.false if spelling.lower() == "true" else language.true
    if node.type in tree.NUMBERS:
        return _number(spelling)
    opening = re.match(r'''[a-zA-Z]{0,2}#*("""\s*|\'\'\'|["'`])''', spelling)
    if opening and "char" not in node.type and "rune" not in node.type and not (language.static and spelling[0] == "b"):
        return f"{opening[0]}~{spelling[opening.end() :]}"
    return ""


def _changed_nodes(file: Changed, top: Node, language: Language, lines: set[int]) -> Iterator[Node]:
    """Those on changed lines that could be observed, so not logging, types or the wording of errors."""
    source = file.new
    stack = [top]
    first, last = min(lines), max(lines)
    while stack:
        node = stack.pop()
        start = source.line(node.start_byte)
        if start > last or source.line(node.end_byte) < first or node.type in _NOT_VALUES | language.imports:
            continue
        inner = bare(children(node)[0]) if node.type == "expression_statement" and children(node) else node
        if (inner.type in tree.CALLS and _UNOBSERVED.match(callee(inner))) or language.is_prose(node):
            continue
        if start in lines:
            yield node
        if node.type not in tree.THROWS | tree.STRINGS and node.type != "token_tree":
            key = part(node, "key", "length", "field") or (
                part(node, "value") if node.type == "expression_case" else None
            )
            stack += [child for child in reversed(children(node)) if child != key]


def _of_node(node: Node, language: Language) -> Iterator[tuple[str, str, list[Edit]]]:
    if node.type in tree.LITERALS and (altered := _literal(node, language)):
        kind = "text" if node.type in tree.STRINGS else "literal"
        yield kind, f"`{_short(text(node))}` became `{_short(altered)}`", replace(node, altered)
    if node.type in _OPERATIONS:
        for sign in (child for child in node.children if not child.is_named and child.type in _SWAPS):
            joins_text = sign.type[0] in "+%*" and any(side.type in tree.STRINGS for side in children(node))
            if not joins_text and not (sign.type in ("&&", "||") and "instanceof" in text(node)):
                yield "operator", f"`{sign.type}` became `{_SWAPS[sign.type]}`", replace(sign, _SWAPS[sign.type])
    test = tree.condition(node) if node.type in tree.IFS | tree.TERNARIES else None
    if (
        test
        and not re.search(r"\blet\b|instanceof \S+ \w|__name__|require\.main|TYPE_CHECKING", text(test))
        and language.imports
    ):
        yield "condition", f"the condition `{_short(text(bare(test)))}` was negated", wrap(test, *language.negation)
    if _is_droppable(node, language):
        yield "statement", f"`{_short(text(node))}` was left out", language.drop(node)


def _is_droppable(node: Node, language: Language) -> bool:
    if node.type in tree.THROWS:
        return not language.static
    if node.type != "expression_statement" or not children(node):
        return False
    inner = bare(children(node)[0])
    if language.static and re.match(r"panic|unreachable!|todo!|unimplemented!|bail!|\S*exit\(", text(inner)):
        return False
    target = text(part(inner, "left")) if inner.type in tree.ASSIGNMENTS else ""
    stores = re.search(r"[.\[]", target) and not (language.static and target.startswith("this."))
    return bool(stores) or inner.type in tree.CALLS or inner.type.startswith(("augmented", "compound_assign", "update"))


def _short(spelling: str) -> str:
    line = " ".join(spelling.split())
    return line if len(line) <= 50 else f"{line[:47]}..."


def in_node(file: Changed, top: Node, lines: set[int]) -> list[Mutation]:
    language = file.new.language
    assert language
    if not language.imports:
        return in_lines(file, sorted(lines))
    return [
        Mutation(kind, file.new.line(edits[0].start), description, edits)
        for node in _changed_nodes(file, top, language, lines)
        for kind, description, edits in _of_node(node, language)
    ]


def in_lines(file: Changed, lines: list[int]) -> list[Mutation]:
    """For a language whose syntax we do not know: swaps that leave nearly any program well formed."""
    found = []
    for line in lines:
        start, end = file.new.line_span(line)
        row = file.new.data[start:end].decode("latin-1")
        if file.is_comment(row) or re.match(r"\s*(#|import|use|require|include)", row):
            continue
        for pattern, swap in _LOOSE_SWAPS:
            if (match := re.search(pattern, row)) and (altered := swap or _number(match[0])):
                edit = Edit(start + match.start(), start + match.end(), altered)
                description = f"`{match[0]}` became `{altered}`" if match[0] else "a text was altered"
                found.append(Mutation("operator", line, description, [edit]))
    return found
