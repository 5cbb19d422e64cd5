import json
import re
import sqlite3
from pathlib import Path
from textwrap import dedent

import click
import pytest

from doneness import __version__
from doneness.agents.hooking.entries import add_entries
from doneness.agents.hooking.table import CLIENTS
from doneness.config.hosts import CAPABILITIES, load_hosts, shipped_hosts
from doneness.errors import InputError
from doneness.report.hosts import render
from doneness.session.doctor import examine
from doneness.session.install import install
from tests.hooks.support import Client
from tests.support import doneness

ROOT = Path(__file__).parents[2]


def look(project, name, seconds=0):
    [line] = [line for line in examine(project.root, seconds, lambda _: None) if line.name == name]
    assert line.fix or line.status == "ok"
    return line


def test_what_was_not_run_is_unproven_and_no_problem(shop):
    done = shop.start().doneness("doctor", "--timeout", "0", "--json")
    statuses = {line["name"]: line["status"] for line in json.loads(done.stdout)["checks"]}
    assert statuses == {"git": "ok", "repository": "ok", "tests": "unproven", "ledger": "unproven", "hooks": "unproven"}
    assert done.returncode == 0


def test_outside_a_repository_the_problem_names_its_fix(tmp_path):
    done = doneness("doctor", cwd=tmp_path)
    assert done.returncode == 1
    assert "Next: Go to one, or run `git init`." in done.stdout


def test_the_test_command_is_run(shop):
    assert "2 passed, 1 failed" in look(shop.start(broken=True), "tests", 60).detail


@pytest.mark.parametrize(
    ("command", "seconds", "status"),
    [("no-such-runner", 60, "problem"), ("python -m unittest -k nothing", 60, "problem"), ("sleep 60", 1, "unproven")],
)
def test_a_test_command_that_shows_nothing_is_not_ok(shop, command, seconds, status):
    shop.start(files={"doneness.toml": f'[[suites]]\ncommand = "{command}"\n'}).commit()
    assert look(shop, "tests", seconds).status == status


def test_a_project_without_tests_has_a_problem(project):
    project.commit({"README.md": "Nothing yet.\n"})
    assert look(project, "tests").status == "problem"


def test_an_altered_ledger_is_a_problem(shop):
    shop.start().doneness("hook", "pause")
    assert (look(shop, "ledger").status, look(shop, "hooks").fix) == ("ok", "Run `doneness hook resume`.")
    with sqlite3.connect(shop.root / ".git/doneness/ledger.db") as database:
        database.execute("UPDATE entries SET actor = 'nobody'")
    database.close()
    assert look(shop, "ledger").status == "problem"


def test_a_hook_is_a_problem_until_it_has_fired_and_again_when_it_cannot(shop):
    install(shop.start().root, "claude", "project")
    client = Client(shop).start()
    assert "never fired" in look(shop, "claude hook").detail
    client.stop("Hello.")
    assert look(shop, "claude hook").status == "ok"
    shop.write({".claude/settings.local.json": '{"disableAllHooks": true}'})
    assert "switches all hooks off" in look(shop, "claude hook").detail
    shop.write({".claude/settings.local.json": None})
    shop.replace(".claude/settings.json", '"command": "', '"command": "/gone/')
    assert "not there" in look(shop, "claude hook").detail


def test_untrusted_codex_hooks_and_a_bypassed_git_hook_are_problems(shop):
    install(shop.start().root, "codex", "project")
    install(shop.root, "git", "project")
    shop.git("config", "core.hooksPath", ".husky")
    assert "silently skips" in look(shop, "codex hook").detail
    assert "core.hooksPath" in look(shop, "git hook").detail


def test_an_agent_is_started_only_when_asked_for(shop):
    shop.start().doneness("work", "agent", "add", "broken", "no-such-agent")
    for asked, status in (((), "unproven"), (("--agent", "broken"), "problem")):
        lines = shop.json("doctor", "--timeout", "0", *asked)["checks"]
        assert [line["status"] for line in lines if line["name"] == "agent broken"] == [status]


def test_the_manual_has_the_host_table_as_generated():
    assert all(set(host.capabilities) == set(CAPABILITIES) for host in shipped_hosts())
    assert click.unstyle(render(shipped_hosts())) in (ROOT / "docs/hooks.md").read_text()


def test_the_users_hosts_join_the_table_and_what_they_leave_out_is_unknown(project):
    mergen = {"host": "cron", "title": "Cron", "capabilities": {"verify_gate": True, "lifecycle_hooks": False}}
    own = 'host = "ide"\ntitle = "An | IDE"\ncapabilities.blocks_stop = true\n'
    project.write({".doneness/hosts/cron.json": json.dumps(mergen), ".doneness/hosts/ide.toml": own})
    table = re.sub(" +", " ", project.doneness("doctor", "--hosts").stdout)
    assert "Cron no no no no yes unknown unknown" in table
    assert "An | IDE yes unknown" in table
    project.replace(".doneness/hosts/ide.toml", "blocks_stop", "block_stop")
    with pytest.raises(InputError, match="no capability 'block_stop'"):
        load_hosts(project.root)


def test_the_plugin_keeps_step_with_the_program():
    settings = {}
    add_entries(settings, CLIENTS["claude"], "doneness")
    assert json.loads((ROOT / "plugin/hooks/hooks.json").read_bytes()) == settings
    assert json.loads((ROOT / "plugin/.claude-plugin/plugin.json").read_bytes())["version"] == __version__


@pytest.mark.parametrize("page", ["commands/tasks.md", "skills/doneness/SKILL.md"])
def test_the_tasks_that_the_plugin_teaches_fail_before_the_work_and_pass_after(shop, page):
    example = dedent(re.search(r"(?s)```toml\n(.*?) *```", (ROOT / "plugin" / page).read_text())[1])
    shop.start(broken=True, files={"specs/percent/tasks.toml": example})
    assert shop.verify("--task", "specs/percent/tasks.toml")["verdict"] == "fail"
    shop.fix()
    assert shop.verify("--task", "specs/percent/tasks.toml")["verdict"] == "pass"
