"""A worker's base: the files as it found them, plus whatever the user and others have changed since.

Between a stop and the next prompt every change is the user's. Within a turn, only commits from elsewhere are.
"""

import time

from doneness.repo.repository import Repository
from doneness.session.state import Desk, Worker, load_worker


def begin(repo: Repository, snapshot: str, local: str | None) -> Worker:
    return _grounded(repo, Worker(snapshot, None, local=local))


def begin_late(desk: Desk) -> Worker:
    """For a stop whose start we did not see: a subagent, a worktree made in the session, or a newly installed hook."""
    repo, head = desk.repo, desk.repo.status().head
    if desk.agent and (parent := Desk(repo, desk.session).load()):
        return parent._replace(rounds=0, blocked=False, rest="")
    known = next(filter(None, map(load_worker, desk.shared.glob("*/"))), None)
    if known and known.tips and head and (fork := repo.ask("merge-base", known.tips[0], head)):
        return _grounded(repo, Worker(repo.tree_of(fork), None, local=known.local))
    return _grounded(repo, Worker(repo.tree_of(head) if head else repo.empty_tree, None))


def absorb_users_changes(repo: Repository, worker: Worker, snapshot: str) -> Worker:
    if snapshot != worker.rest:
        from doneness.repo.transplant import transplant

        base = transplant(repo, worker.base, worker.rest, snapshot)
        worker = worker._replace(base=base, judged=snapshot if worker.judged == worker.rest else "")
    return _grounded(repo, worker)


def absorb_arrivals(repo: Repository, worker: Worker, snapshot: str) -> Worker:
    head = repo.status().head
    if head == worker.head or head is None:
        return worker
    from doneness.repo.lineage import without_new_work
    from doneness.repo.transplant import transplant
    from doneness.repo.trees import changed_entries

    foundation, ground = without_new_work(repo, head, worker.tips, worker.since)
    if ground == worker.ground or _rewound(repo, worker, foundation):
        return worker._replace(head=head)
    base = transplant(repo, worker.base, worker.ground, ground, only=changed_entries(repo, worker.base, snapshot))
    return worker._replace(base=base, head=head, ground=ground)


def _rewound(repo: Repository, worker: Worker, foundation: str) -> bool:
    """Dropping or amending a branch's commits is work, and may be how a failing test went away."""
    if not worker.tips or foundation == worker.tips[0] or repo.branch() != worker.branch:
        return False
    return repo.ask("merge-base", foundation, worker.tips[0]) == foundation


def _grounded(repo: Repository, worker: Worker) -> Worker:
    head = repo.status().head
    branches = repo.git("for-each-ref", "--format=%(objectname)", "refs/heads").split()
    return worker._replace(
        head=head,
        ground=repo.tree_of(head) if head else repo.empty_tree,
        branch=repo.branch(),
        tips=list(dict.fromkeys([head, *branches] if head else branches)),
        since=time.time(),
    )
