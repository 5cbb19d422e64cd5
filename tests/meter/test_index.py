import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from doneness.config.prices import Prices
from doneness.errors import InputError
from doneness.meter import ingest
from doneness.meter.cost import cost_report
from doneness.meter.discovery import data_dir
from doneness.meter.index import FILE_NAME
from tests.logs import codex_opening, prompt, reply, result, token_count, use, write_lines


def report(*paths, **options):
    return cost_report(paths, Prices(), **options)


def calls(*paths):
    return report(*paths).total.calls


def test_with_no_paths_every_clients_logs_are_found(home, logs):
    assert (report().total.usd, "No logs" in report().notes[0]) == (None, True)
    write_lines(logs / "s1.jsonl", [reply("a")])
    write_lines(home / ".codex" / "archived_sessions" / "rollout.jsonl", [*codex_opening(), token_count(5, 5)])
    gemini = [
        {"sessionId": "g", "projectHash": "p"},
        {"id": "m", "type": "gemini", "tokens": {"input": 1, "output": 1}},
    ]
    write_lines(home / ".gemini" / "tmp" / "p" / "chats" / "session-1.jsonl", gemini)
    assert {group.key for group in report().groups} == {"s1", "t1", "g"}


def test_a_second_run_reads_only_the_new_bytes(logs):
    padding = [prompt("." * 5000, uuid=name) for name in "xy"]
    path = write_lines(logs / "s1.jsonl", [padding[0], reply("a", 1111), padding[1]])
    assert report().total.tokens.input == 1111
    with path.open("r+b") as file:  # a change that only reading the old bytes again could find
        file.seek(path.read_bytes().index(b"1111"))
        file.write(b"2222")
    write_lines(path, [reply("b", 1)], "a")
    assert report().total.tokens.input == 1112


def test_a_run_with_nothing_new_loads_no_reader_and_no_price_list(logs):
    write_lines(logs / "s1.jsonl", [reply("a")])
    report()
    argv = [sys.executable, "-X", "importtime", "-m", "doneness", "cost", "--json"]
    done = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["total"]["calls"] == 1
    assert ("genai_prices" in done.stderr, "doneness.traces" in done.stderr) == (False, False)


def test_pricing_loads_no_http_client_and_leaves_the_price_library_whole():
    script = """
import sys, doneness.meter.catalogue
print("genai_prices.update_prices" in sys.modules)
from genai_prices import Usage, calc_price
print(calc_price(Usage(input_tokens=1000), "claude-opus-4-6").total_price)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["False", "0.005"]


def test_no_reader_outlives_a_killed_run(logs):
    for name in "ab":
        write_lines(logs / f"{name}.jsonl", [reply(name)])
    script = """
import os, signal
from doneness.meter import cost, index, ingest
ingest.BYTES_FOR_A_PROCESS = 1
index.Index.save = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
cost.cost_report([], cost.Prices())
"""
    # The output ends only when every process that holds it has gone.
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60, check=False)
    assert (done.returncode, calls()) == (-9, 2)


CLAUDE = [
    prompt("go"),
    reply("a", output=1),
    reply("a", content=[use("u")]),
    result("u", "Exit code 1", True),
    reply("b"),
]
CODEX = [*codex_opening(), token_count(5, 5), token_count(5, 5), token_count(12, 7)]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([CLAUDE, CODEX]), st.lists(st.floats(0.3, 1), max_size=4))
def test_a_log_read_in_any_pieces_gives_the_report_of_one_reading(tmp_path_factory, rows, cuts):
    path = write_lines(tmp_path_factory.mktemp("log") / "log.jsonl", rows)
    data, whole = path.read_bytes(), report(path, use_index=False)
    for cut in [*sorted(cuts), 1]:
        path.write_bytes(data[: int(len(data) * cut)])
        pieced = report(path)
    assert pieced == whole


def test_history_outlives_deleted_logs_but_given_paths_cover_only_themselves(logs, tmp_path):
    write_lines(logs / "old.jsonl", [reply("a")])
    kept = write_lines(logs / "new.jsonl", [reply("b", session="s2")])
    assert (calls(), calls(write_lines(tmp_path / "other.jsonl", [reply("c")]))) == (2, 1)
    (logs / "old.jsonl").unlink()
    assert (calls(), calls(logs), calls(kept), calls()) == (2, 1, 1, 2)


def test_a_moved_copied_or_rewritten_log_is_not_counted_twice(logs):
    path = write_lines(logs / "s1.jsonl", [prompt("go"), reply("a", content=[use("u")]), reply("b")])
    before = report()
    moved = path.rename(logs / "moved.jsonl")
    assert report().total == before.total
    shutil.copy(moved, logs / "copy.jsonl")
    assert (report().total, report().breakdown) == (before.total, before.breakdown)
    (logs / "copy.jsonl").unlink()
    write_lines(moved, [reply("b"), reply("c"), reply("d"), prompt("longer than before" * 50)])
    assert (calls(), calls(moved)) == (4, 3)


def test_a_fork_leaves_the_shared_calls_with_its_parent_and_has_them_when_alone(logs):
    write_lines(logs / "z-parent.jsonl", [reply("a", session="parent")])
    fork = write_lines(logs / "fork.jsonl", [reply("a", session="fork"), reply("b", 2000, session="fork")])
    for _ in range(2):
        assert {group.key: group.tokens.input for group in report().groups} == {"parent": 1000, "fork": 2000}
        assert calls(fork) == 2


def test_the_fullest_copy_of_a_call_counts(logs):
    write_lines(logs / "a.jsonl", [reply("a", output=8)])
    write_lines(logs / "b.jsonl", [reply("a", output=500)])
    assert report().total.tokens.output == 500


def test_codex_exec_is_not_added_to_its_own_rollout(tmp_path):
    write_lines(tmp_path / "logs" / "rollout.jsonl", [*codex_opening("t1"), token_count(5, 5)])
    ended = {"type": "turn.completed", "usage": {"input_tokens": 5, "output_tokens": 0}}
    write_lines(tmp_path / "logs" / "exec.jsonl", [{"type": "thread.started", "thread_id": "t1"}, ended])
    assert report(tmp_path / "logs").total.tokens.input == 5


def test_the_index_holds_no_prompt_command_or_output(logs):
    said = [use("u", command="SECRET"), use("e", "Edit", file_path="SECRET"), {"type": "text", "text": "SECRET"}]
    write_lines(
        logs / "s1.jsonl", [prompt("SECRET"), reply("a", content=said), result("u", "Exit code 1\nSECRET", True)]
    )
    assert report().breakdown.failures == {"command": 1}
    assert b"SECRET" not in (data_dir() / FILE_NAME).read_bytes()


@pytest.mark.parametrize(
    "damage", [lambda data: b"rubbish" * 99, lambda data: data[:70_000], lambda data: data.replace(b"opus", b"0pus")]
)
def test_a_damaged_index_is_set_aside_and_rebuilt(logs, damage):
    write_lines(logs / "s1.jsonl", [reply("a")])
    before, index = report().total, data_dir() / FILE_NAME
    index.write_bytes(damaged := damage(index.read_bytes()))
    after = report()
    [aside] = data_dir().glob("*.damaged-*")
    assert (after.total, aside.read_bytes(), str(aside) in after.notes[0]) == (before, damaged, True)
    assert report().notes == []


def test_a_report_is_still_made_where_the_index_cannot_be_written(logs):
    write_lines(logs / "s1.jsonl", [reply("a")])
    data_dir().parent.mkdir(parents=True)
    data_dir().touch()
    assert (calls(), "cannot be used" in report().notes[0]) == (1, True)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_several_processes_give_the_same_report(logs, monkeypatch, method):
    for number in range(6):
        write_lines(logs / f"{number}.jsonl", [reply("shared"), reply(f"m{number}", session=f"s{number}")])
    alone = report(use_index=False)
    monkeypatch.setattr(ingest, "BYTES_FOR_A_PROCESS", 1)
    monkeypatch.setattr(ingest, "BYTES_IN_A_BATCH", 1)
    monkeypatch.setattr(ingest, "_start_method", lambda: method)
    assert (report().total, alone.total.calls) == (alone.total, 7)


def test_a_stray_file_is_named_in_a_folder_and_refused_by_itself(tmp_path):
    write_lines(tmp_path / "logs" / "s1.jsonl", [reply("a"), "{cut"])
    stray = write_lines(tmp_path / "logs" / "package.json", [{"name": "x"}])
    os.mkfifo(tmp_path / "logs" / "pipe.jsonl")
    (tmp_path / "logs" / "loop").symlink_to(tmp_path / "logs")
    found = report(tmp_path / "logs")
    assert (found.total.calls, found.skipped_lines, "package.json" in found.notes[-1]) == (1, 1, True)
    for path, cause in ((stray, "known format"), (tmp_path / "absent", "does not exist")):
        with pytest.raises(InputError, match=cause):
            report(path)
