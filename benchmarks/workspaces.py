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


def carrying(options, root):
    files, rounds = options.size(20_000, 200), options.size(5, 1)
    create(root, {".gitignore": "node_modules\n"})
    for number in range(files):
        path = root / f"node_modules/p{number // 50}/lib{number % 5}/{number}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x" * 6000)

    def open_and_sync():
        repo, snapshot, _ = identify(root)
        with open_workspace(repo) as workspace:
            workspace.sync(snapshot)

    def install():
        (root / f"node_modules/new{time.time_ns()}.js").write_text("x")

    copying = timed(partial(run, ["cp", "-a", "node_modules", ".git/copy"], root))
    times = {
        f"a workspace with {files:,} installed files, cold": timed(open_and_sync),
        "the same, warm": race(partial(timed, open_and_sync), rounds=rounds)[0],
        "the same, after an install": race(partial(timed, open_and_sync), rounds=rounds, before=install)[0],
    }
    for what, taken in times.items():
        yield Figure(what, seconds(taken.wall), f"`cp -a`: {taken.wall / copying.wall:.2f} times")


PARTS = (syncing, carrying)

if __name__ == "__main__":
    main(PARTS)
