"""What every rule looks at."""

from collections.abc import Collection, Iterator
from functools import cached_property

from tree_sitter import Node

from doneness.model.reading import Suspicion
from doneness.syntax import related, tree
from doneness.syntax.cases import Case
from doneness.syntax.changes import Changed, UnitChange
from doneness.syntax.lines import Edit
from doneness.syntax.matching import Matching
from doneness.syntax.sabotage import variant
from doneness.syntax.scene import Scene
from doneness.syntax.source import Unit
from doneness.syntax.tree import brief, text, walk

_MOST_TEST_FILES = 12
_MOST_LINES = 2000
_LONGEST_LINE = 1000


def squeezed(spelling: str) -> str:
    return "".join(spelling.replace("'", '"').split())


def suspect(
    rule: str, file: Changed, place: Node | int, message: str, off: list[Edit] | None = None, also: str = ""
) -> Suspicion:
    """`place` is a node or a line, and `off` switches the suspect code off."""
    line = place if isinstance(place, int) else file.new.line(place.start_byte)
    quoted = "".join(file.new.lines[line - 1 : line]) if isinstance(place, int) else text(place)
    without = variant("the suspect code is switched off", [(file, off or [])], line)
    return Suspicion(rule, file.path, line, message, "\n".join(filter(None, [brief(quoted), also])), without)


def is_constant(node: Node) -> bool:
    """Made of literals, perhaps in a collection or handed to a constructor."""
    for inner in walk(node, tree.STRINGS):
        if inner.type in tree.STRINGS and not tree.is_literal(inner):
            return False
        if inner.type != "identifier" or text(inner)[:1].isupper() or not (parent := inner.parent):
            continue
        is_label = inner in (tree.part(parent, "function", "macro", "name", "attribute"), tree.part(parent, "key"))
        is_module = parent.type in tree.MEMBERS and text(inner) in ("errors", "fmt", "time", "datetime", "decimal")
        is_field = parent.type == "literal_element" and parent == tree.part(parent.parent, "key")
        if not (is_label or is_module or is_field):
            return False
    return not tree.find(node, {"this", "self"})


class Context:
    def __init__(self, scene: Scene, matching: Matching) -> None:
        self.scene, self._matching = scene, matching
        self._tests: dict[frozenset[str], list[Case]] = {}

    def changes(self, *roles: str) -> Iterator[tuple[Changed, UnitChange, Unit]]:
        """The units of these roles that are new or behave differently."""
        for file in self.scene.files.values():
            for change in file.behaviour if roles == ("code",) else file.units:
                if change.new and change.nature == "behaviour" and file.role_of(change.new) in roles:
                    yield file, UnitChange(self._earlier(change), change.new, change.nature), change.new

    def new_nodes(self, file: Changed, unit: Unit, types: Collection[str]) -> list[Node]:
        """Those that start on a changed line, and were not just moved or indented."""
        added = set(file.added_between(unit.line, unit.end_line))
        return [
            node
            for top in unit.nodes
            for node in tree.find(top, types, {body.type for body in unit.bodies})
            if (line := file.new.line(node.start_byte)) in added and not self.moved(file.new.lines[line - 1])
        ]

    def unparsed_lines(self) -> Iterator[tuple[Changed, int, str]]:
        """The new lines of code in shell scripts, and in languages whose syntax we do not know."""
        for file in self.scene.code:
            if not file.is_manifest and not (file.parsed and file.new.language and file.new.language.imports):
                for line, row in file.added_text[:_MOST_LINES]:
                    if not file.is_comment(row) and not self.moved(row):
                        yield file, line, row[:_LONGEST_LINE]

    @cached_property
    def _removed(self) -> set[str]:
        return {squeezed(row) for file in self.scene.files.values() if file.role != "docs" for row in file.removed_text}

    def moved(self, row: str) -> bool:
        return len(squeezed(row)) > 8 and squeezed(row) in self._removed

    @cached_property
    def edits_tests(self) -> bool:
        return any(region.role == "test" for file in self.scene.files.values() for region in file.regions)

    @cached_property
    def _test_files(self) -> list[str]:
        return list(dict.fromkeys(related.changed_tests(self.scene) + related.nearby_tests(self.scene)))

    @cached_property
    def old_test_texts(self) -> list[str]:
        """The tests near the change, as the base had them."""
        sources = [self.scene.source(path, base=True) for path in self._test_files[:_MOST_TEST_FILES]]
        return [
            "\n".join(unit.text for unit in source.tests) if self.scene.roles.of(source.path) == "code" else source.text
            for source in sources
        ]

    def tests_using(self, values: Collection[str]) -> list[Case]:
        """The tests near the change that may hold any of these literals."""
        wanted = frozenset(value.removeprefix('"').partition("\\")[0] for value in values)
        if wanted not in self._tests:
            found = []
            for source in map(self.scene.source, self._test_files[:_MOST_TEST_FILES]):
                loose = any(_holds(unit, wanted) for unit in source.units if not unit.is_test)
                tests = [unit for unit in source.tests if loose or _holds(unit, wanted)]
                found += [self._matching.news.of(unit) for unit in tests[:300]]
            self._tests[wanted] = found
        return self._tests[wanted]

    @cached_property
    def _departed(self) -> dict[str, Unit]:
        files = self.scene.files.values()
        return {change.old.name: change.old for file in files for change in file.units if change.old and not change.new}

    def _earlier(self, change: UnitChange) -> Unit | None:
        """What a unit was, even if in another file or class."""
        return change.old or self._departed.get(change.unit.name or "?")

    def existed(self, case: Case, values: Collection[str]) -> bool:
        """The test's file had these literals before the change."""
        before = self.scene.source(case.unit.source.path, base=True)
        return all(value.removeprefix('"') in before.text for value in values)


def _holds(unit: Unit, spellings: Collection[str]) -> bool:
    return any(each in unit.own_text or each in unit.own_text.replace("_", "") for each in spellings)
