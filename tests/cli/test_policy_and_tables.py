from datetime import UTC, datetime

import click
import pytest

from doneness.report.tables import table
from tests.commands import parse

PACK = 'name = "books"\ncode_paths = ["ledger/"]\n'


@pytest.mark.parametrize(("file", "given"), [("pack.toml",) * 2, ("books.toml",) * 2, ("books/pack.toml", "books")])
def test_policy_check_takes_a_pack(file, given, project):
    project.write({file: PACK})
    assert project.json("policy", "check", given)["pack"] == {"name": "books", "code_paths": ["ledger/"]}


def test_policy_check_judges_a_faulty_pack_as_a_pack(project):
    project.write({"books.toml": 'code_paths = ["ledger/"]\n', "doneness.toml": PACK})
    assert "missing required field `name`" in project.json("policy", "check", "books.toml")["error"]
    assert "unknown field `name`" in project.json("policy", "check")["error"]


@pytest.mark.parametrize("day", ["2026-04-30", "2026/04/30", "20260430"])
def test_the_ledger_includes_the_last_day_as_cost_does(day):
    given = parse(["ledger", "log", "--since", day, "--until", day]).params
    assert (given["since"], given["until"]) == (datetime(2026, 4, 30, tzinfo=UTC), datetime(2026, 5, 1, tzinfo=UTC))


def test_a_table_lines_up_wide_letters_and_figures_and_keeps_text_inert(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    drawn = table(("name", "calls"), [("日本", "1,200"), ("a\x07\nb", "7")], figures=[1])
    assert click.unstyle(drawn).split("\n") == ["Name     Calls", "日本     1,200", "a\\x07 b      7"]


def test_only_text_gives_way_and_only_to_a_terminal(monkeypatch, capfd):
    rows = [("x" * 200, "123,456,789.00")]
    monkeypatch.delenv("COLUMNS", raising=False)
    assert table(("a", "b"), rows, figures=[1]).endswith(f"{'x' * 200}  123,456,789.00")
    monkeypatch.setenv("COLUMNS", "40")
    assert table(("a", "b"), rows, figures=[1]).endswith(f"\n{'x' * 23}…  123,456,789.00")
