"""`doneness eval run`, `judge` and `replay`."""

from pathlib import Path
from typing import Any

import click

from doneness.cli.eval import options as shared
from doneness.cli.output import answer, json_option, print_json, print_styled
from doneness.cli.signals import INTERRUPTED
from doneness.cli.values import FILE, NAME_OR_PATH
from doneness.evals.configuration import chosen_configuration
from doneness.evals.records import open_records
from doneness.evals.replay import replay
from doneness.evals.running import judge_trials, run_trials
from doneness.evals.scheduling import Options
from doneness.evals.tasks import load_tasks
from doneness.evals.transfer import export_trials, import_trials
from doneness.model.words import EXIT_CODES
from doneness.report.evals.runs import outcome_lines, plan_lines, replay_text, trials_tally


@click.command("run")
@click.argument("suite", type=NAME_OR_PATH)
@shared.config_options
@shared.only_option
@shared.repetitions_option
@shared.slots_option
@shared.cluster_option
@shared.cap_option
@click.option("--dry-run", is_flag=True, help="Say what would run and what it could cost.")
@click.option("--fresh", is_flag=True, help="Repeat the trials that are finished, too.")
@click.option("--no-judge", is_flag=True, help="Leave the verdicts to `eval judge`.")
@click.option("--export", metavar="FILE", type=FILE, help="Write the trials to a file for `eval judge`.")
@json_option
def run_command(
    suite: str, only: tuple[str, ...], no_judge: bool, export: Path | None, as_json: bool, **given: Any
) -> int:
    """Run a configuration on a task or suite. The same command resumes it.

    SUITE is a task, a folder of tasks, a file of SWE-bench records, or `shipped`. Exit 4 means that trials are
    unfinished; a trial that fails is a result, and exits 0.
    """
    given["judge"] = not no_judge
    options = shared.take_options(given)
    with open_records() as records:
        config = chosen_configuration(records, **given)
        outcome = run_trials(records, config, load_tasks(suite, only), options, shared.show_trial)
        if export and not options.dry_run:
            export_trials(records, records.configuration(outcome.config), outcome.trials, export)
    answer(as_json, outcome, *(plan_lines(outcome) if options.dry_run else outcome_lines(outcome)))
    open_trials = [
        trial for trial in outcome.trials if trial.passed is None and not (no_judge and trial.awaits_judging)
    ]
    unfinished = not options.dry_run and (outcome.to_run or open_trials)
    return INTERRUPTED if outcome.interrupted else EXIT_CODES["unverifiable"] if unfinished else 0


@click.command("judge")
@click.argument("export", required=False, type=click.Path(path_type=Path, exists=True, dir_okay=False))
@shared.slots_option
@shared.cluster_option
@json_option
def judge_command(export: Path | None, slots: int | None, cluster: str | None, as_json: bool) -> int:
    """Judge the trials of an export from another machine, or else those here that have no verdict."""
    with open_records() as records:
        trials = import_trials(records, export) if export else [t for t in records.trials() if t.awaits_judging]
        waiting = [trial for trial in trials if trial.awaits_judging]
        judge_trials(records, waiting, Options(slots=slots, cluster=cluster), shared.show_trial)
        trials = [records.trial(trial.id) for trial in trials]
    answer(as_json, {"trials": trials}, f"{trials_tally(trials)}." if trials else "No trial is waiting for a verdict.")
    return EXIT_CODES["unverifiable"] if any(trial.passed is None for trial in trials) else 0


@click.command("replay")
@click.argument("trial")
@json_option
def replay_command(trial: str, as_json: bool) -> int:
    """Run a recorded trial's commands again with no model, and compare the patch and the verdict.

    TRIAL is a trial's id, or a configuration's name for all of its trials. A difference exits 1.
    """
    with open_records() as records:
        named = any(config.name == trial for config in records.configurations())
        trials = records.trials(records.configuration(trial).id) if named else [records.trial(trial)]
        replays = []
        for each in trials:
            replays.append(replay(records, each))
            if not as_json:
                print_styled(replay_text(replays[-1]))
    matches = all(each.matches for each in replays)
    if as_json:
        print_json({"matches": matches, "replays": replays})
    return int(not matches)
