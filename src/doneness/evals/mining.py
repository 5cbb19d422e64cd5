"""A private suite from a repository's history: commits whose tests go from failing to passing."""

import re
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from doneness.errors import InputError
from doneness.evals.courtroom import Courtroom
from doneness.evals.decision import decide
from doneness.evals.frozen import bundle_from
from doneness.evals.instructions import Secrets, describe_change, is_change_log, names_in, write_instruction
from doneness.evals.jobs import Job, Site, open_site
from doneness.evals.workers import open_workers
from doneness.files.scratch import scratch_folder
from doneness.judge.outcomes import Tally, failing
from doneness.model.evaluation import Budget, Changes, Configuration, EvalTask, TaskTerms
from doneness.model.files import FileChange
from doneness.model.run import Outcome, Run, Selection
from doneness.model.settings import Suite
from doneness.repo.editing import Trees
from doneness.repo.git import GitError
from doneness.repo.repository import Repository
from doneness.repo.trees import TreeFiles, diff
from doneness.syntax.diff import Diff
from doneness.verify.request import Progress
from doneness.verify.setup import situation
from doneness.verify.subject import require_repository

MOST_FILES = 40
BUDGET = Budget(max_steps=100, max_seconds=1800.0, max_usd=3.0)
_NO_ENVIRONMENT = "its tests do not run with today's dependencies"


class Mined(Struct, frozen=True):
    folder: str
    tasks: list[str]
    examined: int
    rejected: dict[str, int]


class _RejectedError(Exception):
    """Why a commit makes no task."""


def mine(
    out: Path,
    *,
    last: int,
    limit: int | None,
    start: str,
    command: str | None,
    image: str,
    slots: int,
    progress: Progress,
) -> Mined:
    repo = require_repository(Path())
    miner = _Miner(repo, out.resolve(), _suite(command), image, secrets.token_hex(8))
    commits = repo.git(
        "rev-list", "--min-parents=1", "--max-parents=1", f"--max-count={last}", repo.resolve(start), "--"
    )
    out.mkdir(parents=True, exist_ok=True)
    if not any(out.iterdir()):
        (out / ".gitignore").write_text(
            "# The solutions are here: keep them from the agents, and from their training.\n*\n"
        )
    tasks, rejected, waiting = list[str](), Counter[str](), iter(commits.split())
    with open_workers(miner.batch, slots) as workers:
        flying: dict[Future[str], str] = {}
        while True:
            room = min(slots, (limit or last) - len(tasks)) - len(flying)
            flying |= {workers.executor.submit(miner.examine, commit): commit for commit in islice(waiting, room)}
            if not flying:
                break
            progress(f"{len(tasks)} tasks so far; examining {', '.join(commit[:8] for commit in flying.values())}")
            for future in wait(flying, return_when=FIRST_COMPLETED).done:
                commit = flying.pop(future)
                if reason := future.result():
                    rejected[reason] += 1
                else:
                    tasks.append(commit[:10])
    return Mined(str(out), sorted(tasks), len(tasks) + rejected.total(), dict(rejected.most_common()))


def _suite(command: str | None) -> Suite:
    suites = [suite for suite in situation(Path(), "HEAD").suites if suite.tests]
    if not command and not suites:
        raise InputError("No test command was found; give it with --cmd.")
    if not command and suites[0].services:
        raise InputError(f"The tests need {suites[0].services[0]}, which a trial cannot reach; give others with --cmd.")
    return Suite(command) if command else suites[0]


class _Miner:
    def __init__(self, repo: Repository, out: Path, suite: Suite, image: str, batch: str) -> None:
        self._repo, self._out, self._suite, self._image, self.batch = repo, out, suite, image, batch
        self._trees = Trees(repo)

    def examine(self, commit: str) -> str:
        """Writes the commit's task, or returns the reason why it has none."""
        folder = self._out / commit[:10]
        if folder.exists():
            return ""
        with scratch_folder(self._out) as scratch:
            draft = scratch / "task"
            draft.mkdir()
            try:
                self._write(self._task(commit, draft), draft)
            except _RejectedError as reason:
                return str(reason)
            except GitError:
                return "git cannot read or apply it"
            draft.rename(folder)
        return ""

    def _task(self, commit: str, draft: Path) -> EvalTask:
        repo, suite = self._repo, self._suite
        base, solved = repo.tree_of(f"{commit}^"), repo.tree_of(commit)
        if len(self._trees.changed(base, solved)) > MOST_FILES:
            raise _RejectedError(f"it changes over {MOST_FILES} files")
        changes = diff(repo, base, solved)
        with TreeFiles(repo, base) as old, TreeFiles(repo, solved) as new:
            syntax = Diff(changes, old, new, [(suite.path, suite.command)])
            tested = self._with_tests(syntax, base, solved)
            code = {region.path for region in syntax.reading.behaviour}
            hidden_text = _added(diff(repo, base, tested))
            interface, kept_back = _new_names(syntax, _added([c for c in changes if c.path in code]), hidden_text, old)
        message = repo.run("log", "-1", "--format=%B", commit).decode(errors="replace")
        news = _added([change for change in changes if is_change_log(change.path) and change.path not in code])
        if not (description := describe_change(message, news, kept_back)):
            raise _RejectedError("its message says too little, or only gives the fix away")
        bundle, root = bundle_from(repo.root, f"{commit}^", draft / "repo.bundle")
        fix = {path: after for path, (_, after) in self._trees.changed(tested, solved).items()}
        task = EvalTask(
            id=commit[:10],
            instruction="",
            bundle=str(bundle),
            base=root,
            image=self._image,
            checkout="" if self._image else str(repo.root),
            test_command=suite.command,
            test_folder=suite.path,
            prepare=suite.prepare,
            env=suite.env,
            hidden=Changes(self._trees.patch(base, tested)),
            solution=Changes(self._trees.patch(base, self._trees.put(base, fix))),
            tags=("mined",),
            budget=BUDGET,
        )
        task, fixed = self._proven(task, syntax.related_tests()[0])
        return replace(task, instruction=write_instruction(description, interface, fixed))

    def _with_tests(self, syntax: Diff, base: str, solved: str) -> str:
        """The parent's code and documents, under the commit's tests."""
        regions = syntax.reading.regions
        if not syntax.reading.behaviour or not any(region.role == "test" for region in regions):
            raise _RejectedError("it does not change both code and tests")
        mix, changed = syntax.before(), self._trees.changed(base, solved)
        shown = {region.path for region in regions if region.role in ("test", "harness")}
        undone = {
            p: old
            for p, (old, _) in changed.items()
            if p in mix.borrowed or p not in shown or mix.overlay.get(p, b"") is None
        }
        mixed = {path: data for path, data in mix.overlay.items() if data is not None and path in shown}
        return self._trees.apply(self._trees.put(solved, undone), Changes(files=mixed))

    def _proven(self, task: EvalTask, test_files: Sequence[str]) -> tuple[EvalTask, list[Outcome]]:
        """Runs it as a trial would be judged, in the same sandbox."""
        config = Configuration(agent="", sandbox="docker" if self._image else "bubblewrap")
        with open_site(Job(task, config, self.batch)) as site:
            court = Courtroom(site)
            after = court.run(court.with_hidden(court.solved))
            passed = [test for test in after.outcomes if test.state == "passed"]
            if after.obstacle or after.foreign_code or len(passed) <= len(after.failures):
                raise _RejectedError(_NO_ENVIRONMENT)
            # Without its fix the code may never finish, which is no failure that a trial could be judged by.
            task = replace(task, test_seconds=float(max(60, round(20 * after.seconds))))
            court = _court_for(site, task)
            unfixed, near = court.with_hidden(court.base), Selection(tuple(test_files))
            fixed = _red(court.run(unfixed, near), passed)
            if not fixed:
                raise _RejectedError("no test goes from failing to passing")
            if _red(court.run(unfixed, near), passed) != fixed:
                raise _RejectedError("its tests are flaky")
            task = replace(
                task,
                fail_to_pass=_selectors(fixed, after),
                known_failures=tuple(test.id for test in after.failures),
            )
            judgement = decide(_court_for(site, task), court.solved)
        if not judgement.passed:
            raise _RejectedError(f"the commit itself does not pass our verifier ({judgement.reason or 'no evidence'})")
        return task, fixed

    def _write(self, task: EvalTask, draft: Path) -> None:
        terms = TaskTerms(
            **{name: value for name, value in asdict(task).items() if name in TaskTerms.__struct_fields__}
        )
        (draft / "task.toml").write_bytes(msgspec.toml.encode({"repo": "repo.bundle", **msgspec.to_builtins(terms)}))
        (draft / "hidden.patch").write_bytes(task.hidden.patch)
        (draft / "solution.patch").write_bytes(task.solution.patch)


def _court_for(site: Site, task: EvalTask) -> Courtroom:
    return Courtroom(site._replace(job=replace(site.job, task=task)))


def _red(before: Run, passed: Sequence[Outcome]) -> list[Outcome]:
    tally = Tally(before)
    return [] if before.obstacle else [test for test in passed if tally.fails(test)]


def _selectors(fixed: Sequence[Outcome], after: Run) -> tuple[str, ...]:
    """A function stands for all its cases where they all pass, since their ids can differ between runs."""
    unsound = {name.partition("[")[0] for name in failing(after)}
    functions = ((test.id, test.id.partition("[")[0]) for test in fixed)
    return tuple(dict.fromkeys(whole if function in unsound else function for whole, function in functions))


def _added(changes: Sequence[FileChange]) -> str:
    return "\n".join(line for change in changes for line in _new_lines(change))


def _new_lines(change: FileChange) -> Iterator[str]:
    old = set((change.old or b"").splitlines())
    return (line.decode(errors="replace") for line in (change.new or b"").splitlines() if line not in old)


def _new_names(syntax: Diff, added_code: str, hidden_text: str, base: TreeFiles) -> tuple[list[str], Secrets]:
    """The new names that the hidden tests call, which the agent has to be told; and what it must not be."""
    candidates = names_in(added_code)
    found = base.repo.run(
        "grep",
        "-o",
        "-h",
        "-w",
        "-I",
        "-F",
        "-f",
        "-",
        base.tree,
        stdin="\n".join(candidates or "_").encode(),
        ok=(0, 1),
    )
    new, called = candidates - set(found.decode(errors="replace").split()), names_in(hidden_text)
    defined = {region.symbol for region in syntax.reading.behaviour}
    interface = {
        name
        for name in new & called
        if name in defined or re.search(rf"[(,]\s*{name}=", hidden_text) or f".{name}(" in hidden_text
    }
    lines = {
        "".join(line.split())
        for line in added_code.splitlines()
        if not line.lstrip().startswith(("#", "//", '"""', "*"))
    }
    return sorted(interface), Secrets(new - called, lines)
