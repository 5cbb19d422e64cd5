"""Evaluations, with an agent that applies each task's own solution, and commands that walk a history."""

from evals import write_trials
from projects import create, write
from timing import run

from scenes.changes import NEGATIVE, NEW, OLD, POSITIVE, UNITTEST, each, unit_tests
from scenes.stage import scene

AGENT = "--agent reference --sandbox bubblewrap"


@scene("tasks in a comparison", 500)
def comparison(stage, size):
    write_trials(stage.root, size)
    stage.cli("eval compare old.csv new.csv", ok=(0, 1))
    stage.cli("eval report old.csv new.csv --out report.html", ok=(0, 1))


@scene("commits, and the tasks that are mined from them", 2)
def history(stage, size):
    def files(number, code, cases):
        return {
            f"part{number}.py": each(code, [number]),
            f"test_part{number}.py": unit_tests(f"part{number}", each(cases, [number])),
        }

    numbers = range(1, size + 1)
    create(stage.root, {path: text for number in numbers for path, text in files(number, OLD, POSITIVE).items()})
    for number in numbers:
        write(stage.root, files(number, NEW, POSITIVE + NEGATIVE))
        run(["git", "commit", "-qam", f"Scale negative values by their size in part {number}"], stage.root)
    stage.cli("audit history --last {} --cmd {}", size, UNITTEST)
    stage.cli("eval mine ../suite --cmd {}", UNITTEST)
    stage.cli("eval tasks ../suite")
    stage.cli(f"eval run ../suite {AGENT} --name first --no-judge")
    stage.cli("eval judge")
    trials = stage.cli("eval list first --json")["trials"]
    stage.cli("eval replay {}", trials[0]["id"], flat=True)


@scene("daily evaluation, on the shipped tasks", None)
def daily(stage, _size):
    run("git init -q", stage.root)
    stage.cli(f"eval baseline set {AGENT} --name daily", flat=True)
    candidate = stage.cli("eval quick --set prompt_version=2 --json", flat=True)["candidate"]
    stage.cli("eval baseline update {}", candidate, flat=True)
    stage.cli(f"eval inject read-only {AGENT}", flat=True)
    stage.cli("eval selftest --sandbox bubblewrap", flat=True)
