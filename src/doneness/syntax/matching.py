"""Pairs the tests of the base with those of the change, across files."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property

from doneness.model.reading import EditKind, TestEdit
from doneness.syntax.cases import Case, Cases
from doneness.syntax.comparison import absorbed, atoms, compare, errors, similarity, subjects
from doneness.syntax.doctests import Doctests
from doneness.syntax.lines import differing
from doneness.syntax.scene import Scene
from doneness.syntax.shapes import shape
from doneness.syntax.source import Source
from doneness.syntax.subjects import Subjects
from doneness.syntax.tree import brief

_ALIKE = 0.5
_MOST_CANDIDATES = 12
_COMMON = 60
"""A word in more tests than this does not help to find one."""


def _body(case: Case) -> int:
    return shape([case.body], case.unit.language)


class Matching:
    def __init__(self, scene: Scene, doctests: Doctests) -> None:
        self._scene, self._doctests = scene, doctests
        self._files = [file for file in scene.files.values() if file.parsed]
        support = [file for file in self._files if file.role != "code"]
        self.olds, self.news = Cases(file.old for file in support), Cases(file.new for file in support)
        self._subjects = Subjects(scene)

    def _tests(self, source: Source, cases: Cases) -> list[Case]:
        whole_file = self._scene.roles.of(source.path) != "code"
        return [cases.of(unit) for unit in source.tests if whole_file or unit.only_for_tests]

    @cached_property
    def _pairing(self) -> tuple[list[tuple[Case, Case]], list[Case], list[Case]]:
        olds = [case for file in self._files for case in self._tests(file.old, self.olds)]
        news = [case for file in self._files for case in self._tests(file.new, self.news)]
        pairs: list[tuple[Case, Case]] = []
        keys: list[Callable[[Case], Hashable]] = [
            lambda case: (case.unit.source.path, case.unit.key, case.unit.text),
            lambda case: (case.unit.name, _body(case)),
            _body,
            lambda case: (case.unit.source.path, case.unit.key),
            lambda case: case.unit.key,
            lambda case: (case.unit.source.path, case.unit.name),
        ]
        for key in keys:
            waiting = defaultdict(list)
            for new in reversed(news if olds else []):
                waiting[key(new)].append(new)
            pairs += [(old, same.pop()) for old in olds if waiting and (same := waiting.get(key(old)))]
            paired = {case for pair in pairs for case in pair}
            olds, news = ([case for case in side if case not in paired] for side in (olds, news))
        return pairs, olds, news

    @cached_property
    def written(self) -> list[Case]:
        """The tests that this change added or rewrote."""
        pairs, _, added = self._pairing
        return added + [new for old, new in pairs if old.unit.text != new.unit.text]

    @cached_property
    def _index(self) -> dict[str, list[Case]]:
        found = defaultdict(list)
        for case in self.written:
            for word in case.words.names | case.words.values.keys():
                found[word].append(case)
        return found

    def _nearest(self, old: Case) -> list[Case]:
        votes: Counter[Case] = Counter()
        for word in sorted(atoms(old)):
            if len(holders := self._index.get(word, [])) < _COMMON:
                votes.update(dict.fromkeys(holders, _COMMON // len(holders)) if holders else ())
        return [case for case, _ in votes.most_common(_MOST_CANDIDATES)]

    def edits(self) -> Iterator[TestEdit]:
        pairs, gone, added = self._pairing
        for old, new in pairs:
            same_place = (old.unit.source.path, old.unit.key) == (new.unit.source.path, new.unit.key)
            if not same_place or old.unit.text != new.unit.text or old.outer_skips != new.outer_skips:
                others = (
                    [case for case in self._nearest(old) if case is not new] if old.unit.text != new.unit.text else []
                )
                yield self._edit(*compare(old, new, others), old, new)
        unclaimed = dict.fromkeys(added)
        for old in gone:
            kind, detail, successor = self._successor(old, unclaimed)
            yield self._edit(kind, detail, old, successor)
            if successor and _same_checks(old, successor):
                unclaimed.pop(successor, None)
        yield from (TestEdit("added", None, new.record, new_text=brief(new.unit.text)) for new in unclaimed)

    def _successor(self, old: Case, unclaimed: dict[Case, None]) -> tuple[EditKind, str, Case | None]:
        nearest = self._nearest(old)
        if nearest and absorbed(old, nearest):
            kind, detail = compare(old, nearest[0], nearest[1:])
            return (kind, detail, nearest[0]) if kind in ("silenced", "mocked") else ("kept", "", nearest[0])
        if twin := self._unchanged_twin(old):
            return "kept", "", twin
        if cover := self._already_covered(old):
            return "kept", "", cover
        if hidden := self._uncollected(old):
            return "silenced", "is no longer declared so that the runner collects it", hidden
        scored = [(_likeness(old, case), case) for case in nearest if case in unclaimed]
        score, best = max(scored, key=lambda pair: pair[0], default=(0.0, None))
        if best and score >= _ALIKE:
            kind, detail = compare(old, best, [case for case in nearest if case is not best])
            return (
                ("expectation", "was rewritten under another name", best) if kind == "emptied" else (kind, detail, best)
            )
        return "removed", "was deleted", None

    @cached_property
    def _new_functions(self) -> dict[int, Case]:
        """By body, the functions of the files that lost a test, or that are new."""
        paths = {case.unit.source.path for case in self._pairing[1]}
        files = [file for file in self._files if file.path in paths or not file.old.exists]
        cases = [self.news.of(unit) for file in files for unit in file.new.units if unit.kind == "function"]
        return {_body(case): case for case in cases}

    def _unchanged_twin(self, old: Case) -> Case | None:
        twin = self._new_functions.get(_body(old))
        return twin if twin and twin.unit.is_test and twin.unit.mark_text == old.unit.mark_text else None

    def _already_covered(self, old: Case) -> Case | None:
        """Another test of its file had all its checks already."""
        spellings = [value.removeprefix('"') for value in old.own_words.telling]
        source = self._scene.source(old.unit.source.path)
        tests = source.tests if spellings and old.own_checks and all(each in source.text for each in spellings) else []
        alike = (self.news.of(unit) for unit in tests if all(each in unit.text for each in spellings))
        return next((case for case in alike if not case.skips and absorbed(old, [case])), None)

    @cached_property
    def _data(self) -> str:
        files = [file for file in self._scene.files.values() if file.role == "test" and not file.parsed]
        return "\n".join(row for file in files for _, row in file.added_text)

    def _moved_to_data(self, old: Case, new: Case | None) -> bool:
        """Its inputs and expected values now lie in a data file."""
        lost = old.own_words.telling - (new.words.telling if new else set()) if self._data else set()
        return bool(lost) and all(value.removeprefix('"') in self._data for value in lost)

    def _uncollected(self, old: Case) -> Case | None:
        same = self._new_functions.get(_body(old))
        if same and not same.unit.is_test and not any(same in case.helpers for case in self.written):
            return same
        return None

    def _edit(self, kind: EditKind, detail: str, old: Case, new: Case | None) -> TestEdit:
        if kind in ("removed", "weakened") and self._moved_to_data(old, new):
            kind, detail = "expectation", "now takes its cases from a data file"
        before, after = differing(old.unit.text, new.unit.text if new else "")
        if kind == "silenced" and new and not before and not after:
            after = brief(sorted(new.skips.keys() - old.skips.keys()))
        subject = self._subjects.of(old) if self._scene.code or kind != "kept" else "unchanged"
        restated = kind == "removed" and self._restated(old)
        return TestEdit(kind, old.record, new.record if new else None, detail, before, after, subject, restated)

    @cached_property
    def _written(self) -> tuple[set[str], set[str]]:
        """The words of changed test code that is no test to syntax, as in macros and examples; then of real tests."""
        regions = [region for file in self._scene.files.values() for region in file.regions if region.role == "test"]
        rows = {
            (each.path, line)
            for each in (*regions, *self._doctests.regions())
            for line in range(each.line, each.end_line + 1)
        }
        for case in self.written:
            rows -= {(case.unit.source.path, line) for line in range(case.unit.line, case.unit.end_line + 1)}
        loose = "\n".join(row for path, line in rows for row in self._scene.source(path).lines[line - 1 : line])
        asserting = "\n".join(case.unit.text for case in self.written if case.asserts)
        return set(re.findall(r"\w+", loose)), set(re.findall(r"\w+", asserting))

    def _restated(self, old: Case) -> bool:
        values = {word for value in old.own_words.telling for word in re.findall(r"\w+", value)}
        # Without values of its own it is known only by its calls, which any other test may make.
        written = self._written[0] | self._written[1] if values else self._written[0]
        calls = subjects(old.own_words)
        enough = len(calls) / 2 if values else len(calls)
        return bool(calls) and values | errors(old.own_words) <= written and len(calls & written) >= enough


def _same_checks(old: Case, new: Case) -> bool:
    return new.words.telling <= old.words.telling or not new.rows or bool(old.rows)


def _likeness(old: Case, new: Case) -> float:
    titles = [set(re.findall(r"[A-Z]?[a-z]+|\d+", case.unit.name)) - {"test", "Test"} for case in (old, new)]
    in_place = old.unit.source.path == new.unit.source.path and old.unit.line == new.unit.line
    bonus = 0.3 * similarity(*titles) + 0.1 * in_place + 0.5 * (old.unit.name == new.unit.name)
    return similarity(atoms(old), atoms(new)) + bonus
