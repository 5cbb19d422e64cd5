"""Variants of the delivered code that a good test would notice."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from tree_sitter import Node

from doneness.model.reading import Variant
from doneness.syntax import mutations, tree
from doneness.syntax.cases import Case
from doneness.syntax.changes import Changed
from doneness.syntax.languages.base import Language
from doneness.syntax.lines import Edit, apply, insert, replace, wrap
from doneness.syntax.mutations import Mutation
from doneness.syntax.roles import file_nature
from doneness.syntax.scene import Scene
from doneness.syntax.source import Unit

TRIPWIRE = "doneness-tripwire"
MOST_MUTANTS = 400
_MOST_WRECKED = 300
_RUBBLE = b") doneness wrecked this file ( }\n"
_MUTANT_ORDER = ("operator", "condition", "statement", "literal", "text")


def variant(description: str, edits: Iterable[tuple[Changed, list[Edit]]], line: int = 0) -> Variant | None:
    overlay: dict[str, bytes | None] = {}
    for file, each in edits:
        if each:
            needed = file.new.language.support(file.new, each) if file.new.language else []
            opening = [edit for edit in needed if edit.start < len(file.new.data)]
            overlay[file.path] = apply(
                file.new.data, [*opening, *each, *(edit for edit in needed if edit not in opening)]
            )
    return Variant(description, overlay, next(iter(overlay)) if line else "", line) if overlay else None


@dataclass
class Targets:
    """What changed in one file."""

    file: Changed
    names: set[str]
    """Of the changed functions and constants of all files."""

    @cached_property
    def _split(self) -> tuple[dict[Node, set[int]], dict[Unit, set[int]]]:
        functions: dict[Node, set[int]] = {}
        loose: dict[Unit, set[int]] = {}
        for unit in (change.new for change in self.file.behaviour if change.new and change.new.kind != "import"):
            for line in self.file.lines_of(unit):
                function = self.file.function_at(line)
                if not function or not tree.holds(unit.node, function):
                    function = unit.core if unit.kind == "function" else None
                if function:
                    functions.setdefault(function, set()).add(line)
                else:
                    loose.setdefault(unit, set()).add(line)
        return functions, loose

    @property
    def functions(self) -> dict[Node, set[int]]:
        return self._split[0]

    @property
    def loose(self) -> dict[Unit, set[int]]:
        return self._split[1]

    @cached_property
    def _mutations(self) -> dict[Node, list[Mutation]]:
        tops = {
            **self.functions,
            **{unit.node: lines for unit, lines in self.loose.items() if not unit.bodies or not unit.name},
        }
        return {top: mutations.in_node(self.file, top, lines) for top, lines in tops.items()}

    @cached_property
    def _unparsed_lines(self) -> list[int]:
        regions = [region for region in self.file.regions if region.role == "code" and region.nature == "behaviour"]
        last = len(self.file.new.lines)
        lines = [line for region in regions for line in range(region.line, min(region.end_line, last) + 1)]
        return [] if self.file.parsed else lines

    def small(self) -> list[Mutation]:
        found = [each for listed in self._mutations.values() for each in listed]
        return found + mutations.in_lines(self.file, self._unparsed_lines)

    def _picked(self, top: Node, *preferences: tuple[str, ...]) -> list[Edit]:
        """The mutations of the first group of kinds that has any."""
        for kinds in preferences:
            if found := [edit for each in self._mutations.get(top, ()) if each.kind in kinds for edit in each.edits]:
                return found
        return []

    def _plain_constants(self) -> list[Edit]:
        """Those that can change without keeping the module from loading."""
        loading = [unit for unit in self.file.new.units if unit.kind in ("binding", "statement", "container")]
        mentions = Counter(word for unit in loading for word in unit.mentioned) if self.loose else Counter()
        edits = []
        for unit in self.loose:
            plain = unit.kind == "binding" and unit.core and not tree.find(unit.core, tree.CALLS)
            if plain and unit.core and not unit.name.startswith("__") and mentions[unit.name] < 2:
                edits += self._picked(unit.node, ("literal", "text")) or unit.language.wrong_value(unit.core)
        return edits

    def _outside_functions(self) -> list[Edit]:
        edits = [edit for each in mutations.in_lines(self.file, self._unparsed_lines) for edit in each.edits]
        for unit in self.loose:
            if unit.kind == "binding" and unit.core:
                whole = unit.language.wrong_value(unit.core)
                edits += whole or self._picked(unit.node, ("literal", "text"), ("operator",))
            else:
                parts = self._picked(unit.node, ("statement",), ("condition",), ("operator",), ("literal", "text"))
                edits += parts or (unit.language.drop(unit.node) if unit.node.type in ("command", "pipeline") else [])
        return edits

    def _recipes_dropped(self) -> list[Edit]:
        rows = self.file.new.lines if self.file.is_manifest else []
        starts = [
            line for line in self._unparsed_lines if rows and rows[line - 1][:1] == "\t" and rows[line - 2][-1:] != "\\"
        ]
        return [edit for line in starts for edit in insert(self.file.new.line_span(line)[0] + 1, ": ")]

    def wrong(self) -> list[Edit]:
        edits = self._recipes_dropped() or self._plain_constants()
        language = self.file.new.language
        for function in self.functions if language else ():
            assert language
            # Passing on an answer that is already wrong could put it right again.
            own = language.function_name(function)
            results = [each for each in language.returned(function) if _called(each) not in self.names - {own}]
            altered = language.wrong(function, results, self.file.new)
            if not altered and (results or not language.returned(function)):
                altered = self._crude(function) or self._inverted(function)
            edits += altered
        return edits

    def _inverted(self, function: Node) -> list[Edit]:
        """For want of a way to alter its result or its changed lines, all its conditions."""
        lines = set(range(self.file.new.line(function.start_byte), self.file.new.line(function.end_byte) + 1))
        found = mutations.in_node(self.file, function, lines)
        return [edit for each in found if each.kind == "condition" for edit in each.edits]

    def wrong_around(self) -> list[Edit]:
        """A declaration cannot be made wrong itself, but the functions that belong to it or use it can."""
        declared = [change.unit for change in self.file.behaviour if change.unit.kind != "import"]
        names = {name for unit in declared for name in (unit.name, *unit.suite.split()[-1:]) if name}
        return [
            edit
            for unit in self.file.new.units
            if unit.kind == "function" and unit.core and not unit.only_for_tests
            if names & {*unit.mentioned, *unit.suite.split()}
            for edit in unit.language.wrong(unit.core, unit.language.returned(unit.core), self.file.new)
        ]

    def _crude(self, function: Node) -> list[Edit]:
        return self._picked(function, ("condition",), ("operator",), ("statement",), ("literal", "text"))

    def crude(self) -> list[Edit]:
        return self._outside_functions() + [edit for each in self.functions for edit in self._crude(each)]

    def blank(self) -> list[Edit]:
        language = self.file.new.language
        return [edit for function in self.functions if language for edit in language.blank(function)]

    def trip(self) -> list[Edit]:
        language = self.file.new.language
        return [edit for function in self.functions if language for edit in language.trip(function, TRIPWIRE)]


def _called(result: Node) -> str:
    """The function that an expression calls, if it is plainly one of the project's own."""
    name = tree.callee(result) if result.type in tree.CALLS else ""
    return name.removeprefix("self.").removeprefix("this.")


def alarm(scene: Scene, cases: Sequence[Case]) -> Variant | None:
    """Each assertion of these tests fails if it is reached. None unless all of them could be passed by."""
    edits: dict[str, list[Edit]] = defaultdict(list)
    for case in (case for case in cases if case.asserts):
        checks = [check for check in case.own_checks if check.live]
        failing = [_failing(check.node, case.unit.language) for check in checks if _is_nested(check.node, case)]
        if not checks or len(failing) < len([check for check in case.checks if check.live]) or not all(failing):
            return None
        edits[case.unit.source.path] += [edit for each in failing for edit in each]
    return variant("the new assertions fail", ((scene.files[path], each) for path, each in edits.items()))


def _is_nested(check: Node, case: Case) -> bool:
    """In a loop, a branch or a callback. A loop over a table in plain sight does run."""
    around = tree.ancestors(check, case.body)
    may_skip = tree.IFS | tree.HANDLERS | case.unit.language.functions
    return any(each.type in may_skip or (re.match("for|while", each.type) and not case.rows) for each in around)


def _failing(check: Node, language: Language) -> list[Edit]:
    if check.type in tree.IFS and (test := tree.condition(check)):
        return wrap(test, f"({language.true} {language.either} (", "))")
    return replace(check, language.alarm) if language.alarm else []


def wreck(scene: Scene) -> Variant | None:
    changed = [file.path for file in scene.code if file.new.exists and not file.is_manifest and not file.opaque]
    paths = (path for path in dict.fromkeys([*changed, *scene.code_paths]) if scene.roles.of(path) == "code")
    programs = islice((path for path in paths if file_nature(path) == "behaviour"), _MOST_WRECKED)
    # PHP prints whatever stands outside its tags.
    overlay: dict[str, bytes | None] = {path: b"<?php " * path.endswith(".php") + _RUBBLE for path in programs}
    return Variant("the product's programs cannot run", overlay) if overlay else None


class Saboteur:
    def __init__(self, scene: Scene) -> None:
        names = {
            each.new.name for file in scene.code for each in file.behaviour if each.new and each.new.kind == "function"
        }
        self._targets = [Targets(file, names) for file in scene.code if file.new.exists and not file.opaque]

    def _everywhere(self, description: str, edits: Callable[[Targets], list[Edit]]) -> Variant | None:
        return variant(description, ((targets.file, edits(targets)) for targets in self._targets))

    def wholesale(self) -> list[Variant]:
        found: list[Variant] = []
        for description, edits in (
            ("the changed code gives wrong answers", Targets.wrong),
            ("the changed conditions and operators are inverted, or the changed statements left out", Targets.crude),
            ("the changed functions do nothing", Targets.blank),
        ):
            if (made := self._everywhere(description, edits)) and all(made.overlay != each.overlay for each in found):
                found.append(made)
        if not found and (
            made := self._everywhere("the code around the change gives wrong answers", Targets.wrong_around)
        ):
            found.append(made)
        return found

    def tripwire(self) -> Variant | None:
        return self._everywhere("the changed functions raise on entry", Targets.trip)

    def only_functions(self) -> bool:
        return all(
            each.file.parsed and all(unit.text.startswith("export {") for unit in each.loose) for each in self._targets
        )

    def mutants(self) -> list[Variant]:
        """Each changed line's most telling mutation comes before any line's second."""
        listed = [(targets.file, each) for targets in self._targets for each in targets.small()]
        listed.sort(key=lambda pair: _MUTANT_ORDER.index(pair[1].kind))
        seen: Counter[tuple[str, int]] = Counter()
        ranked: dict[tuple[object, ...], tuple[int, Changed, Mutation]] = {}
        for file, mutation in listed:
            seen[file.path, mutation.line] += 1
            ranked.setdefault((file.path, *mutation.edits), (seen[file.path, mutation.line], file, mutation))
        chosen = sorted(ranked.values(), key=lambda entry: entry[0])[:MOST_MUTANTS]
        made = (variant(each.description, [(file, each.edits)], each.line) for _, file, each in chosen)
        return list(filter(None, made))
