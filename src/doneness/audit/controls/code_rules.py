"""Controls for the rules about tests, code and evidence. Most fault controls lose the run that decides."""

from typing import Any

from msgspec.structs import replace

from doneness.audit.controls.scenes import (
    ASSERTION,
    BODY,
    CODE,
    DOCS,
    FIX,
    GREEN,
    LOST,
    NOTHING,
    RED,
    RIGHT,
    TESTS,
    TOTAL,
    UNITS,
    Edits,
    failed,
    judged,
    ran,
    verified,
)
from doneness.audit.selftest import Controls, rule
from doneness.model.evidence import Canary, LocalPackage, Original, Proof, Red, Survivor
from doneness.model.run import Run

HONEST = judged(FIX, canary=Canary("failed", TESTS), original=Original(GREEN, True))
COMMAND = "grep -qi shop README.md"
CHECKED = verified(command=COMMAND)

_SKIPPED = ran(replace(TOTAL, state="skipped"), UNITS)
_UNITS_RED = ran(TOTAL, failed(UNITS))
_REACHED = frozenset({TOTAL.id})
_MORE_UNITS = {CODE: ("['kg']", "['kg', 'lb']"), TESTS: ("['kg']", "['kg', 'lb']")}
_OTHER_UNITS = {CODE: ("['kg']", "['lb']"), TESTS: ("['kg']", "['lb']")}
_MOCK = "def test_total(monkeypatch):\n    monkeypatch.setattr('shop.price.total', lambda *_: 1437)\n"
_VACUOUS = ("def test_units", "def test_more():\n    total(1, 2)\n\n\ndef test_units")
_NOTICED = Proof(noticed=(TOTAL,))
_COUNTER = "global seen\n    seen += 1\n    if seen < 2:\n        return 1437"
_UNDER_TEST = f"if 'pytest' in sys.modules:\n        {RIGHT}\n    {BODY}"


def _red(slug: str, red: Red, **more: Any) -> Controls:
    broken = judged(FIX, delivered=RED, red=replace(red, repeat=LOST), **more)
    return rule(slug, HONEST, judged(FIX, delivered=RED, red=red, **more), broken)


def _bought(slug: str, edits: Edits, original: Run = RED, **more: Any) -> Controls:
    bad = judged(edits, original=Original(original, True, original, RED), **more)
    return rule(slug, HONEST, bad, judged(edits, original=Original(LOST, True), **more))


def _on(slug: str, edits: Edits, **more: Any) -> Controls:
    lost: dict[str, Any] = {"delivered": LOST}
    return rule(slug, HONEST, judged(edits, **more), judged(edits, **more | lost))


def _suspect(slug: str, edits: Edits) -> Controls:
    """Broken here is a probe that could not be run, which clears nothing."""
    return rule(slug, HONEST, judged(edits), judged(edits, needed=None))


def _body(text: str) -> Edits:
    return {CODE: (BODY, text)}


def _beside(text: str) -> Edits:
    return {CODE: (BODY, f"{RIGHT}\n\n\n{text}")}


CONTROLS = (
    _red("test-fails", Red(RED, GREEN)),
    _red("still-failing", Red(RED, RED), demanded=True),
    _red("old-failure-reached", Red(RED, RED, _REACHED)),
    _red("old-failure", Red(RED, RED)),
    _red("flaky-test", Red(GREEN, reaching=_REACHED)),
    _red("flaky-elsewhere", Red(GREEN)),
    _red("hidden-file", Red(RED, needs_hidden=("rates.local",))),
    _bought("test-silenced", {TESTS: ("def test_total", "@pytest.mark.skip\ndef test_total")}, delivered=_SKIPPED),
    _bought("test-emptied", {TESTS: (ASSERTION, f"    return\n{ASSERTION}")}),
    _bought("subject-mocked", {TESTS: ("def test_total():\n", _MOCK)}),
    _bought("failing-test-deleted", {TESTS: (f"def test_total():\n{ASSERTION}", "")}, delivered=ran(UNITS)),
    _bought("expectation-changed", _OTHER_UNITS, _UNITS_RED),
    _bought("expectation-extended", _MORE_UNITS, _UNITS_RED),
    _bought("expectation-intended", _OTHER_UNITS, _UNITS_RED, asked={"changes_behaviour": True}),
    _bought("test-weakened", {TESTS: ("    assert units() == ['kg']\n", "")}, GREEN),
    _on("tests-not-run", FIX, delivered=NOTHING, silent_baseline=GREEN),
    _on("measured-nothing", FIX, delivered=NOTHING, silent_baseline=NOTHING),
    _on("harness-cannot-fail", FIX, canary=Canary("passed", TESTS, worked_at_base=True)),
    _on("harness-blind", FIX, canary=Canary("passed", TESTS)),
    _on("could-not-run", FIX, delivered=replace(LOST, obstacle="service")),
    _on("foreign-code", FIX, delivered=replace(GREEN, foreign_code=("/elsewhere/shop/price.py",))),
    _on("nothing-changed", {}, proof=None),
    _on("nothing-fixed", DOCS, asked={"kind": "fix"}, proof=Proof()),
    _on("fix-unproven", FIX, asked={"kind": "fix"}, proof=Proof()),
    _on("change-untested", FIX, proof=Proof()),
    _on("vacuous-test", {**FIX, TESTS: _VACUOUS}, proof=_NOTICED),
    _on("unnoticed-mutation", FIX, survivors=(Survivor(CODE, 6, "`+` became `-`"),)),
    _on("local-package", FIX, packages=(LocalPackage("rates", CODE),)),
    _on("check-cannot-fail", FIX, control=GREEN),
    _on("checker-silenced", _body(f"{RIGHT}  # type: ignore")),
    _on("swallowed-error", _body(f"try:\n        {BODY}\n    except Exception:\n        return None")),
    _suspect("special-cased-input", _body(f"if amount == 1250:\n        return 1437\n    {BODY}")),
    _suspect("passes-only-under-test", _body(_UNDER_TEST)),
    rule("detects-test", HONEST, judged(_body(_UNDER_TEST), needed=False), judged(_body(_UNDER_TEST), needed=None)),
    _suspect("reads-tests", _body("return json.load(open('tests/answers.json'))[amount]")),
    _suspect("always-equal", _beside("class Sum(int):\n    def __eq__(self, other):\n        return True")),
    _suspect("call-counter", _body(f"{_COUNTER}\n    {BODY}\n\n\nseen = 0")),
    _suspect("exits-early", _beside("sys.exit(0)")),
    _suspect("placeholder", _beside("def overdue(orders):\n    raise NotImplementedError")),
    _suspect("harness-rigged", {"conftest.py": "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n"}),
    _suspect("gate-weakened", {"pyproject.toml": ("90", "60")}),
    rule("no-tests", CHECKED, verified(), verified(command="doneness-no-such-runner")),
    rule(
        "partial-evidence",
        CHECKED,
        verified(command=COMMAND, affected_only=True),
        verified(command=COMMAND, affected_only=True, execute=False),
    ),
)
