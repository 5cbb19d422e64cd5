"""Every command looks and behaves like the others."""

import json
import os
import signal
import subprocess
import sys
from collections import defaultdict

import click
import pytest

from doneness.cli.main import COMMANDS
from doneness.cli.options import Renamed
from tests.commands import parse, subcommands, walk
from tests.support import doneness

TREE = {" ".join(words): command for words, command in walk()}
OPTIONS = [(name, each) for name, command in TREE.items() for each in command.params if isinstance(each, click.Option)]
# Each names one thing, in the form that its command has it.
SEVERAL_FORMS = {
    "--agent": {"NAME", "NAME|CMD"},
    "--baseline": {"FILE", "NAME"},
    "--export": {"DIR", "FILE"},
    "--only": {"TASK", "TEXT"},
    "--out": {"DIR", "FILE"},
    "--sandbox": {"", "[bubblewrap|docker]"},
    "--task": {"FILE", "ID"},
}
SHORT = {"--out": "-o", "--limit": "-n", "--last": "-n", "--slots": "-j", "--repetitions": "-k", "--config": "-c"}


def form_of(option):
    return "" if option.is_flag else option.make_metavar(click.Context(click.Command("")))


def faulty(is_faulty):
    return [f"{name} {option.opts[-1]}" for name, option in OPTIONS if is_faulty(option)]


def test_every_command_that_runs_takes_json():
    runs = {name for name, each in TREE.items() if getattr(each, "invoke_without_command", True)}
    assert len(runs) > 80
    assert runs == {name for name, option in OPTIONS if "--json" in option.opts}


def test_every_command_and_option_is_described_in_sentences():
    assert [name for name, each in TREE.items() if not (each.help or "").strip().endswith((".", "?", "mcp"))] == []
    assert faulty(lambda option: not option.hidden and not (option.help or "").endswith(".")) == []


def test_every_value_has_a_name_of_its_own():
    assert faulty(lambda o: form_of(o) in ("TEXT", "PATH") and not o.metavar) == []
    assert faulty(lambda o: form_of(o).startswith(("INTEGER", "FLOAT"))) == []


def test_options_of_one_name_take_one_kind_of_value():
    forms = defaultdict(set)
    for _, option in OPTIONS:
        for name in option.opts:
            forms[name].add(form_of(option))
    assert {name: found for name, found in forms.items() if len(found) > 1 and name != "-o"} == SEVERAL_FORMS


def test_an_option_has_the_same_letter_everywhere():
    assert faulty(lambda o: [n for n in o.opts if len(n) == 2] != [SHORT[n] for n in o.opts if n in SHORT]) == []


def test_choices_are_taken_in_any_case():
    everything = [(name, each) for name, command in TREE.items() for each in command.params]
    assert [(name, each.name) for name, each in everything if getattr(each.type, "case_sensitive", False)] == []


def test_whatever_names_a_file_is_a_path_that_a_shell_can_complete():
    def names_a_file(option):
        return {"FILE", "DIR"} & set(form_of(option).split("|"))

    assert faulty(lambda option: names_a_file(option) and not isinstance(option.type, click.Path)) == []


@pytest.mark.parametrize(
    ("now", "formerly"),
    [
        ("ledger log --type run", "ledger log --kind run"),
        ("audit history --rev main", "audit history --from main"),
        ("audit score --answer-key k", "audit score --key k"),
        ("eval mine out --max-tasks 3 --slots 2", "eval mine out --limit 3 --jobs 2"),
        ("eval tasks shipped --validate", "eval tasks shipped --check"),
        ("serve token add ada --can-confirm", "serve token add ada --reviewer"),
        ("doctor --timeout 2m", "doctor --timeout 120"),
    ],
)
def test_a_former_spelling_means_the_same(now, formerly):
    assert parse(now.split()).params == parse(formerly.split()).params


def test_help_leaves_out_former_names():
    for name, option in OPTIONS:
        if isinstance(option, Renamed):
            assert f"{option.formerly} " not in TREE[name].get_help(click.Context(TREE[name]))


def test_the_help_fits_one_screen_and_leads_with_the_everyday_commands():
    lines = doneness("--help").stdout.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) < 80
    assert [line.split()[0] for line in lines if line.startswith(" ")] == COMMANDS == list(subcommands(TREE[""]))
    assert COMMANDS[:3] == ["verify", "hook", "cost"]


def without_extras(script, *args, cwd):
    extras = ["numpy", "yaml", "tomli_w", "mcp", "fastapi", "uvicorn", "starlette", "psycopg", "distributed"]
    prelude = f"import sys; sys.modules.update(dict.fromkeys({extras})); from doneness.__main__ import main\n"
    argv = [sys.executable, "-P", "-c", prelude + script, *args]
    return subprocess.run(argv, cwd=cwd, capture_output=True, text=True, check=False)


def test_all_help_works_without_the_extras(tmp_path):
    script = """
for words in sys.argv[1:]:
    sys.argv = ["doneness", *words.split(), "--help"]
    try:
        main()
    except SystemExit as ending:
        assert not ending.code, words
"""
    done = without_extras(script, *TREE, cwd=tmp_path)
    assert (done.stderr, done.stdout.count("Usage: doneness")) == ("", len(TREE))


@pytest.mark.parametrize(("line", "extra"), [("serve", "server"), ("mcp", "mcp"), ("eval baseline update a", "evals")])
def test_a_missing_extra_names_the_command_that_installs_it_here(line, extra, project):
    done = without_extras("main()", *line.split(), cwd=project.root)
    assert done.returncode == 2
    assert f"pip install 'doneness[{extra}]'" in done.stderr
    assert sys.executable in done.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("verfy", "no such command 'verfy'. Did you mean 'verify'? See: doneness --help"),
        ("task show", "missing argument 'ID'. See: doneness task show --help"),
        ("eval compare a b --margin 7", "the margin is 7; give a share"),
        ("work --max-usd nan", "invalid value for '--max-usd': nan is not an amount"),
        ("policy check \x1b[2Jgone.toml", "\\x1b[2Jgone.toml is not a file"),
    ],
)
def test_every_error_is_one_line_and_one_json_document(line, message, project):
    done = project.doneness(*line.split(), "--json")
    [said] = done.stderr.splitlines()
    assert said.startswith(f"doneness: {message}")
    assert (done.returncode, json.loads(done.stdout)) == (2, {"error": said.removeprefix("doneness: ")})


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_end_lets_the_tear_down_run(number, project, tmp_path):
    started, done = tmp_path / "started", tmp_path / "done"
    os.mkfifo(started)
    suite = f'[[suites]]\ncommand = "echo > {started}; sleep 60"\nteardown = "touch {done}"\n'
    project.commit({"doneness.toml": suite, "a.py": "a = 1\n"})
    project.write({"a.py": "a = 2\n"})
    with subprocess.Popen([sys.executable, "-P", "-m", "doneness", "verify"], cwd=project.root) as process:
        started.read_text()
        process.send_signal(number)
    assert (process.returncode, done.exists()) == (130, True)


@pytest.mark.slow
def test_a_signal_ends_mcp_although_its_input_is_open(project):
    argv, pipe = [sys.executable, "-P", "-m", "doneness", "mcp"], subprocess.PIPE
    with subprocess.Popen(argv, cwd=project.root, stdin=pipe, stdout=pipe, bufsize=0) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdout.readline()
        process.terminate()
        assert process.wait(timeout=30) == -signal.SIGTERM
