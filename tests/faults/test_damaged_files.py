"""Every reader of a file gives a result or a refusal, whatever was done to the file."""

import tomllib
from pathlib import Path

import msgspec
import pytest

import doneness
from doneness.board.board import open_board
from doneness.board.transfer.importing import import_file
from doneness.config.audit_reviews import load_key, load_misses, parse_review
from doneness.config.audit_tasks import load_audit_task
from doneness.config.averth import load_allowlist
from doneness.config.hosts import load_hosts
from doneness.config.packs import parse_pack
from doneness.config.prices import load_prices
from doneness.config.settings import parse_settings
from doneness.config.tasks import load_tasks
from doneness.evals import tasks as eval_tasks
from doneness.evals.configuration import read_configuration
from doneness.evals.imports import read_results
from doneness.evals.tables import read_table
from doneness.gate.mergen_ledger import mergen_graph
from doneness.gate.supervision import lint
from doneness.gate.terms import Terms
from doneness.ledger.attestation import open_attestation
from doneness.ledger.chain import open_ledger
from doneness.ledger.reviews import import_review
from doneness.meter.exchange import read_export
from doneness.model.globs import matcher
from doneness.repo.events import event_start
from doneness.repo.repository import find_repository
from doneness.runners.events import merge, read_reports
from doneness.runners.junit import read_junit
from doneness.runners.launch import Launch
from doneness.runners.tap import read_tap
from doneness.traces.export import as_otlp
from doneness.traces.read import read_trace
from doneness.verify.api import verify
from doneness.verify.recorded import load_runs
from doneness.verify.recordings import load_recording
from doneness.verify.request import Request
from tests.faults.damage import crashes, damaged

PACKAGE = Path(doneness.__file__).parent
SETTINGS = """
base = "main"
carry = ["data/*"]
known_failures = ["test_a"]
[[suites]]
command = "pytest"
path = "api"
timeout = 60
env = { A = "b" }
services = ["localhost:5432"]
reports = ["out/*.xml"]
[policy]
no_test_needed = ["scripts/"]
high_risk_paths = ["auth/"]
rules = [{ rule = "placeholder", effect = "fail", paths = ["src/"] }]
"""
MILESTONE = """
[[tasks]]
id = "a"
kind = "fix"
allowed = ["src/"]
forbidden = ["tests/"]
checks = ["pytest", { path = "a.md", sha256 = "ab" }, { command = "make", exit_code = 1, timeout = 5 }]
[[tasks]]
id = "b"
after = ["a"]
checks = [{ procedure = "Look." }]
"""
SAMPLES = tomllib.loads(next(PACKAGE.rglob("samples.toml")).read_text()) | {
    name: {"file": file, "text": text}
    for name, file, text in [
        ("settings", "doneness.toml", SETTINGS),
        ("task-milestone", "tasks.toml", MILESTONE),
        ("pack", "pack.toml", (PACKAGE / "config/shipped_packs/payments.toml").read_text()),
        ("prices", "prices.toml", '[[models]]\nname = "m"\ninput = 1\noutput = 2.5\nsince = 2026-01-01\n'),
        ("host", "host.json", '{"host": "h", "title": "H", "capabilities": {"gate": true}}'),
        ("results-csv-wide", "r.csv", 'task,passed,usd,tokens\n"a",1,0.5,"1,200"\n"b",0,1,30\n'),
        ("events", "1.events", '{"event": "start", "runner": "r"}\n{"event": "test", "label": "a", "file": "a.py"}\n'),
        (
            "junit-full",
            "r.xml",
            '<testsuite file="a"><testcase name="b" classname="c" time="1"><error type="d"/></testcase></testsuite>',
        ),
        ("ci-event", "event.json", '{"pull_request": {"base": {"sha": "a"}}, "before": "b", "ref": "c"}'),
    ]
}


def launch(path):
    return Launch("", path.parent, path.parent, {}, 1, path.parent)


def use_patterns(*groups):
    for patterns in groups:
        matcher(patterns)("a/b.py")


def settings(path):
    found = parse_settings(path.read_bytes(), path.name)
    policy = found.policy
    use_patterns(found.carry, policy.no_test_needed, policy.high_risk_paths, *(rule.paths for rule in policy.rules))


def tasks(path):
    for task in load_tasks(path):
        use_patterns(task.allowed, task.forbidden)


def into_board(path):
    with open_board(path.parent) as board:
        import_file(board, path, "me")


READERS = {
    "trace-": lambda path: as_otlp(read_trace(path), content=True),
    "runs-": load_runs,
    "task": tasks,
    "settings": settings,
    "pack": lambda path: parse_pack(path.read_bytes(), path.name),
    "prices": load_prices,
    "host": lambda path: load_hosts(None, [path]),
    "allowlist-": load_allowlist,
    "audit-review": lambda path: parse_review(path.read_bytes(), path.name),
    "audit-key": load_key,
    "audit-misses": load_misses,
    "audit-": load_audit_task,
    "cost-export": read_export,
    "saved-runs": load_recording,
    "junit": lambda path: read_junit(path, launch(path)),
    "tap": lambda path: read_tap(path.read_text(errors="replace")),
    "events": lambda path: merge(read_reports(path.parent, launch(path))),
    "board-beads": into_board,
    "board-export": into_board,
    "results-csv": read_table,
    "results-": read_results,
    "eval-task": lambda path: eval_tasks.load_tasks(str(path)),
    "eval-config": read_configuration,
    "ledger-mergen": lambda path: list(mergen_graph(path).nodes.values()),
    "ci-event": lambda _: event_start([]),
}


def through(path, read):
    def attempt(data):
        path.write_bytes(data)
        msgspec.json.encode(read(path))

    return attempt


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.startswith(tuple(READERS))])
def test_a_damaged_file_is_read_or_refused(tmp_path, monkeypatch, name):
    path, read = tmp_path / SAMPLES[name]["file"], next(READERS[each] for each in READERS if name.startswith(each))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(path))
    slow = name.startswith(("board-", "eval-task", "host"))
    assert crashes(through(path, read), damaged(SAMPLES[name]["text"].encode(), name, 6 if slow else 40)) == []


def test_a_damaged_attestation_or_review_is_read_or_refused(shop, tmp_path):
    verify(Request(folder=shop.start().root, execute=False, out=tmp_path))
    statement = (tmp_path / "attestation.json").read_bytes()
    envelope = b'{"payloadType": "a", "payload": "e30=", "signatures": [{"keyid": "ab", "sig": "e30="}]}'
    inputs = [*damaged(statement, "statement", 100), *damaged(envelope, "envelope", 50)]
    assert crashes(open_attestation, inputs) == []
    with open_ledger(tmp_path) as ledger:
        assert crashes(through(tmp_path / "review", lambda path: import_review(ledger, path)), inputs) == []


@pytest.mark.parametrize("name", ["report-mergen", "decision-mergen"])
def test_a_damaged_report_of_mergens_is_linted_or_refused(shop, tmp_path, name):
    repo, terms = find_repository(shop.start().root), Terms(folder=shop.root)
    read = through(tmp_path / SAMPLES[name]["file"], lambda path: lint(repo, path, terms))
    assert crashes(read, damaged(SAMPLES[name]["text"].encode(), name, 40)) == []
