"""What a CI event says that the work started from."""

import os
from pathlib import Path
from typing import NamedTuple

import msgspec

from doneness.errors import InputError
from doneness.model.words import short_id


class Start(NamedTuple):
    rev: str
    reason: str
    is_target: bool = False
    """It is the tip of the branch to be merged into, which may have moved since the work forked from it."""
    otherwise: "Start | None" = None


class _Ref(msgspec.Struct):
    sha: str = ""
    ref: str = ""


class _PullRequest(msgspec.Struct):
    base: _Ref = msgspec.field(default_factory=_Ref)
    head: _Ref = msgspec.field(default_factory=_Ref)


class _MergeGroup(msgspec.Struct):
    base_sha: str = ""


class _Repository(msgspec.Struct):
    default_branch: str = ""


class _Event(msgspec.Struct):
    pull_request: _PullRequest | None = None
    merge_group: _MergeGroup | None = None
    before: str | None = None
    ref: str | None = None
    repository: _Repository | None = None


def ci_checkout() -> Path | None:
    """The folder that the event is about."""
    folder = os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR")
    return Path(folder).resolve() if folder else None


def event_start(head_parents: list[str]) -> Start | None:
    if path := os.environ.get("GITHUB_EVENT_PATH"):
        return _github(path, head_parents)
    return _gitlab()


def _github(path: str, head_parents: list[str]) -> Start | None:
    try:
        event = msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=_Event)
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"The event in GITHUB_EVENT_PATH cannot be read ({error}); give --base instead.") from None
    if (request := event.pull_request) and request.base.sha:
        reason = f"the pull request's base, {request.base.ref or short_id(request.base.sha)}"
        # GitHub checks out a trial merge, whose first parent can be newer than the event's base.
        if head_parents[1:] == [request.head.sha] and str(os.environ.get("GITHUB_REF")).startswith("refs/pull/"):
            return Start(head_parents[0], reason)
        return Start(request.base.sha, reason, is_target=True)
    if event.merge_group and event.merge_group.base_sha:
        return Start(event.merge_group.base_sha, "the merge queue's base")
    if event.before is None:
        return None
    default = event.repository.default_branch if event.repository else ""
    return _push(event.before, (event.ref or "").removeprefix("refs/heads/"), default)


def _gitlab() -> Start | None:
    # The target's tip is set only where the pipeline runs on the merged result.
    for name in ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA"):
        if rev := os.environ.get(name):
            return Start(rev, "the merge request's base", is_target=True)
    if before := os.environ.get("CI_COMMIT_BEFORE_SHA"):
        return _push(before, os.environ.get("CI_COMMIT_BRANCH", ""), os.environ.get("CI_DEFAULT_BRANCH", ""))
    return None


def _push(before: str, branch: str, default: str) -> Start | None:
    """A new branch has no commit before the push, and a forced push may have dropped it."""
    fork = None
    if default and branch != default:
        fork = Start(f"origin/{default}", f"merge base of the pushed branch with origin/{default}", is_target=True)
    return Start(before, "the commit before this push", is_target=True, otherwise=fork) if before.strip("0") else fork
