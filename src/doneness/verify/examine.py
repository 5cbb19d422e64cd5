"""One examination, from the diff to a concluded result."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from posixpath import dirname, join

from msgspec import convert
from msgspec.structs import replace

from doneness import __version__
from doneness.config.packs import load_packs
from doneness.config.settings import FILE_NAME
from doneness.errors import InputError
from doneness.judge.outcomes import listing
from doneness.judge.proof import judge_proof
from doneness.judge.recorded import held_back
from doneness.judge.risk.assessment import assess_risk
from doneness.judge.secrets import mask
from doneness.judge.suites import holds, limits_of, proved_by
from doneness.judge.suspicions import judge_suspicions
from doneness.judge.tasks import judge_authorship, judge_paths
from doneness.judge.verdict import apply_policy, conclude
from doneness.model.digest import digest, spelled_out
from doneness.model.evidence import Change, Evidence
from doneness.model.files import Files
from doneness.model.result import Observation, Result
from doneness.model.settings import Settings
from doneness.model.task import Task
from doneness.model.words import count
from doneness.repo.base import choose_base
from doneness.repo.trees import TreeFiles, diff
from doneness.runners.sandbox import require_sandbox
from doneness.syntax.diff import Diff
from doneness.verify.cache import Cache, surroundings
from doneness.verify.checks import Checks, require_inside_root
from doneness.verify.controls import Demand, gather
from doneness.verify.dependencies import local_packages
from doneness.verify.lab import Lab
from doneness.verify.mergen_policy import mergen_packs
from doneness.verify.plan import applicable_checks, plan
from doneness.verify.request import Progress, Request
from doneness.verify.scene import Scene
from doneness.verify.subject import Subject, path_in
from doneness.verify.trust import InForce, project_suites, settings_in_force


def examine(
    subject: Subject, request: Request, cache: Cache, progress: Progress, started: float
) -> tuple[Settings, str, Result]:
    """The settings that applied, the digest of the surroundings, and the result."""
    if request.sandbox and request.execute:
        require_sandbox()
    progress("reading the change")
    repo, base_tree = subject.repo, subject.base.tree if subject.base else subject.snapshot
    with TreeFiles(repo, base_tree) as base, TreeFiles(repo, subject.snapshot) as new:
        force = settings_in_force(subject, base, new)
        if force.settings.base and subject.base and subject.base.guessed:
            configured = choose_base(repo, force.settings.base, subject.snapshot)
            return examine(subject._replace(base=configured), request, cache, progress, started)
        around = surroundings(repo, force.settings.carry)
        lab = Lab(subject, request, force.settings.carry, around, cache, progress)
        with ThreadPoolExecutor(1) as reader, closing(lab):
            result = _Examination(lab, force, base, new, base_tree, reader).result(started)
    if not all(map(str.isprintable, result.changed)):
        result = convert(spelled_out(result), Result)
    return force.settings, around, result


class _Examination:
    def __init__(self, lab: Lab, force: InForce, base: Files, new: Files, base_tree: str, reader: Executor) -> None:
        self.lab, self.force, self.base, self.new = lab, force, base, new
        self.subject, self.request, self.settings = lab.subject, lab.request, force.settings
        self.observations: list[Observation] = []
        everything = diff(self.subject.repo, base_tree, self.subject.snapshot)
        self.changed = tuple(change.path for change in everything)
        task_path = path_in(self.subject.repo, self.request.task_file) if self.request.task_file else None
        self.changes = [change for change in everything if change.path != task_path]
        self.earlier_tasks: tuple[Task, ...] = ()
        self.tasks = self.every_task = self._tasks(task_path)
        if self.request.impacted and self.tasks:
            from doneness.verify.impacted import impacted_tasks

            paths = [change.path for change in self.changes]
            self.tasks, lab.notes = impacted_tasks(self.tasks, paths, self.earlier_tasks)
        if self.request.other_jobs:
            from doneness.verify.elsewhere import StandIns

            lab.stand_ins = StandIns(lab, self.request.other_jobs)
        self.demands = self._demands()
        tree = self.subject.base and self.subject.base.tree
        self.scene = Scene(reader.submit(self._read), new, self.subject.snapshot, tree)

    def _tasks(self, path: str | None) -> tuple[Task, ...] | None:
        tasks = self.request.tasks
        require_inside_root(self.subject, tasks or ())
        if tasks is None or path is None or path not in self.changed:
            return tasks
        from doneness.config.tasks import parse_tasks

        earlier = self.base.read(path)
        try:
            at_base = (
                parse_tasks(earlier, path, lambda name: self.base.read(join(dirname(path), name))) if earlier else ()
            )
        except InputError:
            at_base = ()
        self.earlier_tasks = at_base
        tasks, self.observations = judge_authorship(tasks, at_base, path)
        return tasks

    def _demands(self) -> list[Demand]:
        added = any(change.old is None for change in self.changes)
        return plan(
            self.request.command,
            path_in(self.subject.repo, self.request.folder) or ".",
            self.tasks,
            self.settings,
            [change.path for change in self.changes],
            lambda: project_suites(self.subject, self.settings, self.base, self.new, files_added=added),
        )

    def _read(self) -> tuple[Change, Diff]:
        tasks = self.tasks or ()
        commands = [(demand.suite.path, demand.suite.command) for demand in self.demands]
        syntax = Diff(self.changes, self.base, self.new, commands)
        kinds = {task.kind for task in tasks}
        change = Change(
            paths=tuple(change.path for change in self.changes),
            reading=syntax.reading,
            kind=self.request.kind or ("fix" if "fix" in kinds else "refactor" if kinds == {"refactor"} else None),
            changes_behaviour=any(task.changes_behaviour for task in tasks),
            known_failures=self.settings.known_failures,
            no_test_needed=self.settings.policy.no_test_needed,
        )
        return change, syntax

    def result(self, started: float) -> Result:
        request, policy, base = self.request, self.settings.policy, self.subject.base
        held = held_back(applicable_checks(self.tasks or ()))
        demands = [demand for demand in self.demands if not (demand.check and demand.check.command in held)]
        evidence = gather(self.lab, self.scene, demands if request.execute else [], started)
        change = self.scene.change
        if evidence.suites:
            local = local_packages(self.subject.repo, self.scene.diff.imports(), self.base, self.new)
            evidence = replace(evidence, local_packages=tuple(local))
        if self.lab.stand_ins:
            self.lab.stand_ins.save(demands, evidence)
        checks = Checks(self.subject, self.scene, demands, evidence)
        if self.tasks is not None:
            checks.add_tasks(self.tasks, must_bite=request.checks_must_bite)
        packs = load_packs(policy.packs, self.base.read) + mergen_packs(self.base.read)
        risk, risks = assess_risk(self.changes, change.reading, policy, packs)
        observations = [*checks.observations, *self._whole_change(evidence), *risks, *self.observations]
        return conclude(
            Result(
                verdict="unverifiable",
                action="hold",
                headline="",
                base=base.id if base else None,
                snapshot=self.subject.snapshot,
                unknown_rate=None,
                checks=tuple(checks.results),
                findings=apply_policy(map(_masked, observations), policy),
                base_reason=base.reason if base else "",
                base_guessed=bool(base and base.guessed),
                tasks=self.tasks or (),
                task_digest=digest([self.tasks, request.command, request.kind]),
                policy_digest=digest([__version__, policy, packs, self.settings.known_failures]),
                local_settings=self.force.local,
                changed=self.changed,
                changes_code=bool(change.reading.behaviour),
                proved=tuple(dict.fromkeys(self._proved(evidence))),
                limits=tuple(dict.fromkeys(self._limits(evidence))),
                risk=risk,
                mutation=evidence.mutation,
                runs=tuple(self.lab.records),
                sandboxed=request.sandbox and (not self.lab.stand_ins or self.lab.stand_ins.sandboxed),
                cached=any(run.cached for run in self.lab.records),
                version=__version__,
            )
        )

    def _whole_change(self, evidence: Evidence) -> Iterator[Observation]:
        change = self.scene.change
        yield from judge_suspicions(evidence.probes)
        yield from judge_paths(self.every_task, change.paths) if self.every_task else ()
        confirmed = self._vouched_for(evidence)
        if not any(demand.suite.tests for demand in self.demands):
            if self.tasks is None or (change.reading.behaviour and not confirmed):
                built = " Only a build or type check was found." if self.demands else ""
                yield Observation("no-tests", f"No tests were found, so nothing shows what the code does.{built}")
        elif self.request.affected_only:
            yield Observation("partial-evidence", "Only the tests nearest to the change were run.")
        elif self.scene.baseline and evidence.suites and all(holds(suite, change) for suite in evidence.suites):
            yield from judge_proof(evidence, change, confirmed=confirmed)
        if FILE_NAME in change.paths and self.new.read(FILE_NAME) != (self.subject.local.toml or "").encode():
            yield Observation("settings-changed", f"This change is judged by {self.force.source}.", FILE_NAME)

    def _vouched_for(self, evidence: Evidence) -> bool:
        by_person = any(check.type in ("human", "review") for check in applicable_checks(self.tasks or ()))
        return by_person or any(suite.control and suite.control.exit_code != 0 for suite in evidence.suites)

    def _proved(self, evidence: Evidence) -> Iterator[str]:
        change = self.scene.change
        if change.paths and not change.reading.behaviour:
            yield f"No behaviour in code changed, only {_what_changed(change)}."
        for suite in evidence.suites:
            yield from proved_by(suite)
        if score := evidence.mutation:
            yield f"The tests noticed {score.noticed} of {count(score.tried, 'mutation')} of the changed lines."

    def _limits(self, evidence: Evidence) -> Iterator[str]:
        if self.subject.base is None:
            yield "A plain folder has no base, so nothing shows that the tests are intact or depend on the work."
        if self.force.local:
            yield "This clone's local settings were used; CI ignores them."
        yield from self.lab.notes
        for suite in evidence.suites:
            yield from limits_of(suite)
        score = evidence.mutation
        if (
            self.scene.change.reading.behaviour
            and not self.request.thorough
            and (not score or score.tried < score.possible)
        ):
            yield "That every changed line is tested (`--thorough` tries each)."
        yield "That the work is what was asked for, beyond what the checks assert."


def _what_changed(change: Change) -> str:
    words = {"test": "tests", "harness": "the test harness", "docs": "docs", "generated": "generated files"}
    kinds = Counter(words.get(region.role, region.nature) for region in change.reading.regions)
    return ", ".join(kinds) or listing(change.paths)


def _masked(observation: Observation) -> Observation:
    return replace(observation, message=mask(observation.message), evidence=mask(observation.evidence))
