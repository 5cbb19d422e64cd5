"""The board's commands, beside bevis. Both get the same tasks: a fifth are closed, and a third wait for another."""

import random
import sqlite3
from contextlib import closing
from functools import partial

from timing import DONENESS, faster, main, race, run, within

MOMENT = "2026-01-01T00:00:00.000000Z"


def fill(folder, tasks, bevis):
    """A project that has imported the database of bevis, which lies above it."""
    chance, root, file = random.Random(1), folder / "project", folder / ".bevis" / "bevis.db"
    jobs = [(n, f"Task number {n} of the benchmark", "open" if n % 5 else "closed") for n in range(1, tasks + 1)]
    links = {n: chance.randrange(1, n) for n in range(3, tasks + 1, 3)}
    run([bevis, "init"], folder)
    with closing(sqlite3.connect(file)) as database, database:
        columns = "id, title, status, acceptance, created_at, updated_at"
        database.executemany(f"INSERT INTO job ({columns}) VALUES (?, ?, ?, 'It works.', '{MOMENT}', '{MOMENT}')", jobs)
        database.executemany("INSERT INTO job_dep VALUES (?, ?)", links.items())
    run(["git", "init", "-q", root], folder)
    run([DONENESS, "task", "import", file], root)
    return root


def listings(options, folder):
    tasks, bevis = options.size(10_000, 100), options.peers.program("bevis")
    root = fill(folder, tasks, bevis)
    for words in map(str.split, ("ready", "ready --json", "list", "list --json")):
        commands = ([DONENESS, "task", *words], [bevis, *reversed(words)])
        ours, theirs = race(*(partial(run, command, root) for command in commands), rounds=options.size(7, 1))
        yield faster(f"`{' '.join(words)}` at {tasks:,} tasks", ours, "bevis", theirs, 2)


def crowded(options, folder):
    tasks = options.size(100_000, 1000)
    root = fill(folder, tasks, options.peers.program("bevis"))
    for words in ("ready", "list --page 9", "list --search 777", "show 77", "claim"):
        [taken] = race(partial(run, [DONENESS, "task", *words.split()], root), rounds=options.size(5, 1))
        yield within(f"`{words}` at {tasks:,} tasks", taken, 0.3)


PARTS = (listings, crowded)

if __name__ == "__main__":
    main(PARTS)
