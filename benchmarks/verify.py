"""`doneness verify` beside the bare test command, `git status`, countercheck and Mergen."""

import json
from functools import partial

from projects import TESTS, assets, create, edit, package
from timing import Figure, beyond, faster, main, race, run, seconds


def _after_edits(root, *commands, rounds):
    return race(*(partial(run, command, root) for command in commands), rounds=rounds, before=partial(edit, root))


def _repeat(root, what, rounds):
    ours, status = race(partial(run, "doneness verify", root), partial(run, "git status", root), rounds=rounds)
    return beyond(what, ours, "`git status`", status.wall, 0.15)


def slow(options, root):
    modules = options.size(40, 2)
    create(root, package(modules, cases=25, work=215_000))
    ours, bare = _after_edits(root, "doneness verify", TESTS, rounds=options.size(3, 1))
    ratio, what = ours.wall / bare.wall, f"{modules * 25:,} tests; one source and one test file changed"
    beside = f"bare tests {seconds(bare.wall)}: {ratio:.2f} times"
    yield Figure(what, seconds(ours.wall), beside, "1.25 times", ratio <= 1.25)


def tiny(options, root):
    ours, bare = _after_edits(create(root, package()), "doneness verify", TESTS, rounds=options.size(5, 1))
    yield beyond("a tiny project", ours, "three bare runs", 3 * bare.wall, 1)
    yield _repeat(root, "a repeat on unchanged files", options.size(15, 1))


def large(options, root):
    files = options.size(100_000, 200)
    checks = f'protected = ["tests/**"]\n[[check]]\nname = "tests"\nrun = "{TESTS}"\n'
    peer = [options.peers.program("countercheck"), "verify", "--base=base", "--sandbox=none", "--out=.git/receipts"]
    create(root, package() | assets(files) | {".countercheck/checks.toml": checks})
    ours, theirs = _after_edits(root, f"doneness verify --base base --cmd '{TESTS}'", peer, rounds=options.size(2, 1))
    yield faster(f"{files:,} files, warm", ours, "countercheck", theirs, 5)
    yield _repeat(root, f"a repeat at {files:,} files", options.size(15, 1))


def milestone(options, root):
    """Each task names a file, and every twentieth a test too."""
    size = options.size(1000, 40)
    tests = {number: f"tests/test_part{number // 20}.py" for number in range(0, size, 20)}
    tasks = [
        {"id": f"T{n}", "status": "done", "files": [f"docs/{n}.md"], "test_task": tests.get(n)} for n in range(size)
    ]
    state = json.dumps({"schema_version": "1.0", "feature_id": "f", "tasks": tasks})
    create(root, package(len(tests), 2) | {"tasks.json": state} | {f"docs/{n}.md": f"{n}\n" for n in range(size)})
    peer = [options.peers.program("mergen"), "verify", "--tasks-state=tasks.json", "--root=.", "--out=.git/report.json"]
    ours, theirs = _after_edits(root, "doneness verify --task tasks.json", peer, rounds=options.size(2, 1))
    yield faster(f"{size:,} tasks, {len(tests)} of them with a test", ours, "Mergen", theirs, 2)


PARTS = (slow, tiny, large, milestone)

if __name__ == "__main__":
    main(PARTS)
