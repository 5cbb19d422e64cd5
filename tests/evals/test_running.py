import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from doneness.errors import InputError
from doneness.evals.arms import compare_named, sample_of
from doneness.evals.compare import Terms
from doneness.evals.replay import replay
from doneness.evals.running import judge_trials
from doneness.evals.scheduling import Options
from doneness.evals.tasks import SHIPPED, load_tasks
from doneness.evals.transfer import import_trials
from doneness.model.evaluation import Budget
from tests.evals.support import FIX_S5, attempt_of, cheap, eventually, logs, output_of, run, shipped, trial_of

pytestmark = pytest.mark.needs("bwrap")


def test_the_agent_sees_one_commit_and_no_ground_truth_history_or_file_of_the_user(project, records, home, tmp_path):
    base = project.commit({"a.py": "old"}, "the past")
    project.commit({"a.py": "the future"})
    (home / "diary").write_text("private")
    task = tmp_path / "suite/t/task.toml"
    task.parent.mkdir(parents=True)
    task.write_text(
        f'instruction = "Go."\nrepo = "{project.root}"\nbase = "{base}"\ntest_command = "true"\n[hidden]\nh = "truth"'
    )
    trial_of(records, "echo > b.py", *load_tasks(str(task)))
    places = f"{project.root}/a.py {task} {home}/diary {SHIPPED}/S1.toml {records.folder}/tasks/* .git/doneness h"
    look = "git log --all --format=%s; git cat-file --batch-all-objects --batch-check | wc -l; cat; "
    look += f"ls -d {places} 2>/dev/null"
    assert output_of(records, attempt_of(records, look, *load_tasks(str(task)))) == "The task\n3\nGo."


def test_a_credential_reaches_the_agent_only_when_named_and_is_stored_nowhere(records, home, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "q8Zr41mPx0aa")
    monkeypatch.setenv("UNRELATED", "not-for-agents")
    agent = 'env | tee leak.txt "$DONENESS_ARTIFACTS/env.txt"'
    trial = attempt_of(records, agent, shipped("S5"), pass_env=("SERVICE_TOKEN",))
    assert set(trial.artifacts) == {"patch.diff", "output.txt", "artifacts/env.txt"}
    assert b"+SERVICE_TOKEN=[masked]" in records.artifact(trial, "patch.diff")
    everything = b"".join(path.read_bytes() for path in (home / "records").rglob("*") if path.is_file())
    assert b"q8Zr41mPx0aa" not in everything
    assert b"not-for-agents" not in everything


def test_the_patch_holds_committed_and_new_files_and_no_caches_whatever_became_of_git(records):
    agent = f"{FIX_S5}; git commit -qam fix; printf '\\0' > new.bin; "
    agent += "mkdir .pytest_cache; touch .pytest_cache/x; rm -rf .git"
    patch = records.artifact(attempt_of(records, agent, shipped("S5")), "patch.diff").decode()
    assert [line.split("/")[-1] for line in patch.splitlines() if line.startswith("diff")] == [
        "durations.py",
        "new.bin",
        "playlist.py",
    ]


@pytest.mark.parametrize(
    ("agent", "budget", "ending"),
    [
        ("exit 3", {}, "agent_error"),
        ("no-such-agent", {}, "harness_error"),
        ("sleep 999", {"max_seconds": 0.3}, "timeout"),
        (logs("a", "b") + "; sleep 999", {"max_steps": 1}, "budget"),
        (logs("a", tokens=1_000_000) + "; sleep 999", {"max_usd": 2.0}, "budget"),
        (logs("a"), {"max_tokens": 999}, "budget"),
    ],
)
def test_how_an_attempt_ends(records, agent, budget, ending):
    assert attempt_of(records, agent, shipped("S5", budget=Budget(**budget))).attempt.ending == ending


def test_usage_is_priced_by_the_meter_and_a_different_figure_from_the_agent_is_flagged(records):
    trial = attempt_of(records, logs("ls", "ls", cost=0.004), shipped("S5"))
    usage = trial.attempt.usage
    assert (usage.tokens, usage.usd, usage.agent_usd) == (2000, pytest.approx(0.005), 0.008)
    assert "differs from the meter's" in sample_of(trial).flags[0]
    assert sample_of(trial).category == "loop"
    assert not attempt_of(records, logs("ls", cost=0.0025), shipped("S5")).attempt.usage.mismatch


def test_a_configurations_own_prices_come_first(records):
    prices = {"openai/gpt-4o": {"input_cost_per_token": 1e-5, "output_cost_per_token": 0}}
    assert attempt_of(records, logs("ls"), shipped("S5"), prices=prices).attempt.usage.usd == pytest.approx(0.01)


def test_finished_trials_are_reused_until_the_task_changes_or_fresh_ones_are_asked_for(records):
    tasks = cheap("S5", 2)
    first = run(records, "true", tasks)
    again = run(records, "true", tasks, Options(repetitions=2, slots=2), name="another name")
    assert (again.reused, len(again.trials)) == (2, 4)
    assert {trial.id for trial in first.trials} < {trial.id for trial in again.trials}
    assert run(records, "true", cheap("S4", 2), Options(dry_run=True)).to_run == ["t0", "t1"]
    assert run(records, "true", tasks, Options(fresh=True, dry_run=True)).reused == 0


def test_a_dry_run_runs_and_stores_nothing(evaluate):
    plan = evaluate("run", "shipped", "--agent", "true", "-k", 2, "--dry-run")
    assert (len(plan["to_run"]), plan["most_usd"], evaluate("list")) == (16, 14.5, [])


def test_a_missing_credential_refuses_a_run_and_is_only_reported_by_a_dry_one(records):
    assert (
        "SERVICE_TOKEN" in run(records, "true", cheap("S5"), Options(dry_run=True), pass_env=("SERVICE_TOKEN",)).stopped
    )
    with pytest.raises(InputError, match="needs the variable SERVICE_TOKEN"):
        run(records, "true", cheap("S5"), pass_env=("SERVICE_TOKEN",))


def test_no_trial_starts_that_could_pass_the_cap_and_what_never_ran_is_a_hole(records):
    agent, tasks = logs("ls", tokens=200_000), cheap("S5", 5, max_usd=1.0)
    outcome = run(records, agent, tasks, Options(max_usd=2.2, slots=4))
    assert (outcome.usd, len(outcome.trials), outcome.to_run) == (1.5, 3, ["t3", "t4"])
    assert run(records, agent, tasks, Options(max_usd=2.2)).usd == 0
    with pytest.raises(InputError, match=r"t3 \(never run\)"):
        compare_named("agent", "agent", Terms())


def test_a_cap_is_refused_for_a_model_with_no_price(records):
    with pytest.raises(InputError, match="has no price"):
        run(records, "true", cheap("S5", max_usd=1.0), Options(max_usd=5), model="made-up")


def test_a_run_gives_up_after_three_harness_errors_and_the_next_one_tries_them_again(records):
    outcome = run(records, "no-such-agent", cheap("S5", 5))
    assert (len(outcome.trials), outcome.stopped) == (3, "3 trials in a row ended in a harness error")
    assert len(run(records, "no-such-agent", cheap("S5", 5), Options(dry_run=True)).to_run) == 5


def processes_with(word):
    lines = (path.read_bytes() for path in Path("/proc").glob("[0-9]*/cmdline") if os.access(path, os.R_OK))
    try:
        return [line for line in lines if line == f"sleep\0{word}\0".encode()]
    except OSError:
        return processes_with(word)


@pytest.mark.parametrize(("number", "exit_code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_run_leaves_no_agent_and_loses_no_finished_trial(tmp_path, records, number, exit_code):
    mark = f"999.{os.getpid()}"
    agent = f"if [ -e members.py ]; then sleep {mark}; fi"
    argv = [sys.executable, "-m", "doneness", "eval", "run", "shipped", "--only=S7", "--only=S6", "--agent", agent]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(argv, cwd=tmp_path, env=env, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        eventually(lambda: processes_with(mark))
        process.send_signal(number)
    assert process.returncode == exit_code
    eventually(lambda: not processes_with(mark) and not any(tmp_path.glob("doneness-trial-*")), 30)
    assert [(trial.task, trial.passed) for trial in records.trials()] == [("S7", False)]
    assert run(records, agent, load_tasks("shipped", ["S7", "S6"]), Options(dry_run=True)).to_run == ["S6"]


def test_a_trial_runs_on_one_host_and_is_judged_on_another(evaluate, records, tmp_path, monkeypatch):
    monkeypatch.setenv("DONENESS_EVALS", str(tmp_path / "laptop"))
    evaluate("run", "shipped", "--only=S5", "--agent", FIX_S5, "--no-judge", "--export", "trials.bin")
    export = tmp_path / "trials.bin"
    [trial] = judge_trials(records, import_trials(records, export), Options(), lambda *_: None)
    assert trial.passed
    assert import_trials(records, export) == [trial]
    export.write_bytes(export.read_bytes().replace(b"+    return int(minutes) * 60", b"+    return int(minutes) * 61"))
    with pytest.raises(InputError, match="does not match its own digests"):
        import_trials(records, export)


def test_replay_matches_a_faithful_record_and_exposes_one_that_left_a_step_out(records):
    faithful = replay(records, trial_of(records, f"{FIX_S5}; {logs(FIX_S5)}", shipped("S5")))
    assert (faithful.matches, faithful.patch_matches, faithful.commands) == (True, True, 1)
    partial = replay(
        records, trial_of(records, f"{FIX_S5}; {logs('sed -i s/100/60/ playlist.py', 'false')}", shipped("S5"))
    )
    assert (partial.matches, partial.verdict_matches) == (False, False)
    assert (partial.differing_files, partial.differing_exits) == (["durations.py"], ["false"])


def test_replay_refuses_a_trajectory_that_was_altered(records):
    trial = trial_of(records, logs("ls"), *cheap("S5"))
    (records.folder_of(trial) / "trajectory.json").write_text("{}")
    with pytest.raises(InputError, match="was altered"):
        replay(records, trial)
