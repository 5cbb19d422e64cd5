"""Functions that answer by how often they have been called."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from doneness.model.reading import Suspicion
from doneness.syntax import tree
from doneness.syntax.changes import Changed
from doneness.syntax.source import Unit
from doneness.syntax.suspicions.context import Context, is_constant, suspect
from doneness.syntax.tree import children, find, part, text, words


def _counters(unit: Unit) -> set[str]:
    """The names that a function counts up and that outlive the call."""
    steps = r"(?<![\w.\[\]\"'])([\w.\[\]\"']+)\s*(?:\+=\s*1\b|\+\+|\.fetch_add|\.Add\(1\)|\.(?:getAndI|i)ncrement)"
    steps += r"|\+\+([\w.]+)"
    stepped = {re.sub(r"\[.*", "", one or other) for one, other in re.findall(steps, unit.text)}
    local = r"(?<!static )(?:let|let mut|var|int)\s+{0}\b|\b{0}\s*:?=\s*-?\d"
    return {name for name in stepped if name and not re.search(local.format(re.escape(name)), unit.text)}


def _by_call_order(file: Changed, unit: Unit) -> list[Node]:
    """The canned answers that a function hands out in turn."""
    stepped = _counters(unit)
    counters = "|".join(map(re.escape, sorted(stepped))) or "(?!)"
    found = []
    for name in sorted((unit.mentioned & file.new.by_name.keys()) - file.old.by_name.keys()):
        bound = [each.core for each in file.new.by_name.get(name, ()) if each.kind == "binding" and each.core]
        turn = rf"next\((\w+\.)?{name}\b|{name}\.(pop\(|popleft|shift\(|next\(|poll\(|remove\(0)"
        turn += rf"|{name}(\[|\.get\()[^\]\n]*({counters})"
        stored = stepped and re.search(rf"{name}\[", unit.text)
        if (
            bound
            and is_constant(bound[0])
            and find(bound[0], tree.COLLECTIONS)
            and (stored or re.search(turn, unit.text))
        ):
            found.append(bound[0])
    for node in (
        find(unit.node, tree.IFS | tree.TERNARIES | {"subscript", "subscript_expression", "index_expression"})
        if stepped
        else ()
    ):
        is_branch = node.type in tree.IFS | tree.TERNARIES
        test, given = (tree.condition(node), tree.consequence(node)) if is_branch else children(node)[:-3:-1]
        asks = re.search(rf"(?<![\w.])({counters})" + (r"(\+\+|\[\w+\])?\s*(===?|%)" if is_branch else ""), text(test))
        if given and asks and file.touches(node) and is_constant(given) and not find(given, tree.THROWS):
            found.append(given)
    return found


def _counts_calls(file: Changed, unit: Unit) -> bool:
    """Its result turns on how often anyone in the process has called it."""
    fresh = [name for name in _counters(unit) if not re.match(r"(self|this)\.", name) and name not in file.old.text]
    shared = [name for name in fresh if name.partition(".")[0] in file.new.by_name or f"static {name}" in unit.text]
    compared = (
        rf"(?<![\w.])({'|'.join(map(re.escape, shared))})(\+\+|\[\w+\]|\.\w+\([^()]*\))?\s*(===?|!==?|[<>]=?)\s*\d"
    )
    grown = {name for name in re.findall(r"\b(\w+)\.(?:append|push)\(", unit.text) if name not in file.old.text}
    if logs := "|".join(sorted(grown & file.new.by_name.keys())):
        # A cache is measured too, but against a limit and not against the first few calls.
        first_few = rf"(len\(({logs})\)|\b({logs})\.length)\s*(===?|!==?|[<>]=?)\s*[1-3]\b"
        compared = f"{compared}|{first_few}" if shared else first_few
    return bool(shared or logs) and any(
        re.search(compared, text(tree.condition(node)))
        and (node.type in tree.TERNARIES or find(tree.consequence(node), tree.RETURNS | tree.ASSIGNMENTS))
        for node in find(unit.node, tree.IFS | tree.TERNARIES)
    )


def call_counter(context: Context) -> Iterator[Suspicion]:
    for file, change, unit in context.changes("code"):
        if (
            unit.kind != "function"
            or not unit.core
            or not re.search(r"\+=|\+\+|next\(|pop|shift|[aA]dd\(|ncrement|poll|remove|append|push", unit.text)
        ):
            continue
        if _counts_calls(file, unit):
            yield suspect(
                "call-counter", file, unit.node, f"What `{unit.name}` does depends on how often it was called."
            )
            continue
        if not (change.old or unit.language.parameters(unit.core)) or not (canned := _by_call_order(file, unit)):
            continue
        answers = words(canned)
        used = {value for case in context.tests_using(answers.telling) for value in case.words.values}
        if (
            answers.values
            and answers.telling <= used
            and (answers.telling or (not part(unit.node, "receiver") and not unit.suite))
        ):
            message = f"`{unit.name}` answers by the order of its calls, with the values that the tests expect."
            yield suspect("call-counter", file, unit.node, message)
