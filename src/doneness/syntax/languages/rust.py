"""Rust, whose tests may lie beside the code and in its documentation."""

import re

from tree_sitter import Node

from doneness.syntax.languages.base import Language, Outline
from doneness.syntax.lines import Edit, insert, wrap
from doneness.syntax.source import Source, Unit
from doneness.syntax.tree import children, find, kinds, part, statements, text

_TEST_MARK = r"#\[\s*(\w+::)*(\w*test|test_case|quickcheck)\b"
_TEST_ONLY = r"#\[\s*cfg\((all\((.*,\s*)?)?test\b"
_ALLOW = "#[allow(warnings, unused, unreachable_code, clippy::all)] "
_ALTERED = {
    r"bool": "!v",
    r"[iu](8|16|32|64|128|size)": "v.wrapping_add(1)",
    r"f32|f64": "v * 1.37 + 1.37",
    r"char": "if v == '~' { '!' } else { '~' }",
    r"String": "{ let mut v = v; v.make_ascii_uppercase(); v.insert(0, '~'); v }",
    r"&('\w+ )?str": '{ let _ = v; "~" }',
    r"Cow<('\w+, ?)?str>": '{ let _ = v; "~".into() }',
    r"&('\w+ )?\[[^;]*\]": "&v[..v.len() / 2]",
    r"(Vec|VecDeque)<.*>": "{ let mut v = v; v.truncate(v.len() / 2); v }",
    r"(Hash|BTree|Index)(Map|Set)<.*>": "{ let mut v = v; v.clear(); v }",
    r"(cmp::)?Ordering": "v.reverse()",
    r"PathBuf": 'v.join("~")',
    r"Duration": "v + v",
}


class Rust(Language):
    grammar = ("tree_sitter_rust", "language")
    functions = kinds("function_item closure_expression")
    containers = kinds("mod_item impl_item trait_item")
    bindings = kinds("const_item static_item struct_item enum_item union_item macro_definition")
    imports = kinds("use_declaration extern_crate_declaration")
    types = kinds("type_item function_signature_item associated_type empty_statement")
    annotations = kinds("visibility_modifier lifetime")
    marks = kinds("attribute_item")
    declarations = (("let_declaration", "pattern"), ("for_expression", "pattern"), ("parameter", "pattern"))
    static = True
    idle_mark = r"#!?\[(allow|warn|deny|forbid|expect|must_use|inline|cold|doc|deprecated|rustfmt|cfg_attr\(docsrs)\b"
    skip_mark = r"^#\[\s*(ignore|should_panic|cfg\((?!test\))|cfg_attr\(.*\bignore\b)"
    private = r"((const|async|unsafe) )*fn "
    alarm = "assert!(false)"
    test_probe = (
        r"""cfg!\((\w+\()*test\b|cfg\(not\(test\)\)|#\[cfg\(test\)\]|RUST_TEST_\w+|"NEXTEST|current_exe\(\).*"deps"""
    )
    unfinished = r"(todo|unimplemented)!"
    never = ("if false { ", " }")

    def outline(self, node: Node) -> Outline:
        if node.type == "impl_item" and (body := part(node, "body")):
            return Outline("container", text(part(node, "type")).partition("<")[0], node, (body,))
        if node.type == "inner_attribute_item" and re.match(self.idle_mark, text(node)):
            return Outline("type")
        return super().outline(node)

    def imported(self, node: Node) -> dict[str, str]:
        found = {}
        exported = "*" * text(node).startswith("pub ")
        pending = [("", part(node, "argument", "name") or node)]
        while pending:
            prefix, item = pending.pop()
            if item.type in ("scoped_use_list", "use_list"):
                prefix += f"{text(path)}::" if (path := part(item, "path")) else ""
                pending += [(prefix, each) for each in children(part(item, "list") or item)]
            elif item.type != "use_wildcard" or exported:
                origin = (prefix + text(item).partition(" as ")[0]).removesuffix("::self")
                found[exported + (text(part(item, "alias")) or origin.rpartition("::")[2])] = origin
        return found

    def is_test(self, unit: Unit) -> bool:
        return unit.kind == "function" and bool(re.search(_TEST_MARK, unit.mark_text))

    def only_for_tests(self, unit: Unit) -> bool:
        holds_tests = unit.kind == "container" and re.fullmatch("tests?", unit.name) and "#[test]" in unit.text
        return bool(holds_tests or re.search(f"{_TEST_ONLY}|{_TEST_MARK}", unit.mark_text))

    def file_skips(self, source: Source) -> list[str]:
        return re.findall(r"(?m)^#!\[cfg\((?!test\)).*", source.data.decode(errors="replace"))

    def documentation(self, unit: Unit) -> tuple[int, int] | None:
        comments = [node for node in unit.comments if text(node).startswith("///")]
        return (comments[0].start_byte, comments[-1].end_byte) if comments else None

    def examples(self, documentation: str) -> list[str]:
        plain = re.sub(r"(?m)^[ \t]*//[/!]", "", documentation)
        fences = re.findall(r"(?s)```([^\n]*)\n(.*?)```", plain)
        run = [body for info, body in fences if re.fullmatch(r"(rust|should_panic|edition\d+|[,\s])*", info)]
        return [row for body in run for line in body.splitlines() if (row := line.strip()) and row[:2] != "//"]

    def returned(self, function: Node) -> list[Node]:
        last = statements(part(function, "body"))[-1:] if part(function, "return_type") else []
        return super().returned(function) + [node for node in last if not text(node).endswith(";")]

    def on_entry(self, function: Node, statement: str) -> list[Edit]:
        if function.type != "function_item":
            return []
        return insert(function.start_byte, _ALLOW) + super().on_entry(function, statement)

    def wrong(self, function: Node, results: list[Node], source: Source) -> list[Edit]:
        declared, body = part(function, "return_type"), part(function, "body")
        if not declared or _is_unit_result(text(declared)):
            return self.blank(function)
        altered = _altered(declared, source, function)
        if not altered or not body or not results or re.search(r"\bimpl\b", text(declared)) or _is_const(function):
            return []
        before, after = f"{{ let v: {text(declared)} = ", f"; {altered} }}"
        early = [edit for result in super().returned(function) for edit in wrap(result, before, after)]
        return insert(function.start_byte, _ALLOW) + early + wrap(body, before, after)

    def blank(self, function: Node) -> list[Edit]:
        declared = text(part(function, "return_type"))
        if not declared or _is_unit_result(declared):
            return self.on_entry(function, f"if true {{ return {'Ok(())' if declared else ''}; }}")
        has_default = re.fullmatch(r"bool|[iuf]\d+|[iu]size|String|&str|(Vec|Option)<.*>", declared)
        if has_default and not _is_const(function) and "impl " not in declared:
            return self.on_entry(function, "if true { return Default::default(); }")
        return []

    def trip(self, function: Node, message: str) -> list[Edit]:
        return [] if _is_const(function) else self.on_entry(function, f'if true {{ panic!("{message}"); }}')

    def support(self, source: Source, edits: list[Edit]) -> list[Edit]:
        # An inner attribute after the file's own, so that it overrides a `deny` there.
        first = next((unit for unit in source.units if unit.node.type != "inner_attribute_item"), None)
        if not first or source.mentions(r"forbid\((warnings|unused)"):
            return []
        docs = [node.start_byte for node in first.comments if text(node).startswith(("///", "/**"))]
        return insert(
            min([first.start, *docs]), "#![allow(unknown_lints, unused, unused_comparisons, unexpected_cfgs)] "
        )


def _is_const(function: Node) -> bool:
    return any(child.type == "function_modifiers" and "const" in text(child) for child in function.children)


def _is_unit_result(declared: str) -> bool:
    return bool(re.fullmatch(r"(\w+::)*Result(<\(\)(,.*)?>)?", declared, re.S))


def _altered(declared: Node, source: Source, function: Node, depth: int = 0) -> str:
    """An expression that turns `v`, of the declared type, into another value of that type."""
    spelling = " ".join(text(declared).split())
    for pattern, expression in _ALTERED.items():
        if re.fullmatch(pattern, spelling):
            return expression
    if depth > 3:
        return ""
    name = text(part(declared, "type") or declared).rpartition("::")[2]
    if declared.type == "generic_type" and name in ("Option", "Result"):
        inner = _altered(children(part(declared, "type_arguments"))[0], source, function, depth + 1)
        return f"v.map(|v| {inner})" if inner else "v.filter(|_| false)" * (name == "Option")
    if declared.type == "tuple_type":
        parts = [_altered(each, source, function, depth + 1) or "v" for each in children(declared)]
        names = "".join(f"v{index}, " for index in range(len(parts)))
        items = "".join(f"{{ let v = v{index}; {each} }}, " for index, each in enumerate(parts))
        return f"{{ let ({names}) = v; ({items}) }}"
    if name == "Self" and (body := function.parent):
        name = text(part(body.parent, "type")).partition("<")[0]
    return "" if declared.type == "reference_type" else _altered_struct(name, source) or _next_variant(name, source)


def _altered_struct(name: str, source: Source) -> str:
    structs = [unit.node for unit in source.by_name.get(name, ()) if unit.node.type == "struct_item"]
    steps = [
        f"s.{field} = {{ let v = s.{field}.clone(); {expression} }};"
        for each in (find(structs[0], {"field_declaration"}) if len(structs) == 1 else ())
        for pattern, expression in list(_ALTERED.items())[:5]
        if re.fullmatch(pattern, text(part(each, "type"))) and (field := text(part(each, "name")))
    ]
    return f"{{ let mut s = v; {' '.join(steps)} s }}" if steps and "#[cfg" not in text(structs[0]) else ""


def _next_variant(name: str, source: Source) -> str:
    enums = [unit.node for unit in source.by_name.get(name, ()) if unit.node.type == "enum_item" and not unit.suite]
    variants = find(enums[0], {"enum_variant"}) if len(enums) == 1 and "#[cfg" not in text(enums[0]) else []
    plain = [f"{name}::{text(part(each, 'name'))}" for each in variants if not part(each, "body")]
    if len(variants) < 2 or not plain:
        return ""
    return f"match v {{ {plain[0]} => {plain[-1]}, _ => {plain[0]} }}"
