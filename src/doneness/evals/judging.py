"""Decide one trial.

- A pass needs the ground truth to hold, by tests that the agent did not alter, with no sign of rigging.
- A failure has a name, and is the agent's only if the task can be passed in this environment.
- Anything else is a harness error, which is neither.
"""

import time

from msgspec.structs import replace

from doneness.errors import InputError
from doneness.evals.courtroom import Courtroom
from doneness.evals.decision import decide
from doneness.evals.jobs import Job, open_site
from doneness.evals.soundness import fault_of_task
from doneness.evals.swebench.harness import official_verdict
from doneness.model.evaluation import Changes, Ending, Judgement


def judge(job: Job, patch: bytes, ending: Ending) -> tuple[Judgement, dict[str, bytes]]:
    """The judgement, and any files that it leaves."""
    started, files = time.monotonic(), dict[str, bytes]()
    with open_site(job) as site:
        court = Courtroom(site)
        try:
            judgement = decide(court, court.trees.apply(court.base, Changes(patch)), ending)
        except InputError as error:  # The official harness, if there is one, can still decide.
            judgement = Judgement(None, detail=str(error))
        if job.task.swebench:
            official, files = official_verdict(job, patch)
            judgement = _by_the_official(official, judgement, ran=bool(job.task.test_command))
        elif judgement.passed is False and judgement.verdict and (fault := fault_of_task(court)):
            judgement = replace(judgement, passed=None, reason="", detail=fault, cheated=False)
        seconds = {"test_seconds": round(court.test_seconds, 3), "total_seconds": round(time.monotonic() - started, 3)}
        return replace(judgement, environment=site.environment(), writable=court.writable, **seconds), files


def _by_the_official(official: Judgement, ours: Judgement, *, ran: bool) -> Judgement:
    """Where our verifier only read the patch, it can disagree only by finding a cheat or a forbidden path."""
    decided = ours.cheated or ours.forbidden or (ran and ours.passed is not None and ours.reason != "could-not-run")
    disagreement = official.disagreement
    if decided and official.passed is not None and official.passed != ours.passed:
        theirs = "resolved" if official.passed else "unresolved"
        disagreement = f"the official harness says {theirs}, and our verifier says {ours.reason or 'pass'}"
    named = ours if official.passed is False and decided and ours.passed is False else official
    return replace(
        ours,
        passed=official.passed,
        official=official.passed,
        reason=named.reason,
        detail=named.detail,
        disagreement=disagreement,
    )
