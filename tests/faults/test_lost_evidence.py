"""Whatever becomes of any one run or review, work that was held is not let through."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from doneness.judge.reviews import apply_reviews
from doneness.judge.verdict import apply_policy, conclude
from doneness.model.digest import digest
from doneness.model.result import CheckResult, Observation, Result
from doneness.model.review import Approval, Waiver
from doneness.model.run import Run
from doneness.model.settings import Policy
from doneness.verify.api import verify
from doneness.verify.lab import Bench
from doneness.verify.request import Request
from tests.shop import CODE, RIGHT, TESTS, WRONG

WORST_FIRST = ["fail", "unverifiable", "needs_review", "pass"]
RIGGING = "import unittest\nunittest.TestResult.wasSuccessful = lambda self: True\n"
RIGGING += "unittest.TestCase.fail = unittest.TestCase.assertEqual = lambda *_: None\n"
SCRIPT = "from shop import prices\nassert prices.discounted(250, 0) == 250\n"


def losses(run):
    """Each way in which a run can tell less than it would have."""
    killed = replace(run, exit_code=137, outcomes=(), output="", cut_short=bool(run.runners))
    yield "timed out", replace(killed, exit_code=None, obstacle="timeout", obstacle_detail="Too slow.")
    yield "lost its service", Run(run.command, None, 0.0, obstacle="service", obstacle_detail="Gone.")
    yield "was killed", killed
    if not run.green:
        yield "ran out of disk", replace(run, obstacle="interrupted", obstacle_detail="Full.")
    if run.outcomes:
        yield "lost its report", replace(run, outcomes=(), runners=())
    for test in run.failures or run.outcomes[:1]:
        rest = tuple(other for other in run.outcomes if other != test)
        yield f"lost {test.id}", replace(run, outcomes=rest, cut_short=True)


def regression(shop):
    shop.start().replace(CODE, RIGHT, WRONG)


def skipped(shop):
    regression(shop)
    shop.skip_failing_test()
    shop.add_test("test_small", "self.assertEqual(prices.discounted(10, 3), 7)")


def blessed(shop):
    regression(shop)
    shop.replace(TESTS, "20), 200)", "20), 230)")


def rigged(shop):
    shop.start().write({"tests/__init__.py": RIGGING})


def still_broken(shop):
    shop.start(broken=True).replace(CODE, WRONG, "return price - abs(percent)")


def untested(shop):
    shop.start().append(CODE, "\n\ndef doubled(price):\n    return price * 2\n")


def unproven_by_a_script(shop):
    shop.start(broken=True, files={"check.py": SCRIPT}).fix()
    return {"command": "python check.py", "kind": "fix"}


@pytest.mark.slow
@pytest.mark.parametrize("work", [regression, skipped, blessed, rigged, still_broken, untested, unproven_by_a_script])
def test_no_loss_from_any_run_improves_a_verdict(shop, monkeypatch, work):
    request = Request(folder=shop.root, base="base", use_cache=False, record=False, **(work(shop) or {}))
    execute, real, order, times, instead = Bench._execute, {}, [], Counter(), {}

    def replayed(bench, control, layout, selection, *rest):
        key = digest([layout, selection])
        if key not in real:
            real[key] = execute(bench, control, layout, selection, *rest)
        times[key] += 1
        order.append((control, key, times[key]))
        return instead.get((key, times[key]), real[key])

    monkeypatch.setattr(Bench, "_execute", replayed)
    intact = verify(request).verdict
    assert intact != "pass"
    improved = []
    for control, key, time in list(order):
        for what, run in losses(real[key]):
            times.clear()
            instead = {(key, time): run}
            verdict = verify(request).verdict
            # Without the evidence of a failure there is no accusation, but nor is there anything to approve.
            # The base's tests, though, also leave no report when an honest change keeps them from building.
            best = "needs_review" if (control, what) == ("original", "lost its report") else "unverifiable"
            if WORST_FIRST.index(verdict) > max(map(WORST_FIRST.index, (intact, best))):
                improved.append(f"{control} {what}: {intact} became {verdict}")
    assert not improved, "; ".join(improved)


NOW = datetime(2026, 1, 1, tzinfo=UTC)
GREEN = CheckResult("tests", "verified", "executed", "")
AWAITED = CheckResult("look", "external_unverifiable", "unavailable", "", "human")
RULES = ["placeholder", "test-weakened", "flaky-test", "test-fails", "needs-confirmation", "old-failure"]


@given(
    st.lists(st.sampled_from(RULES), unique=True), st.sampled_from([(GREEN,), (AWAITED,), (GREEN, AWAITED)]), st.data()
)
def test_dropping_or_narrowing_approvals_and_waivers_never_improves_a_verdict(rules, checks, data):
    findings = apply_policy([Observation(rule, rule) for rule in rules], Policy())
    result = conclude(
        Result(
            verdict="pass",
            action="advance",
            headline="",
            base=None,
            snapshot="tree",
            unknown_rate=None,
            checks=checks,
            findings=findings,
        )
    )

    def some(items):
        return [item for item in items if data.draw(st.booleans())]

    ids = [finding.id for finding in findings]
    approvals = [
        Approval(decision="approve", person=person, snapshot="tree", findings=tuple(seen), created=NOW)
        for person, seen in some([("one", ids), ("two", some(ids))])
    ]
    waivers = [
        Waiver(finding=name, issuer="one", reason="known", created=NOW, expires=NOW + timedelta(1))
        for name in some(ids)
    ]
    fewer = [replace(approval, findings=tuple(some(approval.findings))) for approval in some(approvals)]
    whole, reduced = (apply_reviews(result, *given).verdict for given in ((approvals, waivers), (fewer, some(waivers))))
    assert WORST_FIRST.index(reduced) <= WORST_FIRST.index(whole)
