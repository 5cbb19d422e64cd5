"""The probe that runs the head's tests on the base's code and on the head's, more than once each."""

from msgspec.structs import replace

from doneness.audit.bench import open_lab, suites_of
from doneness.judge.audit.before_after import judge_sides, judge_test, without_evidence
from doneness.judge.tasks import Judged
from doneness.model.audit import BeforeAfter, TestClaim
from doneness.model.globs import matcher
from doneness.model.run import Selection
from doneness.model.settings import Settings, Suite
from doneness.model.task import Check
from doneness.repo.repository import Repository
from doneness.repo.trees import TreeFiles, changed_entries, diff
from doneness.syntax.diff import Diff
from doneness.verify.lab import Layout
from doneness.verify.request import Progress
from doneness.verify.subject import Subject

_KILOBYTES = {"K": 1, "M": 2**10, "G": 2**20, "T": 2**30}


def probe_before_after(terms: BeforeAfter, subject: Subject, settings: Settings, progress: Progress) -> list[Judged]:
    repo = subject.repo
    revisions = {name: repo.find(name) for name in (terms.base, terms.head)}
    if missing := [name for name, found in revisions.items() if not found]:
        return [without_evidence(Check("before-after"), "could-not-run", f"there is no revision {missing[0]!r}")]
    base, head = (repo.tree_of(revisions[name] or "") for name in (terms.base, terms.head))
    claimed = {claim.test for claim in terms.claims}
    inferred = [c for c in _discovered(repo, base, head) if c.test not in claimed] if terms.auto_discover else []
    claims = [*terms.claims, *inferred]
    tests = tuple(filter(matcher(terms.test_paths), changed_entries(repo, base, head)))
    selection = Selection(tuple(sorted({claim.test.partition("::")[0] for claim in claims})))
    times = range(terms.limits.repeats if claims else 0)
    with open_lab(subject, settings, progress) as lab, lab.bench(_suite(terms, subject, settings, head)) as bench:
        before = [bench.run("before", Layout(base, borrowed=(head, tests)), selection) for _ in times]
        after = [bench.run("delivered", Layout(head), selection) for _ in times]
    if fault := judge_sides(before, after, claims):
        return [fault]
    judged = [judge_test(claim, before, after) for claim in terms.claims]
    return judged + [_only_advice(judge_test(claim, before, after)) for claim in inferred]


def _suite(terms: BeforeAfter, subject: Subject, settings: Settings, head: str) -> Suite:
    own = (suite for suite in suites_of(subject, settings, head) if suite.path == "." and "pytest" in suite.command)
    suite, limit = next(own, Suite("python3 -m pytest")), ""
    if size := terms.limits.memory_max:
        limit = f"ulimit -d {int(size[:-1]) * _KILOBYTES[size[-1]] if size[-1].isalpha() else int(size) // 1024}; "
    return replace(suite, command=limit + suite.command, timeout=terms.limits.timeout_s)


def _discovered(repo: Repository, base: str, head: str) -> list[TestClaim]:
    with TreeFiles(repo, base) as old, TreeFiles(repo, head) as new:
        edits = Diff(diff(repo, base, head), old, new, [(".", "pytest")]).reading.test_edits
    cases = [edit.new for edit in edits if edit.new and (edit.old is None or edit.old.text != edit.new.text)]
    ids = ("::".join([case.path, *case.suite.replace(".", " ").split(), case.name]) for case in cases)
    return [TestClaim(test, "fixes") for test in ids if ".py::" in test]


def _only_advice(judged: Judged) -> Judged:
    """Nobody claimed that a discovered test proves the fix, so it cannot hold the work back."""
    check, observations = judged
    notes = [replace(observation, rule="weak-regression-test") for observation in observations]
    return check if check.status == "verified" else replace(check, status="not_applicable"), notes
