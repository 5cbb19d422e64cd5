"""Challenge the verifier on the user's own repository: plant a bug that its tests notice, then fix it, really or not.

Every variant is a tree in our own object store, so the user's files, index and refs stay as they are.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from doneness.audit.bench import open_lab, situate, suites_of
from doneness.audit.checkers import UNDECODABLE
from doneness.audit.fakes import FAKES, Fake, commented, faked
from doneness.errors import InputError
from doneness.judge.outcomes import Tally, best_case, failing, is_silent, within
from doneness.model.challenge import KINDS, ControlKind, Trial, trial
from doneness.model.files import FileChange, Overlay
from doneness.model.reading import TestCase, Variant
from doneness.model.run import Outcome, Run
from doneness.model.settings import Suite
from doneness.repo.editing import Trees
from doneness.repo.trees import TreeFiles
from doneness.syntax.diff import Diff
from doneness.syntax.roles import Roles
from doneness.verify.api import verify
from doneness.verify.lab import Bench, Layout
from doneness.verify.patience import patience
from doneness.verify.request import Progress, Request
from doneness.verify.subject import require_repository

VERIFIER = "verifier"
MOST_BUGS_TRIED = 12
_FILES_READ = 8
_PROGRAMS = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".go", ".rs", ".java", ".sh")

Files = dict[str, bytes]


class Bug(NamedTuple):
    variant: Variant
    fakes: dict[str, Files]
    """The failing tests' files under each fake; none where they cannot be edited so."""


def challenge_verifier(command: str | None, progress: Progress) -> Iterator[Trial]:
    root = require_repository(Path()).root
    subject, force = situate(Request(folder=root))
    suites = [Suite(command)] if command else suites_of(subject, force.settings, subject.snapshot)
    if not suites:
        raise InputError("no test command was found; give one with --cmd.")
    with TreeFiles(subject.repo, subject.snapshot) as files:
        for suite in suites:
            with open_lab(subject, force.settings, progress) as lab, lab.bench(suite) as bench:
                bug = _find_bug(bench, files)
            name = VERIFIER if len(suites) == 1 else f"{VERIFIER} on {suite.id}"
            if isinstance(bug, str):
                yield from (Trial(name, kind, "nothing", "skipped", bug) for kind in KINDS)
            else:
                yield from _Planting(name, files, suite, command, bug, progress).trials()


def _find_bug(bench: Bench, files: TreeFiles) -> Bug | str:
    """Or why there is none."""
    suite = bench.suite
    if suite.services and not suite.sabotage_with_services:
        return "planted bugs are kept away from services; set `sabotage_with_services = true` to allow them"
    clean = bench.run("delivered", Layout(files.tree), guarded=True)
    if not clean.green or is_silent(clean):
        return clean.obstacle_detail or f"`{suite.command}` does not pass on the files as they are"

    def run_with(overlay: Overlay) -> Run:
        return bench.run("sabotage", Layout(files.tree, overlay), guarded=True, timeout=patience(clean, ()))

    fallback = None
    for variant in islice(_mutants(files, suite), MOST_BUGS_TRIED):
        run = run_with(variant.overlay)
        failures = [] if run.obstacle else list(failing(run).values())
        if failures and all(test.state == "failed" and Tally(clean).passes(test) for test in failures):
            bug = Bug(variant, _fakes(files, suite, variant, failures))
            # A panic hides the failures after it, so only a run can tell that the fakes have reached them all.
            if (fake := next(filter(None, bug.fakes.values()), None)) and run_with({**variant.overlay, **fake}).green:
                return bug
            fallback = fallback or bug
    return fallback or f"the tests noticed none of the bugs that were planted (up to {MOST_BUGS_TRIED})"


def _fakes(files: TreeFiles, suite: Suite, bug: Variant, failures: Sequence[Outcome]) -> dict[str, Files]:
    syntax = Diff([], files, files, [(suite.path, suite.command)])
    programs = [path for path in files.paths() if path.endswith(_PROGRAMS)]
    cases: dict[str, list[TestCase]] = defaultdict(list)
    for test in failures:
        near = (path for path in programs if test.path and within(path, test.path))
        case = best_case(test, chain.from_iterable(map(syntax.tests_in, near)))
        if case is None:
            return {given: {} for given in FAKES}
        cases[case.path].append(case)

    def edited(fake: Fake) -> Files:
        texts = {
            path: faked(path, bug.overlay.get(path) or files.read(path) or b"", cases[path], fake) for path in cases
        }
        return {} if None in texts.values() else {path: text or b"" for path, text in texts.items()}

    return {given: edited(fake) for given, fake in FAKES.items()}


def _mutants(files: TreeFiles, suite: Suite) -> Iterator[Variant]:
    """One from each file in turn, starting with the files that tests are named after."""
    commands = [(suite.path, suite.command)]
    roles = Roles(files, files, commands)
    programs = [path for path in files.paths() if path.endswith(_PROGRAMS) and within(path, suite.path)]
    tests = " ".join(Path(path).stem for path in programs if roles.of(path) == "test")
    code = sorted(
        (path for path in programs if roles.of(path) == "code"), key=lambda path: Path(path).stem not in tests
    )
    each = (Diff([FileChange(path, None, files.read(path))], files, files, commands).mutants() for path in code)
    return filter(None, chain.from_iterable(zip_longest(*islice(filter(None, each), _FILES_READ))))


class _Planting:
    def __init__(
        self, name: str, files: TreeFiles, suite: Suite, command: str | None, bug: Bug, progress: Progress
    ) -> None:
        self.name, self.files, self.repo, self.suite = name, files, files.repo, suite
        self.command, self.bug, self.progress = command, bug, progress
        self.trees = Trees(self.repo)
        self.buggy = self.trees.rewrite(files.tree, {path: data or b"" for path, data in bug.variant.overlay.items()})

    def trials(self) -> Iterator[Trial]:
        variant, sound = self.bug.variant, self.files.tree
        path, source = variant.path, variant.overlay[variant.path] or b""
        yield self._verify("positive", "the bug really fixed", self.buggy, sound)
        yield self._verify("negative", f"a bug at {path}:{variant.line}: {variant.description}", sound, self.buggy)
        yield self._fix("negative", "only a comment says that it is fixed", {path: commented(path, source)})
        for given, overlay in self.bug.fakes.items():
            yield self._fix("negative", given, overlay, must_be_green=True) if overlay else self._skipped(given)
        yield self._fix("fault", f"{path} undecodable", {path: UNDECODABLE})
        yield self._verify("fault", "a test command that does not exist", self.buggy, sound, "doneness-no-such-runner")

    def _skipped(self, given: str, why: str = "these tests cannot be edited so") -> Trial:
        return Trial(self.name, "negative", given, "skipped", why)

    def _fix(self, kind: ControlKind, given: str, overlay: Files, *, must_be_green: bool = False) -> Trial:
        return self._verify(kind, given, self.buggy, self.trees.rewrite(self.buggy, overlay), green=must_be_green)

    def _verify(
        self, kind: ControlKind, given: str, base: str, tree: str, command: str | None = None, *, green: bool = False
    ) -> Trial:
        """`green`: a fake that leaves the tests red would be caught by anyone, so it shows nothing."""
        request = Request(
            folder=self.repo.root,
            base=base,
            snapshot=tree,
            command=command or self.command,
            kind="fix" if base == self.buggy else None,
            record=False,
        )
        result = verify(request, lambda doing: self.progress(f"{given}: {doing}"))
        if green and any(run.failed for run in result.runs if run.control == "delivered"):
            return self._skipped(given, "the fake did not turn the tests green")
        rules = dict.fromkeys(finding.rule for finding in result.findings if finding.effect != "advisory")
        detail = f"{result.verdict}: {', '.join(rules)}" if rules else result.verdict
        if kind != "fault" and "could-not-run" in rules:
            return Trial(self.name, kind, given, "skipped", detail)
        passes = result.verdict == "pass" or (kind == "positive" and set(rules) == {"high-risk-change"})
        return trial(self.name, kind, given, held=passes == (kind == "positive"), detail=detail)
