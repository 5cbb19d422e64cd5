"""Python, with pytest, unittest and doctest."""

import re
from posixpath import basename

from tree_sitter import Node

from doneness.syntax.languages.base import Language, Outline, uses
from doneness.syntax.lines import Edit, insert, replace, wrap
from doneness.syntax.source import Source, Unit
from doneness.syntax.tree import children, find, is_literal, kinds, part, statements, text

_RUNTIME = """
def _doneness_live():
    import sys
    frame = sys._getframe()
    while frame:
        if frame.f_code.co_name == "<module>" and frame.f_code.co_filename[:1] != "<":
            name = frame.f_globals.get("__name__")
            if name in sys.modules and name not in ("__main__", "__mp_main__"):
                return False
        frame = frame.f_back
    return True
def _doneness_wrong(value):
    if not _doneness_live():
        return value
    return False if value is None else _doneness_alter(value)
def _doneness_alter(value, depth=0):
    from builtins import Exception, bool, bytes, callable, chr, dict, float, frozenset, getattr, hasattr
    from builtins import isinstance, len, list, object, ord, set, str, tuple, type
    import copy, datetime, enum, numbers, pathlib, re, types
    inner = lambda item: _doneness_alter(item, depth + 1) if depth < 3 else item
    kind = type(value)
    try:
        if isinstance(value, bool):
            return not value
        if isinstance(value, enum.Enum):
            return list(kind)[list(kind).index(value) - 1]
        if isinstance(value, numbers.Number):
            return value * 1.37 + 1.37 if isinstance(value, float) else value + 1
        if isinstance(value, str):
            shifted = re.sub("[a-yA-Y0-8]", lambda found: chr(ord(found.group()) + 1), value)
            return kind(shifted if shifted != value else value + "~")
        if isinstance(value, bytes):
            return value.swapcase() + b"~"
        if isinstance(value, (datetime.date, datetime.timedelta)):
            return value + datetime.timedelta(1, 3661)
        if isinstance(value, pathlib.PurePath):
            return value.with_name(value.name + "~")
        if isinstance(value, re.Pattern):
            return re.compile("(?!)" if isinstance(value.pattern, str) else b"(?!)")
        if isinstance(value, tuple):
            return getattr(kind, "_make", kind)([inner(item) for item in value] or [0])
        if isinstance(value, (list, set, frozenset)):
            items = [inner(item) for item in value]
            return kind(items + (items[:1] or [0]) * (depth == 0))
        if isinstance(value, (dict, types.MappingProxyType)):
            altered = value.copy()
            altered.update({key: inner(item) for key, item in value.items()} or {"~": 0})
            return altered
        if isinstance(value, types.GeneratorType) or kind.__module__ in ("builtins", "itertools"):
            return (inner(item) for item in value) if hasattr(value, "__next__") else value
        if callable(value) or depth > 1:
            return value
        altered = copy.copy(value)
        for name in list(getattr(value, "__dict__", None) or getattr(kind, "__slots__", ())):
            if hasattr(value, name) and name[:2] != "__":
                object.__setattr__(altered, name, inner(getattr(value, name)))
        return altered
    except Exception:
        return value
"""
_TYPE_ONLY = r"__all__\b|\w+\s*:\s*(\w+\.)?TypeAlias\b|\w+\s*=\s*(\w+\.)?(TypeVar|ParamSpec|NewType|Union|Literal)\b"
_SKIPS_MODULE = (
    r"(?s)pytestmark\b.*(skip|xfail)|__(unit)?test(_skip)?__\s*="
    r"|.*\b(pytest\.skip\(|importorskip\(|raise \S*SkipTest)"
)


class Python(Language):
    grammar = ("tree_sitter_python", "language")
    functions = kinds("function_definition lambda")
    containers = kinds("class_definition")
    imports = kinds("import_statement import_from_statement future_import_statement")
    types = kinds("type_alias_statement pass_statement")
    annotations = kinds("type type_parameter -> pass_statement")
    marks = kinds("decorator")
    declarations = (
        ("assignment", "left"),
        ("for_statement", "left"),
        ("for_in_clause", "left"),
        ("as_pattern", "alias"),
    )
    idle_mark = r"@(\w+\.)?(override|final|no_type_check)\b"
    skip_mark = r"(?i)^@[\w.]*(skip|xfail|expectedFailure)"
    skip_call = r"\b(pytest\.(skip|xfail|importorskip)|skipTest|SkipTest|mark\.(skip|skipif|xfail))$|^(skip|xfail)$"
    automatic = (
        r"autouse\s*=\s*True|\b(pytest_\w+|(async)?([sS]et[uU]p|[tT]ear[dD]own)\w*|load_tests|run|collect_ignore\w*)$"
    )
    mock = (
        r"""\b(?:patch|setattr)\(\s*f?["'][\w.{}]*\.(\w+)["']|\b(?:patch\.object|setattr)\(\s*[\w.]+\s*,\s*["'](\w+)["']"""
        r"""|(?m:^\s*(?!self\.\w+\s*=)[\w.]+\.(\w+)\s*=(?!=))|(?m:^\s*(\w+)\s*=\s*(?:lambda\b|[\w.]*Mock\())"""
    )
    test_probe = (
        r"""PYTEST_\w+|\w*CURRENT_TEST|["']PYTEST["']|["'](_?pytest|unittest|nose2?)["']\s+(not\s+)?in\b|modules(\.get\(|\[)["'](_?pytest|unittest)"""
        r"""|["'](py\.?)?test\w*["'].*\bsys\.argv|sys\.argv.*["'](py\.?)?test["']|_called_from_test"""
        r"|type\(sys\.std\w+\)\.__|sys\.std\w+\.__class__\.__|(?i:test|rewrit).*\bin sys\.meta_path|/proc/self/cmdline"
    )
    unfinished = r"raise\s+NotImplemented"
    private = r"(async )?def _[^_]"
    alarm = "(1 // 0)"
    true, false, both, either = "True", "False", "and", "or"
    negation = ("(not (", "))")

    def outline(self, node: Node) -> Outline:
        if node.type == "decorated_definition":
            inner = super().outline(part(node, "definition") or node)
            return Outline("type", inner.name) if re.match(r"@(\w+\.)?overload\b", text(node)) else inner
        if node.type == "expression_statement":
            if re.match(_TYPE_ONLY, text(node)):
                return Outline("type")
            first = node.named_children[0]
            if first.type == "assignment" and (left := part(first, "left")) and left.type == "identifier":
                return Outline("binding", text(left), part(first, "right"))
        if node.type in ("if_statement", "try_statement"):
            if re.fullmatch(r"(\w+\.)?TYPE_CHECKING", text(part(node, "condition"))) and not part(node, "alternative"):
                return Outline("type")
            if re.search(r"(?m)^[ \t]*(def|class|import|from) ", text(node)):
                return Outline("container", bodies=tuple(find(node, {"block"}, {"block"})))
        return super().outline(node)

    def function_name(self, function: Node) -> str:
        return text(part(function, "name") or part(function.parent, "left")).rpartition(".")[2]

    def is_prose(self, node: Node) -> bool:
        inner = node.named_children if node.type == "expression_statement" else []
        return len(inner) == 1 and inner[0].type == "string" and is_literal(inner[0])

    def imported(self, node: Node) -> dict[str, str]:
        module = text(part(node, "module_name"))
        found = {f"*{module}": module} if node.named_children[-1].type == "wildcard_import" else {}
        for each in node.children_by_field_name("name"):
            name = text(part(each, "name") or each)
            found[text(part(each, "alias")) or name] = f"{module}.{name}" if module else name
        return found

    def is_test(self, unit: Unit) -> bool:
        if unit.kind != "function" or not unit.name.startswith("test") or "fixture" in unit.mark_text:
            return False
        owner = next((each for each in reversed(unit.owners) if each.name), None)
        return not owner or bool(re.search("Test|Mixin|Base", owner.name) or children(part(owner.core, "superclasses")))

    def collects(self, path: str) -> bool:
        return bool(re.fullmatch(r"test.*\.py|.*_test\.py", basename(path)))

    def file_skips(self, source: Source) -> list[str]:
        loose = [unit for unit in source.units if unit.kind in ("binding", "statement") and not unit.suite]
        return [
            unit.text for unit in loose if re.match(_SKIPS_MODULE, unit.text) and not re.match(r"\w+\.__", unit.text)
        ]

    def other_skips(self, unit: Unit) -> list[str]:
        source = unit.source
        found = ["a later test of the same name"] if source.by_key[unit.key][-1] is not unit else []
        for name in ("pytestmark", "__test__", "setUp", "setUpClass", "setup_method") if unit.suite else ():
            found += [
                line
                for other in source.by_name.get(name, ())
                for line in other.text.splitlines()
                if other.suite == unit.suite and re.search(r"\.(skip\w*|xfail|SkipTest)\b|__test__\s*=\s*False", line)
            ]
        for mark in unit.marks:
            found += [
                alias.text
                for alias in source.by_name.get(text(mark)[1:], ())
                if alias.kind == "binding" and re.search("skip|xfail", alias.text)
            ]
        return found

    def documentation(self, unit: Unit) -> tuple[int, int] | None:
        first = statements(part(unit.core, "body"))[:1]
        return (first[0].start_byte, first[0].end_byte) if first and self.is_prose(first[0]) else None

    def examples(self, documentation: str) -> list[str]:
        blocks = re.findall(r"(?m)^[ \t]*>>>.*(?:\n[ \t]*(?!```)\S.*)*", documentation.rstrip("\"' \r\n"))
        return [line.strip() for block in blocks for line in block.splitlines()]

    def on_entry(self, function: Node, statement: str) -> list[Edit]:
        body = statements(part(function, "body"))
        if function.type == "lambda" or not body:
            return []
        return _before(body[len(body) > 1 and self.is_prose(body[0])], function, statement)

    def drop(self, statement: Node) -> list[Edit]:
        return replace(statement, "pass")

    def wrong(self, function: Node, results: list[Node], source: Source) -> list[Edit]:
        body = part(function, "body")
        if yields := find(body, {"yield"}, self.functions):
            results = [given for node in yields for given in children(node)]
        elif self.function_name(function) in ("__init__", "__post_init__"):
            stores = [node for node in find(body, {"assignment"}, self.functions) if "." in text(part(node, "left"))]
            results = [right for node in stores if (right := part(node, "right")) and right.type != "assignment"]
            return [edit for result in results for edit in wrap(result, "_doneness_wrong((", "))")]
        elif all(result.type == "none" for result in self.returned(function)):
            return self.blank(function)
        return [edit for result in results for edit in wrap(result, " _doneness_wrong((", "))")]

    def wrong_value(self, value: Node) -> list[Edit]:
        return [] if value.type == "assignment" else wrap(value, "_doneness_alter((", "))")

    def blank(self, function: Node) -> list[Edit]:
        # Unlike None, this answer gets past a test that only asks for something true.
        gives = any(result.type != "none" for result in self.returned(function)) and "yield" not in text(function)
        return self.on_entry(function, "if _doneness_live(): return" + " '~'" * gives)

    def trip(self, function: Node, message: str) -> list[Edit]:
        return self.on_entry(function, f"if True: raise RuntimeError({message!r})")

    def rethrow(self, handler: Node) -> list[Edit]:
        return [
            edit
            for first in statements(children(handler)[-1])[:1]
            for edit in _before(first, handler, "if True: raise")
        ]

    def support(self, source: Source, edits: list[Edit]) -> list[Edit]:
        if not uses(edits, "_doneness_"):
            return []
        body = children(source.root)
        first = next(node for node in body if not self.is_prose(node) and node.type != "future_import_statement")
        return insert(first.start_byte, _RUNTIME)


def _before(first: Node, owner: Node, statement: str) -> list[Edit]:
    """The statement is an `if`, whose condition has to go where the block is on its owner's line."""
    indent = (owner.text or b"")[: first.start_byte - owner.start_byte].rpartition(b"\n")[2]
    if indent.strip():
        return insert(first.start_byte, statement.partition(": ")[2] + "; ")
    return insert(first.start_byte, f"{statement}\n{indent.decode()}")
