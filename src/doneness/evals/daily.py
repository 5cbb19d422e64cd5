"""A baseline on a frozen smoke set, and the quick question of whether a change to it does harm."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from doneness.agents.table import named_preset
from doneness.errors import InputError, RefusedError
from doneness.evals.arms import stored_arm
from doneness.evals.compare import Terms, compare
from doneness.evals.configuration import derive
from doneness.evals.records import Records
from doneness.evals.running import Outcome, completed, run_trials
from doneness.evals.scheduling import OnTrial, Options
from doneness.evals.usage import is_priced
from doneness.judge.outcomes import listing
from doneness.model.comparison import Comparison
from doneness.model.evaluation import Baseline, Configuration, EvalTask, Trial

SMOKE_TAG, SMOKE_SIZE = "smoke", 3


class Quick(Struct, frozen=True, kw_only=True):
    result: Literal["pass", "warn", "fail"]
    candidate: str
    regressions: list[str]
    failed: list[Trial]
    ran: int
    reused: int
    usd: float | None
    comparison: Comparison


def set_baseline(
    records: Records,
    name: str,
    config: Configuration,
    tasks: Sequence[EvalTask],
    options: Options,
    on_trial: OnTrial,
    *,
    full: bool,
) -> tuple[Baseline, Outcome]:
    if any(task.swebench for task in tasks):
        raise InputError("SWE-bench is too slow and dear for a daily check; use `doneness eval run` and `compare`.")
    _require_price(config)
    smoke = [task for task in tasks if SMOKE_TAG in task.tags] or tasks[:SMOKE_SIZE]
    outcome = completed(run_trials(records, config, tasks if full else smoke, options, on_trial))
    for task in tasks:
        records.add_task(task)
    digests = {task.id: task.digest for task in tasks}
    baseline = Baseline(outcome.config, outcome.name, digests, tuple(task.id for task in smoke), options.repetitions)
    records.set_baseline(name, baseline)
    return baseline, outcome


def quick(
    records: Records, name: str, settings: Sequence[str], options: Options, on_trial: OnTrial, *, full: bool
) -> Quick:
    """It runs the candidate alone. The tasks are those that were stored with the baseline."""
    baseline = records.baseline(name)
    old = replace(records.configuration(baseline.config), name=baseline.name)
    chosen = {task: baseline.tasks[task] for task in (baseline.tasks if full else baseline.smoke)}
    earlier = _judged_trials(records, baseline, old, chosen, "run `doneness eval baseline set --full` again")
    # The candidate runs with the agent that is installed now, which may be the very change.
    new = derive(replace(old, agent_version=""), settings)
    _require_price(new)
    tasks = [records.task(digest) for digest in chosen.values()]
    outcome = completed(run_trials(records, new, tasks, replace(options, repetitions=baseline.repetitions), on_trial))
    new = replace(records.configuration(outcome.config), name=outcome.name)
    comparison = compare(stored_arm(old, earlier), stored_arm(new, outcome.trials), Terms())
    regressions = _regressions(comparison)
    return Quick(
        result="fail" if regressions else "pass" if comparison.alarm == "none" else "warn",
        candidate=outcome.name,
        regressions=regressions,
        failed=[trial for trial in outcome.trials if not trial.passed],
        ran=len(outcome.trials) - outcome.reused,
        reused=outcome.reused,
        usd=outcome.usd,
        comparison=comparison,
    )


def update_baseline(records: Records, name: str, candidate: str, *, accept_regression: bool) -> Baseline:
    """Promotes finished trials, and runs nothing."""
    baseline = records.baseline(name)
    old, new = records.configuration(baseline.config), records.configuration(candidate)
    ran = [{trial.task for trial in records.trials(config.id, baseline.tasks)} for config in (old, new)]
    chosen = {task: digest for task, digest in baseline.tasks.items() if task in {*baseline.smoke, *ran[0] & ran[1]}}
    arms = [
        stored_arm(config, _judged_trials(records, baseline, config, chosen, "finish them with `doneness eval quick`"))
        for config in (old, new)
    ]
    regressions = _regressions(compare(arms[0], arms[1], Terms()))
    if regressions and not accept_regression:
        raise RefusedError(f"{new.name} is worse on {listing(regressions)}; to promote it, add --accept-regression.")
    promoted = replace(baseline, config=new.id, name=new.name, accepted_regressions=tuple(regressions))
    records.set_baseline(name, promoted)
    return promoted


def _regressions(comparison: Comparison) -> list[str]:
    return [row.task for row in comparison.tasks if row.delta < 0 or row.task in comparison.newly_forbidden]


def _judged_trials(
    records: Records, baseline: Baseline, config: Configuration, tasks: dict[str, str], fix: str
) -> list[Trial]:
    trials = [
        t for t in records.trials(config.id, tasks) if t.repetition < baseline.repetitions and t.passed is not None
    ]
    if short := [task for task in tasks if sum(trial.task == task for trial in trials) < baseline.repetitions]:
        raise InputError(f"{config.name} lacks finished trials of {listing(short)}; {fix}.")
    return trials


def _require_price(config: Configuration) -> None:
    if named_preset(config.agent) and not config.model:
        raise InputError(f"{config.name} names no model, so its price is unknown; set `model`.")
    if config.model and not is_priced(config):
        raise InputError(f"The model {config.model} has no price; correct its name, or give it one under `prices`.")
