"""Whether this machine and repository are fit to verify in. What was not run is unproven, never fine."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from doneness.errors import DonenessError
from doneness.ledger.chain import ledger_exists, open_ledger
from doneness.ledger.upkeep import check_chain
from doneness.model.diagnosis import Diagnosis, problem_from
from doneness.model.run import Run
from doneness.model.settings import Suite
from doneness.model.words import short_id
from doneness.repo.git import require_git
from doneness.repo.repository import Repository, require_settled
from doneness.repo.snapshot import take_snapshot
from doneness.session.doctor_hooks import examine_hooks
from doneness.verify import setup
from doneness.verify.request import Progress
from doneness.verify.subject import require_repository


def examine(folder: Path, seconds: float, progress: Progress) -> list[Diagnosis]:
    """The test commands may take `seconds` in all, and are not run if that is 0."""
    found = _guarded("git", _git)
    try:
        repo = require_repository(folder)
    except DonenessError as error:
        unseen = [Diagnosis(name, "unproven", "It needs a repository.") for name in ("tests", "ledger", "hooks")]
        return [*found, *([problem_from("repository", error)] if found[0].status == "ok" else []), *unseen]
    found += _guarded("repository", lambda: _repository(repo))
    found += _guarded("tests", lambda: _tests(folder, seconds, progress))
    found += _guarded("ledger", lambda: _ledger(repo))
    return found + _guarded("hooks", lambda: examine_hooks(repo))


def _guarded(name: str, look: Callable[[], Iterable[Diagnosis]]) -> list[Diagnosis]:
    try:
        return list(look())
    except (DonenessError, OSError) as error:
        return [problem_from(name, error)]


def _git() -> Iterator[Diagnosis]:
    yield Diagnosis("git", "ok", require_git())


def _repository(repo: Repository) -> Iterator[Diagnosis]:
    require_settled(repo)
    yield Diagnosis("repository", "ok", f"{repo.root}, at snapshot {short_id(take_snapshot(repo))}")


def _tests(folder: Path, seconds: float, progress: Progress) -> Iterator[Diagnosis]:
    suites = setup.situation(folder).suites
    if not any(suite.tests for suite in suites):
        fix = "Run `doneness init`, add a command under [[suites]] in doneness.toml, and run it again."
        yield Diagnosis("tests", "problem", "No test command was found.", fix)
    if seconds:
        yield from (_suite(suite, run, seconds) for suite, run in setup.try_suites(folder, seconds, progress))
    else:
        for suite in suites:
            yield Diagnosis(suite.id, "unproven", f"`{suite.command}` was not run.", "Run `doneness doctor`.")


def _suite(suite: Suite, run: Run, seconds: float) -> Diagnosis:
    named, by_hand = f"`{suite.command}`", f"Run `{suite.command}` yourself, or name another command in doneness.toml."
    passed = sum(outcome.state == "passed" for outcome in run.outcomes)
    if run.obstacle == "timeout":
        fix = f"Run `doneness doctor --timeout {max(600, 10 * seconds):g}`."
        return Diagnosis(suite.id, "unproven", f"{named} did not end within {seconds:g} s.", fix)
    if run.obstacle:
        return Diagnosis(suite.id, "problem", f"{named} gave no result: {run.obstacle_detail}", by_hand)
    if run.foreign_code:
        detail = f"{named} loads {run.foreign_code[0]} from outside the workspace."
        return Diagnosis(suite.id, "problem", detail, "Follow `doneness explain foreign-code`.")
    if suite.tests and run.measured_nothing:
        return Diagnosis(suite.id, "problem", f"{named} ran no test.", by_hand)
    if not run.green and not passed:
        last = run.output.strip().rpartition("\n")[2][:200]
        return Diagnosis(suite.id, "problem", f"{named} exits {run.exit_code}, and no test passes: {last}", by_hand)
    tally = f"{passed} passed, {len(run.failures)} failed" if run.outcomes else "exit 0, with no per-test results"
    fix = "" if run.green else "Unless mending these is the job, run `doneness init --record-failures`."
    return Diagnosis(suite.id, "ok", f"{named} ran in {run.seconds:.1f} s: {tally}.", fix)


def _ledger(repo: Repository) -> Iterator[Diagnosis]:
    if not ledger_exists(repo.state_dir):
        yield Diagnosis("ledger", "unproven", "Nothing has been recorded yet.", "Run `doneness verify`.")
        return
    with open_ledger(repo.state_dir) as ledger:
        chain = check_chain(ledger)
        with ledger.transaction():
            ledger.database.execute("UPDATE head SET seq = seq", [])
        location = ledger.database.location
    if chain.problems:
        fix = "Run `doneness ledger check`, and restore the ledger from a backup."
        yield Diagnosis("ledger", "problem", chain.problems[0], fix)
    else:
        yield Diagnosis("ledger", "ok", f"{location} can be written, and is intact up to entry {chain.head.seq}.")
