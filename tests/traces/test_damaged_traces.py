import gzip
import json
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from doneness.errors import InputError
from doneness.meter.cost import price_events
from doneness.model.recorded import output_digest
from doneness.model.trace import Command, ModelCall
from doneness.traces.export import as_otlp
from doneness.traces.read import FORMAT_NAMES, read_trace
from tests.logs import codex_opening, prompt, reply, result, token_count, use, write_lines
from tests.support import doneness

A, B = (json.dumps(reply(name)).encode() for name in "ab")


@pytest.mark.parametrize(
    ("data", "skipped"),
    [
        (b"\xef\xbb\xbf" + A + b"\r\n\r\n" + B + b"\r\n", 0),
        (A + b"\n\xef\xbb\xbf" + B, 0),
        (A + b"\n" + B + b"\n" + B[:50], 1),
        (A[40:] + b"\n" + A + b"\n" + B + b"\n", 1),
        (A + b'\n{"type": "novel", "message": 7, "timestamp": 1}\n' + B + b"\n", 0),
        (A + b"\n\x00\xff\xfe\n" + B + b"\n", 1),
        (A + b"\n" + b"[" * 100_000 + b"\n" + B + b"\n", 1),
        (A.replace(b'"content": []', b'"content": "half a pair \\ud83d"') + b"\n" + B, 0),
        (A.replace(b'"content": []', '"content": "a\u2028b"'.encode()) + b"\n" + B, 0),
        (A.replace(b"/shop", b"/caf\xe9") + b"\n" + B, 0),
        (gzip.compress(A + b"\n" + B, mtime=0), 0),
        (b"[\n" + A + b",\n" + B + b"\n]", 0),
    ],
    ids=range(12),
)
def test_one_bad_line_never_loses_the_rest(tmp_path, data, skipped):
    (tmp_path / "log").write_bytes(data)
    trace = read_trace(tmp_path / "log")
    assert ([call.id for call in trace.all(ModelCall)], trace.skipped_lines) == (["a", "b"], skipped)


def test_a_ten_megabyte_line_is_read_and_its_output_keeps_both_ends(tmp_path):
    rows = [reply("a", content=[use("u", command="x")]), result("u", f"first{'.' * 10**7}last"), reply("b")]
    trace = read_trace(write_lines(tmp_path / "log", rows))
    [command] = trace.all(Command)
    assert (command.output[:5], command.output[-4:], len(trace.all(ModelCall))) == ("first", "last", 2)
    assert len(command.output) < 30_000


def test_a_rollout_compressed_with_zstd_is_read(tmp_path):
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    path = write_lines(tmp_path / "rollout.jsonl.zst", [*codex_opening(), token_count(5, 5)])
    path.write_bytes(zstd.compress(path.read_bytes()))
    assert [call.input for call in read_trace(path).all(ModelCall)] == [5]


@pytest.mark.parametrize("count", ["-5", "NaN", "-Infinity", "1e999", "1.5", "true", '"many"', str(10**12), "9" * 400])
@pytest.mark.parametrize("kind", ["claude", "codex", "averth"])
def test_a_bad_count_is_reported_and_left_out(tmp_path, kind, count):
    averth = [{"type": "model", "case_id": "c", "model": "m", "input_tokens": tokens} for tokens in (777, 5)]
    rows = {
        "claude": [reply("a", 777), reply("b", 5)],
        "codex": [*codex_opening(), token_count(1, 777), token_count(6, 5)],
        "averth": averth,
    }[kind]
    trace = read_trace(write_lines(tmp_path / "log", [json.dumps(row).replace("777", count) for row in rows]))
    assert ([call.input for call in trace.all(ModelCall)], trace.skipped_lines) == ([5], 1)
    assert ["absurd count" in note for note in trace.notes] == [True]


@pytest.mark.parametrize(
    ("old", "new"), [("input_tokens", "inputTokens"), ('"usage"', '"spend"'), ('"assistant"', '"model"')]
)
def test_a_format_that_has_drifted_is_named_and_not_guessed_at(tmp_path, old, new):
    trace = read_trace(write_lines(tmp_path / "log", [prompt("go"), json.dumps(reply("a")).replace(old, new)]))
    assert price_events(trace).usd is None
    assert any("claude-code" in note and "drifted" in note for note in trace.notes)


@pytest.mark.parametrize("data", [b"", b"plain text\n", b'{"a": 1}', b"[1, 2]", b"\x89PNG\x00\x00"])
def test_an_unrecognised_file_lists_the_known_formats(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match=", ".join(FORMAT_NAMES)):
        read_trace(tmp_path / "file")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (A.decode().encode("utf-16"), "UTF-16"),
        (b'{\n "trajectory": [', "not complete JSON"),
        (gzip.compress(A, mtime=0)[:-20], "damaged archive"),
        (b"PK\x03\x04 cut", "damaged zip"),
        (b"SQLite format 3\0 cut", "OpenCode database"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, data, cause):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_trace(tmp_path / "file")


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield value, key
        if len(path) < 6:
            yield from places(child, (*path, key))


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.randoms(use_true_random=True))
def test_a_field_of_the_wrong_type_in_any_sample_is_never_a_crash(shared, tmp_path, rng):
    small = [
        path for path in sorted(shared.glob("traces/samples/*/*")) if path.is_file() and path.stat().st_size < 70_000
    ]
    path = rng.choice(
        [path for path in small if path.suffix != ".eval"] + [shared / "peers/examples/averth/events.jsonl"]
    )
    records = [
        json.loads(text)
        for text in (path.read_bytes().splitlines() if path.suffix == ".jsonl" else [path.read_bytes()])
    ]
    spots = [spot for record in records for spot in places(record)]
    for holder, key in rng.sample(spots, max(2, len(spots) // 40)):
        holder[key] = rng.choice([None, -1, 1e300, "", "x", [], [1], {}, {"a": 1}, True, 10**30])
    try:
        trace = read_trace(write_lines(tmp_path / "log", records))
    except InputError:
        return
    assert (price_events(trace).usd or 0) >= 0
    assert json.dumps(as_otlp(trace, content=True), allow_nan=False)


def test_show_summarises_a_trace_and_its_text_cannot_drive_the_terminal(tmp_path):
    closing = {"type": "text", "text": "Done.\x1b]0;title\x07"}
    rows = [reply("a", content=[use("u", command=f"touch {tmp_path}/ran")]), result("u", "Exit code 1", error=True)]
    path = write_lines(tmp_path / "log.jsonl", [*rows, reply("b", content=[closing])])
    text = doneness("trace", "show", path).stdout
    assert "$0.0150 (priced)" in text
    assert "Done.\\x1b]0;title" in text
    shown = json.loads(doneness("trace", "show", path, "--json").stdout)
    assert [command["exit_code"] for command in shown["commands"]] == [1]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("words", [["show", "--json"], ["export", "--content"], ["import"]])
def test_a_secret_that_a_command_printed_is_masked(tmp_path, words):
    rows = [reply("a", content=[use("u", command="env")]), result("u", "DB_URL=postgres://app:Zq8xLm42Vw@db/app")]
    said = doneness("trace", *words, write_lines(tmp_path / "log.jsonl", rows)).stdout
    assert ("Zq8xLm42Vw" in said, "app:[masked]@db" in said) == (False, True)
    if words == ["import"]:
        [run] = json.loads(said)["runs"]
        assert run["output_digest"] == output_digest(run["stdout"])


def test_export_writes_genai_spans_and_content_only_on_request(tmp_path):
    row = reply("a", usage={"cache_read_input_tokens": 50}, content=[use("u", command="secret-command")])
    path = write_lines(tmp_path / "log.jsonl", [prompt("secret-prompt"), row])
    plain, full = (doneness("trace", "export", path, *flag).stdout for flag in ((), ("--content",)))
    spans = json.loads(plain)["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert [span["name"] for span in spans] == ["invoke_agent claude-code", "chat claude-opus-4-6", "execute_tool Bash"]
    assert {"key": "gen_ai.usage.input_tokens", "value": {"intValue": "1050"}} in spans[1]["attributes"]
    assert ("secret" in plain, "secret-command" in full, "secret-prompt" in full) == (False, True, False)
