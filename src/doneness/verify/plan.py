"""Which commands must run: the one given, the tasks' own, or the project's suites that the change affects."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from doneness.judge.outcomes import within
from doneness.model.settings import Settings, Suite
from doneness.model.task import Check, Task
from doneness.runners.detect import affected
from doneness.verify.controls import Demand


def terms(check: Check) -> Check:
    """What decides a command check's result, so that equal checks of many tasks run once."""
    return Check("", command=check.command, exit_code=check.exit_code, output=check.output, control=check.control)


def applicable_checks(tasks: Sequence[Task]) -> list[Check]:
    return [check for task in tasks if not task.unfinished for check in task.checks if not check.not_applicable]


def plan(
    command: str | None,
    folder: str,
    tasks: Sequence[Task] | None,
    settings: Settings,
    changed: Sequence[str],
    project_suites: Callable[[], list[Suite]],
) -> list[Demand]:
    checks = applicable_checks(tasks or ())
    demands = [Demand(_given(command, folder, settings), demanded=True)] if command else []
    for check in {terms(check): check for check in reversed(checks) if check.command}.values():
        suite = _given(check.command, ".", settings)
        suite = replace(suite, name=check.id, timeout=check.timeout or suite.timeout)
        demands.insert(int(bool(command)), Demand(suite, demanded=True, check=terms(check)))
    named_tests = [check.tests.partition("::")[0] for check in checks if check.tests]
    if not command and (named_tests or not demands) and (tasks is None or checks):
        suites = affected(project_suites(), [*changed, *named_tests])
        # The packages that hold the change come first, since their tests are likeliest to show it.
        suites.sort(key=lambda suite: not any(within(path, suite.path) for path in changed))
        demands += [Demand(suite, named=tuple(named_tests)) for suite in suites]
    return demands


def _given(command: str, folder: str, settings: Settings) -> Suite:
    """A command typed by hand still gets the services and environment configured for its folder."""
    here = [suite for suite in settings.suites if suite.path == folder and suite.tests]
    configured = next((suite for suite in here if suite.command == command), here[0] if here else None)
    return replace(configured, command=command, name="") if configured else Suite(command, folder)
