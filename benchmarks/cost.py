"""`doneness cost` beside ccusage, on made-up Claude Code logs and, with --shared, on copies of recorded ones.

The logs are written once into the cache. Memory is the peak sum over all of a run's processes, and needs Linux.
"""

import json
import os
import shutil
import time
from functools import partial
from pathlib import Path

from logs import copy_logs, write_logs
from timing import DONENESS, CommandError, Figure, faster, main, race, run

from doneness.meter.discovery import data_dir

OURS = [DONENESS, "cost", "--by", "session", "--json"]
THEIRS = ["claude", "session", "--json", "--offline", "--mode", "calculate"]


def resident(pid):
    """Kilobytes held by a process and its descendants, with shared pages divided among them."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
    except OSError:
        return 0
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) + sum(map(resident, children))


def peak_megabytes(folder):
    peaks = [0]

    def watch(pid):
        while kilobytes := resident(pid):
            peaks.append(kilobytes)
            time.sleep(0.02)

    shutil.rmtree(data_dir())
    run(OURS, folder, watch=watch)
    return max(peaks) / 1000


def compare(options, folder, name, write):
    """Ours cold, ours warm, and ccusage."""
    logs = options.cache / "logs" / name
    if not logs.exists():
        shutil.rmtree(unfinished := logs.with_suffix(".part"), ignore_errors=True)
        write(unfinished)
        unfinished.rename(logs)
    os.environ["CLAUDE_CONFIG_DIR"] = str(logs)
    ours, theirs = partial(run, OURS, folder), partial(run, [options.peers.ccusage, *THEIRS], folder)
    forget = partial(shutil.rmtree, data_dir(), ignore_errors=True)
    cold, warm, peer = race(ours, ours, theirs, rounds=options.size(5, 1), before=forget)
    if json.loads(cold.output)["total"] != json.loads(warm.output)["total"]:
        raise CommandError("the warm run's totals differ from the cold run's")
    return cold, warm, peer


def totals(ours, theirs):
    total, peer = json.loads(ours.output)["total"], json.loads(theirs.output)["totals"]
    beside = f"ccusage {peer['totalTokens']:,}; ${peer['totalCost']:,.2f}"
    return Figure("its tokens and dollars", f"{sum(total['tokens'].values()):,}; ${total['usd']:,.2f}", beside)


def synthetic(options, folder):
    size = options.size(1000, 10)
    small, _, small_peer = compare(options, folder, f"{size // 10}MB", partial(write_logs, megabytes=size // 10))
    cold, warm, peer = compare(options, folder, f"{size}MB", partial(write_logs, megabytes=size))
    yield faster(f"{size:,} MB of synthetic logs, cold", cold, "ccusage", peer, 2)
    yield faster("the same, warm", warm, "ccusage", peer, 10)
    if memory := peak_megabytes(folder):
        yield Figure("its memory, cold", f"{memory:.0f} MB", "", "150 MB", memory < 150)
    yield totals(cold, peer)
    yield faster(f"{size // 10} MB, cold", small, "ccusage", small_peer, None)
    growth = cold.wall / small.wall
    yield Figure("ten times the logs", f"{growth:.1f} times as long", "", "10 times", growth <= 10)


def recorded(options, folder):
    if options.shared:
        size, samples = options.size(1000, 10), options.shared / "traces/samples/claude-code/projects"
        if not samples.is_dir():
            raise CommandError(f"{samples} is missing; check --shared.")
        cold, warm, peer = compare(options, folder, f"{size}MB-recorded", lambda to: copy_logs(to, size, samples))
        yield faster(f"{size:,} MB of copies of recorded logs, cold", cold, "ccusage", peer, 2)
        yield faster("the same, warm", warm, "ccusage", peer, 10)
        yield totals(cold, peer)


PARTS = (synthetic, recorded)

if __name__ == "__main__":
    main(PARTS)
