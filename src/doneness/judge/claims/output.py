"""The tally that a test runner printed, from output that someone else recorded."""

import re
from typing import NamedTuple

_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_TAIL = 30_000
_PAIR = (
    r"\d{1,9} (?:passed|failed|skipped|errors?|xfailed|xpassed|deselected|warnings?|ignored|todo|total|rerun"
    r"|subtests passed)"
)
# pytest, jest, vitest and cargo.
_SUMMARY = re.compile(
    rf"(?m)^[= ]*(?:Tests:? +|test result: \w+\. )?({_PAIR}(?:(?:, |; | \| ){_PAIR})*)(?= in |;| \(| =| *$)"
)
_NOTHING = re.compile(r"(?im)^[= ]*(?:no tests ran|no tests? (?:files )?found|ran 0 tests|collected 0 items\s*$)")
_RED = re.compile(
    r"(?m)^(?:FAILED\b|FAIL\b|--- FAIL|not ok \d|.{0,10}BUILD FAIL|Result: FAIL|error: could not compile)"
)
_GREEN = re.compile(
    r"(?m)^(?:OK\b|ok\s+\S+\s+[\d(]|PASS$|.{0,10}BUILD SUCCESS|Result: PASS|[^\w\n]*+All tests (?:passed|succ))"
)


class Printed(NamedTuple):
    passed: int | None = None
    failed: int = 0
    skipped: int = 0
    line: str = ""
    """The line that says so."""

    @property
    def ran_nothing(self) -> bool:
        return self.passed == 0 and not self.failed


def printed_tally(output: str) -> Printed | None:
    text = _COLOURS.sub("", output[-_TAIL:]).replace("\r", "")
    if counted := _summaries(text) or _unittest(text) or _one_per_line(text) or _junit(text):
        return counted
    for pattern, tally in ((_RED, Printed(failed=1)), (_NOTHING, Printed(0)), (_GREEN, Printed())):
        if found := pattern.search(text):
            return tally._replace(line=text[found.start() :].partition("\n")[0].strip("= "))
    return None


def _summaries(text: str) -> Printed | None:
    lines = _SUMMARY.findall(text)
    if not any(re.search("passed|failed|skipped|error|deselected", line) for line in lines):
        return None

    def total(states: str) -> int:
        return sum(int(number) for line in lines for number in re.findall(rf"(\d+) (?:{states})", line))

    shown = next((line for line in lines if re.search(r"(?<!\b0) (?:failed|error)", line)), lines[-1])
    return Printed(total("passed"), total("failed|error"), total("skipped|ignored|xfailed|todo"), shown)


def _unittest(text: str) -> Printed | None:
    reports = list(re.finditer(r"(?m)^Ran (\d{1,9}) tests? in \S+\s+((?:OK|FAILED|NO TESTS RAN).*)", text))
    if not reports:
        return None
    ran, ending = int(reports[-1][1]), reports[-1][2]
    failed = sum(map(int, re.findall(r"(?:(?<!expected )failures|errors)=(\d{1,9})", ending)))
    skipped = sum(map(int, re.findall(r"(?:skipped|expected failures)=(\d{1,9})", ending)))
    failed = failed or int(ending.startswith("FAILED"))
    return Printed(max(ran - failed - skipped, 0), failed, skipped, f"Ran {ran} tests: {ending}")


def _one_per_line(text: str) -> Printed | None:
    """node --test and mocha."""
    counts = dict(re.findall(r"(?m)^[#\u2139] (pass|fail|skipped) (\d{1,9})$", text))
    counts |= {word[:4]: number for number, word in re.findall(r"(?m)^ +(\d{1,9}) (passing|failing)\b", text)}
    if "pass" not in counts:
        return None
    passed, failed, skipped = (int(counts.get(state, 0)) for state in ("pass", "fail", "skipped"))
    return Printed(passed, failed, skipped, f"{passed} passed, {failed} failed")


def _junit(text: str) -> Printed | None:
    found = list(
        re.finditer(r"Tests run: (\d{1,9}), +Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9})", text)
    )
    if not found:
        return None
    ran, failures, errors, skipped = map(int, found[-1].groups())
    return Printed(ran - failures - errors - skipped, failures + errors, skipped, found[-1][0])
