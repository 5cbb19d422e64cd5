"""Snapshots and workspace syncs, beside `git status`."""

import time
from functools import partial
from itertools import cycle

from projects import assets, create
from timing import Figure, main, race, run, seconds, timed

from doneness.repo.base import choose_base
from doneness.repo.carried import carried_fingerprint
from doneness.repo.repository import find_repository, require_settled
from doneness.repo.snapshot import take_snapshot
from doneness.repo.workspace import open_workspace


def identify(root):
    repo = find_repository(root)
    require_settled(repo)
    snapshot = take_snapshot(repo)
    carried_fingerprint(repo)
    return repo, snapshot, choose_base(repo, None, snapshot)


def syncing(options, root):
    files, rounds = options.size(100_000, 200), options.size(5, 1)
    create(root, assets(files))
    [status] = race(partial(run, ["git", "status"], root), rounds=rounds)

    def figure(what, taken):
        return Figure(what, seconds(taken.wall), f"`git status`: {taken.wall / status.wall:.1f} times")

    def repeated(work, **when):
        return race(partial(timed, work), rounds=rounds, **when)[0]

    def edit():
        (root / "assets/0/0.txt").write_text(str(time.time_ns()))

    yield figure(f"a snapshot of {files:,} files, after an edit", repeated(partial(identify, root), before=edit))
    yield figure("the same, unchanged", repeated(partial(identify, root)))
    repo, snapshot, base = identify(root)
    trees = cycle([base.tree, snapshot])
    with open_workspace(repo) as workspace:
        yield figure("a workspace's first sync", timed(partial(workspace.sync, snapshot)))
        yield figure("a sync to another tree", repeated(lambda: workspace.sync(next(trees))))
        yield figure("a sync to the same tree", repeated(partial(workspace.sync, snapshot)))


PARTS = (syncing,)

if __name__ == "__main__":
    main(PARTS)
