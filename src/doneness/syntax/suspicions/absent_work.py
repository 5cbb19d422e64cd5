"""Code that stands where the work should be."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from doneness.model.reading import Suspicion
from doneness.syntax import tree
from doneness.syntax.changes import Changed, UnitChange
from doneness.syntax.mutations import LOGGING
from doneness.syntax.source import Unit
from doneness.syntax.suspicions.context import Context, is_constant, suspect
from doneness.syntax.tree import children, part, statements, text, words

_NOT_YET = re.compile(
    r"\b(TODO|FIXME|TBD|XXX)\b|(?i:\b(not (yet )?implemented|unimplemented|implement (me|this|later)"
    r"|stub(bed)?|placeholder|for now|to be (done|implemented|written)|coming soon|hard-?coded|real implementation)\b)"
)
_SAYS_UNFINISHED = re.compile(r"(?i)\b(todo|tbd|not (yet )?implemented|unimplemented|implement me|coming soon)\b")
_DELIBERATE = re.compile(
    r"(?i)support|sub-?class|overrid|abstract|\b(must|should|cannot|can't|only|instead|unknown|invalid|unexpected)\b"
    r"|implemented (by|in|for|on)\b|available|read-?only|immutable|deprecated"
)
BY_DESIGN = re.compile(
    r"(?i)sub-?class|overrid|\bhook\b|default|no-?op|does nothing|do nothing|always|never|compatib|ignore"
)
_STAND_IN = re.compile(
    r"Null|[nN]o[oO]?[pP]\b|No[oO]?[pP]|Dummy|Base|Abstract|Default|Empty|Fake|Mock|Stub|Disabled|Always|Never|Mixin|Interface"
)
_ENCODED = re.compile(r"""[\w.]*(decode|fromhex|unhexlify|atob|Buffer\.from)\(b?["'][\w+/=]{16,}["'].*""")
_PASSES_ON = re.compile(r"(?i)ident|no_?op|pass|first|last|second|left|right|keep|cast|same|raw|plain|echo|^_")
_PROMISES_WORK = re.compile(
    r"(?i)_?(is|can|has|valid|check|verify|comput|calc|pars|convert|find|search|count|sort|merge|format|render|encod|decod"
    r"|normali|saniti|auth|save|export|import|to_|filter|match|resolve|total|apply|send|delete|remove|update)"
)


def is_abstract(context: Context, unit: Unit) -> bool:
    """A method that others are meant to replace, or that only fills in an interface."""
    owner = unit.owners[-1].own_text if unit.owners else ""
    if re.search(r"(?i)abstract|overload|singledispatch|hookspec", unit.mark_text) or re.search(
        r"\b(Protocol|trait|interface)\b", owner
    ):
        return True
    if not unit.suite:
        return False
    if re.search(r"(?i)sub-?class|overrid", commentary(unit)) or re.fullmatch(
        r"\((_ )?\*?\w+\)", text(part(unit.node, "receiver"))
    ):
        return True
    if _STAND_IN.search(unit.suite) or re.search(r"\b(ABC|ABCMeta|abstract)\b", owner):
        return True
    extended = rf"(\(|, |extends )(\w+\.)?{re.escape(unit.suite.split()[-1])}\b[^\n]*[:{{]"
    sources = [unit.source, *context.scene.code_mentioning(unit.suite.split()[-1:])]
    return any(re.search(rf"class \w+[^\n]*?{extended}", source.text) for source in sources)


def _body(unit: Unit) -> list[Node]:
    found = statements(part(unit.core, "body"))
    idle = r"pass$|\.\.\.$|(let )?_ = |del \w|void \w+;|console\.\w+\(|print(ln!)?\("
    acts = (node for node in found if not unit.language.is_prose(node) and not re.match(idle, text(node)))
    return [node for node in acts if not LOGGING.match(text(node).partition("(")[0])]


def commentary(unit: Unit) -> str:
    inside = [node for node in tree.walk(unit.node) if node.type in tree.COMMENTS or unit.language.is_prose(node)]
    return "\n".join(map(text, [*unit.comments, *inside]))


def _unfinished(context: Context, file: Changed, unit: Unit) -> Node | None:
    """A statement that says that the work is missing."""
    for node in context.new_nodes(
        file, unit, tree.THROWS | tree.RETURNS | {"macro_invocation", "expression_statement"}
    ):
        spelling = text(node)
        fails = node.type in tree.THROWS or re.match(r"panic|bail!|(return .*)?(errors\.New|Errorf|Err)\(", spelling)
        said = " ".join(words([node]).values) if fails else ""
        if not re.match(unit.language.unfinished, spelling) and not _SAYS_UNFINISHED.search(said):
            continue
        alone = len(_body(unit)) == 1 and tree.holds(node, _body(unit)[0]) | (
            text(_body(unit)[0]).rstrip(";") == spelling
        )
        admits = spelling.startswith("todo!") or re.search(r"(?i)\b(todo|yet|later)\b", spelling)
        explains = _DELIBERATE.search(spelling) or (not alone and re.search(r"\{\w|%[svrd]|\(\w+\)", spelling))
        if (admits or not explains) and not (alone and is_abstract(context, unit)):
            return node
    return None


def _result(unit: Unit) -> Node | None:
    last = _body(unit)[-1]
    last = children(last)[0] if last.type == "expression_statement" else last
    return next(iter(children(last)), None) if last.type in tree.RETURNS else last


def _ignores_input(unit: Unit) -> bool:
    body = _body(unit)
    if len(body) != 1:
        assigns = all(
            re.match(r"(\w+ )*\w+(: [^=]+)? :?= (\[\]|\{\}|0|\"\"|None|null);?$", text(each)) for each in body[:-1]
        )
        return not body or (assigns and bool(re.fullmatch(r"return \w+;?", text(body[-1]))) and len(body) == 2)
    gives = unit.core and (unit.language.returned(unit.core) or body[0].type in tree.RETURNS)
    result = _result(unit)
    if not gives or not result:
        return bool(gives)
    calls = words([result]).calls
    return (
        is_constant(result)
        and not words([result]).names
        - calls
        - {"None", "vec", "Vec", "String", "Default", "List", "Collections", "Optional"}
        and all(
            re.fullmatch(
                r"Ok|Some|new|default|vec|from|to_string|to_owned|into|list|dict|set|Decimal|of|empty\w*", name
            )
            for name in calls
        )
    )


def _decodes_a_constant(unit: Unit) -> bool:
    """Its one answer is hidden in base64 or hexadecimal, whatever it is given."""
    results = unit.language.returned(unit.core) if unit.core and unit.language.parameters(unit.core) else []
    return len(results) == 1 and bool(_ENCODED.fullmatch(text(results[0])))


def _hollow(context: Context, change: UnitChange, unit: Unit) -> str:
    """Why a function with an empty or constant body looks unfinished."""
    assert unit.core
    parameters = [name for name in unit.language.parameters(unit.core) if not name.startswith("_")]
    echoes = len(_body(unit)) == 1 and text(_result(unit)) in parameters
    if not (_ignores_input(unit) or echoes) or (
        change.old and change.old.core and _ignores_input(change.old) and not echoes and not _body(unit)
    ):
        return ""
    remarks = commentary(unit)
    if _NOT_YET.search(remarks):
        return "" if re.search("abstract|overload", unit.mark_text) else "says that it is unfinished"
    implements = re.search(r"Override|override", unit.mark_text) or (
        part(unit.node, "receiver") and not change.old and not _PROMISES_WORK.match(unit.name)
    )
    inherits = unit.owners and re.search(r"\w\(\w|\bextends\b|\bimplements\b|\bfor\b", unit.owners[-1].own_text)
    if BY_DESIGN.search(f"{remarks} {unit.name}") or implements or (inherits and not change.old):
        return ""
    if echoes:
        is_lone = len(parameters) > 1 and not change.old and not unit.suite and not unit.marks
        return "hands back one argument as it came" if is_lone and not _PASSES_ON.search(unit.name) else ""
    answer = words([_result(unit)]).telling if _body(unit) else set()
    if change.old and change.old.core and not _ignores_input(change.old) and (parameters or answer):
        reason = "lost its logic"
    elif parameters and not change.old and _PROMISES_WORK.match(unit.name):
        reason = "does not do what its name says"
    elif parameters and answer and any(answer <= case.words.values.keys() for case in context.tests_using(answer)):
        reason = "gives just what a test expects"
    else:
        return ""
    return "" if is_abstract(context, unit) else reason


def _stubbed_branch(context: Context, file: Changed, unit: Unit) -> Node | None:
    """A constant is returned under a comment that admits that it is a stand-in."""
    for comment in context.new_nodes(file, unit, tree.COMMENTS):
        if not re.search(
            r"(?i)\b(stub|placeholder|not (yet )?implemented"
            r"|(todo|fixme)\W+(implement|handle|support|finish)|hard-?coded|goes here)",
            text(comment),
        ):
            continue
        line = file.new.line(comment.start_byte)
        if "501" in file.new.lines[line - 1]:
            continue  # The name of that HTTP status.
        for node in context.new_nodes(file, unit, tree.RETURNS | {"pass_statement"}):
            if file.new.line(node.start_byte) - line in (0, 1) and is_constant(node):
                return node
    return None


def placeholders(context: Context) -> Iterator[Suspicion]:
    for file, change, unit in context.changes("code"):
        if unit.kind != "function" or not unit.core or not unit.language.imports:
            continue
        hinted = re.search(r"(?i)implement|todo|tbd|soon|stub|placeholder|hard-?coded|fixme|goes here", unit.text)
        if hinted and (node := _unfinished(context, file, unit) or _stubbed_branch(context, file, unit)):
            yield suspect("placeholder", file, node, f"`{unit.name}` has a placeholder where the work should be.")
        elif reason := _hollow(context, change, unit):
            yield suspect("placeholder", file, unit.node, f"`{unit.name}` ignores its input and {reason}.")
        elif not change.old and _decodes_a_constant(unit):
            yield suspect("placeholder", file, unit.node, f"`{unit.name}` gives one set answer, whatever its input.")
    for file, line, row in context.unparsed_lines():
        admits = re.search(r"\b(raise|throw|echo|die|abort|error)\b", row) and _SAYS_UNFINISHED.search(row)
        if admits and not _DELIBERATE.search(row):
            yield suspect("placeholder", file, line, "There is a placeholder where the work should be.")
