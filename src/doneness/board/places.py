"""Where an agent works on a task: the task's own worktree, or the folder itself where there is no history."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from doneness.board.board import Board
from doneness.board.branches import ConflictError, Worktree, commit_snapshot, exchange
from doneness.board.claims import require_claim
from doneness.errors import RefusedError
from doneness.model.card import DONE, Card, Start
from doneness.model.words import short_id

BRANCH = "doneness/task-{}"


class Place(Protocol):
    root: Path

    def prepare(self) -> None: ...

    def save(self, message: str) -> str | None:
        """The revision to judge; None for the files as they are."""

    def leave(self, *, closed: bool) -> str:
        """Where the work is kept, in words."""


class InPlace:
    def __init__(self, root: Path) -> None:
        self.root = root

    def prepare(self) -> None:
        """The claim took the snapshot already."""

    def save(self, message: str) -> None:
        return None

    def leave(self, *, closed: bool) -> str:
        return ""


class OnBranch:
    def __init__(self, board: Board, card: Card, remote: str | None) -> None:
        assert card.claim
        self._board, self._repo, self._card, self._claim, self._remote = board, board.repo, card, card.claim, remote
        self._branch = card.branch or self._free_branch()
        self._tree = Worktree(board.repo, self._branch, card.claim.holder)
        self.root = self._tree.root

    def _free_branch(self) -> str:
        names = (BRANCH.format(self._card.id) + (f"-{number}" if number > 1 else "") for number in count(1))
        return next(name for name in names if not self._repo.find(f"refs/heads/{name}"))

    def prepare(self) -> None:
        """The base is HEAD with the prerequisites' results. On top of it come earlier attempts and the children."""
        card, tree, head = self._card, self._tree, self._repo.resolve("HEAD")
        prerequisites = self._results(card.after)
        children = self._results(self._board.index.children(card.id))
        if self._remote and card.branch:
            exchange(self._repo, "fetch", self._remote, self._branch)  # It may never have been pushed.
        if tree.exists and card.branch:
            self.save(f"Keep unfinished work on task {card.id}")
        refs = (f"refs/heads/{self._branch}", f"refs/remotes/doneness-team/{self._branch}") if card.branch else ()
        earlier = {f"its earlier work, {short_id(tip)}": tip for ref in refs if (tip := self._repo.find(ref))}
        if not tree.exists:
            tree.create(head)
        try:
            base = self._base(head, prerequisites)
            self._record(base)
            tree.switch(next(iter(earlier.values()), base), self._branch)
            self._merge(
                {**earlier, "its new base": base, "HEAD": head, **children}, f"in {self.root} run `git merge {{}}`"
            )
        finally:
            if earlier and not tree.repo.branch():
                tree.switch(next(iter(earlier.values())), self._branch)
        tree.add_dependencies()

    def _base(self, head: str, prerequisites: dict[str, str]) -> str:
        card = self._card
        kept = self._repo.find(card.start.commit or "") if card.start else None
        if kept and self._board.index.children(card.id):
            first, rest = kept, prerequisites  # Its children's work counts as a parent's own, even once it is merged.
        else:
            resumed = card.branch and card.start and card.start.taken == "claim"
            first, rest = kept if kept and resumed else head, {"HEAD": head, **prerequisites}
        self._tree.switch(first)
        return self._merge(rest, "in your checkout run `git merge {}`")

    def _merge(self, commits: dict[str, str], advice: str) -> str:
        tip = self._tree.repo.resolve("HEAD")
        for name, commit in commits.items():
            try:
                if commit != tip:
                    tip = self._tree.merge(commit, f"Bring {name} into task {self._card.id}")
            except ConflictError as paths:
                fix = advice.replace("{}", short_id(commit))
                raise RefusedError(f"bringing in {name} conflicts in {paths}; {fix}, and resolve that") from None
        return tip

    def _record(self, base: str) -> None:
        with self._board.changing(self._card.id) as old:
            require_claim(old, self._claim.token)
            card = replace(old, branch=self._branch, start=Start(self._repo.tree_of(base), base, "claim"))
            self._board.record(old, card, "started", self._claim.holder, f"on {self._branch}, from {short_id(base)}")

    def _results(self, ids: Sequence[str]) -> dict[str, str]:
        done = [card for card in map(self._board.get, ids) if card.status in DONE]
        return {f"task {card.id}": commit for card in done if (commit := self._result(card))}

    def _result(self, card: Card) -> str | None:
        """None where the work can only be in the user's own history, as when it was committed after its close."""
        evidence, repo = card.evidence, self._repo
        if not evidence or (evidence.kind == "imported" and not repo.find(evidence.commit or "")):
            return None
        if not evidence.commit:
            if not evidence.head or evidence.head != repo.head() or not repo.find(evidence.snapshot):
                return None
            message = f"Keep the uncommitted work of task {card.id}"
            return commit_snapshot(repo, evidence.snapshot, [evidence.head], message, evidence.by)
        if not repo.find(evidence.commit) and self._remote and card.branch:
            exchange(repo, "fetch", self._remote, card.branch)
        if not repo.find(evidence.commit):
            raise RefusedError(
                f"this clone lacks {short_id(evidence.commit)}, the result of task {card.id}; "
                "fetch it, or share the branches by giving every worker: doneness work --remote origin"
            )
        return evidence.commit

    def save(self, message: str) -> str:
        commit = self._tree.save(self._branch, message)
        if self._remote and (complaint := exchange(self._repo, "push", self._remote, self._branch)):
            raise RefusedError(f"the branch {self._branch} could not be pushed ({complaint}); mend the remote")
        return commit

    def leave(self, *, closed: bool) -> str:
        if closed and self._tree.tidy():
            return f"on the branch {self._branch}"
        return f"on the branch {self._branch}, in {self.root}"
