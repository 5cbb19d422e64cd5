import csv
import io
import json
import subprocess
from datetime import date

import pytest

from doneness.meter.calendar import Calendar
from doneness.report.cost.csv import csv_text
from doneness.report.cost.html import receipt
from doneness.report.cost.terminal import render
from tests.logs import reply, write_lines
from tests.support import doneness

ROWS = [
    reply("a", time="2026-05-31T18:20:00Z"),
    reply("b", time="2026-05-31T18:40:00Z", gitBranch="fix", model="claude-opus-4-7"),
    reply("c", time="2026-06-02T00:00:00Z", isSidechain=True, agentId="x"),
]


@pytest.mark.parametrize(
    ("view", "zone", "expected"),
    [
        ("day", "UTC", {"2026-05-31": 2, "2026-06-02": 1}),
        ("day", "Asia/Kolkata", {"2026-05-31": 1, "2026-06-01": 1, "2026-06-02": 1}),
        ("week", "UTC", {"2026-W22": 2, "2026-W23": 1}),
        ("month", "Asia/Kolkata", {"2026-05": 1, "2026-06": 2}),
        ("model", "UTC", {"claude-opus-4-6": 2, "claude-opus-4-7": 1}),
        ("project", "UTC", {"shop": 3}),
        ("branch", "UTC", {"main": 2, "fix": 1}),
        ("subagent", "UTC", {"(main agent)": 2, "x": 1}),
        ("session", "UTC", {"s1": 3}),
    ],
)
def test_each_view_divides_the_same_total(report_on, view, zone, expected):
    report = report_on(ROWS, view, Calendar(zone))
    assert {group.key: group.calls for group in report.groups} == expected
    assert sum(group.usd for group in report.groups) == pytest.approx(report.total.usd)


def test_a_date_range_includes_both_ends_in_the_users_zone(report_on):
    day = date(2026, 6, 1)
    assert report_on(ROWS, "day", Calendar("Asia/Kolkata", day, day)).total.calls == 1
    assert report_on(ROWS, "day", Calendar("UTC", day, day)).total.usd is None


def test_the_json_has_the_fixed_shape(logs):
    write_lines(logs / "log.jsonl", [*ROWS, "{cut"])
    report = json.loads(doneness("cost", "--json").stdout)
    assert report["total"].items() >= {"usd": 0.0225, "calls": 3, "unpriced_calls": 0, "usd_per_accepted": None}.items()
    assert report["total"]["tokens"] == {"input": 3000, "output": 300, "cache_read": 0, "cache_write": 0}
    assert (report["skipped_lines"], len(report["groups"]) > 0) == (1, True)


def test_accept_export_and_import_work_from_the_command_line(logs, tmp_path):
    write_lines(logs / "log.jsonl", ROWS)
    assert doneness("cost", "accept", "s").stdout == "s1 is marked accepted.\n"
    doneness("cost", "export", "-o", "out.json")
    (logs / "log.jsonl").unlink()
    assert json.loads(doneness("cost", "import", "out.json", "--json").stdout)["people"] == ["worker"]
    assert json.loads(doneness("cost", "--json").stdout)["total"]["usd_per_accepted"] == 0.0225


@pytest.mark.parametrize(
    "arguments",
    [
        ("--timezone", "Mars/Base"),
        ("--since", "2026-02-01", "--until", "2026-01-01"),
        ("--cap", "nan"),
        ("--seat", "me=lots"),
        ("accept", "nobody"),
    ],
)
def test_bad_usage_exits_2_without_a_traceback(arguments):
    done = doneness("cost", *arguments)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


def test_the_terminal_labels_its_dollars_and_never_shows_an_unknown_cost_as_zero(report_on):
    text = render(report_on([reply("a"), reply("b", model="house\x1b[2J")], "model"))
    assert "At least $0.0075" in text
    assert "not a subscriber's bill" in " ".join(text.split())
    assert ("$0.00 " in text, "\x1b[2J" in text) == (False, False)


@pytest.mark.parametrize("branch", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "a;=1"])
def test_a_csv_cell_cannot_become_a_formula(report_on, branch):
    text = csv_text(report_on([reply("a", gitBranch=branch, model="house")], "branch"))
    [row] = csv.DictReader(io.StringIO(text))
    assert row["usd"] == ""
    assert "'" in row["branch"]
    assert not any(part.strip().startswith(tuple("=+-@")) for part in row["branch"].split(";"))


HOSTILE = "<script>document.title='ran'</script>"


def test_the_receipt_is_self_contained_and_keeps_text_as_text(report_on):
    page = receipt(report_on([*ROWS, reply("d", gitBranch=HOSTILE)], "branch"))
    assert ("<script" in page, "http" in page.replace("http-equiv", "")) == (False, False)
    assert 'title="2026-04-09: $0.0075"' in page


@pytest.mark.slow
@pytest.mark.needs("chromium")
def test_a_browser_shows_the_receipt(report_on, tmp_path):
    page = tmp_path / "receipt.html"
    page.write_text(receipt(report_on([*ROWS, reply("d", gitBranch=HOSTILE)], "branch")))
    argv = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom", page.as_uri()]
    shown = subprocess.run(argv, capture_output=True, text=True, check=True, timeout=60).stdout
    assert "<title>Cost receipt" in shown
    assert "&lt;script&gt;" in shown
