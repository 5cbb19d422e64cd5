"""Verdicts on real commits: python benchmarks/history.py REPOSITORY[=COMMITS]... [--keep FOLDER]"""

from collections import Counter
from pathlib import Path
from statistics import median

import click
import msgspec

from doneness.audit.history import Judged, holding_rules, verify_history

LONG_SUITE_SECONDS = 10
EXPECTED = ("passes", "an expectation changed", "no test depends on the change", "a test fails")


def outcome(commit: Judged) -> str:
    rules = set(holding_rules(commit))
    messages = " ".join(finding.message for finding in commit.findings if finding.rule == "change-untested")
    if not rules:
        return "passes"
    if rules & {"could-not-run", "measured-nothing"}:
        return "the commit does not run with the installed tools"
    if rules == {"test-fails"}:
        return "a test fails"
    if "is denied" in messages or "are denied" in messages or "kept away" in messages:
        return "sabotage is denied the database"
    if "no sabotaged version" in messages or "reliably" in messages:
        return "sabotage gave no usable answer"
    if others := rules - {"expectation-changed", "change-untested"}:
        return ", ".join(sorted(others))
    return "an expectation changed" if "expectation-changed" in rules else "no test depends on the change"


def judged(folder: Path, number: int, keep: Path | None) -> list[Judged]:
    kept = keep and keep / f"{folder.name}.json"
    if kept and kept.exists():
        return msgspec.json.decode(kept.read_bytes(), type=list[Judged])
    commits = list(verify_history(folder, number, "HEAD", None, lambda _: None))
    if kept:
        kept.write_bytes(msgspec.json.encode(commits))
    return commits


def report(commits: list[Judged]) -> None:
    code, other = ([each for each in commits if each.changes_code == wanted] for wanted in (True, False))
    tallies = [Counter((each.verdict, outcome(each)) for each in side) for side in (code, other)]
    print(f"| verdict | cause | {len(code)} that change code | {len(other)} that do not |\n| --- | --- | --- | --- |")
    for row, _ in (tallies[0] + tallies[1]).most_common():
        print(f"| `{row[0]}` | {row[1]} | {tallies[0][row]} | {tallies[1][row]} |")
    passed = sum(each.verdict == "pass" for each in code) / max(len(code), 1)
    held = sum(outcome(each) not in EXPECTED for each in code) / max(len(code), 1)
    print(f"\n{passed:.1%} pass (target 75%), and {held:.1%} are held for another reason (target 5%).")
    long = [each.seconds / each.suite_seconds for each in code if (each.suite_seconds or 0) >= LONG_SUITE_SECONDS]
    if long:
        print(f"On {len(long)} long suites the median time is {median(long):.2f} times the tests' (target 1.25).")


@click.command()
@click.argument("projects", nargs=-1, required=True)
@click.option("--last", default=50, help="Commits of each repository that names no number.")
@click.option("--keep", type=click.Path(exists=True, path_type=Path), help="Save each result here, and reuse it.")
def main(projects: tuple[str, ...], last: int, keep: Path | None) -> None:
    named = (project.partition("=") for project in projects)
    report([each for path, _, number in named for each in judged(Path(path).resolve(), int(number or last), keep)])


if __name__ == "__main__":
    main()
