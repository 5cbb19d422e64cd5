"""Measure the published figures beside their peers, and print them as Markdown.

NAMES choose parts; by default it runs all that the options allow. `speed` stands for all the timed scripts. Peers are
installed into the cache when they are first wanted. It exits 1 if something could not be measured, and 0 on a miss.
"""

import os
import platform
import re
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import alarms
import claims
import click
import scaling
import verifiers
from timing import FOLDER, CommandError, Figure, outcome, print_figures, run, with_options

HERE = Path(__file__).resolve().parent
SPEED = ("verify", "hooks", "ledger", "cost", "board", "audit", "evals", "workspaces", "runners")
NEEDS = {"verifiers": "--shared", "cases": "--shared", "history": "--projects", "risk": "--projects"}
NAMES = ("verifiers", "cases", "claims", "history", "risk", *SPEED, "scaling", "mutation", "alarms")
RISK_TARGET, MUTATION_TARGET = 0.05, 0.95


def checkouts(projects):
    if not (found := sorted(git.parent for git in projects.glob("*/.git"))):
        raise CommandError(f"{projects} holds no git checkout; give the folder above them.")
    return found


def history(options, projects, commits, keep):
    """It runs in the user's environment, which has the projects' tools."""
    named = [f"{path}={commits[path.name]}" if path.name in commits else path for path in checkouts(projects)]
    arguments = [checkouts(projects)[0], "--last=1"] if options.quick else [*named, *(["--keep", keep] if keep else [])]
    if subprocess.run([sys.executable, HERE / "history.py", *arguments], check=False).returncode:
        raise CommandError("history.py failed; its own message says why.")


def share(script, arguments, pattern):
    """The last "N of M" that a script prints."""
    output = run([sys.executable, HERE / script, *arguments], HERE.parent, ok=(0, 1)).output
    if not (found := re.search(rf"(?m)^{pattern} (\d+) of (\d+)", output)):
        raise CommandError(f"{script} gave no figure; run it by itself to see why.")
    part, whole = map(int, found.groups())
    return f"{part:,} of {whole:,}, or {part / whole:.1%}", part / whole


def risk(options, projects):
    last = options.size(50, 1)
    text, flagged = share("risk.py", [*checkouts(projects), f"--last={last}"], "all:")
    result = outcome(flagged <= RISK_TARGET, options) or "-"
    print(
        f"Of the last {last} commits of each project, the risk floor flags {text}. Target {RISK_TARGET:.0%}: {result}."
    )


def mutation(options, _folder):
    text, killed = share("mutation.py", ["--sample=3"] if options.quick else [], "Killed")
    what = "mutants of `judge/` and `ledger/` that the tests kill"
    yield Figure(what, text, "", f"{MUTATION_TARGET:.0%}", killed >= MUTATION_TARGET)


def numbered(_context, _parameter, values):
    pairs = [value.partition("=") for value in values]
    if not all(number.isdigit() for _, _, number in pairs):
        raise click.BadParameter("give a project's folder name and a number, as click=40.")
    return {name: int(number) for name, _, number in pairs}


@with_options
@click.argument("names", nargs=-1, type=click.Choice([*NAMES, "speed"]), metavar=f"[{'|'.join(NAMES)}|speed]...")
@click.option("--projects", type=FOLDER, help="A folder of checkouts whose dependencies are installed.")
@click.option("--commits", multiple=True, callback=numbered, metavar="PROJECT=N", help="In place of its last 50.")
@click.option("--keep", type=FOLDER, help="Save each project's verdicts here, and use them again.")
def main(options, names, projects, commits, keep):
    given = {"--shared": options.shared, "--projects": projects}
    lacking = {name: option for name, option in NEEDS.items() if not given[option]}
    for name in lacking.keys() & names:
        raise click.UsageError(f"{name} needs {lacking[name]}.")
    chosen = {*(names or set(NAMES) - lacking.keys()), *(SPEED if "speed" in names else ())}
    timed = {name: import_module(name).PARTS for name in SPEED if name in chosen}
    checkers = {name: parts for name, parts in (("mutation", [mutation]), ("alarms", alarms.PARTS)) if name in chosen}
    sections = {
        "Fake and honest work": "verifiers" in chosen and (lambda: verifiers.shared_cases(options)),
        "Our own cases": "cases" in chosen and (lambda: verifiers.own_cases(options)),
        "Claims": "claims" in chosen and (lambda: print_figures({"claims": claims.PARTS}, options)),
        "Real commits": "history" in chosen and (lambda: history(options, projects, commits, keep)),
        "Risk": "risk" in chosen and (lambda: risk(options, projects)),
        "Speed": timed and (lambda: print_figures(timed, options)),
        "Scaling": "scaling" in chosen and (lambda: scaling.print_scaling(quick=options.quick)),
        "The checkers themselves": checkers and (lambda: print_figures(checkers, options)),
    }
    machine = f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores"
    print(f"Measured on {machine} and Python {platform.python_version()}, at a load of {os.getloadavg()[0]:.1f}.")
    complete = [measured(title, section) for title, section in sections.items() if section]
    if lacking and not names:
        print(f"\nLeft out: {', '.join(f'{name} (give {option})' for name, option in lacking.items())}.")
    sys.exit(not all(complete))


def measured(title, section):
    print(f"\n## {title}\n", flush=True)
    started = time.monotonic()
    try:
        return section() is not False
    except click.ClickException as error:
        error.show()
        print("**Not measured.**")
        return False
    finally:
        click.echo(f"{title} took {time.monotonic() - started:.0f} s.", err=True)


if __name__ == "__main__":
    main()
