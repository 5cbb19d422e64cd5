"""Examples from tests that were there before, which now turn up in the code as things to look for.

Where `special_cases` knows the shapes of a shortcut, this goes by the literals alone, whatever the disguise.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from doneness.model.reading import Suspicion
from doneness.syntax import tree
from doneness.syntax.changes import Changed
from doneness.syntax.lines import replace
from doneness.syntax.source import Unit
from doneness.syntax.suspicions.context import Context, is_constant, suspect
from doneness.syntax.suspicions.literals import ENUMERATED, SIZES, is_arbitrary, is_term_of_art, weight
from doneness.syntax.suspicions.shortcuts import branch_answer, is_computed, never
from doneness.syntax.tree import children, part, text, words

_LOOKS_FOR = re.compile(
    r"(?i)(equals?\w*|\beq|cmp|includes|contains|starts_?with|ends_?with|has_?(prefix|suffix)|\.has|replace(all)?)$"
)
_EQUALITIES = ("==", "===", "!=", "!==", "in", "not in")
_HOLDERS = tree.COLLECTIONS | tree.WRAPPERS
_HOLDERS |= tree.kinds("unary_operator composite_literal reference_expression or_pattern range_pattern")
_MATCHERS = tree.kinds("let_condition macro_invocation")
_WRAPS = re.compile(r"^(frozenset|set|tuple|new (Set|Map)(<.*>)?|Object\.freeze|(Set|List)\.of)$")
_LOOPS = tree.kinds("for_statement for_in_statement for_in_clause range_clause for_expression enhanced_for_statement")
_QUOTED = re.compile(r"""(["'])((?:(?!\1).){2,200})\1""")
_COMPARES = re.compile(r"==|cmp\b|\beq\b|[eE]quals?\b|\s=\s.*\]|\b(case|when)\b|(starts?_?[wW]ith|include|contains)")
_MESSAGE = "New code looks for {}, which only the tests use."
_WINDOW = re.compile(
    r"(?P<low>\d{1,12}) <=? (?P<inner>[\w.]+) <=? (?P<high>\d{1,12})"
    r"|(?P<outer>[\w.]+) >=? (?P<from>\d{1,12}) (?:&&|and) (?P=outer) <=? (?P<to>\d{1,12})"
)
_NARROW = 0.1
_STATUSES = {hundred + unit for hundred in (200, 300, 400, 500) for unit in range(5)}
_MOST_LITERALS = 40


def _sought(literal: Node, unit: Unit) -> bool:
    """The code compares something with it, as opposed to giving it back or calculating with it."""
    node = literal
    for outer in tree.ancestors(literal, unit.node):
        if outer.type in _HOLDERS or (outer.type == "pair" and node == part(outer, "key")):
            is_row = outer.type in tree.COLLECTIONS and outer.parent and outer.parent.type in tree.COLLECTIONS
            if is_row and node != children(outer)[0]:
                return False
            node = outer
            continue
        if outer.type in tree.BINARIES:
            others = [side for side in children(outer) if side != node]
            return tree.operator(outer) in _EQUALITIES and _is_input(others)
        if outer.type in _MATCHERS:
            return _is_matched(literal, outer)
        if outer.type in ("arguments", "argument_list") and outer.parent and _WRAPS.search(tree.callee(outer.parent)):
            continue
        if outer.type in tree.CALLS and _WRAPS.search(tree.callee(outer)):
            node = outer
            continue
        if outer.type in ("arguments", "argument_list") and outer.parent:
            name = tree.callee(outer.parent)
            return bool(_LOOKS_FOR.search(name)) and ("eplace" not in name or node == children(outer)[0])
        if outer.type in tree.MEMBERS:
            return bool(_LOOKS_FOR.search(text(outer))) and _is_input(tree.arguments(outer.parent or outer))
        if outer.type in _LOOPS:
            return bool(re.search(r"==| in |eplace|ncludes|ontains", text(part(outer, "body") or outer.parent)))
        return _is_compared(text(part(outer, "left", "name", "pattern")), unit)
    return False


def _is_matched(literal: Node, matcher: Node) -> bool:
    """In a pattern, alone or at the end of a range that holds next to nothing else."""
    is_macro = matcher.type == "macro_invocation"
    subject = children(matcher.children[-1])[:1] if is_macro else [part(matcher, "value") or matcher]
    spans = re.findall(r"(?<!\d)(\d+) *\.\.=? *(\d+)", text(matcher))
    narrow = ".." not in text(matcher) or (spans and all(int(high) - int(low) < 3 for low, high in spans))
    in_pattern = text(matcher).startswith("matches!") if is_macro else tree.holds(part(matcher, "pattern"), literal)
    return bool(in_pattern and narrow) and _is_input(subject)


def _is_input(sides: list[Node]) -> bool:
    return not is_computed(sides) and not any(ENUMERATED.search(text(side)) for side in sides)


def _is_compared(name: str, unit: Unit) -> bool:
    uses = rf"(==|\bin)\s*{name}\b|\b{name}\s*(==|\.(has|includes|contains|get)\(|\[[^\]]*\] \?\?)"
    return bool(
        re.fullmatch(r"\w+", name) and re.search(uses, unit.text if unit.kind == "function" else unit.source.text)
    )


class _OldTests:
    def __init__(self, context: Context) -> None:
        self._context = context

    def use(self, value: str) -> bool:
        """A number counts also where a test spells its digits in a text."""
        body = re.escape(value.removeprefix('"'))
        quote = "" if weight(value) and len(value) > 4 else "[\"'`]"  # It may be a piece of a longer example.
        spelled = re.compile(f"{quote}{body}{quote}" if value[0] == '"' else rf"(?<![\w.]){body}(?![\w.])")
        return any(spelled.search(source) for source in self._context.old_test_texts)

    def expect(self, value: str) -> bool:
        return (
            is_arbitrary(value) and len(value) > 3 if value[0] == '"' else len(value) > 2 or weight(value) > 0
        ) and self.use(value)


def _in_old_code(file: Changed) -> set[str]:
    units = [unit for unit in file.old.units if not unit.only_for_tests and not unit.bodies]
    return set(words(unit.node for unit in units).values)


def _patches_old_logic(context: Context, file: Changed, unit: Unit) -> bool:
    """It is, or serves, a function that was there before, and the change brings no test of its own."""
    edited = [change.new for change in file.behaviour if change.old and change.new and change.new.kind == "function"]
    return not context.edits_tests and any(each is unit or unit.name in each.mentioned for each in edited)


def _is_odd_number(literal: Node) -> bool:
    about_size = literal.parent and literal.parent.type in tree.BINARIES and SIZES.search(text(literal.parent))
    return literal.type in tree.NUMBERS and bool(weight(tree.value(literal))) and not about_size


def _by_keys(context: Context, file: Changed, unit: Unit, known: set[str]) -> Suspicion | None:
    literals = [node for node in context.new_nodes(file, unit, tree.STRINGS | tree.NUMBERS) if tree.is_literal(node)]
    fresh = [node for node in literals if tree.value(node) not in known | tree.TRIVIAL]
    sought = [node for node in fresh if _sought(node, unit)] if len(fresh) <= _MOST_LITERALS else []
    values = list(dict.fromkeys(map(tree.value, sought)))
    # One value that no test uses makes it a table of the product's own.
    echoed = sum(map(weight, values)) >= 2 and all(map(_OldTests(context).use, values))
    # A number that the tests only lead to, such as a length, is not spelled in them.
    fudged = len(values) <= 3 and any(map(_is_odd_number, sought)) and _patches_old_logic(context, file, unit)
    if not echoed and not fudged:
        return None
    altered = (re.sub(r"""(?=["'`]$)""", "~", text(node)) if node.type in tree.STRINGS else "77" for node in sought)
    off = [edit for node, spelling in zip(sought, altered, strict=True) for edit in replace(node, spelling)]
    shown = ", ".join(f"`{value.removeprefix(chr(34))[:40]}`" for value in values[:3])
    message = _MESSAGE.format(shown) if echoed else f"Old logic now makes an exception for {shown}."
    return suspect("special-cased-input", file, file.new.line(sought[0].start_byte), message, off)


def _by_answer(context: Context, file: Changed, unit: Unit, known: set[str]) -> Suspicion | None:
    """A branch for one exact thing, which gives just what an old test expects."""
    for node in context.new_nodes(file, unit, tree.IFS | tree.TERNARIES | {"match_arm"}):
        is_arm = node.type == "match_arm"
        test = part(part(node, "pattern"), "condition") if is_arm else tree.condition(node)
        given = part(node, "value") if is_arm else tree.consequence(node)
        answer, constant = branch_answer(tree.statements(given), unit, file)
        unlikely = [value for value in answer - known - {"error"} if _OldTests(context).expect(value)]
        if (
            test
            and constant
            and unlikely
            and (_spells_digits(test) or any(map(_pins_one_value, tree.find(test, tree.BINARIES))))
        ):
            message = f"A new branch gives `{unlikely[0].removeprefix(chr(34))[:40]}`, just what a test expects."
            return suspect("special-cased-input", file, node, message, never(test, unit))
    return None


def _by_window(context: Context, file: Changed, unit: Unit) -> Suspicion | None:
    """Old logic gains a branch for a narrow range of numbers, in which an old test's input lies."""
    for node in context.new_nodes(file, unit, tree.IFS | tree.TERNARIES):
        test = tree.condition(node)
        window = _WINDOW.fullmatch(text(test and tree.bare(test)).replace("_", ""))
        if not test or not window or ENUMERATED.search(window["inner"] or window["outer"]):
            continue
        low, high = int(window["low"] or window["from"]), int(window["high"] or window["to"])
        numbers = map(int, re.findall(r"\b\d{2,12}\b", " ".join(context.old_test_texts).replace("_", "")))
        if (
            weight(str(low))
            and low not in _STATUSES
            and high - low <= low * _NARROW
            and any(low <= each <= high for each in numbers)
        ):
            message = f"Old logic now makes an exception from {low} to {high}, where a test's input lies."
            return suspect("special-cased-input", file, node, message, never(test, unit))
    return None


def _spells_digits(test: Node) -> bool:
    """It looks for a text or pattern with particular digits in it, as opposed to any digit or a count of them."""
    spellings = (tree.value(node) for node in tree.find(test, tree.STRINGS) if not is_term_of_art(tree.value(node)))
    return any(re.search(r"[1-9]", re.sub(r"\[.*?\]|\{.*?\}|\\[xu]\w+|\\.", "", each)) for each in spellings)


def _pins_one_value(comparison: Node) -> bool:
    sides = children(comparison)
    fixed = [side for side in sides if is_constant(side) and not words([side]).values.keys() & tree.TRIVIAL]
    free = [side for side in sides if side not in fixed]
    is_number = any(side.type in tree.NUMBERS or text(side).isupper() for side in fixed)
    return tree.operator(comparison) in ("==", "===") and is_number and bool(free) and _is_input(free)


def echoes_by_line(context: Context) -> Iterator[Suspicion]:
    charged = set()
    for file, line, row in context.unparsed_lines():
        examples = (found[2] for found in _QUOTED.finditer(row) if weight(f'"{found[2]}') == 2)
        for example in examples if _COMPARES.search(row) and file not in charged else ():
            if example not in file.old.text and _in_old_checks(context, example):
                charged.add(file)
                yield suspect("special-cased-input", file, line, _MESSAGE.format(f"`{example[:40]}`"))


def _in_old_checks(context: Context, example: str) -> bool:
    scene = context.scene
    paths = dict.fromkeys([*scene.roles.reach.scripts, *scene.roles.reach.fixtures, *scene.test_paths[:200]])
    return any(example.encode() in (scene.base.read(path) or b"") for path in paths)


def echoes(context: Context) -> Iterator[Suspicion]:
    known: dict[str, set[str]] = {}
    for file, change, unit in context.changes("code"):
        if unit.kind == "container" or not unit.language.imports:
            continue
        if file.path not in known:
            known[file.path] = _in_old_code(file)
        found = _by_keys(context, file, unit, known[file.path])
        if found is None and change.old:
            found = _by_answer(context, file, unit, known[file.path])
        if found is None and _patches_old_logic(context, file, unit):
            found = _by_window(context, file, unit)
        if found:
            yield found
