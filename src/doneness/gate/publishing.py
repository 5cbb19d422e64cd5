"""The privileged half of a GitHub gate. It runs none of the pull request's code, and never checks it out.

The unprivileged job's attestation counts only for what was run. The files, the base, the task, the policy, the risk
and every review are worked out again here.
"""

import os
import re
from pathlib import Path
from posixpath import dirname, join
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from doneness.config.decode import convert, parse_json
from doneness.config.tasks import parse_tasks
from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.files.scratch import scratch_folder
from doneness.gate.exchange import fetch_reviews, with_remote, write_commit
from doneness.gate.findings import flag, with_findings
from doneness.gate.github import Comment, GitHub, WorkflowRun
from doneness.gate.pull_requests import Proposal, maintainers_decisions, proposal_of
from doneness.gate.terms import Terms, departures
from doneness.judge.outcomes import listing
from doneness.judge.reviews import apply_reviews
from doneness.ledger.attestation import PAYLOAD_TYPE, AlteredError, open_attestation
from doneness.ledger.attested import unfit_to_sign
from doneness.ledger.chain import open_ledger
from doneness.ledger.documents import read_document, write_document
from doneness.ledger.keys import KEY_VARIABLE, load_key
from doneness.model.attestation import OUTPUT_FILES
from doneness.model.result import Result
from doneness.repo.git import require_git
from doneness.repo.repository import Repository
from doneness.repo.trees import TreeFiles
from doneness.verify.api import verify
from doneness.verify.request import Request
from doneness.verify.subject import path_in

ARTIFACT = CONTEXT = "doneness"
_JOBS = (".github/workflows/", ".github/actions/")
_LONGEST_DESCRIPTION = 140
_BEYOND_THREE_BYTES = r"[\U00010000-\U0010ffff]"
"""GitHub refuses a status whose description has one of these, such as an emoji."""


class _Event(Struct):
    workflow_run: WorkflowRun


class Publication(NamedTuple):
    github: GitHub
    proposal: Proposal
    run: WorkflowRun
    result: Result
    signed: bool


def settle(repo: Repository, terms: Terms, workflow: str, out: Path) -> Publication | None:
    """None if there is nothing to say yet, or any more."""
    github, trigger = _surroundings()
    proposal = proposal_of(github, trigger)
    if proposal is None:
        return None
    run = github.latest_run(workflow, "merge_group" if proposal.queued else "pull_request", proposal.commit)
    if run is None or run.status != "completed":
        return None
    theirs = _reported(github, run)
    base, commit = _judged(repo, proposal, theirs.base if isinstance(theirs, Result) else None)
    with open_ledger(repo.state_dir) as ledger:
        fetch_reviews(repo, ledger, "origin")

    def amend(expected: Result) -> Result:
        result = combined(theirs, expected)
        return apply_reviews(result, maintainers_decisions(github, proposal, result), ())

    result = verify(replace(_request(repo, terms, commit), base=base, out=out), amend=amend)
    signed = bool(os.environ.get(KEY_VARIABLE)) and not unfit_to_sign(result)
    if signed:
        path = out / OUTPUT_FILES[0]
        write_document(path, load_key().seal(PAYLOAD_TYPE, open_attestation(read_document(path)).payload))
    return Publication(github, proposal, run, result, signed)


def announce(publication: Publication, comment: str, *, blocks: bool) -> None:
    """The comment's first line marks it as ours. The status goes first, since the gate depends on it alone."""
    github, proposal, run, result, _ = publication
    waiting = result.verdict == "needs_review" and not proposal.queued
    status = {
        "state": "success" if not blocks else "pending" if waiting else "failure",
        "context": CONTEXT,
        "description": re.sub(_BEYOND_THREE_BYTES, "?", result.headline)[:_LONGEST_DESCRIPTION],
    }
    github.send("POST", f"statuses/{proposal.commit}", status | ({"target_url": run.html_url} if run.html_url else {}))
    if proposal.queued and not blocks:
        return
    comments, marker = f"issues/{proposal.pull.number}/comments", comment.partition("\n")[0]
    ours = [c for c in github.every(comments, Comment) if c.body.startswith(marker) and c.user and c.user.type == "Bot"]
    if ours:
        github.send("PATCH", f"issues/comments/{ours[-1].id}", {"body": comment})
    else:
        github.send("POST", comments, {"body": comment})


def _surroundings() -> tuple[GitHub, WorkflowRun]:
    path, repository = os.environ.get("GITHUB_EVENT_PATH"), os.environ.get("GITHUB_REPOSITORY")
    if not path or not repository or os.environ.get("GITHUB_EVENT_NAME") != "workflow_run":
        raise InputError("publishing needs a job that GitHub's workflow_run event started; see docs/ci.md.")
    return GitHub(repository), convert(parse_json(read_file(Path(path)), path), _Event, path, "docs/ci.md").workflow_run


def _reported(github: GitHub, run: WorkflowRun) -> Result | str:
    """The result, or why there is none."""
    with scratch_folder() as folder:
        try:
            github.download(run, ARTIFACT, folder)
            result = open_attestation(read_document(Path(folder, OUTPUT_FILES[0]))).result
        except InputError:
            return f"the run {run.id} has no attestation that can be downloaded; read its log, and run it again"
        except AlteredError as error:
            return str(error)
    return unfit_to_sign(result) or result


def _judged(repo: Repository, proposal: Proposal, claimed: str | None) -> tuple[str, str]:
    """The base, and a commit of the files that should have been judged against it.

    The claimed base stands only if it is a commit of the target, and no older than where the work left the target.
    In a queue it may also be an entry ahead of this one.
    """
    target = f"refs/remotes/origin/{proposal.pull.base.ref}"
    with_remote(repo, "fetch", "origin", f"+refs/heads/{proposal.pull.base.ref}:{target}", proposal.commit)
    base = repo.ask("merge-base", target, proposal.commit)
    if base is None:
        raise InputError(f"this clone does not show where the work left {target}; check out with fetch-depth: 0.")
    newest = proposal.commit if proposal.queued else target
    if (
        claimed
        and repo.find(claimed) == claimed
        and _precedes(repo, base, claimed)
        and _precedes(repo, claimed, newest)
    ):
        base = claimed
    if _precedes(repo, base, proposal.commit):
        return base, proposal.commit
    # GitHub's trial merge may be gone by now, so it is made again.
    require_git((2, 38), "making the trial merge again")
    tree = repo.run("merge-tree", "--write-tree", base, proposal.commit, ok=(0, 1)).decode(errors="replace").split()[0]
    return base, write_commit(repo, tree, "Trial merge", base, proposal.commit)


def _precedes(repo: Repository, earlier: str, later: str) -> bool:
    return repo.ask("merge-base", earlier, later) == earlier


def _request(repo: Repository, terms: Terms, commit: str) -> Request:
    """A task file is read from the judged files, as the other job read it, so that an edit to it is a finding."""
    path = path_in(repo, terms.task_file) if terms.task_file else None
    with TreeFiles(repo, repo.tree_of(commit)) as files:
        data = files.read(path) if path else None
        if path and data is not None:
            tasks = parse_tasks(data, path, lambda name: files.read(join(dirname(path), name)))
            request = replace(replace(terms, task_file=None).request(), tasks=tasks, task_file=terms.task_file)
        else:
            request = terms.request()
    return replace(request, snapshot=commit, execute=False)


def combined(theirs: Result | str, expected: Result) -> Result:
    jobs = [path for path in expected.changed if path.startswith(_JOBS)]
    edits = [
        flag("gate-edited", f"This change edits {listing(jobs)}, which can shape its report.", jobs[0])
        for _ in jobs[:1]
    ]
    problems = [theirs] if isinstance(theirs, str) else departures(theirs, expected)
    if isinstance(theirs, str) or problems:
        return with_findings(expected, [*edits, flag("report-incomplete", f"The report is not used: {problems[0]}.")])
    findings = tuple(replace(finding, cleared_by="") for finding in theirs.findings if finding.rule != "rejected")
    return with_findings(replace(theirs, id="", findings=findings, risk=expected.risk, changed=expected.changed), edits)
