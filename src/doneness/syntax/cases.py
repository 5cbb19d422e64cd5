"""What one test does: its checks, inputs, mocks and skips, with those of the helpers that it uses."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from posixpath import basename

from tree_sitter import Node

from doneness.model.reading import TestCase
from doneness.syntax import tree
from doneness.syntax.checks import Check, Strength, checks_in
from doneness.syntax.source import Source, Unit
from doneness.syntax.tree import Words, ancestors, callee, children, find, part, text, words

_MOST_HELPERS = 30
_EXPECTS_ERROR = re.compile(r"should_panic|expected(Exceptions)?\s*=")
_CHECKING = re.compile(r"(?i)(assert|check|expect|verify|snapshot|golden|round_?trip|\bmatch)\w*!?$|RuleTester")
_SETUP = re.compile(r"^(@Before|before(Each|All)?\()|(def|void) (async)?[sS]et[uU]p|autouse")
_COMMENTARY = re.compile(r"(print|println!?|eprintln!|console\.\w+|\w+\.(Log|Error|Fatal)f?|System\.out\.\w+)$")


def mocked_names(unit: Unit) -> set[str]:
    """The names that a unit replaces. A mocked module stands for the names that the file takes from it."""
    found = set()
    for match in re.finditer(unit.language.mock, unit.own_text):
        target = next(filter(None, match.groups()))
        if re.fullmatch(r"\w+", target):
            found.add(target)
            continue
        module = basename(target).partition(".")[0]
        bound = {
            name
            for name, origin in unit.source.imports.items()
            if basename(origin.split()[0]).partition(".")[0] == module
        }
        replaced = set(re.findall(r"\b(\w+)\s*[:(]", unit.own_text[match.end() :]))
        is_partial = re.search(r"\.\.\.|Actual", unit.own_text)
        found |= replaced if is_partial else bound | replaced
    return found


class Case:
    """A test, or any function that a test calls."""

    def __init__(self, unit: Unit, cases: "Cases") -> None:
        self.unit = unit
        self._cases = cases

    @cached_property
    def body(self) -> Node:
        return (part(self.unit.core, "body") if self.unit.kind == "function" else self.unit.core) or self.unit.node

    @cached_property
    def own_checks(self) -> list[Check]:
        declared = [Check(mark, [], "raises") for mark in self.unit.marks if _EXPECTS_ERROR.search(text(mark))]
        return declared + checks_in(self.body, self.unit.language) if self.unit.kind == "function" else []

    @cached_property
    def _data_marks(self) -> list[Node]:
        """Marks and loops that feed it rows."""
        marks = [mark for unit in (self.unit, *self.unit.owners) for mark in unit.marks]
        return [
            mark
            for mark in marks
            if re.search(r"(?i)param|each|\.for\b|case|source|data|example|values", text(mark)[:40])
        ]

    @cached_property
    def own_words(self) -> Words:
        """Without titles, messages and the vocabulary of assertions."""
        noise = {call for call in find(self.body, tree.CALLS) if _COMMENTARY.match(callee(call))}
        noise |= {node for node in children(self.body)[:1] if self.unit.language.is_prose(node)}
        noise |= {label for top in (self.body, *self._data_marks) for label in _labels(top)}
        found = words([self.body, *self._data_marks], noise | {check.node for check in self.own_checks})
        for row in [value for value in found.values if "," in value] if "CsvSource" in self.unit.mark_text else ():
            del found.values[row]
            cells = [cell.strip(" '") for cell in row[1:].split(",")]
            found.values.update(
                cell.lstrip("-") if re.fullmatch(r"-?[\d.]+|true|false", cell) else f'"{cell}' for cell in cells
            )
        for check in self.own_checks:
            found.absorb(check.words)
        for loop in (owner for owner in self.unit.owners if not owner.name):
            found.absorb(words([loop.node], loop.bodies))
        if self.unit.core and self.unit.kind == "function":
            found.names.update(self.unit.language.parameters(self.unit.core))
        return found

    @cached_property
    def helpers(self) -> list["Case"]:
        found = {self.unit: self}
        pending = [self]
        while pending and len(found) < _MOST_HELPERS:
            case = pending.pop(0)
            quoted = {value[1:] for value in case.own_words.values} if "Source(" in case.unit.mark_text else set()
            checkers = {
                name for check in case.own_checks for name in re.findall(r"\w+", check.text.partition("(")[0])[-1:]
            }
            for name in sorted(case.own_words.names | quoted | checkers):
                for helper in self._cases.helpers(case.unit.source, name):
                    if helper.unit not in found:
                        found[helper.unit] = helper
                        pending.append(helper)
        return list(found.values())[1:]

    @cached_property
    def words(self) -> Words:
        found = Words()
        for case in (self, *self.helpers, *self._cases.setups(self.unit)):
            found.absorb(case.own_words)
        return found

    @cached_property
    def checks(self) -> list[Check]:
        return [check for case in (self, *self.helpers) for check in case.own_checks]

    @cached_property
    def live(self) -> dict[tuple[object, ...], Check]:
        """The checks that can fail, by key."""
        return {check.key: check for check in self.checks if check.live}

    @cached_property
    def assigned(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for node in find(self.body, tree.ASSIGNMENTS | dict(self.unit.language.declarations).keys()):
            if given := part(node, "right", "value"):
                found.setdefault(text(part(node, "left", "name", "pattern")), []).append(given)
        return found

    @cached_property
    def asserts(self) -> bool:
        if re.search(r"//\s*(Unordered o|O)utput:", self.unit.text):
            return True
        telling = any(check.live and check.strength > Strength.WEAK for check in self.checks)
        return telling or self._delegates()

    def _delegates(self) -> bool:
        """It hands its work to test code in another file, which we take to do the checking."""
        source = self.unit.source
        if self.unit.titled and self.unit.core and self.unit.core.type not in self.unit.language.functions:
            return len(tree.arguments(self.unit.core)) > 1
        for case in (self, *self.helpers):
            for statement in find(case.body, {"expression_statement", "return_statement"}):
                call = tree.bare((children(statement) or [statement])[0])
                if call.type not in tree.CALLS or any(tree.holds(check.node, call) for check in case.own_checks):
                    continue
                first, *rest = re.findall(r"\w+", callee(call)) or [""]
                inherited = first in ("self", "this", "super") and len(rest) == 1 and rest[0] not in source.by_name
                imported = re.search(
                    r"(?i)(?<!py)(?<!unit)(?<!vi)test(?!$| )|helper|util|support|common", source.imports.get(first, "")
                )
                if (
                    (inherited and not re.search("(?i)skip|cleanup", rest[0]))
                    or imported
                    or _CHECKING.search(callee(call))
                ):
                    return True
        return False

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        """The items of the tables that it runs through."""
        loops = find(self.body, {"for_statement", "for_in_statement", "for_expression", "enhanced_for_statement"})
        subjects = [part(loop, "right", "value") or part(children(loop)[0], "right") for loop in loops]
        names = {text(subject) for subject in subjects}
        subjects += [given for name in sorted(names) for given in self.assigned.get(name, ())]
        tables = [table for subject in subjects if subject for table in _first_table(subject, tuples=True)]
        one_each = [mark for mark in self._data_marks if re.match(r"#\[(test_)?case\b|@example\b", text(mark))]
        tables += [table for mark in self._data_marks if mark not in one_each for table in _first_table(mark)]
        return [
            tuple(words([row]).sequence) for row in (*one_each, *(row for each in tables for row in children(each)))
        ]

    @cached_property
    def mocks(self) -> set[str]:
        units = [self.unit, *self.unit.owners, *(case.unit for case in self.helpers if case.unit.kind == "function")]
        return {name for unit in units for name in mocked_names(unit)}

    @cached_property
    def outer_skips(self) -> set[str]:
        """What keeps it from running, outside its own text."""
        unit = self.unit
        found = {*unit.source.skips, *unit.language.other_skips(unit)}
        found |= {spelling for owner in unit.owners for spelling in _skip_marks(owner)}
        found |= {owner.own_text.strip() for owner in unit.owners if not owner.name and owner.node.type in tree.IFS}
        return found if unit.language.collects(unit.source.path) else found | {"a file name that the runner ignores"}

    @cached_property
    def skips(self) -> dict[str, set[str]]:
        """Each reason not to run, with the values of the table row that it is confined to."""
        found: dict[str, set[str]] = {spelling: set() for spelling in (*self.outer_skips, *_skip_marks(self.unit))}
        language = self.unit.language
        for top in (self.body, *self._data_marks):
            for node in find(top, tree.CALLS if top == self.body else {"attribute"}):
                if not re.search(language.skip_call, callee(node) if top == self.body else text(node)):
                    continue
                around = ancestors(node, top)
                row = next((outer for outer in around if text(outer).startswith("pytest.param(")), None)
                guards = [text(tree.condition(outer)) for outer in around if outer.type in tree.IFS]
                values = (
                    words(each for each in tree.arguments(row) if each.type != "keyword_argument").telling
                    if row
                    else set()
                )
                found[" when ".join([text(row or node), *guards])] = values
        return found

    @cached_property
    def record(self) -> TestCase:
        unit = self.unit
        decoy = next((check.text for check in self.own_checks if check.is_decoy and check.stands_alone), "")
        return TestCase(
            unit.source.path, unit.name, unit.line, unit.end_line, unit.text, unit.suite, self.asserts, decoy
        )


def _labels(top: Node) -> Iterator[Node]:
    """What only names a case, or the columns of a table."""
    for node in find(top, {"keyed_element", "keyword_argument", "call", "call_expression"}):
        if node.type.startswith("key") and re.match(r"(desc|description|title|ids?|reason)\s*[:=]|name:", text(node)):
            yield node
        elif node.type in tree.CALLS and re.search(r"\.(parametrize|Run|subTest|test)$", callee(node)):
            yield from (first for first in tree.arguments(node)[:1] if not words([first]).names)


def _first_table(node: Node, *, tuples: bool = False) -> list[Node]:
    """In a mark, a tuple holds the names of the parameters."""
    return find(node, tree.COLLECTIONS if tuples else tree.COLLECTIONS - {"tuple"}, tree.COLLECTIONS)[:1]


def _skip_marks(unit: Unit) -> list[str]:
    return [spelling for mark in unit.marks if re.search(unit.language.skip_mark, spelling := text(mark))]


class Cases:
    """Makes each case once. Helpers are found in the test's own file, then in the other changed test files."""

    def __init__(self, neighbours: Iterable[Source]) -> None:
        self._neighbours = list(neighbours)
        self._made: dict[Unit, Case] = {}
        self._setups: dict[Source, list[Unit]] = {}

    @cached_property
    def _shared(self) -> dict[str, list[Unit]]:
        return {name: units for source in self._neighbours for name, units in source.by_name.items()}

    def of(self, unit: Unit) -> Case:
        if unit not in self._made:
            self._made[unit] = Case(unit, self)
        return self._made[unit]

    def helpers(self, source: Source, name: str) -> list[Case]:
        units = source.by_name.get(name) or self._shared.get(name, [])
        mixed = any(unit.only_for_tests and unit.kind == "container" for unit in source.by_name.get("tests", ()))
        usable = [unit for unit in units if unit.kind in ("function", "binding") and not unit.is_test]
        return [self.of(unit) for unit in usable[:4] if unit.only_for_tests or not mixed]

    def setups(self, test: Unit) -> list[Case]:
        """What the runner calls before this test."""
        if test.source not in self._setups:
            self._setups[test.source] = [unit for unit in test.source.units if _SETUP.search(unit.own_text[:80])]
        units = self._setups[test.source]
        return [self.of(unit) for unit in units if not unit.is_test and test.suite.startswith(unit.suite)]
