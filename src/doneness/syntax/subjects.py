"""What a change did to the code that a test exercises."""

import re
from functools import cached_property
from posixpath import basename, dirname
from typing import Literal

from doneness.syntax.cases import Case
from doneness.syntax.scene import Scene, family, module_name
from doneness.syntax.source import Source
from doneness.syntax.tree import words

Subject = Literal["unchanged", "changed", "removed"]
_HOPS = 3


class Subjects:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._files: dict[str, tuple[set[str], bool]] = {}

    @cached_property
    def _removed(self) -> set[str]:
        files = [file for file in self._scene.files.values() if file.role in ("code", "generated", "docs")]
        before = {name for file in files for name in file.old.by_name} if self._scene.code else set()
        after = {name for file in files for name in file.new.by_name} if before else set()
        tests = {unit.name for file in files for unit in file.old.units if unit.only_for_tests} if before else set()
        return before - after - tests

    @cached_property
    def _gone_modules(self) -> set[str]:
        return {module_name(file.path) for file in self._scene.code if not file.new.exists}

    @cached_property
    def _affected(self) -> set[str]:
        """The changed symbols, and what calls them."""
        names = set(self._scene.symbols)
        sources = [file.new for file in self._scene.code] + self._scene.code_mentioning(names)
        units = [unit for source in sources for unit in source.units if unit.name and not unit.only_for_tests]
        for _ in range(_HOPS):
            callers = [unit for unit in units if unit.kind != "container" and not names.isdisjoint(unit.mentioned)]
            names |= {
                unit.suite if unit.name in ("__init__", "__call__", "constructor") else unit.name for unit in callers
            }
        return names

    @cached_property
    def _lost_values(self) -> set[str]:
        found: set[str] = set()
        for change in (change for file in self._scene.code for change in file.behaviour if change.old):
            before, after = (words(side.nodes if side else ()).telling for side in (change.old, change.new))
            found |= {value for value in before - after if value[0] == '"' and len(value) > 3}
        return found

    @cached_property
    def _unread(self) -> tuple[list[str], set[str], bool]:
        """The changes that have no symbols: programs run as a whole, names of files, and whether any is not parsed."""
        whole, names, unparsed = [], set(), False
        for file in self._scene.files.values():
            natures = {region.nature for region in file.regions if region.role in ("code", "generated")}
            if "behaviour" in natures and not file.parsed:
                unparsed = True
            elif "behaviour" in natures and any(not c.unit.name and c.unit.kind != "import" for c in file.behaviour):
                whole.append(file.path)
            if natures & {"behaviour", "data"}:
                names.add(basename(file.path))
        return whole, names, unparsed

    def _reaches_unread(self, source: Source) -> bool:
        """It may use a changed file that has no symbols: data, a template, or a program run as a whole."""
        whole, names, unparsed = self._unread
        return unparsed or any(_imports(source, path) for path in whole) or any(name in source.text for name in names)

    def _of_file(self, source: Source) -> tuple[set[str], bool]:
        """The names that it defines for its tests, and whether the change may reach every one of them."""
        if source.path not in self._files:
            for_tests = self._scene.roles.of(source.path) != "code"
            own = {unit.name for unit in source.units if for_tests or unit.only_for_tests}
            hooks = (unit.mentioned for unit in source.units if not unit.is_test and unit.kind == "statement")
            reached = any(not self._affected.isdisjoint(names) for names in hooks) or self._reaches_unread(source)
            self._files[source.path] = own, reached
        return self._files[source.path]

    def of(self, case: Case) -> Subject:
        source = case.unit.source
        names = case.words.names | {
            word for value in case.words.values for word in re.findall(r"\w+", value) if "." in value
        }
        origins = {word for name in names for word in re.findall(r"\w+", source.imports.get(name, ""))}
        own, reached = self._of_file(source)
        names = (names | origins) - own
        if names & self._removed or origins & self._gone_modules:
            return "removed"
        changed = reached or names & self._affected or case.words.telling & self._lost_values
        return "changed" if changed else "unchanged"


def _imports(source: Source, path: str) -> bool:
    beside = dirname(path) == dirname(source.path) and family(path) == family(source.path)
    return beside or source.mentions(rf"\b{re.escape(module_name(path))}\b")
