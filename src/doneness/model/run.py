"""One execution of a command, and what each test did in it."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from msgspec import Struct

State = Literal["passed", "failed", "broken", "skipped"]
"""`broken` is a file or package that did not import or build. `skipped` includes todo and expected failures."""

Obstacle = Literal["timeout", "not_started", "service", "interrupted"]
"""Why a run says nothing about the work: it was cut off, a program or runner is missing, a service is down, or the
machine got in its way with a kill or a full disk."""

Enclose = Callable[[list[str], Path, dict[str, str], list[Path]], tuple[list[str], dict[str, str]]]
"""From an argv, its folder, its environment and the folders it needs, the argv and environment that run it confined."""


class Outcome(Struct, frozen=True, omit_defaults=True):
    id: str
    """Unique in a run, the same in every workspace, and written as the runner's users know it."""
    state: State
    path: str = ""
    """The test's file, from the repository's root; its package folder where the runner does not know the file."""
    name: str = ""
    """The function or title as the source spells it, without class, suite, parameters or subtest."""
    asserted: bool = False
    """It failed on an assertion or another check of the test's own, not on a stray error."""
    missing_name: bool = False
    """It failed because a module, function, attribute or parameter does not exist."""
    message: str = ""
    seconds: float = 0.0


class Selection(Struct, frozen=True):
    """Narrows what the command would run anyway. A runner that cannot narrow runs more, never less."""

    paths: tuple[str, ...] = ()
    """Test files, from the repository's root; empty means all."""
    names: tuple[str, ...] = ()
    """Values of `Outcome.name` within those files; empty means all."""
    stop_at_failure: bool = False
    tests_only: bool = False
    """Pass over the linters that the command also runs."""
    others: tuple[str, ...] = ()
    """The files that other runs cover. If given, a test file in neither list, such as a generated one, runs here."""


class Run(Struct, frozen=True, omit_defaults=True):
    command: str
    exit_code: int | None
    seconds: float
    output: str = ""
    """Both streams, cut to their head and tail."""
    outcomes: tuple[Outcome, ...] = ()
    runners: tuple[str, ...] = ()
    """The runners that started and that we can hear; empty for an unknown command."""
    expected_runners: tuple[str, ...] = ()
    """The runners that the command's own words name, whether or not they were heard."""
    cut_short: bool = False
    """A runner started and ended without finishing its report."""
    measured_nothing: bool = False
    """The output says that nothing was tested, or no runner reported a test."""
    obstacle: Obstacle | None = None
    obstacle_detail: str = ""
    foreign_code: tuple[str, ...] = ()
    """Project files that were loaded from outside the workspace: the user's checkout or an installed copy."""

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.state in ("failed", "broken")]

    @property
    def green(self) -> bool:
        return self.exit_code == 0 and not self.failures
