"""One changed file: its two versions, the units that differ, and the regions that they make."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from posixpath import splitext

from tree_sitter import Node

from doneness.model.files import FileChange
from doneness.model.reading import Nature, Region
from doneness.model.words import Role
from doneness.syntax import manifests
from doneness.syntax.lines import Hunk, hunks
from doneness.syntax.manifests import Entry
from doneness.syntax.roles import Roles, file_nature, is_program
from doneness.syntax.source import Source, Unit
from doneness.syntax.tree import ancestors, kinds, part, text

_VERSION = re.compile(r"(?i)_*(\w+_)?version(_info|_string|_tuple)?_*")
_SLASH_COMMENTS = kinds(".c .h .cc .cpp .hpp .cs .kt .scala .swift .php .dart .zig .groovy .css .scss .proto")
_DASH_COMMENTS = frozenset({".sql", ".lua", ".hs", ".elm"})
_DIRECTIVE = re.compile(r"//go:(?!generate)|#!/")


@dataclass
class UnitChange:
    old: Unit | None
    new: Unit | None
    nature: Nature

    @property
    def unit(self) -> Unit:
        unit = self.new or self.old
        assert unit
        return unit


class Changed:
    def __init__(self, change: FileChange, roles: Roles) -> None:
        self.path, self.opaque = change.path, change.opaque
        self.old, self.new = Source(change.path, change.old), Source(change.path, change.new)
        self.role: Role = roles.of(change.path)
        self.is_manifest = self.role == "code" and manifests.is_manifest(change.path)
        self.reached = {key for path, key in roles.reach.keys if path == change.path} if self.is_manifest else set()
        readable = all(side.language for side in (self.old, self.new) if side.exists)
        self.parsed = readable and not change.opaque and self.role in ("code", "test", "harness")

    @cached_property
    def hunks(self) -> list[Hunk]:
        return hunks(self.old.lines, self.new.lines)

    @cached_property
    def added(self) -> list[int]:
        return [line for hunk in self.hunks for line in hunk.new]

    @cached_property
    def added_text(self) -> list[tuple[int, str]]:
        return [(line, self.new.lines[line - 1]) for line in self.added]

    @cached_property
    def removed_text(self) -> list[str]:
        return [self.old.lines[line - 1] for hunk in self.hunks for line in hunk.old]

    def added_between(self, first: int, last: int) -> list[int]:
        return self.added[bisect_left(self.added, first) : bisect_right(self.added, last)]

    def touches(self, node: Node) -> bool:
        first, last = self.new.line(node.start_byte), self.new.line(node.end_byte - 1)
        return bisect_left(self.added, first) < bisect_right(self.added, last)

    @cached_property
    def _gaps(self) -> list[int]:
        return [hunk.new.start for hunk in self.hunks if not hunk.new]

    def lines_of(self, unit: Unit) -> list[int]:
        """The new lines of a changed unit, and those beside which it lost some."""
        lost = self._gaps[bisect_right(self._gaps, unit.line) : bisect_right(self._gaps, unit.end_line + 1)]
        last = self.new.line(unit.bodies[0].start_byte) if unit.bodies else unit.end_line
        lines = {*self.added_between(unit.line, last), *(line for gap in lost if (line := gap - 1) <= last)}
        return sorted(lines) or [unit.line]

    def function_at(self, line: int) -> Node | None:
        """The innermost named function around a line; failing that, the outermost without a name."""
        language = self.new.language
        start, end = self.new.line_span(line)
        start += len(row := self.new.data[start:end]) - len(row.lstrip())
        if not language:
            return None
        around = []
        # A function that starts or ends on the line counts only if no other holds all of the line.
        for first, last in ((start, end), (max(start, end - 2), end - 1), (start, start + 1)):
            node = self.new.root.descendant_for_byte_range(first, max(first, last)) or self.new.root
            around = [each for each in (node, *ancestors(node, self.new.root)) if each.type in language.functions]
            if around:
                break
        named = [each for each in around if language.function_name(each)]
        return named[0] if named else around[-1] if around else None

    def role_of(self, unit: Unit) -> Role:
        return "test" if self.role == "code" and unit.only_for_tests else self.role

    def is_comment(self, line: str) -> bool:
        suffix = splitext(self.path)[1]
        slashes = suffix in _SLASH_COMMENTS or (self.new.language and suffix not in (".py", ".sh", ".bash", ""))
        marker = r"//|/\*|\*(/|$|\s(?!.*;$))" if slashes else "--" if suffix in _DASH_COMMENTS else r"#|<!--.*-->$"
        return not line.strip() or bool(re.match(marker, line.strip()) and not _DIRECTIVE.match(line))

    @cached_property
    def units(self) -> list[UnitChange]:
        if not self.parsed:
            return []
        found: list[UnitChange] = []
        for key in {**self.new.by_key, **self.old.by_key}:
            olds, news = _unmatched(self.old.by_key.get(key, []), self.new.by_key.get(key, []), "own_text")[1:]
            levels: tuple[tuple[str, Nature], ...] = (("shape", "comments"), ("essence", "types"))
            for fingerprint, nature in levels:
                pairs, olds, news = _unmatched(olds, news, fingerprint)
                found += [UnitChange(old, new, nature) for old, new in pairs]
            found += [UnitChange(old, new, self._nature(old, new)) for old, new in zip_longest(olds, news)]
        return sorted(found + self._reordered(), key=lambda change: change.unit.start)

    def _reordered(self) -> list[UnitChange]:
        olds, news = ([unit for unit in side.units if unit.kind == "statement"] for side in (self.old, self.new))
        if sorted(unit.text for unit in olds) != sorted(unit.text for unit in news) or self.path.endswith(".rs"):
            return []
        return [UnitChange(old, new, "behaviour") for old, new in zip(olds, news, strict=True) if old.text != new.text]

    def _nature(self, old: Unit | None, new: Unit | None) -> Nature:
        unit = new or old
        assert unit
        if all(side.kind == "type" for side in (old, new) if side):
            return "types"
        if all(_only_sets_version(side) for side in (old, new) if side):
            return "version"
        if unit.kind == "import":
            return "behaviour" if any(self._import_matters(side) for side in (old, new) if side) else "types"
        if unit.kind == "binding" and _VERSION.fullmatch(unit.name) and not unit.suite:
            return "version"
        if unit.kind == "container" and not (old and new) and (unit.name or not unit.mentioned - {"var", "const"}):
            return "types"  # Its members speak for it.
        if unit.owners and re.search(r"\b(Protocol|TypedDict)\b", text(part(unit.owners[-1].core, "superclasses"))):
            return "types"
        if unit.kind == "binding" and not unit.core and self.path.endswith(".py"):
            is_field = unit.owners and (unit.owners[-1].marks or part(unit.owners[-1].core, "superclasses"))
            return "behaviour" if is_field or (old and old.core) else "types"
        return "behaviour"

    @cached_property
    def _mentioned_by_unchanged(self) -> set[str]:
        before = {unit.own_text for unit in self.old.units}
        kept = [unit for unit in self.new.units if unit.kind not in ("import", "type") and unit.own_text in before]
        return {word for unit in kept for word in unit.mentioned}

    def _absolute(self, origin: str) -> str:
        """Python's relative imports, spelled from the top package."""
        dots = len(origin) - len(origin.lstrip(".")) if self.path.endswith(".py") else 0
        folders = self.path.rpartition("src/")[2].split("/")[:-dots] if dots else []
        return ".".join([*folders, origin[dots:]])

    def _import_matters(self, unit: Unit) -> bool:
        """It runs a module, exports a name, or changes what a name means to code that stayed as it was."""
        for name, origin in unit.language.imported(unit.node).items():
            before, after = (self._absolute(side.imports.get(name, "")) for side in (self.old, self.new))
            if before == after or re.match(r"(typing|typing_extensions|collections\.abc|__future__)\b", origin):
                continue
            if name.startswith("*") or self.path.endswith("__init__.py"):
                return True
            if before and after and name in self._mentioned_by_unchanged:
                return True
            defined = name in self.old.by_name or name in self.new.by_name
            if after and not defined and self.path.endswith(".py") and name in self._mentioned_by_unchanged:
                return True
        return False

    @cached_property
    def behaviour(self) -> list[UnitChange]:
        if self.role != "code" or file_nature(self.path) != "behaviour":
            return []
        return [each for each in self.units if each.nature == "behaviour" and not each.unit.only_for_tests]

    @cached_property
    def entries(self) -> list[tuple[Entry | None, Entry | None]]:
        """The keys of a manifest that differ."""
        sides: dict[str, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
        for index, side in enumerate((self.old, self.new) if self.is_manifest else ()):
            for entry in manifests.entries(self.path, side.data, self.reached):
                sides[entry.key][index].append(entry)
        found: list[tuple[Entry | None, Entry | None]] = []
        for olds, news in sides.values():
            same = {entry.text for entry in olds} & {entry.text for entry in news}
            gone, come = ([entry for entry in side if entry.text not in same] for side in (olds, news))
            found += zip_longest(gone, come)
        return found

    @cached_property
    def regions(self) -> list[Region]:
        if self.is_manifest and not self.opaque:
            found = list(self._manifest_regions())
        elif self.parsed:
            found = list(self._unit_regions())
        elif is_program(self.path) and self.hunks and self._code_of(self.old) == self._code_of(self.new):
            found = [self._hunk_region(hunk, "comments") for hunk in self.hunks]
        else:
            found = [self._hunk_region(hunk) for hunk in self.hunks]
        return found or [Region(self.path, 1, 1, self.role, self._nature_without_lines())]

    def _code_of(self, source: Source) -> list[str]:
        """The lines of a program that we cannot parse, less its comments and embedded manuals."""
        blocks = r"(?ms)^=[a-z]\w*\b.*?(^=(cut|end)\b[^\n]*|\Z)|^__END__$.*|^[ \t]*(/\*.*?\*/|--\[\[.*?\]\])"
        reads_own_data = source.mentions(r"\bDATA\b")
        rows = (source.text if reads_own_data else re.sub(blocks, "", source.text)).splitlines()
        return [row.rstrip() for row in rows if not self.is_comment(row)]

    def _nature_without_lines(self) -> Nature:
        if self.opaque or (self.old.exists != self.new.exists and not self.is_manifest):
            return "data" if (nature := file_nature(self.path)) == "behaviour" else nature
        return "configuration" if self.is_manifest or self.old.data == self.new.data else "comments"

    def _manifest_regions(self) -> Iterator[Region]:
        for old, new in self.entries:
            if entry := new or old:
                span = (entry.span.start + 1, entry.span.stop)
                yield Region(self.path, *span, "harness" if entry.harness else "code", entry.nature)

    def _hunk_region(self, hunk: Hunk, nature: Nature | None = None) -> Region:
        sides = ([self.old.lines[line - 1] for line in hunk.old], [self.new.lines[line - 1] for line in hunk.new])
        before, after = ([row.rstrip() for row in side if not self.is_comment(row)] for side in sides)
        if self.role == "docs" or (before == after and file_nature(self.path) != "data"):
            nature = "comments"
        span = hunk.new or (range(hunk.new.start, hunk.new.start + 1) if self.new.exists else hunk.old)
        return Region(self.path, span[0], span[-1], self.role, nature or file_nature(self.path))

    def _unit_regions(self) -> Iterator[Region]:
        whole = file_nature(self.path)
        covered: set[int] = set()
        for change in self.units:
            unit = change.unit
            nature = whole if change.nature == "behaviour" else change.nature
            lines = self.lines_of(unit) if change.new else [unit.line]
            covered.update(lines)
            symbol = unit.name or next((owner.name for owner in reversed(unit.owners) if owner.name), "")
            for first, last in _runs(lines):
                is_new = bool(symbol) and symbol not in self.old.by_name and not change.old
                yield Region(self.path, first, last, self.role_of(unit), nature, symbol, is_new)
        for hunk in self.hunks:
            rows = [self.new.lines[line - 1] for line in hunk.new] + [self.old.lines[line - 1] for line in hunk.old]
            if any(row.startswith("//go:") and _DIRECTIVE.match(row) for row in rows):
                yield self._hunk_region(hunk, "configuration")
            elif not covered.intersection(hunk.new) and (hunk.new or not self.units):
                yield self._hunk_region(hunk, "comments")


def _only_sets_version(unit: Unit) -> bool:
    """A `try` that looks the version up, or part of one."""
    top = (*unit.owners, unit)[0]
    is_lookup = top.node.type == "try_statement" and "__version__" in top.text
    assigned = re.findall(r"(?m)^[ \t]*(?:(\w+) *=|def |class )", top.text) if is_lookup else [""]
    return all(map(_VERSION.fullmatch, assigned))


def _unmatched(olds: list[Unit], news: list[Unit], by: str) -> tuple[list[tuple[Unit, Unit]], list[Unit], list[Unit]]:
    """The units that pair up by an attribute, then those left on each side."""
    if not olds or not news:
        return [], olds, news
    waiting = defaultdict(list)
    for old in reversed(olds):
        waiting[getattr(old, by)].append(old)
    pairs = [(same.pop(), new) for new in news if (same := waiting.get(getattr(new, by)))]
    paired = {unit for pair in pairs for unit in pair}
    return pairs, [old for old in olds if old not in paired], [new for new in news if new not in paired]


def _runs(lines: list[int]) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    for line in lines:
        if found and found[-1][1] == line - 1:
            found[-1] = (found[-1][0], line)
        else:
            found.append((line, line))
    return found
