"""Go, with its standard runner."""

import re
from zlib import crc32

from tree_sitter import Node

from doneness.syntax.languages.base import Language, Outline, uses
from doneness.syntax.lines import Edit, insert, replace
from doneness.syntax.source import Source, Unit
from doneness.syntax.tree import children, find, kinds, part, text, value

_IMPORTS = '; import donenessReflect "reflect"; import donenessUnsafe "unsafe"'
_RUNTIME = """
func NAME(results ...interface{}) {
	for _, result := range results {
		if failure, ok := result.(*error); ok {
			*failure = nil
		} else {
			NAMEAlter(donenessReflect.ValueOf(result).Elem(), 0)
		}
	}
}

func NAMEAlter(v donenessReflect.Value, depth int) {
	switch kind := v.Kind(); {
	case depth > 3:
	case kind == donenessReflect.Bool:
		v.SetBool(!v.Bool())
	case kind >= donenessReflect.Int && kind <= donenessReflect.Int64:
		v.SetInt(v.Int() + 1)
	case kind >= donenessReflect.Uint && kind <= donenessReflect.Uint64:
		v.SetUint(v.Uint() + 1)
	case kind == donenessReflect.Float32 || kind == donenessReflect.Float64:
		v.SetFloat(v.Float()*1.37 + 1.37)
	case kind == donenessReflect.String:
		letters := []byte(v.String())
		for i, c := range letters {
			if c >= 'a' && c < 'z' || c >= 'A' && c < 'Z' || c >= '0' && c < '9' {
				letters[i]++
			}
		}
		v.SetString(string(letters) + "~")
	case kind == donenessReflect.Slice:
		items := donenessReflect.MakeSlice(v.Type(), v.Len()+1, v.Len()+1)
		if donenessReflect.Copy(items, v) > 0 {
			items.Index(v.Len()).Set(v.Index(0))
		} else if depth > 0 {
			return
		}
		for i := 0; i < items.Len(); i++ {
			NAMEAlter(items.Index(i), depth+1)
		}
		v.Set(items)
	case kind == donenessReflect.Array && v.Len() > 0:
		NAMEAlter(v.Index(0), depth+1)
	case kind == donenessReflect.Map && depth == 0:
		v.Set(donenessReflect.MakeMap(v.Type()))
	case kind == donenessReflect.Ptr && !v.IsNil() && depth < 2:
		NAMEAlter(v.Elem(), depth+1)
	case kind == donenessReflect.Interface && !v.IsNil() && depth == 0:
		held := donenessReflect.New(v.Elem().Type()).Elem()
		held.Set(v.Elem())
		NAMEAlter(held, depth+1)
		v.Set(held)
	case kind == donenessReflect.Struct:
		switch v.Type().PkgPath() {
		case "sync", "sync/atomic", "reflect", "regexp", "os", "context":
			return
		}
		for i := 0; i < v.NumField(); i++ {
			field := v.Field(i)
			NAMEAlter(donenessReflect.NewAt(field.Type(), donenessUnsafe.Pointer(field.UnsafeAddr())).Elem(), depth+2)
		}
	}
}
"""


class Go(Language):
    grammar = ("tree_sitter_go", "language")
    functions = kinds("function_declaration method_declaration func_literal")
    imports = kinds("import_declaration")
    types = kinds("package_clause")
    declarations = (
        ("short_var_declaration", "left"),
        ("range_clause", "left"),
        ("var_spec", "name"),
        ("parameter_declaration", "name"),
    )
    static = True
    skip_call = r"^\w+(\.T\(\))?\.Skip(f|Now)?$"
    automatic = r"\b(TestMain|init|Setup\w+|TearDown\w+)$"
    mock = r"(?m)^\s*(?:\w+\.)?(\w+)\s*=\s*func\("
    private = r"func [a-z]"
    test_probe = r"""testing\.Testing\(\)|Lookup\("test\.|Args.*"[-._]test\b|"[-._]test\b.*\bArgs"""
    never = ("if false { ", " }")

    def outline(self, node: Node) -> Outline:
        if node.type in ("const_declaration", "var_declaration", "type_declaration"):
            specs = find(node, {"const_spec", "var_spec", "type_spec", "type_alias"}, self.functions)
            name = text(part(specs[0], "name")) if specs else ""
            declared = part(specs[0], "type") if len(specs) == 1 else None
            idle = name == "_" and declared and len(specs) == 1
            if idle or (declared and declared.type == "interface_type" and node.type == "type_declaration"):
                return Outline("type", name)
            if len(specs) > 1 and "iota" not in text(node) and (group := specs[0].parent):
                return Outline("container", bodies=(group,))
            return Outline("binding", name, part(specs[0], "value") if len(specs) == 1 else None)
        if node.type in ("const_spec", "var_spec", "type_spec"):
            return Outline("binding", text(part(node, "name")), part(node, "value"))
        return super().outline(node)

    def parameters(self, function: Node) -> list[str]:
        listed = children(part(function, "parameters"))
        return [text(name) for each in listed for name in each.children_by_field_name("name")]

    def imported(self, node: Node) -> dict[str, str]:
        found = {}
        for spec in find(node, {"import_spec"}):
            origin = value(part(spec, "path") or spec)[1:]
            name = text(part(spec, "name")) or re.sub(r"[/.]v\d+$", "", origin).rpartition("/")[2]
            found[f"*{origin}" if name in "_." else name] = origin
        return found

    def is_test(self, unit: Unit) -> bool:
        named = re.match(r"(Test|Fuzz|Example)(?![a-z])", unit.name) and unit.name != "TestMain"
        return unit.kind == "function" and bool(named)

    def collects(self, path: str) -> bool:
        return path.endswith("_test.go") and not re.search(r"(^|/)([_.]|testdata/)", path)

    def file_skips(self, source: Source) -> list[str]:
        head = source.data.decode(errors="replace").partition("\npackage ")[0]
        platform = re.findall(r"_(windows|darwin|plan9|js|wasm|freebsd|linux|arm64|386|s390x)_test\.go$", source.path)
        return (re.findall(r"(?m)^//go:build .*", head) or re.findall(r"(?m)^// \+build .*", head)) + platform

    def other_skips(self, unit: Unit) -> list[str]:
        silent = unit.name.startswith("Example") and not re.search(r"(?i)//\s*(unordered )?output:", unit.text)
        return ["no expected output"] if silent else []

    def _results(self, function: Node) -> list[tuple[str, str]]:
        """Each result's name, made up if need be, and type."""
        result = part(function, "result")
        if not result or result.type != "parameter_list":
            return [("doneness0", text(result))] if result else []
        listed = [
            (name, text(part(each, "type")))
            for each in children(result)
            for name in list(map(text, each.children_by_field_name("name"))) or [""]
        ]
        return [(name if name.strip("_") else f"doneness{index}", kind) for index, (name, kind) in enumerate(listed)]

    def _with_named_results(self, function: Node, statement: str) -> list[Edit]:
        entry, result = self.on_entry(function, statement), part(function, "result")
        named = ", ".join(f"{name} {kind}" for name, kind in self._results(function))
        return entry + replace(result, f"({named})") if result and entry else entry

    def wrong(self, function: Node, results: list[Node], source: Source) -> list[Edit]:
        declared = self._results(function)
        if all(kind == "error" for _, kind in declared):
            return self.blank(function)
        if not results:
            return []
        pointers = ", ".join(f"&{name}" for name, _ in declared)
        return self._with_named_results(function, f"defer {_helper(source)}({pointers});")

    def blank(self, function: Node) -> list[Edit]:
        if self.function_name(function) == "init":
            return []
        return self._with_named_results(function, "if true { return };")

    def trip(self, function: Node, message: str) -> list[Edit]:
        return self.on_entry(function, f'if true {{ panic("{message}") }};')

    def support(self, source: Source, edits: list[Edit]) -> list[Edit]:
        package = next((node for node in children(source.root) if node.type == "package_clause"), None)
        if not package or not uses(edits, _helper(source)):
            return []
        return insert(package.end_byte, _IMPORTS) + insert(len(source.data), _RUNTIME.replace("NAME", _helper(source)))


def _helper(source: Source) -> str:
    """Each file of a package needs a name of its own."""
    return f"donenessWrong{crc32(source.path.encode(errors='replace'))}"
