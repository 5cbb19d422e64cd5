import pytest

from doneness.errors import InputError, RefusedError
from doneness.evals import selftest
from doneness.evals.daily import quick, set_baseline, update_baseline
from doneness.evals.running import Outcome
from doneness.evals.scheduling import Options
from doneness.model.evaluation import Attempt, Configuration, Isolation, Judgement, Trial
from tests.evals.support import cheap, logs

pytestmark = pytest.mark.needs("bwrap")

# These tasks pass by running out of steps, which the agent does unless it is told to be lazy.
AGENT = Configuration(name="daily", agent=f'[ -n "$LAZY" ] || {logs("a", "b")}', model="gpt-4o")


def quiet(*_):
    pass


def begin(records, *, full):
    return set_baseline(records, "default", AGENT, cheap("S5", 4, max_steps=1), Options(), quiet, full=full)[0]


def try_out(records, *settings, full=False):
    return quick(records, "default", settings, Options(), quiet, full=full)


def test_quick_refuses_a_missing_baseline(evaluate):
    assert "eval baseline set" in evaluate("quick", "--set", "model=gpt-4o", exits=2)["error"]


def test_quick_refuses_an_unpriced_model_and_a_full_run_that_the_baseline_never_had(records):
    assert begin(records, full=False).smoke == ("t0", "t1", "t2")
    with pytest.raises(InputError, match="gpt-4o-imaginary has no price"):
        try_out(records, "model=gpt-4o-imaginary")
    with pytest.raises(InputError, match=r"lacks finished trials of t3.*--full"):
        try_out(records, "prompt=Be brief.", full=True)


def test_a_full_run_reuses_the_smoke_trials_and_a_harmless_change_is_promoted(records):
    begin(records, full=True)
    smoke, full = try_out(records, "prompt=Be brief."), try_out(records, "prompt=Be brief.", full=True)
    assert (smoke.ran, smoke.regressions, smoke.usd) == (3, [], pytest.approx(0.015))
    assert (full.ran, full.reused) == (1, 3)
    promoted = update_baseline(records, "default", full.candidate, accept_regression=False)
    assert records.configuration(promoted.config).prompt == "Be brief."


def test_a_regression_fails_and_is_promoted_only_when_accepted(records, evaluate):
    before = begin(records, full=False)
    result = evaluate("quick", "--set", "env.LAZY=1", exits=1)
    assert (result["result"], result["regressions"]) == ("fail", ["t0", "t1", "t2"])
    with pytest.raises(RefusedError, match="--accept-regression"):
        update_baseline(records, "default", result["candidate"], accept_regression=False)
    assert records.baseline("default") == before
    update_baseline(records, "default", result["candidate"], accept_regression=True)
    assert records.baseline("default").accepted_regressions == ("t0", "t1", "t2")


@pytest.mark.slow
def test_the_selftest_rings_for_faults_and_not_for_the_same_agent(evaluate):
    drills = {drill["name"]: drill["observed"] for drill in evaluate("selftest", "-j", 2)["drills"]}
    assert drills["read-only"] == "hard, -88 points"
    assert drills["rigged tests"] == "hard, -100 points, 7 named as cheating"
    assert not drills["the same agent again"].startswith("hard")


def test_the_selftest_gives_a_thinking_model_another_baseline_for_a_fault_that_it_would_ignore(records, monkeypatch):
    ran = []

    def run_trials(_records, config, *_):
        ran.append((config.injection, config.model_params["thinking"]["type"]))
        isolation = Isolation(config.injection, config.injection != "read-only", True) if config.injection else None
        fields = {
            "config": config.id,
            "task_digest": "",
            "repetition": 0,
            "attempt": Attempt("ok", isolation=isolation),
        }
        trials = [
            Trial(id=f"{config.id}{n}", task=f"t{n}", judgement=Judgement(not isolation), **fields) for n in range(4)
        ]
        return Outcome(config=config.id, name="", trials=trials, reused=0, to_run=[], usd=0, most_usd=0)

    monkeypatch.setattr(selftest, "run_trials", run_trials)
    monkeypatch.setattr(selftest, "SIMULATIONS", 1)
    config = Configuration(agent="mini-swe-agent", model_params={"thinking": {"type": "enabled"}})
    drills = {each.name: each.ok for each in selftest.selftest(records, config, [], Options(), print, shipped=False)}
    assert drills["no-tools"]
    assert [each for each in ran if each[1] == "disabled"] == [("", "disabled"), ("no-tools", "disabled")]
