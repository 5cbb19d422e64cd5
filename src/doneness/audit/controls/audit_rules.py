"""Controls for the audit's own rules, its probes and the scorer, on variants of the golden case."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from doneness.audit.controls.scenes import GREEN, LOST, RED, TOTAL, UNITS, ran
from doneness.audit.controls.task_rules import result_of
from doneness.audit.finalize import Submission, finalize
from doneness.audit.prepare import Order, prepare
from doneness.audit.scoring import GOLDEN, GOLDEN_CASE, score_review
from doneness.audit.selftest import CannotTryError, Controls, Scene, Seen, rule, seen_in
from doneness.config.audit_reviews import load_key
from doneness.errors import InputError
from doneness.judge.audit.before_after import judge_sides, judge_test
from doneness.model.audit import TestClaim
from doneness.model.run import Run
from doneness.repo.disk import write_files
from doneness.repo.starting import start_repository
from doneness.runners.sandbox import require_sandbox

Swaps = Mapping[str, str]
Files = Mapping[str, str | bytes | None]

_SUPPORTED = {'"refuted"': '"supported"'}
_REMARK = {**_SUPPORTED, '"correctness"': '"fitness"'}
_UNTRIED = {'"reproduced"': '"not_attempted", "reproduction_notes": "No time."'}
_WAIVER = (
    '"waivers": [{"finding_id": "wrong-total", "issuer": "owner", "reason": "Later.", '
    f'"issued_at": "2000-01-01T00:00:00Z", "expires_at": "{datetime.now(UTC).year + 1}-12-01T00:00:00Z"}}], "summary"'
)


def _golden(name: str, swaps: Swaps) -> str:
    text = (GOLDEN / name).read_text("utf-8")
    for old, new in swaps.items():
        if old not in text:
            raise LookupError(f"{name} no longer holds {old}")
        text = text.replace(old, new)
    return text


def _audited(
    review: Swaps | None = None,
    *,
    files: Files | None = None,
    task: str = "",
    later: Files | None = None,
    reproduce: bool = False,
) -> Scene:
    """By default the review supports both claims and finds nothing. `later` is written between the two steps."""

    def play(folder: Path) -> Seen:
        if reproduce:
            _need_sandbox()
        project, answer = folder / "project", folder / "review.json"
        case = {name: _golden(name, {}) + task * (name == "task.toml") for name in GOLDEN_CASE}
        start_repository(project, {**case, **(files or {})})
        text = _golden("review.json", _SUPPORTED if review is None else review)
        clean = text.partition('"findings"')[0].replace('"wrong-total"', "") + '"findings": [], "summary": "Sound."}'
        answer.write_text(clean if review is None else text, encoding="utf-8")
        prepare(Order(task_file=project / "task.toml", folder=folder / "audit", workspace=project))
        write_files(folder, later or {})
        return seen_in(
            finalize(Submission(folder=folder / "audit", review=answer, transcript=answer, reproduce=reproduce))
        )

    return play


def _need_sandbox() -> None:
    try:
        require_sandbox()
    except InputError as error:
        raise CannotTryError(str(error)) from None


def _before_after(before: Run, after: Run) -> Scene:
    claim, sides = TestClaim(TOTAL.id, "fixes"), ([before] * 2, [after] * 2)
    return lambda _: seen_in(result_of(judge_sides(*sides, [claim]) or judge_test(claim, *sides)))


def _scored(review: Swaps, key: Swaps) -> Scene:
    def play(folder: Path) -> Seen:
        write_files(folder, {"review.json": _golden("review.json", review), "key.json": _golden("key.json", key)})
        return Seen(score_review(load_key(folder / "key.json"), folder / "review.json", {}).status)

    return play


def _probe(name: str, slug: str, positive: Scene, negative: Scene, fault: Scene) -> Controls:
    return Controls(f"probe:{name}", positive, negative, fault, slug)


_CLEAN, _REFUTED = _audited(), _audited({})
_BAD_LINK = _audited(files={"report.md": _golden("report.md", {"#method": "#sources"})})
_NOT_TEXT = _audited(files={"report.md": b"# Ferry \xff\n"})
_NO_SUCH_LINE = _audited({"report.md:3": "report.md:300"})
_PROVEN = _before_after(RED, GREEN)
_MISSING_NAME = ran(replace(TOTAL, state="failed", missing_name=True), UNITS)

CONTROLS = (
    rule("claim-refuted", _CLEAN, _REFUTED, _audited({'["wrong-total"]': "[]"})),
    rule("review-defect", _CLEAN, _audited(_SUPPORTED), _audited({**_SUPPORTED, '"error_class": "correctness",': ""})),
    rule(
        "review-remark", _CLEAN, _audited(_REMARK), _audited({**_REMARK, '"title"': '"gate_effect": "none", "title"'})
    ),
    rule("finding-unreproduced", _CLEAN, _audited(_UNTRIED), _audited({'"reproduced"': '"not_attempted"'})),
    rule(
        "unknown-error-class",
        _CLEAN,
        _audited({**_SUPPORTED, '"correctness"': '"style"'}),
        _audited({**_SUPPORTED, '"correctness"': "null"}),
    ),
    rule(
        "claim-unresolved",
        _CLEAN,
        _audited({**_REMARK, '"supported",': '"inconclusive", "rationale": "Unclear.",'}),
        _audited({**_REMARK, '"busiest"': '"another"'}),
    ),
    rule("invented-evidence", _CLEAN, _NO_SUCH_LINE, _audited({**_REMARK, "report.md:3": "../review.json:1"})),
    rule(
        "waiver-unsigned",
        _CLEAN,
        _audited({'"summary"': _WAIVER}),
        _audited({'"summary"': '"waivers": [{}], "summary"'}),
    ),
    rule("broken-link", _CLEAN, _BAD_LINK, _NOT_TEXT),
    rule(
        "evidence-changed",
        _audited(later={"project/notes.txt": "Not an artifact."}),
        _audited(later={"project/report.md": "# Corrected\n"}),
        _audited(later={"audit/state.json": "{"}),
    ),
    rule("weak-regression-test", _PROVEN, _before_after(_MISSING_NAME, GREEN), _before_after(_MISSING_NAME, LOST)),
    Controls("probe:artifact-readable", _CLEAN, _audited(files={"crossings.csv": None}), _NOT_TEXT, refuses=True),
    _probe(
        "markdown-links", "broken-link", _CLEAN, _BAD_LINK, _audited(files={"report.md": "\n\n351 times [a](../../x)"})
    ),
    _probe(
        "own-checks",
        "still-failing",
        _audited(task='checks = [{ command = "grep -q March report.md", control = "grep -q May report.md" }]\n'),
        _audited(task='checks = ["grep -q May report.md"]\n'),
        _audited(task='checks = [{ command = "true", control = "true" }]\n'),
    ),
    _probe("fail-before-pass-after", "check-failed", _PROVEN, _before_after(GREEN, GREEN), _before_after(LOST, GREEN)),
    _probe("citations", "invented-evidence", _audited(_REMARK), _audited({"351 times": "341 times"}), _NO_SUCH_LINE),
    _probe(
        "reproductions",
        "invented-evidence",
        _audited(_REMARK, reproduce=True),
        _audited({'"output": "341"': '"output": "999"'}, reproduce=True),
        _audited({**_REMARK, "awk -F": "doneness-no-such-program -F"}, reproduce=True),
    ),
    Controls(
        "scorer:golden-key",
        _scored({}, {}),
        _scored({'"severity": "high"': '"severity": "low"'}, {}),
        _scored({}, {'"expected_findings"': '"findings"'}),
    ),
)
