"""`doneness ledger graph` and `replay`. Each imports what it needs, since `ledger log` loads this file too."""

from pathlib import Path

import click

from doneness.cli.options import limit_option, sandbox_option
from doneness.cli.output import json_option, live_progress, print_json
from doneness.cli.values import PATH
from doneness.ledger.chain import open_ledger
from doneness.ledger.verdicts import load_result
from doneness.repo.repository import project_at

_SHOWN = 5


@click.command()
@click.argument("start", metavar="[ID]", required=False)
@click.option("--audit", is_flag=True, help="Exit 1 on a dangling link or unapproved high-risk work.")
@click.option("--mermaid", is_flag=True, help="Draw it as a Mermaid flowchart.")
@limit_option(help=f"How many verdicts. By default the latest {_SHOWN}, or all.")
@click.option(
    "--depth", metavar="N", type=click.IntRange(0, 100), default=16, show_default=True, help="Links to follow from ID."
)
@click.option("--from", "source", metavar="FILE", type=PATH, help="Read Mergen's trust graph instead.")
@json_option
def graph(
    start: str | None, audit: bool, mermaid: bool, limit: int | None, depth: int, source: Path | None, as_json: bool
) -> int:
    """Show what verdicts rest on: tasks, commits, runs, policies and approvals.

    ID is a ledger entry, a task or a commit. With it, or with --audit, every verdict is read.
    """
    from doneness.gate.graph import walk
    from doneness.gate.mergen_ledger import mergen_graph
    from doneness.gate.provenance import ledger_graph
    from doneness.report import graph as report

    if source:
        found = mergen_graph(source)
    else:
        repo = project_at(Path.cwd())
        with open_ledger(repo.state_dir) as ledger:
            found = ledger_graph(repo, ledger, limit or (None if start or audit else _SHOWN))
        if start and f"task:{start}" not in found.nodes and f"commit:{repo.find(start)}" in found.nodes:
            start = f"commit:{repo.find(start)}"
    found = walk(found, start, depth) if start else found
    if as_json:
        document: dict[str, object] = {
            "nodes": list(found.nodes.values()),
            "edges": found.edges,
            "dangling": found.dangling,
        }
        document |= {"unapproved": [{"id": name, "risk": why} for name, why in found.unapproved.items()]}
        print_json(document | ({"mermaid": report.mermaid(found)} if mermaid else {}))
    else:
        text = report.mermaid(found) if mermaid else report.audit(found) if audit else report.outline(found)
        click.echo(text or "The ledger holds no verdict yet; run: doneness verify", err=not text)
    return int(audit and bool(found.dangling or found.unapproved))


@click.command()
@click.argument("entry_id", metavar="ID")
@click.option("--today", is_flag=True, help="Use the files as they are now, not the recorded snapshot.")
@sandbox_option()
@click.option("--from", "source", metavar="FILE", type=PATH, help="Take the run from Mergen's replay-runs.jsonl.")
@json_option
def replay(entry_id: str, today: bool, sandbox: bool, source: Path | None, as_json: bool) -> int:
    """Run a recorded verification again, and exit 1 if anything diverged. It runs the recorded commands."""
    from doneness.gate import replay as replaying
    from doneness.gate.mergen_ledger import replay_mergen
    from doneness.report.graph import replayed

    repo = project_at(Path.cwd())
    with live_progress() as progress:
        if source:
            outcome = replay_mergen(repo, source, entry_id, today=today, sandbox=sandbox, progress=progress)
        else:
            with open_ledger(repo.state_dir) as ledger:
                old = load_result(ledger, entry_id)
            outcome = replaying.replay(repo, old, today=today, sandbox=sandbox, progress=progress)
    if as_json:
        print_json(outcome)
    else:
        click.echo(replayed(outcome))
    return int(not outcome.match)
