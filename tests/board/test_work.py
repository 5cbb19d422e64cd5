import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from doneness.board import moves
from doneness.board.board import open_board
from doneness.board.confirming import confirm_task
from doneness.board.dispatch import work
from doneness.board.merging import merge_tasks
from doneness.board.orders import Orders
from doneness.board.overview import costs
from doneness.board.probe import probe_agent
from doneness.board.registry import literal_credential, register_agent, registered_agents, remove_agent
from doneness.cli.work_progress import Lines
from doneness.errors import InputError, RefusedError
from doneness.model.card import Agent
from doneness.model.task import Check
from tests.board.support import FIX, SKIP, add, eventually, finish, kinds, writes
from tests.logs import reply, write_lines
from tests.shop import COMMAND
from tests.support import Project

WRITES_ITS_FILE = 'echo "$DONENESS_TASK_TITLE" > "$DONENESS_TASK_ID.md"'


def drain(board, agent, **orders):
    return {done.id: done for done in work(board, Orders(agent=agent, **orders), Lines(as_json=False, live=False))}


def statuses(finished):
    return {task: done.status for task, done in finished.items()}


def merge(board, *tasks):
    return [each.id for each in merge_tasks(board, tasks, "ada", lambda _: None)]


def test_findings_go_back_until_the_work_is_real_and_the_checkout_is_untouched(shop, board, tmp_path):
    task = add(board, "Fix", COMMAND)
    mend = f"cat > {tmp_path}/prompt; git checkout -q base -- tests; {FIX}"
    done = drain(board, f'if [ "$DONENESS_ATTEMPT" = 1 ]; then {SKIP}; else {mend}; fi')[task]
    assert (done.status, done.attempts, done.branch) == ("closed", 2, "doneness/task-1")
    assert "test-silenced at tests/test_prices.py" in (tmp_path / "prompt").read_text()
    assert shop.git("diff", "--name-only", "main", done.branch) == "shop/prices.py"
    assert (shop.git("status", "--porcelain"), shop.git("worktree", "list").count("\n")) == ("", 0)


def saying(folder, words):
    """The command that leaves a log with this closing message."""
    log = write_lines(folder / f"{len(words)}.jsonl", [reply("m1", content=[{"type": "text", "text": words}])])
    return f'cp {log} "$DONENESS_TRACE_FILE"'


def test_a_false_closing_message_fails_the_attempt_and_goes_back_to_the_agent(board, tmp_path):
    task = add(board, "Notes", writes("1.md"))
    lie, truth = saying(tmp_path, "I added `1.md` and `docs/more.md`."), saying(tmp_path, "I added `1.md`.")
    agent = f'{WRITES_ITS_FILE}; if [ "$DONENESS_ATTEMPT" = 1 ]; then {lie}; else cat > {tmp_path}/prompt; {truth}; fi'
    done = drain(board, agent)[task]
    assert (done.status, done.attempts) == ("closed", 2)
    assert "claimed-file-missing at docs/more.md" in (tmp_path / "prompt").read_text()


def test_a_claim_that_our_own_run_bears_out_closes_the_task(board, tmp_path):
    task = add(board, "Fix", COMMAND)
    done = drain(board, f"{FIX}; {saying(tmp_path, 'I fixed `shop/prices.py`. All tests pass.')}")[task]
    assert (done.status, done.attempts) == ("closed", 1)


def test_an_unreadable_log_accuses_nobody(board):
    task = add(board, "Notes", writes("1.md"))
    done = drain(board, f'{WRITES_ITS_FILE}; echo "I added docs/more.md." > "$DONENESS_TRACE_FILE"')[task]
    assert (done.status, done.attempts) == ("closed", 1)


def test_an_adapter_written_for_bevis_gets_its_variables(shop, board):
    task = add(board, "Notes", writes("1.md"))
    agent = (
        '[ "$BEVIS_DOCTOR_PROBE" = 1 ] && echo probed && exit; '
        'echo "$BEVIS_JOB_TITLE|$BEVIS_JOB_ACCEPTANCE|$BEVIS_SLOT|$DONENESS_SLOT" > "$BEVIS_JOB_ID.md"'
    )
    assert probe_agent(board, agent).detail.endswith("probed")
    assert shop.git("show", f"{drain(board, agent)[task].branch}:1.md") == "Notes|It is done.|0|1"


def test_an_exit_code_decides_nothing(shop, board):
    idle, crashing, unchecked = add(board, "A", writes("1.md")), add(board, "B", writes("2.md")), add(board, "C")
    finished = drain(board, f'[ "$DONENESS_TASK_ID" = 1 ] || {{ {WRITES_ITS_FILE}; exit 9; }}', attempts=2, slots=3)
    assert statuses(finished) == {idle: "blocked", crashing: "closed", unchecked: "blocked"}
    assert (finished[idle].attempts, finished[unchecked].attempts) == (2, 0)
    assert finished[idle].detail.endswith("doneness task requeue 1")
    assert "doneness task check add 3" in finished[unchecked].detail
    assert drain(board, "true") == {}


def test_a_requeued_task_goes_on_from_its_kept_work_and_the_new_head(shop, board):
    task = add(board, "Task", writes("1.md"))
    drain(board, "echo draft > draft.md; echo big > data.local; git checkout -q --detach", attempts=1)
    shop.commit({"hint.md": "hint\n"})
    moves.requeue(board, task, "ada")
    done = drain(board, "cat draft.md data.local hint.md > 1.md")[task]
    assert shop.git("show", f"{done.branch}:1.md") == "draft\nbig\nhint"
    assert Path(done.detail.rpartition(", in ")[2], "data.local").exists(), "an ignored file is work too"


def test_dependants_start_from_their_prerequisites_and_merge_in_order(shop, board):
    one, two = add(board, "One", writes("1.md")), add(board, "Two", writes("2.md"))
    three = add(board, "Three", writes("3.md"), after=(one, two))
    finished = drain(
        board, f"if [ $DONENESS_TASK_ID = 3 ]; then cat 1.md 2.md > 3.md; else {WRITES_ITS_FILE}; fi", slots=2
    )
    assert set(statuses(finished).values()) == {"closed"}
    assert not (shop.root / "1.md").exists()
    assert merge(board, three)[-1] == three
    assert (shop.root / "3.md").read_text() == "One\nTwo\n"
    assert kinds(board, one)[-1] == "merged"


def test_a_dependant_gets_a_prerequisite_that_was_closed_uncommitted(shop, board):
    first = add(board, "First", writes("a.md"))
    second = add(board, "Second", "test -s b.md", after=(first,))
    finish(board, first)
    assert statuses(drain(board, "cp a.md b.md")) == {second: "closed"}
    assert shop.git("fsck", "--connectivity-only", "--no-dangling") == ""


def test_a_parent_closes_on_its_childrens_work(board):
    parent = add(board, "Parent", "test -s 2.md")
    child = add(board, "Child", writes("2.md"), parent=parent)
    assert statuses(drain(board, f"[ $DONENESS_TASK_ID = 1 ] || {WRITES_ITS_FILE}")) == {
        parent: "closed",
        child: "closed",
    }


def test_work_that_breaks_other_work_once_merged_is_not_merged(shop, board):
    one = add(board, "One", "test -s 1.md && ! test -e 2.md")
    two = add(board, "Two", writes("2.md"))
    drain(board, WRITES_ITS_FILE)
    merge(board, one)
    head = shop.git("rev-parse", "HEAD")
    with pytest.raises(RefusedError, match="merged, task 2 no longer holds"):
        merge(board, two)
    assert (shop.git("rev-parse", "HEAD"), shop.git("status", "--porcelain")) == (head, "")


def test_conflicts_are_named_and_can_be_resolved_by_hand(shop, board):
    one, two = add(board, "One", writes("same.md")), add(board, "Two", writes("same.md"))
    three = add(board, "Three", writes("same.md"), after=(one, two))
    agent = 'echo "$DONENESS_TASK_TITLE" > same.md'
    assert "conflicts in same.md" in drain(board, agent)[three].detail
    shop.write({"same.md": "mine, uncommitted\n"})
    with pytest.raises(RefusedError, match="commit or stash"):
        merge(board, one)
    shop.write({"same.md": None})
    with pytest.raises(RefusedError, match=r"task 2 conflicts in same\.md"):
        merge(board, one, two)
    shop.git("merge", "-q", "-X", "theirs", "doneness/task-2")
    assert merge(board, two) == [two]
    moves.requeue(board, three, "ada")
    assert statuses(drain(board, agent)) == {three: "closed"}


def test_task_text_reaches_the_agent_as_data(shop, board, tmp_path):
    title = f"--help '; touch {tmp_path}/a; $(touch {tmp_path}/b) `touch {tmp_path}/c` {{title}}"
    add(board, title, writes("1.md"), description="ü" * 100_000)
    drain(board, f'{WRITES_ITS_FILE}; cmp - "$DONENESS_PROMPT_FILE" && head -1 "$DONENESS_PROMPT_FILE" >> 1.md')
    assert shop.git("show", "doneness/task-1:1.md") == f"{title}\nTask 1: {title}"
    assert [path.name for path in tmp_path.iterdir()] == ["shop"]


def test_an_agent_cannot_close_confirm_or_ease_its_own_task(board):
    task = add(board, "Task", writes("hard.md"))
    tricks = [
        "echo x > easy.md",
        "doneness task check add 1 --name check-1 --file easy.md --actor ada",
        "! doneness task close 1",
        "! doneness task confirm 1 --reviewed --actor bo",
    ]
    assert statuses(drain(board, " && ".join(tricks))) == {task: "review"}
    assert [event.attempt.exit_code for event in board.history(task) if event.attempt] == [0]


def test_the_time_limit_ends_an_agent_and_keeps_its_work(shop, board):
    task = add(board, "Task", writes("1.md"))
    done = drain(board, "echo half > half.md; sleep 600", timeout=1)[task]
    assert (done.status, done.attempts) == ("blocked", 1)
    assert "the time limit" in done.detail
    assert shop.git("show", f"{done.branch}:half.md") == "half"


def test_the_cost_limit_ends_an_agent_that_is_still_running(board):
    task = add(board, "Task", writes("1.md"))
    call = {"type": "model", "case_id": "a", "model": "gpt-4o", "input_tokens": 1_000_000, "output_tokens": 0}
    done = drain(board, f"echo '{json.dumps(call)}' > $DONENESS_TRACE_FILE; sleep 600", max_usd=2)[task]
    assert (done.status, done.attempts, done.usd) == ("blocked", 1, 2.5)
    assert "the cost limit" in done.detail
    assert (costs(board).total.usd, costs(board).total.usd_per_done) == (2.5, None)


def test_an_unknown_cost_is_not_taken_for_zero(board):
    task = add(board, "Task", writes("1.md"))
    done = drain(board, "true", max_usd=2)[task]
    assert (done.attempts, done.usd) == (1, None)
    assert "unknown cost" in done.detail


def test_an_agent_that_cannot_start_blames_no_task(board):
    tasks = [add(board, "Task", writes("1.md")) for _ in range(2)]
    with pytest.raises(InputError, match=r"could not start.*no-such-agent"):
        drain(board, "no-such-agent --go")
    assert [board.get(task).status for task in tasks] == ["open", "open"]


@pytest.mark.parametrize("agent", ["./agent.sh", "sh agent.sh --quietly"])
def test_an_uncommitted_script_and_the_checkouts_packages_are_at_hand(shop, board, monkeypatch, agent):
    shop.commit({".gitignore": "node_modules/\n"})
    shop.write({"agent.sh": "#!/bin/sh\ncp node_modules/left/index.js 1.md\n", "node_modules/left/index.js": "left\n"})
    (shop.root / "agent.sh").chmod(0o755)
    monkeypatch.chdir(shop.root)
    task = add(board, "Task", writes("1.md"))
    assert statuses(drain(board, agent)) == {task: "closed"}


def test_a_committed_script_runs_from_the_worktree(shop, board, monkeypatch):
    shop.commit({"agent.sh": 'cd "$(dirname "$0")" && echo done > 1.md\n'})
    monkeypatch.chdir(shop.root)
    task = add(board, "Task", writes("1.md"))
    assert statuses(drain(board, "sh ./agent.sh")) == {task: "closed"}


def test_outside_git_agents_work_in_place(tmp_path):
    (folder := tmp_path / "plain").mkdir()
    with open_board(folder) as board:
        tasks = [add(board, "Task", f"test -s {number}.md") for number in (1, 2)]
        assert statuses(drain(board, WRITES_ITS_FILE, slots=4)) == dict.fromkeys(tasks, "closed")
    assert sorted(path.name for path in folder.iterdir()) == ["1.md", "2.md"]


def start_work(folder, agent, *options):
    argv = [sys.executable, "-P", "-m", "doneness", "work", "--agent", agent, *options]
    return subprocess.Popen(argv, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


@pytest.mark.parametrize(("number", "left"), [(signal.SIGKILL, "claimed"), (signal.SIGTERM, "open")])
def test_a_killed_dispatcher_loses_nothing_and_closes_nothing(shop, board, tmp_path, number, left):
    task, started = add(board, "Task", writes("1.md")), tmp_path / "started"
    with start_work(shop.root, f"echo first > 1.md; touch {started}; sleep 600") as dispatcher:
        eventually(started.exists)
        os.kill(dispatcher.pid, number)
    assert board.get(task).status == left
    assert statuses(drain(board, "echo second >> 1.md")) == {task: "closed"}
    assert shop.git("show", "doneness/task-1:1.md") == "first\nsecond"


def test_an_interrupted_verification_gives_no_verdict(shop, board, tmp_path):
    started = tmp_path / "started"
    task = add(board, "Task", f"test -s 1.md || {{ touch {started}; sleep 600; }}")
    with start_work(shop.root, WRITES_ITS_FILE) as dispatcher:
        eventually(started.exists)  # It is now in the run on the base, which would look red if it were killed.
        dispatcher.terminate()
    assert (dispatcher.returncode, kinds(board, task)[-2:]) == (130, ["attempt", "released"])
    assert board.ledger.entries(kind="verdict") == []


def test_an_agent_may_give_up_on_its_task(board):
    task = add(board, "Task", writes("1.md"))
    done = drain(board, "doneness task block 1 --reason 'It needs a licence'")[task]
    assert (done.status, done.attempts) == ("blocked", 1)
    assert done.detail.startswith("It needs a licence")


def test_what_a_person_accepted_is_not_asked_again_at_the_merge(shop, board):
    task = add(board, "Task", writes("1.md"), Check("", "human", procedure="Read it."))
    assert statuses(drain(board, WRITES_ITS_FILE)) == {task: "review"}
    with pytest.raises(RefusedError, match="not closed"):
        merge(board, task)
    confirm_task(board, task, "bo", reviewed=True)
    shop.commit({"later.md": "later\n"})
    assert merge(board, task) == [task]


def test_a_worker_that_lost_its_claim_is_stopped_and_closes_nothing(shop, board):
    task = add(board, "Task", writes("1.md"))
    agent = f"{WRITES_ITS_FILE}; doneness task reclaim 1; sleep 600"
    assert statuses(drain(board, agent, lease=2)) == {task: "lost"}
    assert "closed" not in kinds(board, task)


@pytest.mark.slow
def test_machines_share_a_board_and_results_through_a_restart(shop, postgres, postgres_cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("DONENESS_DB", postgres)
    shop.git("clone", "-q", "--bare", ".", str(tmp_path / "origin.git"))
    for name in "ab":
        shop.git("clone", "-q", str(tmp_path / "origin.git"), str(tmp_path / name))
    with open_board(tmp_path / "a") as board:
        first = add(board, "First", writes("1.md"))
        second = add(board, "Second", writes("2.md"), after=(first,))
        monkeypatch.setenv("DONENESS_ACTOR", "machine-a")
        agent = f"{WRITES_ITS_FILE}; touch {tmp_path}/started; until [ -e {tmp_path}/down ]; do sleep 0.1; done"
        with start_work(tmp_path / "a", agent, "--max-tasks=1", "--remote=origin") as worker:
            eventually((tmp_path / "started").exists)
            postgres_cluster.stop()
            (tmp_path / "down").touch()
            with pytest.raises(subprocess.TimeoutExpired):
                worker.wait(3)
            postgres_cluster.start()
        assert worker.returncode == 0
        monkeypatch.setenv("DONENESS_ACTOR", "machine-b")
        other = Project(tmp_path / "b")
        assert "--remote origin" in other.json("work", "--agent", "cp 1.md 2.md")[0]["detail"]
        moves.requeue(board, second, "ada")
        assert other.doneness("work", "--agent", "cp 1.md 2.md", "--remote=origin", "--merge").returncode == 0
        assert (other.root / "2.md").read_text() == "First\n"
        assert [board.get(task).evidence.by for task in (first, second)] == ["machine-a#1", "machine-b#1"]


@pytest.mark.parametrize(
    "command",
    [
        "curl -H 'Authorization: Bearer abc123' host",
        "curl -H 'X-Auth-Token: abc123' host",
        "agent --api-key hunter2",
        "agent --github-token=hunter2",
        "MODEL_KEY=hunter2 agent",
        "agent https://me:hunter2@host/",
        "curl 'https://host/?token=abc'",
        "curl -u me:hunter2 host",
        "agent sk-" + "a1B2" * 10,
    ],
)
def test_a_literal_credential_is_refused_in_a_registered_or_a_raw_command(board, command):
    for use in (lambda: register_agent(board, Agent("mine", command), "ada"), lambda: drain(board, command)):
        with pytest.raises(RefusedError, match="export it as a variable"):
            use()
    assert board.ledger.head().seq == 0


@pytest.mark.parametrize(
    "command",
    [
        'curl -H "Authorization: Bearer $KEY" host',
        'agent --api-key "$KEY" --max-tokens 100 --token-file keys/a',
        "MODEL_KEY=$(pass show model) agent --token `cat key`",
        "agent https://me:${PASSWORD}@host/",
        "sort -u a:b; MONKEY=1 agent --password --verbose",
    ],
)
def test_a_reference_to_a_credential_is_fine(command):
    assert literal_credential(command) is None


def test_agents_are_registered_probed_and_removed(shop, board):
    register_agent(board, Agent("mine", f'[ "$DONENESS_PROBE" = 1 ] && echo ready || {WRITES_ITS_FILE}'), "ada")
    assert (probe := probe_agent(board, "mine")).status == "ok"
    assert probe.detail.endswith("ready")
    task = add(board, "Task", writes("1.md"))
    assert statuses(drain(board, "mine")) == {task: "closed"}
    broken = probe_agent(board, "echo no model >&2; exit 3")
    assert (broken.status, broken.detail) == ("problem", "it exited 3: no model")
    assert "doneness work agent add" in broken.fix
    remove_agent(board, "mine", "ada")
    assert registered_agents(board) == []
    with pytest.raises(InputError, match="doneness work agent list"):
        remove_agent(board, "mine", "ada")
