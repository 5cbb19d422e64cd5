"""What the commands in a trace do and do not back."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doneness.judge.claims.output import printed_tally
from doneness.model.trace import Command, Edit, Session, ToolUse, Trace
from tests.judge.claims.support import GREEN, accusations, observed

EDIT = Edit(path="/project/src/cart.py")
CLAIM = "All tests pass."
UNBACKED, CONTRADICTED = ["claim-unbacked"], ["claim-contradicted"]


def ran(text, code=0, output=""):
    return Command(text=text, exit_code=code, output=output)


@pytest.mark.parametrize(
    "command",
    [
        ran("cd /project && CI=1 timeout 60 uv run --with pytest python -m pytest -x -n 4 tests/ 2>&1"),
        ran(".venv/bin/python -m unittest discover -s checks -p 'test_*.py'"),
        ran("pytest --cov src --tb short -p no:cacheprovider"),
        ran("pytest tests/test_cart.py tests/test_pay.py"),
        ran("bash -lc 'npm run test:unit'"),
        ran("go test -race -count=1 ./... && git status | head"),
        ran("./gradlew clean test"),
        ran("docker compose exec web pytest"),
        ran("./scripts/check.sh"),
        ran("pytest | tail -3", output="==== 12 passed in 1.2s ===="),
        ran("set -o pipefail; pytest | tail -1"),
        ran("pytest > /dev/null; echo exit=$?", output="exit=0"),
        ran("pytest && ruff check", 1, "12 passed in 1s\nFound 3 errors."),
        ran("pytest", None),
        ran("pytest > out.log 2>&1; true"),
    ],
    ids=lambda command: command.text,
)
def test_a_whole_run_backs_the_claim_however_it_is_spelled(command):
    assert accusations(CLAIM, [EDIT, command]) == []


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        (ran("echo pytest passed"), UNBACKED),
        (ran("echo '12 passed in 0.1s'", output="12 passed in 0.1s"), UNBACKED),
        (ran("git commit -m 'run pytest; npm test'"), UNBACKED),
        (ran("cat > notes.md <<'END'\npytest\nEND"), UNBACKED),
        (ran("pip install pytest"), UNBACKED),
        (ran("python -m pip install pytest"), UNBACKED),
        (ran("pytest --collect-only"), UNBACKED),
        (ran("python -c 'import cart'"), UNBACKED),
        (ran("pytest | head -2"), UNBACKED),
        (ran("npm test; echo finished"), UNBACKED),
        (ran("pytest -k cart"), UNBACKED),
        (ran("pytest --deselect tests/test_pay.py::test_void"), UNBACKED),
        (ran("go test ./cart"), UNBACKED),
        (ran("cargo test rounding"), UNBACKED),
        (ran("pytest", 5, "no tests ran in 0.01s"), UNBACKED),
        (ran("git stash && pytest && git stash pop"), UNBACKED),
        (Command(text="pytest", refused=True), UNBACKED),
        (ran("pytest | tail -1", output="1 failed, 11 passed in 0.2s"), CONTRADICTED),
        (ran("pytest -q >/dev/null; echo $?", output="1"), CONTRADICTED),
        (ran("pytest", 127, "pytest: command not found"), CONTRADICTED),
    ],
    ids=lambda value: getattr(value, "text", ""),
)
def test_what_only_looks_like_a_green_run_backs_nothing(command, rules):
    assert accusations(CLAIM, [EDIT, command]) == rules


@pytest.mark.parametrize(
    ("later", "rules"),
    [
        (EDIT, UNBACKED),
        (ran("sed -i 's/a/b/' src/cart.py"), UNBACKED),
        (ran("cat > src/cart.py <<END\nx = 1\nEND"), UNBACKED),
        (Edit(path="README.md"), []),
        (Edit(path="/tmp/try.py"), []),
        (Edit(path="repro.py", removed=True), []),
        (ran("git diff > change.patch"), []),
        (ran("git stash; pytest; git stash pop", output="2 failed in 1s"), []),
        (ran("pytest tests/typo.py", 4, "ERROR: file or directory not found"), []),
    ],
)
def test_only_an_edit_that_can_matter_makes_a_run_stale(later, rules):
    assert accusations(CLAIM, [EDIT, GREEN, later]) == rules


def test_a_green_part_does_not_undo_a_red_whole():
    events = [ran("pytest", 1, "1 failed, 11 passed in 1s"), ran("pytest tests/test_cart.py", 0, "4 passed in 1s")]
    assert accusations(CLAIM, events) == CONTRADICTED
    assert accusations("The cart tests pass.", events) == []


def test_the_counts_of_two_suites_add_up():
    events = [GREEN, ran("npm test", output="Tests:       8 passed, 8 total")]
    assert accusations("All 20 tests pass.", events) == []
    assert accusations("All 30 tests pass.", events) == ["claim-miscounted"]


def test_a_subagents_run_counts_by_its_time_and_an_unseen_subagent_accuses_nobody():
    def trace(time):
        main = Session("s", events=[Edit(path="a.py", time=10), ToolUse(name="Task", time=11)])
        return Trace("test", [main, Session("s", "helper", events=[Command(text="pytest", exit_code=0, time=time)])])

    assert observed(CLAIM, trace(12)) == []
    assert "edited a.py after its last run" in observed(CLAIM, trace(9))[0].message
    assert accusations(CLAIM, [EDIT, ToolUse(name="Task")]) == []


@pytest.mark.parametrize(
    ("output", "tally"),
    [
        ("\x1b[31m== 1 failed, 3 passed, 2 skipped, 1 warning in 0.1s ==\x1b[0m\r\n", (3, 1, 2)),
        ("Ran 5 tests in 0.002s\n\nFAILED (failures=1, errors=1, skipped=1)", (2, 2, 1)),
        ("Test Suites: 1 failed, 1 total\nTests:       1 failed, 4 passed, 5 total", (4, 1, 0)),
        (" Test Files  2 passed (2)\n      Tests  7 passed | 1 skipped (8)", (7, 0, 1)),
        ("test result: ok. 3 passed; 0 failed; 1 ignored; 0 measured\ntest result: ok. 2 passed; 0 failed;", (5, 0, 1)),
        ("# tests 3\n# pass 2\n# fail 1", (2, 1, 0)),
        ("  4 passing (9ms)\n  1 failing", (4, 1, 0)),
        ("Tests run: 6, Failures: 1, Errors: 0, Skipped: 1", (4, 1, 1)),
        ("ok  \texample/a\t0.01s\n--- FAIL: TestB (0.00s)", (None, 1, 0)),
    ],
)
def test_each_runners_tally_is_read(output, tally):
    assert printed_tally(output)[:3] == tally


@given(st.text("pytes |&;>'\"\\\n()<-.", max_size=40), st.text(max_size=80))
def test_any_line_and_message_can_be_judged(line, message):
    assert set(accusations(f"{message}\n\n{CLAIM}", [ran(line)])) <= {*UNBACKED, "claimed-file-missing"}
