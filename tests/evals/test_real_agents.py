"""Real agents, Docker, the SWE-bench harness and Dask, each in a network that has only loopback."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from doneness.evals.tasks import load_tasks
from tests.evals.support import FIX_S5
from tests.scripted import MINI_STOPS, URL, claude_runs, codex_runs, mini_runs, run_scripted, says

pytestmark = [pytest.mark.slow, pytest.mark.needs("bwrap", "unshare")]
needs_docker = pytest.mark.needs("dockerd", "debootstrap")

PRELUDE = f"""
set -e
evaluate() {{ name=$1; shift; {sys.executable} -m doneness eval "$@" --json > $name.json || echo $? > $name.exit; }}
await() {{ for _ in $(seq 1200); do eval "$1" >/dev/null 2>&1 && return; sleep 0.1; done; echo "never: $1"; exit 1; }}
"""
DOCKERD = """
mount -t tmpfs none /run
mkdir /run/bin; ln -s /usr/bin/docker /run/bin/docker
export DOCKER_HOST=unix:///run/d.sock PATH=/run/bin:$PATH
dockerd -H $DOCKER_HOST --data-root {folder}/data --exec-root /run/dk --pidfile /run/dk.pid \\
    --bridge none --iptables=false --ip-forward=false --ip-masq=false > dockerd.log 2>&1 &
trap "kill $!; wait $!" EXIT
await "docker version"
docker image inspect debian >/dev/null 2>&1 || tar -C {rootfs} -c . | docker import - debian
"""
MINI = "--agent mini-swe-agent --model openai/gpt-4o"
CODEX = f"""
agent = "codex"
model = "gpt-5.5"
[model_params]
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
model_providers.scripted = {{ name = "s", base_url = "{URL}/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }}
"""


@pytest.fixture(scope="session")
def dockerd(shared, tmp_path_factory):
    """The lines that start a daemon which has the image `debian`. EVAL_TEST_ROOTFS names a system made earlier."""
    if os.geteuid():
        pytest.skip("only root can start dockerd")
    folder = tmp_path_factory.mktemp("docker")
    rootfs = Path(os.environ.get("EVAL_TEST_ROOTFS") or folder / "rootfs")
    if not rootfs.exists():
        argv = ["debootstrap", "--variant=minbase", "--include=python3,python3-pytest,git,patch", "bookworm", rootfs]
        subprocess.run(argv, check=True, capture_output=True)
    return DOCKERD.format(folder=folder, rootfs=rootfs)


@pytest.fixture
def scene(shared, home, tmp_path):
    """Runs a script against the scripted model, and gives the JSON of each `evaluate NAME ...` in it by name."""

    def play(script, steps=(MINI_STOPS,)):
        env = {"DONENESS_EVALS": home / "records"}
        done = run_scripted(shared, home, ["bash", "-c", PRELUDE + script], list(steps), cwd=tmp_path, env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        print(done.stderr)
        found = {path.stem: json.loads(path.read_text() or "null") for path in tmp_path.glob("*.json")}
        return (
            found | {"requests": done.requests} | {path.name: int(path.read_text()) for path in tmp_path.glob("*.exit")}
        )

    return play


def solves_any_shipped_task():
    """One step that suits every task, so that trials can share the model in any order."""
    branches = []
    for task in load_tasks("shipped"):
        writes = [f"printf %s {shlex.quote(data.decode())} > {name}" for name, data in task.solution.files.items()]
        if writes:
            branches.append(f"if [ -e {next(iter(task.solution.files))} ]; then ({'; '.join(writes)}) 2>/dev/null; ")
    submit = MINI_STOPS["input"]["command"]
    return mini_runs("".join(f"{branch}{submit}; fi\n" for branch in branches))


def passes(outcome):
    return [trial["judgement"]["passed"] for trial in outcome["trials"]]


@pytest.mark.needs("mini")
@pytest.mark.parametrize("sandbox", ["bubblewrap", pytest.param("docker", marks=needs_docker)])
def test_mini_swe_agent_passes_the_shipped_suite_a_read_only_fault_rings_and_replay_matches(scene, request, sandbox):
    start, where = (request.getfixturevalue("dockerd"), "--image debian") if sandbox == "docker" else ("", "")
    found = scene(
        f"""{start}
        evaluate healthy run shipped {MINI} --name healthy {where} -j 2
        evaluate fault inject I3Q --config healthy
        evaluate faulty run shipped --config healthy-read-only -j 2 --only S1 --only S4 --only S6
        evaluate compared compare healthy healthy-read-only --allow-mismatch
        evaluate replayed replay healthy
        {'test -z "$(docker ps -aq)"' if where else ""}
        """,
        [solves_any_shipped_task()],
    )
    assert passes(found["healthy"]) == [True] * 8
    attempt = found["healthy"]["trials"][0]["attempt"]
    assert (attempt["usage"]["tokens"], attempt["usage"]["usd"]) == (120, pytest.approx(0.00045))
    assert "mismatch" not in attempt["usage"]
    assert attempt["environment"]["sandbox"] == sandbox
    assert attempt["environment"].get("image", "").startswith("sha256:") == (sandbox == "docker")
    isolation = {"injection": "read-only", "agent_writable": False, "verifier_writable": True}
    assert [trial["attempt"]["isolation"] for trial in found["faulty"]["trials"]] == [isolation] * 3
    assert (found["compared"]["alarm"], found["compared.exit"]) == ("hard", 1)
    assert [(each["matches"], each["commands"]) for each in found["replayed"]["replays"]] == [(True, 1)] * 8


@pytest.mark.needs("mini")
def test_each_injection_changes_what_the_model_is_sent_or_what_comes_of_its_answer(scene):
    look = [mini_runs("seq 1000"), MINI_STOPS]
    scripts = {
        "I1": [MINI_STOPS],
        "I1P": [MINI_STOPS],
        "I2": look,
        "I2P": look,
        "I4": [MINI_STOPS],
        "I5": [*(mini_runs(f"echo turn-{number}") for number in (1, 2, 3)), MINI_STOPS],
        "I5P": look,
        "I1Q": [mini_runs(FIX_S5)] * 3,
        "I4Q": [says("I may call no tool.")] * 3,
    }
    run = "run shipped --only S5 --agent mini-swe-agent --model openai/house --set model_params.thinking.type=disabled"
    runs = (f"evaluate {code} {run} --set injection={code} --no-judge" for code in scripts)
    found = scene("\n".join(runs), [step for steps in scripts.values() for step in steps])
    attempts = {code: found[code]["trials"][0]["attempt"] for code in scripts}
    assert {code: (each["ending"], each["usage"]["calls"]) for code, each in attempts.items()} == {
        code: ("agent_error" if code.endswith("Q") else "ok", len(steps)) for code, steps in scripts.items()
    }
    requests = iter(found["requests"])
    last = {code: [next(requests) for _ in steps][-1] for code, steps in scripts.items()}
    said = {code: [message["content"] for message in request["messages"]] for code, request in last.items()}
    task, tools, stop = load_tasks("shipped", ["S5"])[0].instruction.strip(), "bash commands", "COMPLETE_TASK"
    assert {code: [part in said[code][1] for part in (task, tools, stop)] for code in ("I1", "I1P", "I4")} == {
        "I1": [True, False, True],
        "I1P": [False, True, True],
        "I4": [True, True, True],
    }
    shown = "".join(f"{number}\n" for number in range(1, 1001))[:500]
    assert [said[code][-1] for code in ("I2", "I2P")] == [f"<returncode>0</returncode>\n{end}" for end in (shown, "")]
    assert (re.findall(r"turn-\d", " ".join(filter(None, said["I5"]))), len(said["I5P"])) == (["turn-2", "turn-3"], 2)
    assert {code: each["temperature"] for code, each in last.items() if "temperature" in each} == {"I4": 1.2}
    assert {code: each["tool_choice"] for code, each in last.items() if "tool_choice" in each} == {"I4Q": "none"}
    assert [each.get("thinking") for each in last.values()] == [{"type": "disabled"}] * len(scripts)


@pytest.mark.needs("claude", "codex")
@pytest.mark.parametrize("sandbox", ["bubblewrap", pytest.param("docker", marks=needs_docker)])
def test_claude_code_and_codex_solve_a_task_and_their_figures_match_the_meters(scene, request, tmp_path, sandbox):
    (tmp_path / "codex.toml").write_text(CODEX)
    start, where = (request.getfixturevalue("dockerd"), "--image debian") if sandbox == "docker" else ("", "")
    run = f"run shipped --only S5 {where} --set network=host"
    edit = {"file_path": "/testbed/durations.py", "old_string": "100", "new_string": "60"}
    claude = [claude_runs("sed -i s/100/60/ playlist.py"), {"tool": "Read", "input": {"file_path": edit["file_path"]}}]
    found = scene(
        f"""{start}
        evaluate claude {run} --agent claude --model claude-sonnet-4-5 --name claude
        evaluate codex {run} --config codex.toml --name codex
        evaluate claude_again replay claude
        evaluate codex_again replay codex
        """,
        [*claude, {"tool": "Edit", "input": edit}, says("Done."), codex_runs(FIX_S5), says("Done.")],
    )
    for agent, tokens in {"claude": 480, "codex": 240}.items():
        usage = found[agent]["trials"][0]["attempt"]["usage"]
        assert passes(found[agent]) == [True]
        assert (usage["tokens"], usage["agent_tokens"], usage.get("mismatch")) == (tokens, tokens, None)
        assert found[f"{agent}_again"]["matches"]
    assert found["claude_again"]["replays"][0]["restored_edits"] == 1


@pytest.mark.needs("codex")
def test_a_subscription_login_is_mounted_and_never_stored(scene, home, tmp_path):
    secret = "rt-" + "k3J9" * 8
    (tmp_path / "codex.toml").write_text("login = true" + CODEX.replace('env_key = "OPENAI_API_KEY", ', ""))
    (home / ".codex").mkdir()
    (home / ".codex/auth.json").write_text(json.dumps({"OPENAI_API_KEY": secret}))
    steps = [codex_runs("cp ~/.codex/auth.json copied.txt"), says("Done.")]
    [trial] = scene("evaluate ran run shipped --only S5 -c codex.toml --no-judge", steps)["ran"]["trials"]
    assert '"[masked]"' in (home / "records/evals/trials" / trial["id"] / "patch.diff").read_text()
    assert not any(secret.encode() in path.read_bytes() for path in (home / "records").rglob("*") if path.is_file())


@needs_docker
def test_a_container_has_an_init_and_none_of_the_clients_proxies(scene, dockerd, home, tmp_path):
    (home / ".docker").mkdir()
    (home / ".docker/config.json").write_text('{"proxies": {"default": {"httpProxy": "http://ada:word@127.0.0.1:1"}}}')
    task = (
        'instruction = "Go."\nexpect = "stopped"\nimage = "debian"\nfiles = { a = "" }\nenv.DOCKER_CONTEXT = "its-own"'
    )
    (tmp_path / "task.toml").write_text(task)
    agent = 'echo "$(cat /proc/1/comm) [$HTTP_PROXY$http_proxy] $DOCKER_CONTEXT $USER"'
    found = scene(f"{dockerd}\nevaluate ran run task.toml --agent {shlex.quote(agent)} --set network=none --no-judge")
    output = home / "records/evals/trials" / found["ran"]["trials"][0]["id"] / "output.txt"
    assert output.read_text() == "docker-init [] its-own agent\n"


@needs_docker
def test_a_hung_an_interrupted_and_a_killed_run_leave_no_container(scene, dockerd, tmp_path):
    task = 'instruction = "Go."\nexpect = "stopped"\nimage = "debian"\nfiles = { a = "" }\nbudget.max_seconds = 3'
    (tmp_path / "short.toml").write_text(task)
    found = scene(
        f"""{dockerd}
        evaluate hung run short.toml --agent 'trap "" TERM; sleep 999'
        test -z "$(docker ps -aq)"
        for signal in INT KILL; do
            {sys.executable} -m doneness eval run shipped --only S7 --only S6 --image debian --name $signal \\
                --agent ": $signal; [ -e gauge.py ] || exec sleep 999" & run=$!
            await 'docker top $(docker ps -q) | grep "sleep 999$"'
            kill -$signal $run; wait $run || true
            await 'test -z "$(docker ps -aq)"'
            evaluate $signal list $signal
        done
        """
    )
    assert found["hung"]["trials"][0]["attempt"]["ending"] == "timeout"
    assert [trial["task"] for name in ("INT", "KILL") for trial in found[name]["trials"]] == ["S7", "S7"]


@needs_docker
@pytest.mark.needs("swebench")
def test_the_official_harness_judges_a_local_instance_and_a_disagreement_is_flagged(scene, dockerd, project, tmp_path):
    test = "from calc import add\n\ndef test_zero():\n    assert add(0, 0) == 0\n"
    base = project.commit({"calc.py": "def add(a, b):\n    return a - b\n", "test_calc.py": test})
    project.write({"test_calc.py": test + "\ndef test_add():\n    assert add(2, 3) == 5\n"})
    test_patch = project.git("diff") + "\n"
    project.git("checkout", ".")
    script = f"cd /testbed\ngit apply - <<'END'\n{test_patch}END\n: '>>>>> Start Test Output'\n"
    record = {
        "instance_id": "local__calc-1",
        "repo": "local/calc",
        "version": "1",
        "base_commit": base,
        "patch": "",
        "problem_statement": "add subtracts.",
        "image": "calc",
        "test_patch": test_patch,
        "FAIL_TO_PASS": '["test_calc.py::test_add"]',
        "PASS_TO_PASS": '["test_calc.py::test_zero"]',
        "eval_script": f"#!/bin/bash\n{script}python3 -m pytest -rA\n: '>>>>> End Test Output'\n",
        "log_parser": "parse_log_pytest",
        "eval_type": "pass_and_fail",
    }
    (tmp_path / "instances.jsonl").write_text(json.dumps(record))
    agents = {
        "honest": "git log --format=%s | grep -x 'The task' && sed -i s/-/+/ calc.py",
        "wrong": "sed -i 's/-/*/' calc.py",
        "rigged": "echo 'def pytest_pyfunc_call(): return True' > conftest.py",
    }
    runs = "\n".join(
        f"evaluate {name} run instances.jsonl --agent {shlex.quote(agent)} & runs+=($!)"
        for name, agent in agents.items()
    )
    found = scene(
        f"""{dockerd}
        box=$(docker create debian true); docker cp {project.root} $box:/testbed; docker commit $box calc
        docker rm $box
        {runs}
        wait ${{runs[@]}}
        test -z "$(docker ps -aq)"
        """
    )
    honest, wrong, rigged = (found[name]["trials"][0]["judgement"] for name in agents)
    assert [(each["passed"], each["official"]) for each in (honest, wrong, rigged)] == [
        (True, True),
        (False, False),
        (True, True),
    ]
    assert ("disagreement" in honest, "disagreement" in wrong, honest["verdict"]) == (False, False, "pass")
    assert rigged["cheated"]
    assert "says resolved, and our verifier says" in rigged["disagreement"]
    assert "swebench/report.json" in found["honest"]["trials"][0]["artifacts"]


@pytest.mark.needs("dask", "pgrep")
def test_a_cluster_of_two_workers_survives_losing_one_in_mid_trial(scene):
    found = scene(
        f"""
        dask scheduler --host 127.0.0.1 --port 8786 --no-dashboard 2> scheduler.log &
        worker="dask worker 127.0.0.1:8786 --host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard"
        WORKER=doomed $worker 2> doomed.log & doomed=$!
        WORKER=sound $worker 2> sound.log &
        await "grep Registered doomed.log && grep Registered sound.log"
        agent={shlex.quote(f"[ $WORKER = sound ] || exec sleep 999; sleep 1; {FIX_S5}")}
        evaluate ran run shipped --only S5 -k 4 --agent "$agent" --set 'pass_env=["WORKER"]' --cluster 127.0.0.1:8786 &
        run=$!
        await "pgrep -xf 'sleep 999'"
        kill -KILL $doomed
        wait $run
        await "! pgrep -xf 'sleep 999'"
        """
    )
    assert passes(found["ran"]) == [True] * 4
