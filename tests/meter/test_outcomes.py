from datetime import UTC, datetime, timedelta

from pytest import approx  # noqa: PT013

from doneness.config.prices import Prices
from doneness.ledger.chain import open_ledger
from doneness.ledger.verdicts import record_result
from doneness.meter.cost import cost_report, mark_session
from doneness.meter.outcomes import Mark
from doneness.model.result import Result
from doneness.model.task import Task
from doneness.model.words import ACTIONS
from tests.logs import reply, result, use, write_lines


def record(project, verdict, session="", tasks=()):
    judged = Result(
        verdict=verdict,
        action=ACTIONS[verdict],
        headline="",
        base=None,
        snapshot="f" * 40,
        unknown_rate=0.0,
        checks=(),
        findings=(),
        branch="main",
        tasks=tuple(map(Task, tasks)),
    )
    with open_ledger(project.root / ".git" / "doneness") as ledger:
        record_result(ledger, judged, session=session)


def sessions(project, *names, **fields):
    return [reply(name, session=name, cwd=str(project.root), **fields) for name in names]


def outcomes(report):
    return {group.key: group.detail for group in report.groups}


def test_the_last_verdict_decides_and_a_missing_one_is_unknown(project, report_on):
    for session, verdict in [
        ("fixed", "fail"),
        ("fixed", "pass"),
        ("broke", "pass"),
        ("broke", "fail"),
        ("held", "needs_review"),
    ]:
        record(project, verdict, session)
    report = report_on(sessions(project, "fixed", "broke", "held", "none"))
    assert outcomes(report) == {"fixed": "verified", "broke": "failed", "held": "unknown", "none": "unknown"}
    assert (report.total.usd_per_accepted, report.outcomes.usd_per_verified) == (approx(0.03), approx(0.03))
    assert (report.breakdown.failed_usd, report.breakdown.token_yield) == (approx(0.0075), 0.5)


def test_a_task_that_two_sessions_pass_is_one_outcome_and_its_second_try_is_shown(project, report_on):
    for session, verdict in [("a", "fail"), ("b", "pass"), ("c", "pass")]:
        record(project, verdict, session, ["T1"])
    report = report_on(sessions(project, "a", "b", "c", "d"), "task")
    assert [(it.key, it.accepted, it.usd_per_accepted) for it in report.groups] == [
        ("T1", 1, approx(0.0225)),
        ("(no task)", 0, None),
    ]
    assert report.breakdown.later_attempt_usd == approx(0.015)


def test_a_verdict_finds_a_session_that_began_days_before_it(project, report_on):
    record(project, "pass")
    times = {name: (datetime.now(UTC) - timedelta(days)).isoformat() for name, days in (("a", 3), ("b", 0.001))}
    rows = [reply(name, session="long", cwd=str(project.root), time=time) for name, time in times.items()]
    assert outcomes(report_on(rows)) == {"long": "verified"}


def test_a_verdict_that_names_no_session_goes_to_the_only_one_at_work(project, report_on):
    def ago(minutes):
        return (datetime.now(UTC) - timedelta(minutes=minutes)).isoformat()

    record(project, "pass")
    rows = [*sessions(project, "long-ago", time=ago(90)), *sessions(project, "now", time=ago(2))]
    rows += sessions(project, "elsewhere", time=ago(1), gitBranch="other")
    assert outcomes(report_on(rows)) == {"long-ago": "unknown", "now": "verified", "elsewhere": "unknown"}
    rival = [reply(name, session="rival", cwd=str(project.root), time=ago(at)) for name, at in (("x", 5), ("y", 1))]
    assert report_on(rows + rival).total.accepted == 0


def test_what_a_trace_merely_claims_is_not_accepted(report_on):
    response = {"id": "r", "model": "gpt-4o", "usage": {"prompt_tokens": 1000, "completion_tokens": 0}}
    messages = [{"role": "assistant", "content": "", "extra": {"response": response}}]
    report = report_on(
        [{"trajectory_format": "mini-swe-agent-1", "info": {"exit_status": "Submitted"}, "messages": messages}]
    )
    assert (report.total.usd_per_accepted, report.outcomes.usd_per_claimed) == (None, approx(0.0025))


def test_the_user_can_mark_a_session_with_their_time_and_take_it_back(logs):
    write_lines(logs / "log.jsonl", [reply("a", session="abc123", content=[use("u", "WebFetch")])])
    prices = Prices(tools={"WebFetch": 0.5}, human_usd_per_hour=60)
    mark_session([], prices, Mark("abc", "marked", minutes=3))
    report = cost_report([], prices)
    assert (report.total.usd_per_accepted, report.outcomes.usd_per_verified) == (approx(3.5075), None)
    assert (report.total.model_usd, report.total.tool_usd, report.total.human_usd) == (approx(0.0075), 0.5, 3.0)
    mark_session([], prices, Mark("abc", "unknown"))
    assert cost_report([], prices).total.usd_per_accepted is None


def test_the_call_after_a_failed_tool_is_a_retry_and_growth_is_taxed(report_on):
    rows = [
        reply("a", 1000, 0, content=[use("u")]),
        result("u", "Exit code 1", True),
        reply("b", 2000, 0),
        reply("c", 4000, 0),
    ]
    went = report_on(rows).breakdown
    assert (went.first_attempt_usd, went.retry_usd) == (approx(0.025), approx(0.01))
    assert (went.context_growth, went.context_tax_usd, went.token_yield) == (4.0, approx(0.02), None)


def test_a_replay_shows_the_successful_work_that_a_rule_would_have_stopped(project, report_on):
    for session, verdict in [("good", "pass"), ("bad", "fail"), ("cheap", "fail")]:
        record(project, verdict, session)
    rows = [*sessions(project, "good", "bad", "open", fresh=200_000, output=0), *sessions(project, "cheap")]
    capped = report_on(rows, cap=0.5).replay
    assert [share.usd for share in (capped.flagged, capped.failed, capped.successful, capped.unknown)] == [3, 1, 1, 1]
    assert "not savings" in capped.note
    floored = report_on(rows, yield_floor=0.5).replay
    assert (floored.failed.sessions, floored.successful.sessions, floored.successful.usd) == (2, 0, None)
