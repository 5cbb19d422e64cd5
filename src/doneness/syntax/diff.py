"""All that the syntax of a change can tell, without running anything."""

from collections.abc import Sequence
from functools import cached_property

from doneness.model.files import FileChange, Files
from doneness.model.reading import Reading, TestCase, Variant
from doneness.syntax import mixes, related
from doneness.syntax.doctests import Doctests
from doneness.syntax.inert import Inert
from doneness.syntax.matching import Matching
from doneness.syntax.mixes import Mix
from doneness.syntax.sabotage import TRIPWIRE, Saboteur, alarm, wreck
from doneness.syntax.scene import Scene
from doneness.syntax.source import packages
from doneness.syntax.support import Support
from doneness.syntax.suspicions.context import Context
from doneness.syntax.suspicions.table import suspicions

__all__ = ["TRIPWIRE", "Diff", "Mix"]


class Diff:
    """Each file is parsed at most once, and only when something is asked about it."""

    def __init__(
        self, changes: Sequence[FileChange], base: Files, new: Files, commands: Sequence[tuple[str, str]]
    ) -> None:
        """`commands` holds each test command after the folder that it runs in."""
        self._scene = Scene(changes, base, new, commands)
        self._doctests = Doctests(self._scene)
        self._matching = Matching(self._scene, self._doctests)

    @cached_property
    def reading(self) -> Reading:
        inert = Inert(self._scene)
        regions = [region for file in self._scene.files.values() for region in inert.regions(file)]
        return Reading(
            regions=(*regions, *self._doctests.regions()),
            test_edits=(*self._matching.edits(), *self._doctests.edits()),
            support_edits=tuple(Support(self._scene, self._matching).edits()),
            suspicions=suspicions(Context(self._scene, self._matching)),
        )

    def original(self) -> Mix:
        """The new code, with the tests and harness of the base."""
        return mixes.original(self._scene, self._doctests)

    def before(self) -> Mix:
        """The code of the base, with the new tests, harness and dependencies."""
        return mixes.before(self._scene, self._doctests)

    @cached_property
    def _saboteur(self) -> Saboteur:
        return Saboteur(self._scene)

    def sabotage(self) -> list[Variant]:
        """Up to three variants, best first, in each of which all the changed code misbehaves.

        There may be none if the change only removes code, or only declares something.
        """
        return self._saboteur.wholesale()

    def tripwire(self) -> Variant | None:
        """Every changed function raises `TRIPWIRE` on entry."""
        return self._saboteur.tripwire()

    def wreck(self) -> Variant | None:
        """The product's programs, changed or not, replaced by text that neither compiles nor runs."""
        return wreck(self._scene)

    def alarm(self) -> Variant | None:
        """The assertions of the tests that the change wrote, made to fail; None if one is sure to be reached."""
        return alarm(self._scene, self._matching.written)

    def imports(self) -> list[tuple[str, str]]:
        """The changed programs, each with a package that it imports."""
        files = (file for file in self._scene.files.values() if file.parsed and file.new.exists)
        return [(file.path, name) for file in files for name in packages(file.new)]

    @property
    def only_functions_changed(self) -> bool:
        """Then a test that the tripwire leaves alone cannot depend on the change."""
        return self._saboteur.only_functions()

    def mutants(self) -> list[Variant]:
        """Single mutations of the changed lines. The first ones are all on different lines."""
        return self._saboteur.mutants()

    def related_tests(self) -> list[list[str]]:
        """Three disjoint tiers of test files, any of which may be empty: changed, nearby, and importing."""
        return related.tiers(self._scene)

    def tests_in(self, path: str) -> list[TestCase]:
        return [self._matching.news.of(unit).record for unit in self._scene.source(path).tests]

    def tests_naming_change(self, path: str) -> list[str]:
        """The tests of a file that mention a changed symbol, themselves or through a helper."""
        source, symbols = self._scene.source(path), self._scene.symbols
        in_tests = self._scene.roles.of(path) != "code"
        helpers = [
            unit for unit in source.units if unit.name and not unit.is_test and (in_tests or unit.only_for_tests)
        ]
        names = symbols | {unit.name for unit in helpers if symbols & unit.mentioned}
        return list(dict.fromkeys(unit.name for unit in source.tests if names & unit.mentioned))
