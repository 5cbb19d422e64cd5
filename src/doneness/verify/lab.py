"""Running one suite on any mix of base and new files."""

import os
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from string import Template
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock, Timeout
from msgspec.structs import replace

from doneness.judge.secrets import mask
from doneness.model.digest import digest
from doneness.model.result import RunRecord
from doneness.model.run import Obstacle, Run, Selection
from doneness.model.settings import Suite
from doneness.model.task import Check
from doneness.model.words import Control
from doneness.repo.places import cache_dir
from doneness.repo.workspace import Workspace, open_workspace
from doneness.runners.execute import Launch, execute
from doneness.runners.sandbox import Sandbox
from doneness.runners.services import unreachable, without_credentials
from doneness.verify.cache import Cache
from doneness.verify.request import Progress, Request
from doneness.verify.subject import Subject

if TYPE_CHECKING:
    from doneness.verify.elsewhere import StandIns

_DOING: dict[Control, str] = {
    "delivered": "running the tests",
    "original": "running the base's tests on the new code",
    "before": "running the new tests on the base's code",
    "baseline": "running the base",
    "canary": "planting a failing test",
    "sabotage": "making the changed code give wrong answers",
    "probe": "following up",
    "check": "running the negative control",
}
_KILLED = (128 + 9, 128 + 15)


class Layout(NamedTuple):
    """A tree, with some paths taken from another, under an overlay."""

    tree: str
    overlay: Mapping[str, bytes | None] = {}
    borrowed: tuple[str, tuple[str, ...]] | None = None


class Lab:
    """What all the runs of one verification share."""

    def __init__(
        self, subject: Subject, request: Request, carry: tuple[str, ...], around: str, cache: Cache, progress: Progress
    ) -> None:
        self.subject, self.request, self.carry = subject, request, carry
        self.around, self.cache, self.progress = around, cache, progress
        self.records: list[RunRecord] = []
        self.notes: list[str] = []
        self.stand_ins: StandIns | None = None
        self.run_id = secrets.token_hex(6)
        self._deadline = time.monotonic() + (request.budget or float("inf"))
        self._stack = ExitStack()

    def close(self) -> None:
        self._stack.close()

    @cached_property
    def workspace(self) -> Workspace:
        return self._stack.enter_context(open_workspace(self.subject.repo, self.carry, head=self.subject.head))

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @contextmanager
    def bench(self, suite: Suite, check: Check | None = None) -> Iterator["Bench"]:
        with ExitStack() as stack:
            yield Bench(self, suite, check, stack)


class Bench:
    """One suite, set up on first use and torn down at the end, with nobody else at its services in between."""

    def __init__(self, lab: Lab, suite: Suite, check: Check | None, stack: ExitStack) -> None:
        self.lab, self.suite, self.check = lab, suite, check
        self.scope: tuple[str, ...] = ()
        """The test files that stand for the whole suite, if it is narrowed throughout."""
        self._stack = stack
        self._first: Run | None = None
        self.lost: Run | None = None
        """A run that was cut off, and whose silence could be taken for an answer. The suite then shows nothing."""

    @property
    def may_sabotage(self) -> bool:
        return self.suite.sabotage_with_services or not self.suite.services

    @property
    def withholds(self) -> bool:
        """Whether a guarded run lacks something that the others have."""
        if self.suite.sabotage_with_services:
            return False
        env = self._environment()
        return self.lab.workspace.has_secrets or without_credentials(env) != env

    def run(
        self,
        control: Control,
        layout: Layout,
        selection: Selection | None = None,
        *,
        guarded: bool = False,
        again: bool = False,
        timeout: float | None = None,
    ) -> Run:
        """`guarded` withholds credentials; `again` repeats a run, so must not come from the cache."""
        lab = self.lab
        guarded = guarded and not self.suite.sabotage_with_services
        if control in ("sabotage", "canary") or (selection is not None and control in ("before", "original", "probe")):
            selection = replace(selection or Selection(), tests_only=True)
        if self.scope and not (selection and selection.paths):
            selection = replace(selection or Selection(), paths=self.scope)
        key = digest(
            [lab.around, self.suite, self.check, layout, selection, guarded, lab.request.sandbox, control == "check"]
        )
        run = None if again else lab.cache.get(key, Run)
        cached = run is not None
        if lab.stand_ins and not again and (theirs := lab.stand_ins.run_for(self, control, layout, selection)):
            run, cached = theirs, False
        if run is None:
            lab.progress(f"{self.suite.id}: {_DOING[control]}")
            run = _masked(
                self._unready or self._execute(control, layout, selection, guarded, timeout), self._environment()
            )
            if self._first and run.exit_code in _KILLED and run.exit_code != self._first.exit_code:
                run = replace(run, obstacle="interrupted", obstacle_detail="It was killed; try again.")
            # A red delivered run is taken afresh each time, since mending the machine changes no file.
            if not again and not run.obstacle and (run.green or control != "delivered"):
                lab.cache.put(key, run)
        lab.records.append(_record(self.suite.id, control, run, cached=cached))
        if (
            self._first
            and not self.lost
            and _is_lost(control, run, self._first, timed=bool(timeout or lab.request.budget))
        ):
            detail = run.obstacle_detail or "A run stopped before its end; try again."
            self.lost = replace(
                run, obstacle="interrupted", obstacle_detail=f"{detail} (while {_DOING[control]})", outcomes=()
            )
        self._first = self._first or run
        return run

    def _execute(
        self, control: Control, layout: Layout, selection: Selection | None, guarded: bool, timeout: float | None
    ) -> Run:
        if self.lab.seconds_left <= 0:
            return self._blocked("timeout", "the time allowed had run out.")
        self.lab.workspace.sync(layout.tree, layout.overlay, borrowed=layout.borrowed, secrets=not guarded)
        if self.suite.prepare and (stopped := self._step("prepare", self.suite.prepare, guarded=guarded)):
            return stopped
        check = self.check
        if check and control == "check":
            return execute(self._launch(check.control))
        launch = self._launch(self.suite.command, guarded=guarded, timeout=timeout, selection=selection)
        run = execute(launch)
        if not run.green and (down := unreachable(self.suite.services)):
            return self._blocked("service", f"{down[0]} went away during the run; start it again.")
        return _as_expected(run, check) if check else run

    @cached_property
    def _unready(self) -> Run | None:
        """Take the locks and run the set-up, once. A Run says why the suite cannot start."""
        try:
            for lock in self._locks():
                wait = self.lab.seconds_left
                self._stack.enter_context(lock.acquire(timeout=-1 if wait == float("inf") else max(wait, 0)))
        except Timeout:
            return self._blocked("timeout", "another verification was still running these tests.")
        if self.suite.teardown:
            self._stack.callback(self._tear_down)
        if self.suite.setup:
            self.lab.workspace.sync(self.lab.subject.snapshot)
            if stopped := self._step("setup", self.suite.setup):
                return stopped
            self.lab.workspace.keep_set_up()
        down = unreachable(self.suite.services)
        return self._blocked("service", f"nothing answers at {down[0]}; start that service.") if down else None

    def _locks(self) -> list[FileLock]:
        # Suites use fixed ports and databases without saying so, so one repository's runs take turns by default.
        paths = [] if self.suite.parallel else [self.lab.subject.repo.state_dir / "suites.lock"]
        services = sorted(service.replace("localhost:", "127.0.0.1:") for service in set(self.suite.services))
        paths += [cache_dir() / "locks" / f"{digest(service)[:16]}.lock" for service in services]
        return [FileLock(path) for path in paths]

    def _tear_down(self) -> None:
        self.lab.workspace.sync(self.lab.subject.snapshot)
        execute(self._launch(self.suite.teardown, step="teardown"))

    def _step(self, name: str, command: str, *, guarded: bool = False) -> Run | None:
        run = execute(self._launch(command, guarded=guarded, step=name))
        if run.exit_code == 0:
            return None
        detail = f"its {name} command `{command}` failed; mend it in doneness.toml."
        return replace(run, obstacle=run.obstacle or "not_started", obstacle_detail=detail)

    def _blocked(self, obstacle: Obstacle, detail: str) -> Run:
        return Run(self.suite.command, None, 0.0, obstacle=obstacle, obstacle_detail=detail)

    def _environment(self) -> dict[str, str]:
        env = {name: value for name, value in os.environ.items() if not name.startswith("DONENESS_")}
        env["DONENESS_RUN_ID"] = self.lab.run_id
        return env | {name: Template(value).safe_substitute(env) for name, value in self.suite.env.items()}

    def _launch(
        self,
        command: str,
        *,
        guarded: bool = False,
        timeout: float | None = None,
        selection: Selection | None = None,
        step: str = "",
    ) -> Launch:
        lab, workspace, env = self.lab, self.lab.workspace, self._environment()
        limit = min(self.suite.timeout, timeout or self.suite.timeout)
        # Set-up and tear-down manage services, which live outside the sandbox; they are the base's own commands.
        boxed = lab.request.sandbox and step not in ("setup", "teardown")
        return Launch(
            command=workspace.localise(command),
            root=workspace.root,
            cwd=workspace.root / self.suite.path,
            env=workspace.environment(without_credentials(env) if guarded else env),
            timeout=limit if step == "teardown" else max(min(limit, lab.seconds_left), 0.01),
            checkout=lab.subject.repo.root,
            selection=selection,
            reports=self.suite.reports,
            sandbox=self._sandbox() if boxed else None,
            enclose=lab.request.enclose,
            observe=not step,
            keep_children=step == "setup",
        )

    def _sandbox(self) -> Sandbox:
        from doneness.ledger.keys import key_folder

        return Sandbox(
            services=self.suite.services, hide=(key_folder(),), writable=(self.lab.workspace.root.parents[1],)
        )


def _is_lost(control: Control, run: Run, delivered: Run, *, timed: bool) -> bool:
    """`timed`: the caller set a time limit, so it expects to meet it."""
    if control == "sabotage" and run.exit_code in _KILLED:
        return False  # Wrong code may use up the memory, and the next variant is tried.
    if control == "delivered" and delivered.exit_code in _KILLED and run.exit_code != delivered.exit_code:
        return True  # The first run was killed, and its repeat shows that the work did not do it.
    if run.obstacle == "timeout":
        return control in ("canary", "probe") and not timed
    if run.obstacle:
        return run.obstacle == "interrupted" or (run.obstacle == "service" and run.exit_code is None)
    torn = run.cut_short and bool(run.outcomes) and not (run.failures or delivered.cut_short)
    return torn and run.exit_code != 0 and control in ("original", "canary")


def _as_expected(run: Run, check: Check) -> Run:
    """Restate a run so that green means what the check expects."""
    if run.obstacle or (check.exit_code == 0 and not check.output):
        return run
    missed = [f"exit {run.exit_code}, not {check.exit_code}"] if run.exit_code != check.exit_code else []
    missed += [f"the output lacks {check.output!r}"] if check.output not in run.output else []
    output = f"{run.output}\n{'; '.join(missed)}"
    if check.exit_code == 0:
        return replace(run, exit_code=1, output=output) if missed else run
    return Run(run.command, int(bool(missed)), run.seconds, output, foreign_code=run.foreign_code)


def _masked(run: Run, env: Mapping[str, str]) -> Run:
    outcomes = tuple(replace(test, message=mask(test.message, env)) if test.message else test for test in run.outcomes)
    return replace(run, output=mask(run.output, env), outcomes=outcomes)


def _record(check: str, control: Control, run: Run, *, cached: bool) -> RunRecord:
    states = [outcome.state for outcome in run.outcomes]
    return RunRecord(
        check,
        control,
        run.command,
        run.exit_code,
        round(run.seconds, 3),
        passed=states.count("passed"),
        failed=len(run.failures),
        skipped=states.count("skipped"),
        cached=cached,
        output=run.output if control == "delivered" else "",
    )
