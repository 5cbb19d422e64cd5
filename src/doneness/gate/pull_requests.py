"""Which pull request a workflow run is about, and what its maintainers decided."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from doneness.gate.github import Commit, GitHub, PullRequest, Review, WorkflowRun
from doneness.model.result import Result
from doneness.model.review import Approval

_MOST_COMMITS_LISTED = 250
"""GitHub lists no more of a pull request, so past that anyone may have written one."""


class Proposal(NamedTuple):
    pull: PullRequest
    commit: str
    """The pull request's head, or the merge queue's commit."""
    queued: bool
    openers: frozenset[str]


def proposal_of(github: GitHub, run: WorkflowRun) -> Proposal | None:
    """A run names no pull request that comes from a fork, so it is found by its commit. None if it has moved on."""
    if run.event == "merge_group":
        entry = re.search(r"/pr-([0-9]+)-[0-9a-f]+$", run.head_branch or "")
        pulls = [github.get(f"pulls/{entry[1]}", PullRequest)] if entry else []
    elif run.event in ("pull_request", "pull_request_review"):
        pulls = [pull for pull in github.every("pulls", PullRequest, "state=open&") if pull.head.sha == run.head_sha]
    else:
        pulls = []
    if not pulls:
        return None
    openers = frozenset(pull.user.login.casefold() for pull in pulls if pull.user)
    return Proposal(min(pulls, key=lambda pull: pull.number), run.head_sha, run.event == "merge_group", openers)


def maintainers_decisions(github: GitHub, proposal: Proposal, result: Result) -> list[Approval]:
    """Each one's latest, if it is about the head commit. Nobody who opened it or wrote a commit of it can approve."""
    pull = proposal.pull
    reviews = github.every(f"pulls/{pull.number}/reviews", Review)
    latest = {
        review.user.login: review
        for review in reviews
        if review.user and review.user.type == "User" and review.state in ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
    }
    standing = {
        login: review.state
        for login, review in latest.items()
        if review.state != "DISMISSED" and review.commit_id == pull.head.sha and github.can_write(login)
    }
    commits = github.every(f"pulls/{pull.number}/commits", Commit) if standing else []
    workers = proposal.openers | _committers(commits)
    return [
        Approval(
            decision="approve" if state == "APPROVED" else "reject",
            person=f"{login} on pull request {pull.number}",
            snapshot=result.snapshot,
            findings=tuple(finding.id for finding in result.findings),
            created=datetime.now(UTC),
        )
        for login, state in standing.items()
        if state != "APPROVED" or (login.casefold() not in workers and len(commits) < _MOST_COMMITS_LISTED)
    ]


def _committers(commits: list[Commit]) -> set[str]:
    """Merging the target branch in is not writing the change."""
    written = (commit for commit in commits if len(commit.parents) < 2)
    return {user.login.casefold() for commit in written for user in (commit.author, commit.committer) if user}
