"""Run one shard of the suites, and put the shards' runs together again."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from posixpath import dirname

from msgspec.structs import replace

from doneness.errors import InputError
from doneness.judge.outcomes import within
from doneness.model.run import Run, Selection
from doneness.model.settings import Settings, Suite
from doneness.repo.git import split_nul
from doneness.repo.trees import TreeFiles, changed_entries
from doneness.runners.events import Report, merge
from doneness.runners.process import clip
from doneness.runners.sandbox import require_sandbox
from doneness.verify.cache import Cache
from doneness.verify.lab import Lab, Layout
from doneness.verify.plan import plan
from doneness.verify.recordings import Recording, suite_key
from doneness.verify.request import Progress, Request
from doneness.verify.subject import Subject, locate, path_in
from doneness.verify.trust import project_suites, settings_in_force


def run_shard(request: Request, shard: tuple[int, int], command: str | None, progress: Progress) -> Recording:
    """`command` replaces the suite's own, and chooses the shard's tests itself."""
    if request.sandbox:
        require_sandbox()
    subject = locate(request)
    settings, suites = _suites(subject, request)
    if not suites:
        raise InputError("there is no test suite to split; name one with --cmd or in doneness.toml.")
    if command and len(suites) > 1:
        raise InputError(f"--shard-cmd stands for one suite, and this change calls for {len(suites)}; add --cmd.")
    runs = {}
    cache = Cache(subject.repo.state_dir, enabled=False)
    with closing(Lab(subject, request, settings.carry, "", cache, progress)) as lab:
        for suite in suites:
            selection = None if command else _share(_sizes(subject, suite), *shard)
            run = Run(suite.command, 0, 0.0, measured_nothing=True)
            if selection is None or selection.paths:
                with lab.bench(replace(suite, command=command or suite.command)) as bench:
                    run = bench.run("delivered", Layout(subject.snapshot), selection, again=True)
            # A runner that we narrow exits 0 when it finds no test, so this one fell over before its tests.
            fell_over = not command and _is_empty(run) and run.exit_code != 0
            runs[suite_key(suite)] = replace(run, cut_short=True) if fell_over else run
    return Recording(
        snapshot=subject.snapshot, shard=shard, own_split=bool(command), sandboxed=request.sandbox, runs=runs
    )


def _suites(subject: Subject, request: Request) -> tuple[Settings, list[Suite]]:
    repo, base_tree = subject.repo, subject.base.tree if subject.base else subject.snapshot
    changed = changed_entries(repo, base_tree, subject.snapshot)
    added = any(not old.exists for old, _ in changed.values())
    with TreeFiles(repo, base_tree) as base, TreeFiles(repo, subject.snapshot) as new:
        settings = settings_in_force(subject, base, new).settings
        demands = plan(
            request.command,
            path_in(repo, request.folder) or ".",
            request.tasks,
            settings,
            list(changed),
            lambda: project_suites(subject, settings, base, new, files_added=added),
        )
    return settings, [demand.suite for demand in demands if demand.suite.tests and not demand.check]


def _sizes(subject: Subject, suite: Suite) -> dict[str, int]:
    records = (record.split("\t", 1) for record in split_nul(subject.repo.run("ls-tree", "-rlz", subject.snapshot)))
    sizes = {path: facts.split()[3] for facts, path in records if within(path, suite.path)}
    # A submodule has "-" for a size, and a file that a partial clone lacks has "BAD".
    return {path: int(size) if size.isdigit() else 0 for path, size in sizes.items()}


def _share(sizes: dict[str, int], number: int, total: int) -> Selection | None:
    """The first shard also takes the test files that git does not know, such as those that the command generates."""
    shards = split(sizes, total)
    if number > 1:
        return Selection(shards[number - 1])
    others = tuple(path for shard in shards[1:] for path in shard)
    return Selection(shards[0], others=others) if others else None


def split(sizes: dict[str, int], total: int) -> list[tuple[str, ...]]:
    """Every file goes to exactly one shard, so no test is lost for not looking like one."""
    packages = {dirname(path) for path in sizes if path.endswith(".go")}
    units: dict[str, list[str]] = {}
    weights: Counter[str] = Counter()
    for path, size in sorted(sizes.items()):
        unit = f"{dirname(path)}/" if dirname(path) in packages else path
        units.setdefault(unit, []).append(path)
        weights[unit] += size if re.search(r"(?i)(test|spec)[^/]*\.(py|go|[cm]?[jt]sx?)$", path) else 1
    shards: list[list[str]] = [[] for _ in range(total)]
    loads = [0] * total
    for unit, weight in weights.most_common():
        lightest = loads.index(min(loads))
        shards[lightest] += units[unit]
        loads[lightest] += weight
    return [tuple(paths) for paths in shards]


def incompleteness(shards: Sequence[Recording], snapshot: str) -> str:
    """Why these are not all the shards of these files, with the fix; empty if they are."""
    numbers = [recording.shard or (1, 1) for recording in shards]
    totals = {total for _, total in numbers}
    if stale := [number for (number, _), each in zip(numbers, shards, strict=True) if each.snapshot != snapshot]:
        return f"shard {min(stale)} ran on other files; run it again, and keep saved runs outside the repository."
    if len(totals) != 1 or len({recording.own_split for recording in shards}) != 1:
        return "the shards come from different splits; run them all again."
    if len(set(numbers)) < len(numbers):
        return "a shard was given twice; give each once."
    total = totals.pop()
    if len(numbers) != total or any(not 1 <= number <= total for number, _ in numbers):
        missing = next(number for number in range(1, total + 2) if (number, total) not in numbers)
        return f"shard {missing} of {total} is missing; run that job again."
    return ""


def merged(command: str, runs: Sequence[Run]) -> Run:
    """What one run of them all would have given. A shard that got no tests says nothing."""
    telling = [run for run in runs if not _is_empty(run)] or list(runs)
    blocked = next((run for run in telling if run.obstacle), telling[0])
    return Run(
        command,
        next((run.exit_code for run in telling if run.exit_code != 0), 0),
        sum(run.seconds for run in runs),
        clip("\n".join(run.output for run in sorted(telling, key=lambda run: not run.green))),
        merge(Report("", list(run.outcomes)) for run in telling),
        tuple(dict.fromkeys(name for run in telling for name in run.runners)),
        tuple(dict.fromkeys(name for run in telling for name in run.expected_runners)),
        # A shard that never started its runner leaves the report incomplete.
        cut_short=any(run.cut_short for run in telling) or len({bool(run.runners) for run in telling}) > 1,
        measured_nothing=all(run.measured_nothing for run in telling),
        obstacle=blocked.obstacle,
        obstacle_detail=blocked.obstacle_detail,
        foreign_code=tuple(dict.fromkeys(path for run in telling for path in run.foreign_code)),
    )


def _is_empty(run: Run) -> bool:
    """Several runners exit non-zero when they find no test."""
    return run.measured_nothing and not (run.outcomes or run.cut_short or run.obstacle)
