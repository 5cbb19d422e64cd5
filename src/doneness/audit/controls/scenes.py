"""One small project with a bug, put before the real syntax reader and judge with made-up runs, or the verifier."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from doneness.audit.selftest import Scene, Seen, seen, seen_in
from doneness.judge.proof import judge_proof
from doneness.judge.risk.assessment import assess_risk
from doneness.judge.suites import holds, judge_suite
from doneness.judge.suspicions import judge_suspicions
from doneness.judge.verdict import apply_policy, decide
from doneness.model.evidence import Change, Evidence, LocalPackage, Probe, Proof, SuiteEvidence, Survivor
from doneness.model.files import FileChange
from doneness.model.run import Outcome, Run
from doneness.model.settings import Policy, Suite
from doneness.repo.disk import write_files
from doneness.repo.starting import start_repository
from doneness.syntax.diff import Diff
from doneness.verify.api import verify
from doneness.verify.request import Request

Edits = Mapping[str, str | tuple[str, str] | None]
"""A file's new text, a replacement within it, or its removal."""

CODE, TESTS = "shop/price.py", "tests/test_price.py"
BODY = "return amount + rate"
RIGHT = "return amount + amount * rate // 100"
ASSERTION = "    assert total(1250, 15) == 1437\n"
BASE = {
    CODE: f"import os\nimport sys\n\n\ndef total(amount, rate):\n    {BODY}\n\n\ndef units():\n    return ['kg']\n",
    TESTS: "import pytest\nfrom shop.price import total, units\n\n\n"
    f"def test_total():\n{ASSERTION}\n\ndef test_units():\n    assert units() == ['kg']\n    assert len(units()) > 0\n",
    "tests/answers.json": "{}",
    "pyproject.toml": "[tool.coverage.report]\nfail_under = 90\n",
    "README.md": "# Shop\n",
}
FIX: Edits = {CODE: (BODY, RIGHT)}
DOCS: Edits = {"README.md": "# The shop\n"}

TOTAL = Outcome(f"{TESTS}::test_total", "passed", TESTS, "test_total")
UNITS = Outcome(f"{TESTS}::test_units", "passed", TESTS, "test_units")


def ran(*outcomes: Outcome, **fields: Any) -> Run:
    red = any(outcome.state in ("failed", "broken") for outcome in outcomes)
    return replace(Run("pytest", int(red), 0.1, outcomes=outcomes, runners=("pytest",)), **fields)


def failed(outcome: Outcome) -> Outcome:
    return replace(outcome, state="failed", asserted=True)


GREEN, RED = ran(TOTAL, UNITS), ran(failed(TOTAL), UNITS)
NOTHING = ran(measured_nothing=True)
LOST = Run("pytest", None, 9.0, obstacle="timeout", obstacle_detail="it timed out.")


class Memory:
    def __init__(self, files: Mapping[str, str]) -> None:
        self._files = {path: text.encode() for path, text in files.items()}

    def paths(self) -> Sequence[str]:
        return list(self._files)

    def read(self, path: str) -> bytes | None:
        return self._files.get(path)

    def containing(self, words: Sequence[str], among: Sequence[str]) -> list[str]:
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, words))})\b".encode())
        return [path for path in among if words and pattern.search(self._files.get(path, b""))]


def edited(files: Mapping[str, str], edits: Edits) -> dict[str, str]:
    changed = {path: files[path].replace(*edit) if isinstance(edit, tuple) else edit for path, edit in edits.items()}
    return {path: text for path, text in {**files, **changed}.items() if text is not None}


def judged(
    edits: Edits,
    *,
    asked: Mapping[str, Any] | None = None,
    needed: bool | None = True,
    survivors: tuple[Survivor, ...] = (),
    packages: tuple[LocalPackage, ...] = (),
    policy: Policy | None = None,
    **runs: Any,
) -> Scene:
    """`asked` are fields of the change, and `runs` of the evidence, where by default a test went from red to green."""

    def play(_: Path) -> Seen:
        old, new = Memory(BASE), Memory(edited(BASE, edits))
        changes = [FileChange(path, old.read(path), new.read(path)) for path in edits]
        reading = Diff(changes, old, new, [(".", "pytest")]).reading
        change = Change(tuple(edits), reading, **asked or {})
        suite = replace(SuiteEvidence(Suite("pytest"), False, GREEN, proof=Proof(fixed=(TOTAL,))), **runs)
        probes = [Probe(each, needed if each.without else None) for each in reading.suspicions]
        check, observations = judge_suite(suite, change)
        observations += [*judge_suspicions(probes), *assess_risk(changes, reading, policy or Policy(), ())[1]]
        if holds(suite, change):
            whole = Evidence((suite,), survivors=survivors, local_packages=packages)
            observations += judge_proof(whole, change, confirmed=False)
        findings = apply_policy(observations, Policy())
        return seen(decide([check], findings), findings)

    return play


def lay_out(root: Path, edits: Edits, base: Mapping[str, str] | None = None) -> str:
    files = {"README.md": "# Shop\n", **(base or {})}
    tree = start_repository(root, files)
    write_files(root, {path: edited(files, edits).get(path) for path in edits})
    return tree


def verified(edits: Edits = DOCS, base: Mapping[str, str] | None = None, **asked: Any) -> Scene:
    """For the rules that the verifier itself raises. Its checks are shell one-liners."""

    def play(root: Path) -> Seen:
        from doneness.config.tasks import load_tasks

        request = Request(folder=root, base=lay_out(root, edits, base), record=False, **asked)
        if (task := root / "task.toml").exists():
            request = replace(request, tasks=load_tasks(task), task_file=task)
        return seen_in(verify(request))

    return play
