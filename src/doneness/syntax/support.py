"""Changes to what tests lean on: fixtures, helpers, snapshots, scripts and the runner's settings."""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename, splitext
from typing import Literal

from msgspec.structs import replace

from doneness.model.reading import SupportEdit
from doneness.syntax import tree
from doneness.syntax.cases import mocked_names
from doneness.syntax.changes import Changed, UnitChange
from doneness.syntax.comparison import asserted_calls, compare
from doneness.syntax.expectations import only_gained
from doneness.syntax.lines import differing, is_subsequence
from doneness.syntax.matching import Matching
from doneness.syntax.roles import CI_FILE, EXPECTED_FILE, is_program
from doneness.syntax.scene import Scene
from doneness.syntax.source import Source, Unit
from doneness.syntax.tree import brief, children, find, words

Kind = Literal["added", "changed", "gained", "expectation", "weakened", "mocked"]
_CHECK_LINE = re.compile(
    r"(?i)^\s*+(?!def |func|\w+\s*\(\)\s*\{)(.*\b(assert|expect|should|require)\w*\b"
    r"|(check|verify|test|t_|is|ok|must)\w*[ (]"
    r"|@test\b|(diff|cmp|grep -q)\b|.*\|\s*(diff|cmp|grep)\b|\[ .* \]|.*\|\| (fail|exit|die))"
)
# A third argument names the check, and a table of cases has no need of it.
_LABEL = re.compile(r"""(,[^,]+),\s*(["'])[A-Za-z ]+\2\s*\)\s*;?\s*$""")
_MOST_FILES = 20


def _runs_unasked(unit: Unit) -> bool:
    return not unit.name or unit.titled or bool(re.search(unit.language.automatic, f"{unit.mark_text} {unit.name}"))


def _callers(source: Source, helper: Unit) -> tuple[str, ...] | None:
    """None unless only calls by name can run it."""
    if helper.kind != "function" or _runs_unasked(helper) or helper.marks:
        return None
    if helper.owners and not helper.owners[-1].titled:
        return None  # A method may be inherited, or called by the language itself.
    names, known = {helper.name}, 0
    in_scope = [unit for unit in source.units if unit.suite.startswith(helper.suite)]
    while known < len(names):
        known = len(names)
        users = [unit for unit in in_scope if not unit.is_test and names & unit.mentioned]
        if any(unit.kind != "function" or _runs_unasked(unit) for unit in users):
            return None
        names |= {unit.name for unit in users}
    return tuple(unit.name for unit in in_scope if unit.is_test and names & unit.mentioned)


class Support:
    def __init__(self, scene: Scene, matching: Matching) -> None:
        self._scene, self._matching = scene, matching
        self._taken: dict[str, set[str]] = {}

    def edits(self) -> Iterator[SupportEdit]:
        for edit in self._edits():
            # One more item in a runner's settings may be a plugin or a double, so it is no harmless gain.
            in_harness = self._scene.files[edit.path].role == "harness"
            yield replace(edit, kind="changed") if in_harness and edit.kind == "gained" else edit

    def _edits(self) -> Iterator[SupportEdit]:
        for file in self._scene.files.values():
            if CI_FILE.search(file.path) and file.path not in self._scene.roles.reach.scripts:
                continue  # No run here reads it.
            if file.is_manifest:
                yield from self._of_manifest(file)
            elif self._has_units(file):
                yield from filter(None, (self._of_unit(file, change) for change in file.units))
            elif file.role in ("test", "harness") and any(region.nature != "comments" for region in file.regions):
                yield from self._of_lines(file)

    def _has_units(self, file: Changed) -> bool:
        language = file.new.language or file.old.language
        return file.parsed and bool(language and language.imports) and not EXPECTED_FILE.search(file.path)

    def _of_manifest(self, file: Changed) -> Iterator[SupportEdit]:
        for old, new in file.entries:
            if (entry := new or old) and entry.harness:
                before, after = differing(old.text if old else "", new.text if new else "")
                dropped = self._dropped(before.splitlines(), after.splitlines()) if entry.nature == "behaviour" else []
                yield SupportEdit(
                    file.path, entry.span.start + 1, "weakened" if dropped else "changed", True, before, after
                )

    @cached_property
    def _added_lines(self) -> set[str]:
        return {"".join(row.split()) for file in self._scene.files.values() for _, row in file.added_text}

    @cached_property
    def _added_words(self) -> set[str]:
        files = [file for file in self._scene.files.values() if file.role in ("test", "harness")]
        return {word for file in files for _, row in file.added_text for word in re.findall(r"\w+", row)}

    def _dropped(self, removed: list[str], added: list[str]) -> list[str]:
        """Check lines that went, without as many new ones, and whose words turn up nowhere else."""
        lost = [row for row in removed if _CHECK_LINE.match(row) and "".join(row.split()) not in self._added_lines]
        if len(lost) <= sum(bool(_CHECK_LINE.match(row)) for row in added):
            return []
        return [row for row in lost if not set(re.findall(r"\w+", _LABEL.sub(r"\1", row))[1:]) <= self._added_words]

    @cached_property
    def _contents(self) -> set[bytes]:
        return {file.new.data for file in self._scene.files.values() if not file.old.exists}

    def _of_lines(self, file: Changed) -> Iterator[SupportEdit]:
        is_script = (
            is_program(file.path) or file.path in self._scene.roles.reach.scripts
        ) and not EXPECTED_FILE.search(file.path)
        removed, added = file.removed_text, [row for _, row in file.added_text]
        if is_script:
            removed, added = ([row for row in side if not file.is_comment(row)] for side in (removed, added))
        kind: Kind = "changed"
        if file.role == "harness" and not is_script:
            pass
        elif not file.old.exists:
            kind = "added"
        elif not file.new.exists and not file.opaque and file.old.data in self._contents:
            pass
        elif not is_script:
            kind = "gained" if not file.opaque and is_subsequence(file.old.lines, file.new.lines) else "expectation"
        elif dropped := self._dropped(removed, added):
            kind, removed = "weakened", dropped
        elif any(_CHECK_LINE.match(row) and "".join(row.split()) not in self._added_lines for row in removed):
            kind = "expectation"
        elif not removed and all(map(_CHECK_LINE.match, added)):
            kind = "gained"
        yield SupportEdit(file.path, file.regions[0].line, kind, True, brief(removed), brief(added))

    def _of_unit(self, file: Changed, change: UnitChange) -> SupportEdit | None:
        unit = change.unit
        if file.role_of(unit) not in ("test", "harness") or unit.is_test or unit.titled or unit.kind == "type":
            return None
        holds_tests = bool(file.new.tests or file.old.tests)
        kind = self._import_kind(file, change) if unit.kind == "import" else self._kind(file, change, holds_tests)
        if not kind:
            return None
        runs_at_import = unit.kind == "statement" and file.path.endswith(".py")
        # A new helper runs only where a changed file imports it.
        new_helper = not file.old.exists and file.role == "test" and not holds_tests and "__init__" not in file.path
        shared = file.path.endswith(".go") or (not new_helper and (not holds_tests or runs_at_import))
        shared = shared or (holds_tests and change.old is not None and self._is_imported(file, unit))
        texts = differing(*(side.own_text if side else "" for side in (change.old, change.new)))
        callers = _callers(file.old, unit) if holds_tests and not shared else None
        return SupportEdit(file.path, unit.line, kind, shared, *texts, callers)

    def _is_imported(self, file: Changed, unit: Unit) -> bool:
        """One test file may take a helper or a base class from another."""
        return (*unit.owners, unit)[0].name in self._taken_from(file.path)

    def _taken_from(self, path: str) -> set[str]:
        if path not in self._taken:
            others = [each for each in self._scene.test_paths if each != path]
            word = basename(path).partition(".")[0]
            sources = map(self._scene.source, self._scene.mentioning([word], others)[:_MOST_FILES])
            stem = splitext(basename(path))[0]
            importers = (each for each in sources if any(stem in origin for origin in each.imports.values()))
            self._taken[path] = {name for each in importers for name in re.findall(r"\w+", each.text)}
        return self._taken[path]

    def _import_kind(self, file: Changed, change: UnitChange) -> Kind | None:
        if not change.new or change.nature == "comments":
            return None
        bound = change.new.language.imported(change.new.node)
        rebound = any(
            file.old.imports.get(name, origin) != origin or name in file.old.by_name for name, origin in bound.items()
        )
        runs = any(name.startswith("*") and name not in file.old.imports for name in bound)
        return "changed" if rebound or (runs and file.old.exists) else None

    def _kind(self, file: Changed, change: UnitChange, holds_tests: bool) -> Kind | None:
        old, new = change.old, change.new
        if change.nature in ("comments", "types"):
            return None
        if not new:
            return "changed" if file.new.exists or not holds_tests else None
        automatic = new.kind in ("statement", "container") or re.search(
            new.language.automatic, f"{new.mark_text} {new.name}"
        )
        if self._mocks_subject(file, old, new, bool(automatic or old), holds_tests):
            return "mocked"
        if old:
            return self._changed_kind(old, new)
        if automatic:
            is_main = holds_tests and re.match(r"if __name__|mod \w+;", new.text)
            local_setup = (
                not file.old.exists and holds_tests and (new.owners or re.match(r"(before|after)\w*\(", new.text))
            )
            return None if is_main or local_setup else "changed"
        if holds_tests and not file.old.exists:
            return None
        return "changed" if self._overrides(file, new, holds_tests) else "added"

    def _changed_kind(self, old: Unit, new: Unit) -> Kind:
        if new.kind == "function":
            kind, _ = compare(
                self._matching.olds.of(old), self._matching.news.of(new), self._matching.written[:_MOST_FILES]
            )
            had_checks = self._matching.olds.of(old).own_checks
            return "weakened" if had_checks and kind in ("weakened", "emptied") else "changed"
        if only_gained([old.node], [new.node]):
            return "gained"
        if new.kind == "statement" and self._dropped(*(side.splitlines() for side in differing(old.text, new.text))):
            return "weakened"
        tables = [find(unit.node, tree.COLLECTIONS, tree.COLLECTIONS | tree.BLOCKS)[:1] for unit in (old, new)]
        if all(tables) and len(children(tables[1][0])) < len(children(tables[0][0])):
            lost = words(tables[0]).telling - words(tables[1]).telling
            is_table = all(row.type in tree.COLLECTIONS | tree.WRAPPERS for row in children(tables[0][0]))
            if is_table and not all(set(re.findall(r"\w+", value)) <= self._added_words for value in lost):
                return "weakened"
        return "expectation" if new.kind == "binding" else "changed"

    def _old_tests(self, file: Changed, names: set[str], holds_tests: bool) -> list[Source]:
        if holds_tests and file.old.exists:
            return [file.old]
        paths = self._scene.mentioning(names, self._scene.test_paths)[:_MOST_FILES]
        return [self._scene.source(path, base=True) for path in paths]

    def _overrides(self, file: Changed, new: Unit, holds_tests: bool) -> bool:
        """Tests that were there before already use this name."""
        if not re.fullmatch(r"\w+", new.name):
            return False
        return any(source.mentions(rf"\b{new.name}\b") for source in self._old_tests(file, {new.name}, holds_tests))

    def _mocks_subject(self, file: Changed, old: Unit | None, new: Unit, applies: bool, holds_tests: bool) -> bool:
        names = mocked_names(new) - (mocked_names(old) if old else set()) if applies else set()
        shadows = new.name in file.old.imports and new.name in file.new.imports and not old and not new.owners
        if shadows or (new.name in file.old.imports and new.kind == "function" and not old and not new.owners):
            names.add(new.name)
        if (
            holds_tests
            and not file.old.exists
            and (new.kind != "statement" or new.owners or not file.path.endswith(".py"))
        ):
            return False
        for source in self._old_tests(file, names, holds_tests) if names else ():
            tests = [
                unit
                for unit in source.tests
                if names & unit.mentioned and (not holds_tests or unit.suite.startswith(new.suite))
            ]
            called = {
                name
                for unit in tests
                for name in asserted_calls(self._matching.olds.of(unit)) - self._matching.olds.of(unit).mocks
            }
            if any(self._scene.defines(name) for name in sorted(names & called)):
                return True
        return False
