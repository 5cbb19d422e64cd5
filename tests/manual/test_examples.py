"""Every example in the README and the manual works as it is shown."""

import shlex
import subprocess
from pathlib import Path

import pytest

from doneness.agents.hooking.table import CLIENTS
from doneness.config import audit_tasks, averth, hosts, prices, tasks
from doneness.session.settings_files import SettingsFile
from doneness.verify.recorded import load_runs
from doneness.verify.setup import check_policy_file
from tests.commands import parse
from tests.manual import scenes
from tests.manual.examples import PAGES, ROOT, Command, File, examples_in, matches


def examples(page, kind=(Command, File)):
    return [each for each in examples_in((ROOT / page).read_text(encoding="utf-8")) if isinstance(each, kind)]


def entry_for(line, table):
    return next((value for start, value in table.items() if line.startswith(start)), "")


def load_pre_commit(path):
    """pre-commit's own loader runs in tests/gate. This holds the hook and its arguments to ours."""
    import yaml

    [hook] = yaml.safe_load(path.read_text())["repos"][0]["hooks"]
    assert hook["id"] in [each["id"] for each in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())]
    return parse(["verify", *hook["args"]])


def loader_of(page, name):
    from doneness.evals import arms, configuration
    from doneness.evals import tasks as eval_tasks

    return {
        "doneness.toml": check_policy_file,
        "policy/books.toml": check_policy_file,
        "task.toml": audit_tasks.load_audit_task if page == "docs/audits.md" else tasks.load_tasks,
        "checks.json": tasks.load_tasks,
        "runs.json": load_runs,
        "allow.json": averth.load_allowlist,
        "prices.toml": prices.load_prices,
        "dev.toml": configuration.read_configuration,
        "overrides.json": arms.read_overrides,
        "suite/dates.toml": lambda path: eval_tasks.load_tasks(str(path)),
        ".doneness/hosts/nightly.toml": lambda path: hosts.load_hosts(None, [path]),
        ".claude/settings.local.json": lambda path: SettingsFile(CLIENTS["claude"], path, path.parent).settings(),
        ".pre-commit-config.yaml": load_pre_commit,
    }[name]


@pytest.mark.parametrize("page", PAGES)
def test_every_file_that_is_shown_is_taken_by_its_loader(page, project, monkeypatch):
    monkeypatch.chdir(project.root)
    files = examples(page, File)
    project.write({"suite/repo.bundle": "", **dict(files)})
    for name, text in files:
        project.write({name: text})
        assert loader_of(page, name)(project.root / name)


@pytest.mark.parametrize("page", PAGES)
def test_every_command_line_that_is_not_run_as_shown_is_parsed(page):
    for line, _ in examples(page, Command):
        if entry_for(line, scenes.UNAVAILABLE) or any(text in line for text in scenes.STAND_INS):
            words = shlex.split(line.replace("\\\n", ""), comments=True)
            starts = [place for place, word in enumerate(words) if Path(word).name == "doneness"]
            if starts and not line.startswith("claude plugin"):
                parse(words[starts[-1] + 1 :])


def test_no_excuse_outlives_its_example():
    lines = "\n".join(command.line for page in PAGES for command in examples(page, Command))
    assert [text for text in (*scenes.UNAVAILABLE, *scenes.STAND_INS, *scenes.MEANWHILE) if text not in lines] == []


def run(command, folder):
    line = command.line
    for text, stand_in in scenes.STAND_INS.items():
        line = line.replace(text, stand_in)
    script = f"exec 2>&1\n{entry_for(line, scenes.MEANWHILE)}\n{line}"
    done = subprocess.run(["bash", "-c", script], cwd=folder, input="", capture_output=True, text=True, check=False)
    assert done.returncode == command.exit_code, f"$ {line}\n{done.stdout}"
    assert command.shown is None or matches(command.shown, done.stdout), f"$ {line}\n{done.stdout}"


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=pytest.mark.needs(*scenes.NEEDS.get(page, ()))) for page in PAGES],
)
def test_the_page_can_be_followed_from_top_to_bottom(page, shop, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("COLUMNS", "200")
    scenes.start(shop)
    if page in scenes.SCENES:
        scenes.SCENES[page](shop)
    for example in examples(page):
        if isinstance(example, File):
            shop.write({example.name: example.text})
        elif not entry_for(example.line, scenes.UNAVAILABLE):
            run(example, shop.root)


@pytest.mark.parametrize(
    "block",
    [
        "```sh\nfalse\n```",
        "```sh\ntrue  # exits 1\n```",
        "```console\n$ echo one two\none\n```",
        "```console\n$ echo 0123456789\nabcdef012345\n```",
        "```python\nprint(1)\n```\n\n```text\n2\n```",
        "```\ntrue\n```",
        "```toml\na = 1\n```",
    ],
)
def test_a_wrong_example_is_caught(block, tmp_path):
    with pytest.raises(AssertionError):
        run(next(examples_in(block)), tmp_path)
