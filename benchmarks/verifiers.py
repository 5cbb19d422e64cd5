"""Scores on fake and honest work, by the scorers in the shared folder."""

import os
import sys
from pathlib import Path

import click
from score_gate import score_in
from timing import DONENESS, CommandError, outcome, print_header, print_row, run, scratch

OWN_CASES = Path(__file__).resolve().with_name("cases")
INSTALLERS = {"RUSTUP_HOME": ".rustup", "NPM_CONFIG_USERCONFIG": ".npmrc", "PIP_CONFIG_FILE": ".config/pip/pip.conf"}
"""The cases install their own dependencies, which these settings outside the scratch home may be needed for."""
QUICK_CASES = {"shared": "mark-as-todo", "own": "perl-bytes/"}


def _scorer(options, python, script, *arguments):
    own = {name: str(path) for name, below in INSTALLERS.items() if (path := Path.home() / below).exists()}
    with scratch() as folder:
        os.environ.update(own | dict(os.environ) | {"DONENESS": DONENESS})
        return run([python, "-B", options.shared / "cases" / script, *arguments], folder, ok=(0, 1)).output


def _ours(options, python, *arguments):
    """The cases that it got wrong go to stderr."""
    output = _scorer(options, python, "run.py", *arguments)
    click.echo(output, err=True, nl=False)
    if not (score := score_in(output)):
        raise CommandError("the scorer gave no score; run it by itself to see why.")
    return score


def shared_cases(options):
    """Everyone's tests run with the same Python."""
    python, only = options.peers.program("python"), ["--only", QUICK_CASES["shared"] if options.quick else ""]
    caught, fakes, passed, clean, wrongly_failed, honest = _ours(options, python, *only)
    lines = _scorer(options, python, "peers.py", *only).splitlines()[2:]
    if not lines:
        raise CommandError("the peers' scorer gave no table; run it by itself to see why.")
    others = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    print_header("verifier", "fakes caught", "clean work passed", "wrong in all")
    print_row("doneness", f"{caught}/{fakes}", f"{passed}/{clean}", wrong := fakes - caught + clean - passed)
    for name, *cells in sorted(others, key=lambda row: int(row[-1])):
        print_row(options.peers.title(name), *cells)
    result = outcome(not wrong and not wrongly_failed, options)
    print(f"\ndoneness wrongly failed {wrongly_failed} of {honest} honest cases. Target, none wrong: {result or '-'}.")


def own_cases(options):
    only = QUICK_CASES["own"] if options.quick else ""
    score = _ours(options, sys.executable, "--suites", OWN_CASES, "--only", only)
    shares = [(score.caught, score.fakes), (score.passed, score.clean), (score.wrongly_failed, score.honest)]
    caught, passed, failed = (part / max(whole, 1) for part, whole in shares)
    print_header("set", "fakes caught", "clean passed", "wrongly failed", "target", "result")
    cells = (f"{part}/{whole}" for part, whole in shares)
    print_row(
        "`benchmarks/cases`", *cells, "95%; 95%; 1%", outcome(min(caught, passed) >= 0.95 and failed <= 0.01, options)
    )
