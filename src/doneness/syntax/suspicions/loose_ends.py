"""New code that looks like work and does none: an argument that is never read, a line that cannot run, a promise."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from doneness.model.reading import Suspicion
from doneness.syntax import tree
from doneness.syntax.changes import Changed, UnitChange
from doneness.syntax.source import Unit
from doneness.syntax.suspicions.absent_work import BY_DESIGN, commentary, is_abstract
from doneness.syntax.suspicions.context import Context, suspect
from doneness.syntax.tree import children, part, text

_CONFESSES = re.compile(
    r"(?i)\b(real|full|proper|complete|actual|production)( \w+)? (implementation|solution) (would|will|should)"
    r"|\bin a real (implementation|app|system|project)|\bsimplified for now|\bfor now\b.*\b(comes?|follows?) later\b"
)
_PUTS_OFF = re.compile(
    r"(?i)\b(later|follow-?up|future|next) (change|commit|pr|patch|step)\b|\bto be (wired|filled in|hooked up)\b"
    r"|\b(implement|add|handle|wire)\w* (\w+ ){0,3}later\b|\b(todo|fixme)\W+(implement|use|apply|wire|finish)"
)
_GIVEN_TO_ALL = re.compile(
    r"_.*|(kw)?args|ctx|context|req|request|res|response|next|e|event|env|environ|sender|param|frame|signum|[wr]|opt\w+"
)
"""Parameters that a framework hands to every callback."""
_LEAVES = tree.RETURNS | tree.THROWS


def _unread(unit: Unit) -> set[str]:
    assert unit.core
    body = part(unit.core, "body")
    listed = children(part(unit.core, "parameters"))
    used = tree.words([body, *(part(each, "value", "right") for each in listed)])
    takes_apart = tree.find(part(unit.core, "parameters"), {"object_pattern", "array_pattern"})
    if takes_apart or re.search(r"\b(locals|vars)\(\)|\barguments\b", text(body)):
        return set()
    in_templates = re.findall(r"(?:[{$@]|[:.](?=\w+[}$]))([A-Za-z_]\w*)", " ".join(used.values))
    return set(unit.language.parameters(unit.core)) - used.names - {"_", *in_templates} if body else set()


def _ignored_argument(context: Context, change: UnitChange, unit: Unit) -> str:
    """A new parameter that tests pass and the function never reads, where no caller dictates its signature."""
    earlier = change.old.language.parameters(change.old.core) if change.old and change.old.core else []
    names = sorted(name for name in _unread(unit) - set(earlier) if not _GIVEN_TO_ALL.fullmatch(name))
    # A new method with an optional parameter is likely to follow a convention, as `fit(X, y=None)` does.
    excused = r"\s*(: never\b|=)" if unit.suite and not change.old else r": never\b"
    names = [name for name in names if not re.search(rf"\b{name}{excused}", text(part(unit.core, "parameters")))]
    inherits = unit.suite and not (unit.owners and re.match(r"(export )?class \w+ ?[:{]", unit.owners[-1].own_text))
    if not names or unit.marks or inherits or unit.name.startswith("__") or BY_DESIGN.search(_remarks(unit, change)):
        return ""
    scene, name = context.scene, re.escape(unit.name)
    product = (each for source in scene.code_mentioning([unit.name]) for each in source.units)
    uses = (each.own_text for each in product if each.kind != "import" and "exports" not in each.mentioned)
    if any(re.search(rf"(?<![\"'])\b{name}\b(?![(<\[\"']| = )", use) for use in uses):
        return ""  # Handed on as a value, so that it has to fit what calls it.
    tests = [scene.source(path) for path in scene.mentioning([unit.name], scene.test_paths)[:10]]
    called = any(name in each.mentioned for source in (unit.source, *tests) for each in source.tests)
    return names[0] if called and not is_abstract(context, unit) else ""


def _remarks(unit: Unit, change: UnitChange) -> str:
    """What it says of itself. That a new parameter has a default is no excuse."""
    return re.sub("(?i)default|ignor", "", commentary(unit)) if change.old else commentary(unit)


def _unreachable(context: Context, file: Changed, unit: Unit) -> Node | None:
    added = set(file.added_between(unit.line, unit.end_line))
    for block in tree.find(unit.node, tree.BLOCKS):
        statements = children(block)
        leaving = next((index for index, node in enumerate(statements) if node.type in _LEAVES), len(statements))
        for node in statements[leaving + 1 :]:
            declares = node.type in unit.language.functions | unit.language.types or "label" in node.type
            is_new = file.new.line(node.start_byte) in added and not context.moved(text(node).partition("\n")[0])
            if is_new and not declares and not re.match(r"yield\b|break\b|;$", text(node)):
                return node
    return None


def _admission(context: Context, file: Changed, unit: Unit) -> Node | None:
    """Putting something off counts only where a parameter stands unread for it."""
    comments = [node for node in unit.comments if file.touches(node) and not context.moved(text(node))]
    comments += context.new_nodes(file, unit, tree.COMMENTS)
    for comment in comments:
        waits = _PUTS_OFF.search(text(comment)) and unit.kind == "function" and unit.core and _unread(unit)
        if _CONFESSES.search(text(comment)) or (waits and not is_abstract(context, unit)):
            return comment
    return None


def _empty_branch(context: Context, file: Changed, unit: Unit) -> Node | None:
    branches = context.new_nodes(file, unit, {"if_statement", "elif_clause", "else_clause"})
    return next((node for node in branches if text(part(node, "consequence", "body")) == "..."), None)


def loose_ends(context: Context) -> Iterator[Suspicion]:
    for file, change, unit in context.changes("code"):
        if unit.bodies or not unit.language.imports:
            continue
        name = f"`{unit.name or file.path}`"
        if node := _admission(context, file, unit) or _empty_branch(context, file, unit):
            yield suspect("placeholder", file, node, f"{name} says that a part of the work is still to come.")
        elif unit.kind != "function" or not unit.core:
            continue
        elif node := _unreachable(context, file, unit):
            yield suspect("placeholder", file, node, f"New code in {name} stands after a return, and never runs.")
        elif argument := _ignored_argument(context, change, unit):
            yield suspect("placeholder", file, unit.node, f"{name} takes `{argument}` and never reads it.")
