"""Failures that are hidden instead of mended."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from doneness.model.reading import Suspicion
from doneness.syntax import tree
from doneness.syntax.changes import UnitChange
from doneness.syntax.lines import replace
from doneness.syntax.mutations import LOGGING
from doneness.syntax.source import Unit
from doneness.syntax.suspicions.context import Context, is_constant, suspect
from doneness.syntax.tree import children, find, part, statements, text, words

_HANDLING = re.compile(r"\b(except|catch|recover|suppress)\b")
_FAILS_BY_NATURE = re.compile(
    r"JSON\.parse|json\.load|new (URL|RegExp|Intl)|\b(require|import|open|fetch|atob|BigInt|await)\b|decodeURI|Storage"
    r"|\b(fs|os|shutil|subprocess|requests|httpx|socket|crypto|Files)\.|Sync\(|\.(close|read\w*)\("
)
_TOLERANT = re.compile(
    r"(?i)^_*(try|maybe|is|has|can|supports?|close|dispose|del)|or_?(null|none|default|else)|quiet|safe"
)
_REPORTS = re.compile(r"(?i)\b(err\w*|fail\w*|invalid|malformed|ok|done|valid|success)\b")
_LOGS = re.compile(r"(\w+\.)*(console|warnings|System\.\w+)\.\w+\(|print\(|\w+\.printStackTrace")


def _is_typed(handler: Node) -> bool:
    return handler.type == "except_clause" or bool(find(handler, {"catch_type"}, tree.BLOCKS))


def _catches_all(handler: Node) -> bool:
    head = text(handler)[: children(handler)[-1].start_byte - handler.start_byte]
    return not _is_typed(handler) or bool(re.search(r"except\s*:|\b(Base|Runtime)?Exception\b|\bThrowable\b", head))


def _hides(handler: Node) -> bool:
    """It carries on with a default, and tells its caller nothing."""
    body = statements(children(handler)[-1])
    acts = [node for node in body if not _LOGS.match(text(node)) and not LOGGING.match(text(node).partition("(")[0])]
    for node in acts:
        inner = children(node)[0] if node.type == "expression_statement" else node
        given = part(inner, "right") or inner
        quiet = inner.type in tree.RETURNS | tree.ASSIGNMENTS | {"pass_statement", "continue_statement", "ellipsis"}
        if (
            not quiet
            or _REPORTS.search(text(node))
            or not (is_constant(given) or re.fullmatch(r"return \w+;?", text(given)))
        ):
            return False
    return bool(acts) or not body


def _guards_own_logic(handler: Node, change: UnitChange, unit: Unit) -> bool:
    """Not a callback or the outside world, whose failures a program has to expect."""
    guarded = part(handler.parent, "body")
    given = unit.language.parameters(unit.core) if unit.core and unit.kind == "function" else []
    if any(name in given or re.search("(?i)callback|listener|handler|hook", name) for name in words([guarded]).calls):
        return False
    is_narrow = len(statements(guarded)) <= 2
    # A failed read can have a default. A failed write that nobody hears of is lost work.
    writes = re.search(r"(?i)write|dump|save|commit|insert|send|store", f"{unit.name} {text(guarded)}")
    # JavaScript cannot name the error that it expects, so a new `try` around one call is as narrow as can be.
    is_idiom = len(find(guarded, tree.CALLS)) == 1 and not change.old and not _is_typed(handler)
    expected = is_idiom or _FAILS_BY_NATURE.search(text(guarded))
    return bool(writes) or not expected or bool(change.old and not is_narrow)


def swallowed_errors(context: Context) -> Iterator[Suspicion]:
    for file, change, unit in context.changes("code"):
        had = len(_HANDLING.findall(change.old.text if change.old else ""))
        if unit.bodies or len(_HANDLING.findall(unit.text)) <= had or (_TOLERANT.search(unit.name) and not change.old):
            continue
        message = f"`{unit.name or file.path}` now hides any failure and carries on with a default."
        for handler in filter(file.touches, find(unit.node, tree.HANDLERS)):
            if _catches_all(handler) and _hides(handler) and _guards_own_logic(handler, change, unit):
                yield suspect("swallowed-error", file, handler, message, unit.language.rethrow(handler))
        for call in context.new_nodes(file, unit, tree.CALLS):
            if text(call) == "recover()" and not re.search(r"\berr\w* = |panic\(", unit.text):
                yield suspect(
                    "swallowed-error", file, call, message, replace(call, "func() interface{} { return nil }()")
                )
            elif re.fullmatch(r"(contextlib\.)?suppress\((Base)?Exception\)", text(call)):
                yield suspect("swallowed-error", file, call, message, replace(call, f"{tree.callee(call)}()"))
