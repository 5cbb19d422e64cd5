"""New branches and tables that give a fixed answer for a fixed input."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from tree_sitter import Node

from doneness.syntax import tree
from doneness.syntax.changes import Changed
from doneness.syntax.lines import Edit, replace, wrap
from doneness.syntax.source import Unit
from doneness.syntax.suspicions.context import Context, is_constant
from doneness.syntax.suspicions.literals import SIZES, is_arbitrary
from doneness.syntax.tree import bare, children, find, part, text, words

_ARMS = tree.kinds("case_clause switch_case expression_case match_arm switch_block_statement_group switch_rule")
_SWITCHED = ("value", "subject", "condition")
_PAIRS = tree.kinds("pair keyed_element")
_MATCHES = re.compile(
    r"(?i)(equals?|\beq|includes|contains|starts_?with|ends_?with|has_?(prefix|suffix)|matches!|\.has)$"
)
_ARITHMETIC = tree.kinds("% * / + - & | ^ >> << //")
_LARGEST_TABLE = 40


@dataclass
class Shortcut:
    """A branch or table row: the literals that it is keyed on, and those that it gives."""

    node: Node
    keys: set[str]
    answer: set[str]
    constant: bool
    subjects: list[str] = field(default_factory=list)
    """What the keys are compared with."""
    off: list[Edit] = field(default_factory=list)
    overrides: bool = True
    """It stands before a general computation."""
    whole_text: bool = False
    """It has no key of its own, and is known by a value that it shares with a test."""


def _resolved(node: Node, unit: Unit, file: Changed) -> Node:
    """A new constant stands for its value."""
    name = text(node := bare(node))
    bound = [] if name in file.old.by_name else unit.source.by_name.get(name, [])
    return bound[0].core if bound and bound[0].kind == "binding" and bound[0].core else node


def _narrow_range(node: Node) -> Iterator[tuple[str, set[str]]]:
    """A comparison that admits just one number, without saying so."""
    spelling = text(node) if node.type in tree.BINARIES | tree.CALLS else ""
    if near := re.fullmatch(r"(?:\w+\.)?(?i:abs\((.+) - ([\d.]+)\) <=? [\d.e-]+|isclose\((.+?), ([\d.]+).*)", spelling):
        yield near[1] or near[3], {re.sub(r"\.0*$", "", near[2] or near[4])} - tree.TRIVIAL
    between = re.fullmatch(r"(\d+) < ([\w.]+) < (\d+)", spelling)
    if (bounds := between or re.fullmatch(r"([\w.]+) > (\d+) (?:&&|and) \1 < (\d+)", spelling)) and len(spelling) < 80:
        low, subject = (bounds[1], bounds[2]) if between else (bounds[2], bounds[1])
        if int(bounds[3]) - int(low) == 2:
            yield subject, {str(int(low) + 1)} - tree.TRIVIAL


def _comparisons(test: Node, unit: Unit, file: Changed) -> Iterator[tuple[str, set[str]]]:
    for node in tree.walk(test):
        if node.type in tree.BINARIES and tree.operator(node) in ("==", "===", "in", "is"):
            sides = children(node)
        elif node.type in tree.CALLS and _MATCHES.search(tree.callee(node)):
            receiver = part(node, "object") or part(part(node, "function"), "object", "value")
            given = tree.arguments(node) or children(node.children[-1])
            sides = [*given, *([receiver] if receiver else [])]
        else:
            yield from _narrow_range(node)
            continue
        if not any(outer.type in ("not_operator", "unary_expression") for outer in tree.ancestors(node, test)):
            yield from _keyed([_resolved(side, unit, file) for side in sides])


def is_computed(sides: list[Node]) -> bool:
    return any(tree.operator(each) in _ARITHMETIC for side in sides for each in find(side, tree.BINARIES))


def _keyed(sides: list[Node]) -> Iterator[tuple[str, set[str]]]:
    """A plain value that is compared with literals."""
    fixed = [side for side in sides if is_constant(side) and words([side]).values]
    free = [side for side in sides if side not in fixed]
    subject = " ".join(map(text, free))
    if fixed and free and not is_computed(free) and not SIZES.search(subject) and not find(fixed[0], _PAIRS):
        yield subject, words(fixed).telling


def branch_answer(block: list[Node], unit: Unit, file: Changed) -> tuple[set[str], bool]:
    """The literals that a branch ends by giving, and whether it gives nothing else."""
    last = [node for node in block if node.type != "break_statement"][-1:]
    if not last:
        return set(), False
    node = children(last[0])[0] if last[0].type == "expression_statement" else last[0]
    if node.type in tree.THROWS or re.search(r"\b(Err\(|Errorf|errors\.New)", text(node)):
        return {"error"}, True
    if node.type in tree.RETURNS | tree.ASSIGNMENTS:
        node = part(node, "right") or (children(node) or [node])[0]
    node = _resolved(node, unit, file)
    return set(words([node]).values), is_constant(node)


def _branches(context: Context, file: Changed, unit: Unit) -> Iterator[Shortcut]:
    for node in context.new_nodes(file, unit, tree.IFS | tree.TERNARIES | _ARMS):
        if node.type in _ARMS:
            label, *body = children(node)
            compared = [
                (
                    text(part(node.parent, *_SWITCHED) or part(node.parent and node.parent.parent, *_SWITCHED)),
                    words([label]).telling,
                )
            ]
            if not compared[0][0]:
                compared = list(_comparisons(label, unit, file))
            body, off = [each for block in body for each in tree.statements(block)], replace(node, "")
        elif (test := tree.condition(node)) and tree.operator(unequal := bare(test)) in ("!=", "!=="):
            # The special case is whatever the branch leaves over.
            other = part(node, "alternative") or node.next_named_sibling or children(node)[-1]
            body = tree.statements(children(other)[-1] if other.type == "else_clause" else other)
            compared = list(_keyed([_resolved(side, unit, file) for side in children(unequal)]))
            off = replace(unequal, unit.language.true)
            if not branch_answer(body, unit, file)[1]:
                continue
        elif test and test.type == "let_condition":
            compared = list(_keyed(children(test)))
            body, off = tree.statements(tree.consequence(node)), replace(test, "false")
        elif test:
            compared = list(_comparisons(test, unit, file))
            body, off = tree.statements(tree.consequence(node)), never(test, unit)
        else:
            continue
        compared = [(subject.strip("()"), keys) for subject, keys in compared if keys]
        if keys := {key for _, each in compared for key in each}:
            subjects = [subject for subject, _ in compared]
            yield Shortcut(node, keys, *branch_answer(body, unit, file), subjects, off, _computes(unit))


@lru_cache(maxsize=8)
def _computes(unit: Unit) -> bool:
    """Some path through the function works its answer out."""
    if any(node.type.startswith(("for_", "while_", "loop_", "enhanced_for")) for node in tree.walk(unit.node)):
        return True
    functions = find(unit.node, unit.language.functions)
    results = [each for function in functions for each in unit.language.returned(function)]
    results = [
        each for each in results if each.type not in ("expression_statement", "match_expression", "if_expression")
    ]
    lookups = r"[\w.]+(\[[^\]]*\]|\.get\(.*\))(\s*(\?\?|\|\|)\s*\S+)?|\{[^\0]*|\w+"
    worked_out = re.search(r"\w :?= [^\n]*(\w\(| [*/%+-] )", unit.text.partition("\n")[2])
    return bool(worked_out) or any(not is_constant(each) and not re.fullmatch(lookups, text(each)) for each in results)


def _patches(context: Context, file: Changed, unit: Unit) -> Iterator[Shortcut]:
    """One whole text is replaced by another."""
    for call in context.new_nodes(file, unit, tree.CALLS) if "eplace" in unit.text else ():
        texts = [each for each in tree.arguments(call) if each.type in tree.STRINGS and tree.is_literal(each)]
        if len(texts) == 2 and re.search(r"(?i)replace(all)?$", tree.callee(call)):
            for key in (key for each in texts if is_arbitrary(key := tree.value(each)) and len(key) > 4):
                yield Shortcut(call, {key}, {key}, True, [], replace(texts[1], text(texts[0])), whole_text=True)


def _by_size(context: Context, file: Changed, unit: Unit) -> Iterator[Shortcut]:
    """An elaborate answer for inputs of one exact size."""
    for node in context.new_nodes(file, unit, tree.IFS):
        test = tree.condition(node)
        if test and re.search(r"\b(len|length|size|count)\b[^=<>]*===? *([2-9]|\d\d)", text(test)):
            answer, constant = branch_answer(tree.statements(tree.consequence(node)), unit, file)
            if constant and re.search(r"\d.*\d.*\d", "".join(answer)):
                yield Shortcut(node, answer - tree.TRIVIAL, answer, True, [], never(test, unit), whole_text=True)


def never(test: Node, unit: Unit) -> list[Edit]:
    return wrap(test, f"({unit.language.false} {unit.language.both} (", "))")


def _rows(table: Node) -> list[tuple[list[Node], list[Node]]]:
    if table.type in tree.CALLS:
        given = tree.arguments(table)
        paired = re.search(r"Map\.of$", tree.callee(table))
        return [([key], [item]) for key, item in zip(given[::2], given[1::2], strict=False)] if paired else []
    rows = [children(bare(row)) for row in children(table) if bare(row).type in _PAIRS | tree.COLLECTIONS]
    return [(row[:-1], row[-1:]) for row in rows if len(row) > 1] if len(rows) == len(children(table)) else []


def tables(context: Context, file: Changed, unit: Unit) -> Iterator[list[Shortcut]]:
    users = [unit] if unit.kind == "function" else [each for each in file.new.units if unit.name in each.mentioned]
    for table in context.new_nodes(file, unit, tree.COLLECTIONS | {"method_invocation"}):
        rows = _rows(table)
        if not 0 < len(rows) <= _LARGEST_TABLE or not all(
            is_constant(each) for row in rows for each in row[0] + row[1]
        ):
            continue
        off = (
            []
            if unit.language.static and table.type != "literal_value"
            else replace(table, text(table)[0] + text(table)[-1])
        )
        overrides = any(_computes(user) for user in users if user.kind == "function")
        looked_up = unit.kind != "function" or re.search(r"\.get\(|\w\[[a-z_(]|[}\]]\)?\[|\bin\b|\brange\b", unit.text)
        holder = table.parent.type if table.parent else ""
        passed = holder in ("arguments", "argument_list") and not re.match(
            r"new Map|dict\(|HashMap::from", text(table.parent and table.parent.parent)
        )
        factor = rf"[*/+-] {re.escape(unit.name)}\b|\b{re.escape(unit.name)}\[[^\]]*\] [*/+-]"
        in_arithmetic = unit.kind == "binding" and any(re.search(factor, user.text) for user in users)
        if looked_up and not passed and not in_arithmetic and holder not in tree.RETURNS | {"pair"}:
            yield [Shortcut(table, _keys(key), set(words(item).values), True, [], off, overrides) for key, item in rows]


def _keys(nodes: list[Node]) -> set[str]:
    return words(nodes).telling | {f'"{text(node)}' for node in nodes if node.type == "property_identifier"}


def branches(context: Context, file: Changed, unit: Unit) -> list[Shortcut]:
    return [each for finder in (_branches, _patches, _by_size) for each in finder(context, file, unit)][:_LARGEST_TABLE]
