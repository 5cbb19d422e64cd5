"""Java, with JUnit and TestNG."""

import re
from zlib import crc32

from tree_sitter import Node

from doneness.syntax.languages.base import Language, Outline, uses
from doneness.syntax.lines import Edit, insert, wrap
from doneness.syntax.source import Source, Unit
from doneness.syntax.tree import children, find, kinds, part, statements, text

_RUNTIME = """
@SuppressWarnings({"unchecked", "rawtypes"})
final class NAME {
    static <T> T of(T value, boolean anyCollection) { return (T) alter(value, anyCollection); }

    static Object alter(Object v, boolean anyCollection) {
        if (v == null) return null;
        if (v instanceof Boolean) return !(Boolean) v;
        if (v instanceof Integer) return (Integer) v + 1;
        if (v instanceof Long) return (Long) v + 1;
        if (v instanceof Double) return (Double) v * 1.37 + 1.37;
        if (v instanceof String) return "~" + ((String) v).toUpperCase();
        if (v instanceof java.math.BigDecimal) return ((java.math.BigDecimal) v).add(java.math.BigDecimal.ONE);
        if (v instanceof java.util.Optional) return java.util.Optional.empty();
        if (v instanceof Enum) {
            Object[] all = ((Enum) v).getDeclaringClass().getEnumConstants();
            return all[(((Enum) v).ordinal() + 1) % all.length];
        }
        if (v.getClass().isArray()) {
            int length = java.lang.reflect.Array.getLength(v);
            return java.lang.reflect.Array.newInstance(v.getClass().getComponentType(), length == 0 ? 1 : 0);
        }
        if (anyCollection && v instanceof java.util.Map) return new java.util.HashMap();
        if (anyCollection && v instanceof java.util.Set) return new java.util.HashSet();
        if (anyCollection && v instanceof java.util.List) {
            return new java.util.ArrayList(((java.util.List) v).subList(0, ((java.util.List) v).size() / 2));
        }
        if (v.getClass().getName().startsWith("java.")) return v;
        for (java.lang.reflect.Field field : v.getClass().getDeclaredFields()) {
            boolean simple = field.getType().isPrimitive() || field.getType() == String.class;
            try {
                field.setAccessible(true);
                if (simple && (field.getModifiers() & 8) == 0) field.set(v, alter(field.get(v), false));
            } catch (Exception sealed) {
                return v;
            }
        }
        return v;
    }
}
"""
_NUMERIC = kinds("integral_type floating_point_type")


class Java(Language):
    grammar = ("tree_sitter_java", "language")
    functions = kinds("method_declaration constructor_declaration compact_constructor_declaration lambda_expression")
    containers = kinds("class_declaration interface_declaration enum_declaration record_declaration")
    imports = kinds("import_declaration")
    types = kinds("package_declaration")
    annotations = kinds("final type_arguments throws")
    marks = kinds("annotation marker_annotation")
    declarations = (("variable_declarator", "name"), ("formal_parameter", "name"), ("enhanced_for_statement", "name"))
    static = True
    idle_mark = r"@(Override|Suppress\w+|Deprecated|Nullable|Non[nN]ull|FunctionalInterface|SafeVarargs|CanIgnore\w+)\b"
    skip_mark = r"^@([\w.]*\.)?(Ignore|Disabled\w*|Enabled\w+)\b|^@Test\b.*enabled\s*=\s*false"
    skip_call = r"(^|\.)(assume(True|False|That|NotNull)|abort)$"
    automatic = r"@(Before|After)\w*|\b(setUp|tearDown)$"
    mock = r"\bwhen\(\s*\w+\.(\w+)\(|\.when\(\w+\)\s*\.(\w+)\(|\.when\(\s*\(\)\s*->\s*\w+\.(\w+)\("
    test_probe = (
        r""""(org\.junit|org\.testng|junit\.|surefire\.|org\.gradle\.test)[\w.]*"|contains\("(?i:junit|surefire)"""
    )
    unfinished = r"throw\s+new\s+NotImplemented"

    def outline(self, node: Node) -> Outline:
        if declarator := part(node, "declarator"):
            return Outline("binding", text(part(declarator, "name")), part(declarator, "value"))
        if node.type == "enum_body_declarations":
            return Outline("container", bodies=(node,))
        if node.type == "method_declaration" and not part(node, "body"):
            return Outline("type", text(part(node, "name")))
        return super().outline(node)

    def own_marks(self, node: Node) -> list[Node]:
        first = node.named_child(0) if node.named_child_count else None
        return super().own_marks(first) if first and first.type == "modifiers" else []

    def imported(self, node: Node) -> dict[str, str]:
        origin = text(children(node)[0]) if children(node) else ""
        return {} if "*" in text(node) else {origin.rpartition(".")[2]: origin}

    def is_test(self, unit: Unit) -> bool:
        marked = re.search(r"@([\w.]*\.)?(\w*Test|TestFactory|TestTemplate|Theory|Property)\b", unit.mark_text)
        inherited = unit.name.startswith("test") and unit.source.mentions(r"extends \w*TestCase\b")
        return unit.kind == "function" and bool(marked or inherited)

    def collects(self, path: str) -> bool:
        return bool(re.search(r"(^|/)(Test\w*|\w*(Tests?|TestCase))\.java$", path))

    def on_entry(self, function: Node, statement: str) -> list[Edit]:
        first = statements(part(function, "body"))[:1]
        if first and first[0].type == "explicit_constructor_invocation":
            return insert(first[0].end_byte, f" {statement}")
        return [] if function.type == "lambda_expression" else super().on_entry(function, statement)

    def wrong(self, function: Node, results: list[Node], source: Source) -> list[Edit]:
        declared = part(function, "type")
        if function.type == "constructor_declaration":
            stores = find(part(function, "body"), {"assignment_expression"}, self.functions)
            given = [right for node in stores if (right := part(node, "right")) and right.type == "identifier"]
            return [edit for right in given for edit in wrap(right, f"{_helper(source)}.of(", ", false)")]
        if not declared or declared.type == "void_type":
            return self.blank(function)
        if declared.type == "boolean_type":
            around = self.negation
        elif declared.type in _NUMERIC:
            around = (f" ({text(declared)}) (1 + (", "))")
        else:
            loose = bool(re.match(r"(List|Set|Map|Collection|Iterable)\b", text(declared)))
            around = (f" {_helper(source)}.<{text(declared)}>of(", f", {str(loose).lower()})")
        return [edit for result in results for edit in wrap(result, *around)]

    def blank(self, function: Node) -> list[Edit]:
        if not (declared := part(function, "type")):
            return []
        default = "0" if declared.type in _NUMERIC else {"void": "", "boolean": "false"}.get(text(declared), "null")
        return self.on_entry(function, f"if (true) return {default};")

    def trip(self, function: Node, message: str) -> list[Edit]:
        return self.on_entry(function, f'if (true) throw new Error("{message}");')

    def rethrow(self, handler: Node) -> list[Edit]:
        return super().on_entry(handler, "if (true) throw new Error();")

    def support(self, source: Source, edits: list[Edit]) -> list[Edit]:
        needed = uses(edits, _helper(source))
        return insert(len(source.data), _RUNTIME.replace("NAME", _helper(source))) if needed else []


def _helper(source: Source) -> str:
    return f"DonenessWrong{crc32(source.path.encode(errors='replace'))}"
