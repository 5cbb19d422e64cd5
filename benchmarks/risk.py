"""How many real commits the risk floor flags: python benchmarks/risk.py REPOSITORY... [--last N] [--list]"""

from pathlib import Path

import click

from doneness.judge.risk.assessment import assess_risk
from doneness.model.settings import Policy
from doneness.repo.history import recent_commits
from doneness.repo.trees import TreeFiles, diff
from doneness.syntax.diff import Diff
from doneness.verify.subject import require_repository


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--last", default=50, help="Commits of each repository.")
@click.option("--list", "listing", is_flag=True, help="Show each flagged commit.")
def main(folders: tuple[Path, ...], last: int, listing: bool) -> None:
    all_high = all_commits = 0
    for folder in folders:
        repo = require_repository(folder)
        commits = [commit for commit in recent_commits(repo, last) if commit.parent]
        high = leaks = 0
        for commit in commits:
            changes = diff(repo, commit.parent, commit.id)
            with TreeFiles(repo, commit.parent) as base, TreeFiles(repo, commit.id) as new:
                risk, observations = assess_risk(changes, Diff(changes, base, new, []).reading, Policy(), [])
            high += risk.level == "high"
            leaks += bool(observations)
            if listing and risk.level == "high":
                print(f"  {commit.id[:8]} {commit.subject[:50]}: {'; '.join(risk.reasons[:3])}")
        print(f"{folder.name}: {high} of {len(commits)} high risk, {leaks} with a leaked credential")
        all_high, all_commits = all_high + high, all_commits + len(commits)
    print(f"all: {all_high} of {all_commits} ({all_high / max(all_commits, 1):.1%})")


if __name__ == "__main__":
    main()
