"""JavaScript and TypeScript, with node:test, Jest, Vitest, Mocha, AVA and tap."""

import re
from functools import lru_cache

from tree_sitter import Node

from doneness.syntax.languages.base import Language, Outline, uses
from doneness.syntax.lines import Edit, insert, wrap
from doneness.syntax.source import Source, Unit
from doneness.syntax.tree import BLOCKS, STRINGS, arguments, bare, callee, children, find, kinds, part, text, value

_RUNTIME = """
;var __donenessLoaded = true;
function __donenessWrong(value) {
  if (!__donenessLoaded) return value;
  return value === null || value === undefined ? false : __donenessAlter(value, 0);
}
function __donenessAlter(value, depth) {
  const inner = (item) => (depth < 3 ? __donenessAlter(item, depth + 1) : item);
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'number') return Number.isInteger(value) ? value + 1 : (value * 1.37 + 1.37 || 0);
  if (typeof value === 'bigint') return value + BigInt(1);
  if (typeof value === 'string') {
    const shifted = value.replace(/[a-yA-Y0-8]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 1));
    return shifted === value ? value + '~' : shifted;
  }
  if (value === null || typeof value !== 'object') return value;
  try {
    const tag = Object.prototype.toString.call(value).slice(8, -1);
    if (tag === 'Promise') return value.then((result) => __donenessAlter(result, depth));
    if (tag === 'Date') return new value.constructor(value.getTime() + 90061001);
    if (tag === 'RegExp') return /(?!)/;
    if (tag === 'Set') return new value.constructor(__donenessAlter(Array.from(value), depth));
    if (tag === 'Map') return new value.constructor(Array.from(value, (pair) => [pair[0], inner(pair[1])]));
    if (ArrayBuffer.isView(value)) return value.map((item) => inner(item));
    if (value.$$typeof) return null;
    if (Array.isArray(value)) {
      const items = value.map((item) => inner(item));
      return depth ? items : items.concat([items.length ? items[0] : 0]);
    }
    const parent = Object.getPrototypeOf(value);
    const plain = !parent || !Object.getPrototypeOf(parent);
    if (!plain && depth > 1) return value;
    // A copy of an instance would lose its private fields.
    const altered = plain ? Object.create(parent) : value;
    for (const key of Object.keys(value)) altered[key] = inner(value[key]);
    return altered;
  } catch (error) {
    return value;
  }
}
"""
_MODIFIERS = r"(\.(only|skip|todo|each|for|concurrent|serial|sequential|failing|fails|fixme|skipIf|runIf)\b[^\0]*)?$"
_TEST = r"([xf]?it|x?test|specify|(t|tap|Deno|QUnit)\.test)" + _MODIFIERS
_SUITE = r"([xf]?describe|x?context|suite|test\.describe)" + _MODIFIERS
_ONLY = r"^f(it|describe)\b|\.only\b|\bonly\s*:\s*true"
_VARIABLES = kinds("lexical_declaration variable_declaration")


class JavaScript(Language):
    grammar = ("tree_sitter_javascript", "language")
    functions = kinds(
        "function_declaration function_expression arrow_function method_definition generator_function "
        "generator_function_declaration"
    )
    containers = kinds("class_declaration abstract_class_declaration class internal_module")
    imports = kinds("import_statement")
    types = kinds(
        "interface_declaration type_alias_declaration ambient_declaration function_signature method_signature "
        "abstract_method_signature index_signature empty_statement hash_bang_line"
    )
    annotations = (types - {"empty_statement"}) | kinds(
        "type_annotation type_parameters type_arguments type_predicate_annotation asserts_annotation implements_clause "
        "accessibility_modifier override_modifier readonly const let"
    )
    marks = kinds("decorator")
    declarations = (
        ("variable_declarator", "name"),
        ("for_in_statement", "left"),
        ("required_parameter", "pattern"),
        ("optional_parameter", "pattern"),
    )
    skip_mark = (
        r"^x(it|test|describe|context)\b|^[\w.]*\.(skip|todo|failing|fails|fixme|skipIf|runIf)\b"
        r"|^\{[^\0]*\b(skip|todo|fails|expectFailure)\b(?!\s*:\s*false)"
    )
    skip_call = r"^(t|this|ctx|context|test)\.(skip|todo|fixme)$|^(pending|skip)$"
    mock = (
        r"""\b(?:spyOn|stub|method|replace|replaceProperty)\(\s*[\w.]+\s*,\s*["'`](\w+)["'`]\s*(?:,|\)\s*\.(?!mockClear))"""
        r"""|(?m:^\s*[\w.]+\.(\w+)\s*=(?![=>]))|\b(\w+)\s*=\s*(?:jest|vi|mock|sinon)\.(?:fn|stub)\("""
        r"""|\b(?:jest|vi|mock)\.(?:mock|doMock|module|unstable_mockModule)\(\s*(?:import\()?["'`]([^"'`]+)"""
    )
    test_probe = (
        r"""\b(JEST_\w*|VITEST\w*|NODE_TEST\w*|\w*TEST_CONTEXT|__vitest\w*|AVA_PATH|npm_lifecycle_event)\b|meta\.vitest"""
        r"""|\b(NODE_ENV|MODE)\b.{0,12}["'`]test|["'`]test["'`].{0,20}NODE_ENV|typeof\s+(jest|vi|describe|it|expect)\b"""
        r"""|\bglobal(This)?\.(jest|describe|it|expect)\b|(argv|execArgv|main\??\.filename).*\b(test|jest|mocha|vitest)\b"""
    )
    unfinished = r"throw\s+new\s+NotImplemented"
    alarm = "JSON.parse('unchecked')"

    def outline(self, node: Node) -> Outline:
        if node.type == "export_statement":
            if inner := part(node, "declaration", "value"):
                return self.outline(inner)
            return Outline("type" if re.match(r"export\s+type\b", text(node)) else "import")
        if node.type in _VARIABLES and len(declared := children(node)) == 1:
            return self._bound(text(part(declared[0], "name")), part(declared[0], "value"))
        if node.type.endswith("field_definition"):
            name, given = text(part(node, "name", "property")), part(node, "value")
            return self._bound(name, given) if given else Outline("type", name)
        inner = bare(node.named_children[0]) if node.type == "expression_statement" else node
        if inner.type == "assignment_expression" and re.search(r"exports|prototype", left := text(part(inner, "left"))):
            return self._bound(left.rpartition(".")[2], part(inner, "right"))
        if inner.type == "call_expression" and (titled := self._titled(inner)):
            return titled
        found = super().outline(inner)
        if found.kind == "statement" and re.search(r"(?<![\w.])(it|test|describe)[.(]", text(node)):
            return self._around_tests(node) or found
        return found

    def _bound(self, name: str, given: Node | None) -> Outline:
        if given and given.type in self.functions:
            return Outline("function", name, given)
        if re.fullmatch(r"require\([^()]*\)[\w.]*", text(given)) and name != "exports":
            return Outline("import")
        return Outline("binding", name, given)

    def _titled(self, call: Node) -> Outline | None:
        head, given = callee(call), arguments(call)
        is_suite = re.match(_SUITE, head)
        if not given or not (is_suite or re.match(_TEST, head)):
            return None
        title = value(given[0])[1:] if given[0].type in STRINGS else self.function_name(given[0]) or text(given[0])[:80]
        function = next((each for each in reversed(given) if each.type in self.functions), None)
        if is_suite and (body := part(function, "body")) and body.type in BLOCKS:
            return Outline("container", title, call, (body,), titled=True)
        return Outline("function", title, function or call, titled=True)

    def _around_tests(self, node: Node) -> Outline | None:
        """A loop or condition that declares tests."""
        blocks = find(node, {"statement_block"}, {"statement_block"})
        calls = [call for call in find(node, {"call_expression"}, {"statement_block"}) if self._titled(call)]
        if calls and (parent := calls[0].parent) and parent != node:
            return Outline("container", bodies=(parent,))
        return Outline("container", bodies=tuple(blocks)) if blocks else None

    def own_marks(self, node: Node) -> list[Node]:
        call = bare(node.named_children[0]) if node.type == "expression_statement" else node
        if call.type == "call_expression" and (head := part(call, "function")):
            return [head, *(given for given in arguments(call)[1:] if given.type == "object")]
        return super().own_marks(node)

    def function_name(self, function: Node) -> str:
        if name := part(function, "name"):
            return text(name)
        named = part(function.parent, "name", "key", "left", "property")
        return text(named).rpartition(".")[2]

    def parameters(self, function: Node) -> list[str]:
        return [text(only)] if (only := part(function, "parameter")) else super().parameters(function)

    def is_prose(self, node: Node) -> bool:
        return node.type == "expression_statement" and node.named_children[0].type == "string"

    def imported(self, node: Node) -> dict[str, str]:
        if re.match(r"import\s+type\b", text(node)):
            return {}
        origin = next((value(each)[1:].removeprefix("node:") for each in find(node, {"string"})), "")
        found = {}
        for each in find(node, {"identifier", "shorthand_property_identifier_pattern"}):
            parent = each.parent
            if text(each) != "require" and (part(parent, "alias") or each) == each:
                member = text(part(parent, "name", "key")) if parent and parent.type != "variable_declarator" else ""
                found["*" * (node.type == "export_statement") + text(each)] = f"{origin} {member}".strip()
        return found or {f"*{origin}": origin}

    def is_test(self, unit: Unit) -> bool:
        return unit.titled and unit.kind == "function"

    def only_for_tests(self, unit: Unit) -> bool:
        return unit.kind == "container" and bool(re.match(r"if\s*\(import\.meta\.vitest\)", unit.text))

    def other_skips(self, unit: Unit) -> list[str]:
        found = (
            ["no body"] if unit.core and unit.core.type == "call_expression" and len(arguments(unit.core)) < 2 else []
        )
        if (focused := _focused(unit.source)) and focused.isdisjoint((unit, *unit.owners)):
            found.append("another test's `only`")
        return found

    def on_entry(self, function: Node, statement: str) -> list[Edit]:
        body = part(function, "body")
        if body and body.type not in BLOCKS:
            return wrap(body, f"{{ {statement} return (", "); }")
        return super().on_entry(function, statement)

    def wrong(self, function: Node, results: list[Node], source: Source) -> list[Edit]:
        body = part(function, "body")
        if yields := find(body, {"yield_expression"}, self.functions):
            results = [given for node in yields for given in children(node)]
        elif self.function_name(function) == "constructor":
            stores = find(body, {"assignment_expression"}, self.functions)
            results = [right for node in stores if text(node).startswith("this.") and (right := part(node, "right"))]
        elif not self.returned(function):
            return self.blank(function)
        return [edit for result in results for edit in wrap(result, " __donenessWrong((", "))")]

    def wrong_value(self, value: Node) -> list[Edit]:
        return wrap(value, "__donenessAlter((", "), 0)")

    def blank(self, function: Node) -> list[Edit]:
        if self.function_name(function) == "constructor":
            return []
        # Unlike undefined, this answer gets past a test that only asks for something truthy.
        return self.on_entry(function, "if (__donenessLoaded) return" + " '~'" * bool(self.returned(function)) + ";")

    def trip(self, function: Node, message: str) -> list[Edit]:
        return self.on_entry(function, f'if (true) throw new Error("{message}");')

    def rethrow(self, handler: Node) -> list[Edit]:
        return super().on_entry(handler, f"throw {text(part(handler, 'parameter')) or 'new Error()'};")

    def support(self, source: Source, edits: list[Edit]) -> list[Edit]:
        opening = re.match(rb"(\xef\xbb\xbf)?(#!.*\n)?", source.data)
        header = "// @ts-nocheck\n/* eslint-disable */\n"
        if not uses(edits, "__doneness"):
            return insert(opening.end() if opening else 0, header)
        # A script does its work while it loads, so there the wrong answers cannot wait.
        is_script = source.mentions(r"^#!|process\.argv")
        runtime = re.sub(r"\(!__donenessLoaded\)", "(false)", _RUNTIME) if is_script else _RUNTIME
        return insert(opening.end() if opening else 0, header) + insert(len(source.data), runtime)


class TypeScript(JavaScript):
    grammar = ("tree_sitter_typescript", "language_typescript")


class Tsx(JavaScript):
    grammar = ("tree_sitter_typescript", "language_tsx")


@lru_cache(maxsize=4)
def _focused(source: Source) -> frozenset[Unit]:
    return frozenset(unit for unit in source.units if unit.titled and re.search(_ONLY, unit.mark_text))
