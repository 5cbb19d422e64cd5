"""Source, commands, messages and output are read to the end, however broken, deep or repetitive."""

from pathlib import Path

import pytest

from doneness.judge.claims.closing import read_closing
from doneness.judge.claims.commands import hides_exit_code, stages
from doneness.judge.claims.output import printed_tally
from doneness.judge.risk.assessment import assess_risk
from doneness.judge.secrets import mask
from doneness.model.files import FileChange
from doneness.model.run import Run
from doneness.model.settings import Policy
from doneness.repo.relocation import Relocation
from doneness.runners.detect import detect_suites
from doneness.runners.diagnosis import find_obstacle, says_nothing_ran
from doneness.runners.launch import Launch
from doneness.runners.process import shell_argv
from doneness.runners.scripts import follow_scripts
from doneness.runners.table import RUNNERS
from doneness.runners.tap import read_tap
from doneness.syntax.diff import Diff
from doneness.traces.runs import parse_runs
from tests.faults.damage import crashes, damaged
from tests.syntax.support import Snapshot

CASES = Path(__file__).parents[2] / "benchmarks/cases"
PROJECTS = ["pytest-parcel", "jest-seats", "ts-basket", "go-wrap", "rust-roman", "java-bowling", "c-luhn"]
NOWHERE = Path("/nonexistent")
OUTPUT = b"""TAP version 13
1..2
ok 1 - total # SKIP later
not ok 2 - rounds
Tests: 1 failed, 12 passed, 13 total
=== 3 passed, 1 skipped in 0.12s ===
test result: ok. 4 passed; 0 failed
[ERROR] /a/B.java:[3,4] cannot find symbol
sh: 1: jest: not found
password = "not a real one"
"""
COMMAND = (
    b"""cd "a b" && X=1 python -m pytest -k 'a or b' 2>&1 | tail -5 || true; bash -c "npm test" <<EOF\n$(x)\nEOF"""
)
MESSAGE = b"I fixed `a.py` and added 3 tests. All 12 tests pass (1 skipped), but I could not run **mypy**.\n- Done?"


def read_output(data):
    text, launch = data.decode(errors="replace"), Launch("", NOWHERE, NOWHERE, {}, 1, NOWHERE)
    for read in (read_tap, says_nothing_ran, printed_tally, mask, parse_runs):
        read(text)
    find_obstacle(Run("check", 127, 1), text, launch)
    for runner in RUNNERS.values():
        if runner.read_output:
            runner.read_output(text, launch)


def read_command(data):
    text = data.decode(errors="replace")
    for stage in stages(text):
        hides_exit_code(stage, text)
    shell_argv(text)
    follow_scripts(text, NOWHERE)
    Relocation({"/a": "/b"}).command(text)


def read_message(data):
    read_closing(data.decode(errors="replace"))


def read_change(files, path, data):
    whole, edited = Snapshot(files), Snapshot(files | {path: data})
    detect_suites(edited, NOWHERE)
    for old, new in ((whole, edited), (edited, whole)):
        changes = [FileChange(path, old.read(path), new.read(path))]
        diff = Diff(changes, old, new, [(".", "make test")])
        assess_risk(changes, diff.reading, Policy(), [])
        for ask in (diff.original, diff.before, diff.sabotage, diff.tripwire, diff.mutants, diff.related_tests):
            ask()


@pytest.mark.parametrize(
    ("read", "sample"),
    [(read_output, OUTPUT), (read_command, COMMAND), (read_message, MESSAGE)],
    ids=["output", "command", "message"],
)
def test_damaged_text_is_read(read, sample):
    assert crashes(read, damaged(sample, read.__name__, 100)) == []


@pytest.mark.slow
@pytest.mark.parametrize("piece", ["a", "1", " ", "\n", "a ", "a/", "a@v", "{", '"', "ok "])
def test_a_long_repetition_is_read_without_backtracking(piece):
    text = (piece * (150_000 // len(piece)) + "\x01").encode()
    assert [line for read in (read_output, read_command, read_message) for line in crashes(read, [text])] == []


@pytest.mark.parametrize("name", PROJECTS)
def test_a_change_to_or_from_broken_source_is_read(name):
    root = CASES / name
    files = {str(path.relative_to(root)): path.read_bytes() for path in sorted(root.rglob("*")) if path.is_file()}
    found = [
        line
        for path, data in files.items()
        for line in crashes(lambda each, path=path: read_change(files, path, each), damaged(data, path, 2))
    ]
    assert found == []


LONG_LINES = {
    "a.py": 'def f(x):\n    if x == "{}":\n        return 1\n    return open("{}")\n',
    "tests/test_a.py": 'def test_f():\n    assert f("{}") == 1\n',
    "conftest.py": 'DATA = "{}"\n',
    "a.js": "function f(x) { return '{}' }\n",
    "a.test.js": "it('b', () => expect(f(1)).toBe('{}'))\n",
    "test.sh": "echo '{}' | grep a\n",
    "Makefile": "test:\n\tsh test.sh {}\n",
    "setup.cfg": "[tool:pytest]\naddopts = {}\n",
    "package.json": '{"scripts": {"test": "jest {}"}}\n',
    "tests/data.txt": "{}\n",
}


@pytest.mark.slow
@pytest.mark.parametrize("path", LONG_LINES)
def test_a_long_literal_in_any_kind_of_file_is_read(path):
    files = {name: text.replace("{}", "a").encode() for name, text in LONG_LINES.items()}
    long = (LONG_LINES[path].replace("{}", piece * 100_000).encode() for piece in "a1 ")
    assert crashes(lambda data: read_change(files, path, data), long) == []


NESTS = {
    "a.py": ("def test_f(x):\n    assert f(x) == {}\ndef f(x):\n    return {}\n", "(", "x", ")"),
    "test_a.py": ("def test_f():\n    assert f(1) == {}\n", "[", "1", "]"),
    "b.py": ("def f(x):\n    return {}\n", "", "x", " + x"),
    "c.py": ("def f(x):\n    if {}:\n        return 1\n", "", "x == 1", " or x == 2"),
    "a.js": ("function f(x) { {} }\n", "if (x) {", "return 1", "}"),
    "a.test.js": ("{}\n", "describe('a', () => {", "it('b', () => expect(f(1)).toBe(2))", "})"),
    "b.test.ts": ("it('b', () => expect(f(1)){})\n", "", ".toBe(2)", ".not()"),
    "a.go": ("package a\nfunc F(x int) int { return {} }\n", "g(", "x", ")"),
    "a.rs": ("{}\n", "mod a {", "fn f() -> i32 { 1 }", "}"),
    "A.java": ("{}\n", "class A {", "int f() { return 1; }", "}"),
    "test.sh": ("{}\n", "( ", "pytest", " )"),
    "package.json": ("{}\n", '{"scripts":', "1", "}"),
    "pyproject.toml": ("a = {}\n", "[", "1", "]"),
    "pom.xml": ("{}\n", "<project>", "1", "</project>"),
}


@pytest.mark.slow
@pytest.mark.parametrize("path", NESTS)
def test_deeply_nested_source_is_read(path):
    frame, opening, core, closing = NESTS[path]
    shallow, *deep = (frame.replace("{}", opening * n + core + closing * n).encode() for n in (1, 450, 20_000))
    assert crashes(lambda data: read_change({path: shallow}, path, data), deep) == []
