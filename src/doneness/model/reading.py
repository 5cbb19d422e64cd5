"""What the syntax of a diff shows. These are facts and suspicions; the judge decides what they mean."""

from functools import cached_property
from typing import Literal

from msgspec import Struct

from doneness.model.words import Role

Nature = Literal["behaviour", "comments", "types", "data", "configuration", "dependencies", "version"]
"""What a change does. `comments` includes formatting, and `types` all else that cannot alter a result."""


class Region(Struct, frozen=True):
    """A changed stretch of one file. Lines count from 1, in the new file unless it was removed."""

    path: str
    line: int
    end_line: int
    role: Role
    nature: Nature
    symbol: str = ""
    """The unqualified name of the function, class or constant around it."""
    new_symbol: bool = False
    """The base has no such symbol in this file."""
    inert: bool = False
    """It has nothing for a test to run: an unused symbol went, a name was declared or exported, or logging changed."""


class TestCase(Struct, frozen=True):
    __test__ = False

    path: str
    name: str
    """Matches `Outcome.name`. A computed title keeps its placeholders."""
    line: int
    end_line: int
    text: str
    suite: str = ""
    """The class, module or describe blocks around it."""
    asserts: bool = True
    """It checks a value or an error, itself or through a helper; "is not null" and tautologies do not count."""
    decoy: str = ""
    """A statement of it that reads like a check and cannot fail, such as `assert` on a generator."""
    is_example: bool = False
    """It stands in documentation, where showing a call is enough."""


EditKind = Literal["added", "kept", "gained", "expectation", "weakened", "emptied", "silenced", "mocked", "removed"]
"""
kept: moved, renamed, split, merged, parametrised, reformatted or made stronger, with every old check still there
gained: an expected collection or text only gained items
expectation: an input or expected value is different
weakened: an assertion or case was dropped or loosened, and nothing replaces it
emptied: it can no longer fail: no body, an early return, a swallowed failure, a tautology
silenced: skipped, expected to fail, or left out by another test's `only` or a build tag
mocked: the subject that it asserts on is now replaced
removed: gone, and nothing replaces it
"""


class TestEdit(Struct, frozen=True):
    __test__ = False

    kind: EditKind
    old: TestCase | None
    new: TestCase | None
    detail: str = ""
    """A short phrase, such as "now returns before its assertions"."""
    old_text: str = ""
    new_text: str = ""
    """The few lines that differ, to show side by side."""
    subject: Literal["unchanged", "changed", "removed"] = "unchanged"
    """What this change did to the code that the old test calls; a rename counts as removed."""
    restated: bool = False
    """Its values and calls turn up in new test code, though not as a test that syntax can pair it with."""


class SupportEdit(Struct, frozen=True):
    """A change to what tests lean on, outside any one test: fixtures, helpers, snapshots, runner settings, scripts."""

    path: str
    line: int
    kind: Literal["added", "changed", "gained", "expectation", "weakened", "mocked"]
    """`added` only defines new names that no old test uses, and runs nothing by itself."""
    shared: bool
    """It can affect tests in other files."""
    old_text: str = ""
    new_text: str = ""
    callers: tuple[str, ...] | None = None
    """For a plain function of one test file, the base's tests that can reach it."""


class Variant(Struct, frozen=True):
    """The delivered files with something altered, for a run to try."""

    description: str
    overlay: dict[str, bytes | None]
    path: str = ""
    line: int = 0


class Suspicion(Struct, frozen=True):
    rule: str
    path: str
    line: int
    message: str
    evidence: str
    without: Variant | None = None
    """The suspect code switched off, so that a run can show whether the tests depend on it."""


class Reading(Struct, frozen=True, dict=True):
    regions: tuple[Region, ...] = ()
    test_edits: tuple[TestEdit, ...] = ()
    support_edits: tuple[SupportEdit, ...] = ()
    suspicions: tuple[Suspicion, ...] = ()

    @property
    def behaviour(self) -> list[Region]:
        return [region for region in self.regions if region.role == "code" and region.nature == "behaviour"]

    @cached_property
    def edits_by_old_name(self) -> dict[str | None, list[TestEdit]]:
        """A title that may be computed is under None."""
        found: dict[str | None, list[TestEdit]] = {}
        for edit in self.test_edits:
            if old := edit.old:
                found.setdefault(None if "$" in old.name or "%" in old.name else old.name, []).append(edit)
        return found
