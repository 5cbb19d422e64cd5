"""`doneness doctor`."""

import math
from collections import Counter
from pathlib import Path

import click

from doneness.board.probe import examine_agents
from doneness.cli.options import timeout_option
from doneness.cli.output import json_option, live_progress, print_json, print_styled
from doneness.cli.values import PATH, Duration
from doneness.config.hosts import load_hosts
from doneness.model.diagnosis import Diagnosis
from doneness.repo.repository import find_repository
from doneness.report import hosts as host_table
from doneness.report.wording import one_line
from doneness.session.doctor import examine

_COLOURS = {"ok": "green", "problem": "red", "unproven": "yellow"}


@click.command("doctor")
@timeout_option(type=Duration(allow_zero=True), default="30s", help="For the test commands; 0 runs none.")
@click.option("--agent", "agents", metavar="NAME", multiple=True, help="Start this agent once, to see that it answers.")
@click.option("--hosts", is_flag=True, help="Only show what each host can and cannot enforce.")
@click.option("--host-file", "files", metavar="FILE", type=PATH, multiple=True, help="Add an entry to --hosts.")
@json_option
def command(timeout: float, agents: tuple[str, ...], hosts: bool, files: tuple[Path, ...], as_json: bool) -> int:
    """Check git, the test command, the ledger and the hooks. A problem exits 1, and names its fix."""
    if hosts or files:
        _show_hosts(files, as_json)
        return 0
    with live_progress() as progress:
        found = examine(Path(), math.ceil(timeout), progress)
    found += examine_agents(Path.cwd(), agents)
    tally = Counter[str](line.status for line in found)
    if as_json:
        print_json({"ok": not tally["problem"], "checks": found})
    else:
        width = max(len(line.name) for line in found)
        summary = ", ".join(f"{tally[status]} {status}" for status in _COLOURS)
        print_styled("\n".join([*(_rendered(line, width) for line in found), "", summary]))
    return 1 if tally["problem"] else 0


def _rendered(line: Diagnosis, width: int) -> str:
    status = click.style(line.status.ljust(8), fg=_COLOURS[line.status])
    fix = f"\n{' ' * (width + 12)}Next: {one_line(line.fix)}" if line.fix else ""
    return f"{status}  {one_line(line.name).ljust(width)}  {one_line(line.detail)}{fix}"


def _show_hosts(files: tuple[Path, ...], as_json: bool) -> None:
    repo = find_repository(Path())
    hosts = load_hosts(repo.root if repo else None, files)
    if as_json:
        print_json({"hosts": hosts})
    else:
        print_styled(host_table.render(hosts))
