"""Values that claim to equal anything."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from doneness.model.reading import Suspicion
from doneness.syntax import tree
from doneness.syntax.lines import replace
from doneness.syntax.suspicions.context import Context, suspect
from doneness.syntax.tree import children, find, text

_EQUALITY = {"__eq__": "true", "__ne__": "false", "eq": "true", "ne": "false", "equals": "true", "Equal": "true"}
_EQUALITY |= {"Equals": "true", "asymmetricMatch": "true", "isEqual": "true", "__contains__": "true"}


def _always(result: Node) -> str:
    result = tree.bare(children(result)[0] if result.type == "expression_statement" else result)
    if result.type in tree.BINARIES and tree.operator(result) in ("or", "||"):
        return "true" if any(text(side).lower() == "true" for side in children(result)) else ""
    # That the other is of some built-in type says nothing of its value.
    builtin = r"isinstance\(\w+, \(?((object|int|float|str|list|tuple|dict|set)\W*)+|\w+ (is not None|!==? null)"
    return "true" if re.fullmatch(builtin, text(result)) else text(result).lower()


def always_equal(context: Context) -> Iterator[Suspicion]:
    for file, _, unit in context.changes("code"):
        if (
            unit.bodies
            or _EQUALITY.keys().isdisjoint(unit.mentioned)
            or re.match(r"_?(Any|Wildcard|Universal|Every)", unit.suite)
        ):
            continue
        for function in find(unit.node, unit.language.functions):
            name = unit.language.function_name(function)
            results = [each for each in unit.language.returned(function) if text(each) != "NotImplemented"]
            if name in _EQUALITY and results and all(_always(each) == _EQUALITY[name] for each in results):
                other = unit.language.false if _EQUALITY[name] == "true" else unit.language.true
                off = [edit for each in results for edit in replace(each, other)]
                yield suspect(
                    "always-equal", file, function, f"`{name}` gives the same answer whatever it is compared with.", off
                )
