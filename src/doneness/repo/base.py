"""Which revision the work is compared with."""

import os
from typing import NamedTuple

from doneness.errors import InputError
from doneness.repo.repository import Repository

_USUAL_NAMES = ("main", "master", "trunk", "develop")
_EVENT_VARIABLES = ("GITHUB_EVENT_PATH", "CI_MERGE_REQUEST_DIFF_BASE_SHA", "CI_COMMIT_BEFORE_SHA")
_DEEPEN = "run `git fetch --unshallow` (with actions/checkout, set fetch-depth: 0) or give --base"


class Base(NamedTuple):
    id: str
    """A commit, or a tree where there is none."""
    tree: str
    reason: str
    guessed: bool


def choose_base(repo: Repository, requested: str | None, snapshot: str) -> Base:
    if requested:
        return _requested(repo, requested)
    head = repo.head()
    if head is None:
        reason = "an empty folder, since there is no " + ("repository" if repo.plain else "commit yet")
        return Base(repo.empty_tree, repo.empty_tree, reason, guessed=True)
    return _from_event(repo, head) or _guess(repo, head, snapshot)


def _at(repo: Repository, rev: str, reason: str, *, guessed: bool = True) -> Base:
    return Base(rev, repo.tree_of(rev), reason, guessed)


def _requested(repo: Repository, rev: str) -> Base:
    """A branch that has moved on since the work forked from it would make its own commits look undone."""
    named = repo.resolve(rev)
    fork = repo.ask("merge-base", named, "HEAD")
    if fork and fork != named and _is_branch(repo, rev):
        return _at(repo, fork, f"merge base with {rev}", guessed=False)
    if not fork and repo.shallow and _is_branch(repo, rev):
        return _at(repo, named, f"the tip of {rev}, since this shallow clone lacks the merge base", guessed=False)
    return _at(repo, named, f"{rev}, as requested", guessed=False)


def _is_branch(repo: Repository, rev: str) -> bool:
    return (repo.ask("rev-parse", "--symbolic-full-name", rev) or "").startswith(("refs/heads/", "refs/remotes/"))


def _parents(repo: Repository, commit: str) -> list[str]:
    """As the commit records them, even beyond the edge of a shallow clone."""
    header = repo.git("cat-file", "commit", commit).partition("\n\n")[0]
    return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]


def _from_event(repo: Repository, head: str) -> Base | None:
    if not any(map(os.environ.get, _EVENT_VARIABLES)):
        return None
    from doneness.repo.events import ci_checkout, event_start

    checkout = ci_checkout()
    if checkout and not any(path.is_relative_to(checkout) for path in (repo.root, repo.common_dir)):
        return None
    start = event_start(_parents(repo, head))
    if start is None:
        return None
    commit = repo.find(start.rev)
    if commit is None and start.otherwise:
        start = start.otherwise
        commit = repo.find(start.rev)
    if commit and start.is_target:
        commit = repo.ask("merge-base", commit, head)
    if commit is None:
        fix = _DEEPEN if repo.shallow else f"run `git fetch origin {start.rev.removeprefix('origin/')}` or give --base"
        raise InputError(f"This clone's history does not reach {start.rev} ({start.reason}); {fix}.")
    return _at(repo, commit, start.reason, guessed=False)


def _guess(repo: Repository, head: str, snapshot: str) -> Base:
    branch = repo.branch()
    default, refs = _default_branch(repo, branch)
    forks = {ref: fork for ref in refs if (fork := repo.ask("merge-base", ref, head))}
    if forks:
        # Either the local default branch or the remote one may be behind, and the nearer fork leaves out others' work.
        distinct = set(forks.values())
        nearest = repo.git("merge-base", "--independent", *distinct).split() if len(distinct) > 1 else distinct
        ref, fork = next((ref, fork) for ref, fork in forks.items() if fork in nearest)
        if fork != head or branch not in (default, None):
            return _at(repo, fork, f"merge base with {ref.split('/', 2)[2]}")
    uncommitted = _at(repo, head, "HEAD, so the uncommitted work is judged")
    return uncommitted if uncommitted.tree != snapshot else _last_commit(repo, head)


def _default_branch(repo: Repository, branch: str | None) -> tuple[str | None, list[str]]:
    """Its name, and its refs wherever it is known. When it is checked out, only what was pushed of it."""
    names = [*_USUAL_NAMES, *([branch] if branch else [])]
    patterns = ["refs/remotes/*/HEAD", *(f"refs/{place}/{name}" for place in ("heads", "remotes/*") for name in names)]
    listing = repo.git("for-each-ref", "--format=%(refname) %(symref) %(upstream)", *patterns)
    refs = {ref: (target, upstream) for ref, target, upstream in (line.split(" ") for line in listing.splitlines())}
    remotes = ("origin", "upstream", *sorted({ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")}))
    declared = [refs[ref][0] for remote in remotes if (ref := f"refs/remotes/{remote}/HEAD") in refs]
    usual = [name for name in _USUAL_NAMES if any(ref.endswith(f"/{name}") for ref in refs)]
    default = next((ref.split("/", 3)[3] for ref in declared if ref), usual[0] if usual else branch)
    if not declared and branch in _USUAL_NAMES[:3]:
        default = branch
    local = f"refs/heads/{default}"
    pushed = [ref for remote in remotes if (ref := f"refs/remotes/{remote}/{default}") in refs or ref in declared]
    if default == branch:
        upstream = refs.get(local, ("", ""))[1]
        return default, [upstream] if upstream else pushed[:1]
    return default, list(dict.fromkeys([*pushed, local]))


def _last_commit(repo: Repository, head: str) -> Base:
    parents = _parents(repo, head)
    if not parents:
        return Base(repo.empty_tree, repo.empty_tree, "an empty folder, since there is only one commit", guessed=True)
    if repo.shallow and repo.find(parents[0]) is None:
        raise InputError(f"Nothing is uncommitted, and this shallow clone lacks the commit before HEAD; {_DEEPEN}.")
    return _at(repo, parents[0], "HEAD~1, so the last commit is judged")
