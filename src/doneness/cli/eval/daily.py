"""`doneness eval baseline`, `quick`, `inject` and `selftest`. Each imports what needs NumPy, so that help does not."""

from pathlib import Path
from typing import Any

import click
import msgspec

from doneness.cli.eval import options as shared
from doneness.cli.options import completing, out_option, together
from doneness.cli.output import answer, json_option, print_json, print_styled
from doneness.cli.values import FILE, NAME_OR_PATH
from doneness.errors import InputError
from doneness.evals.configuration import REFERENCE, as_toml, chosen_configuration, injected
from doneness.evals.injections import INJECTIONS
from doneness.evals.records import open_records
from doneness.evals.tasks import SHIPPED_NAME, load_tasks
from doneness.files.atomic import write_output
from doneness.judge.outcomes import listing
from doneness.model.words import count
from doneness.report.evals.runs import quick_text
from doneness.report.tables import table

_name_option = click.option(
    "--baseline", "baseline_name", metavar="NAME", default="default", help="Which baseline, if you keep several."
)
_suite_option = click.option(
    "--suite", metavar="SUITE", type=NAME_OR_PATH, default=SHIPPED_NAME, show_default=True, help="The tasks."
)
_full_option = click.option("--full", is_flag=True, help="Every task of the suite, and not only the smoke set.")
_running_options = together(shared.slots_option, shared.cluster_option, shared.cap_option, json_option)


@click.group("baseline")
def baseline_command() -> None:
    """Set or promote what `quick` compares against."""


@baseline_command.command("set")
@shared.config_options
@_suite_option
@_full_option
@shared.repetitions_option
@_name_option
@_running_options
def set_command(suite: str, full: bool, baseline_name: str, as_json: bool, **given: Any) -> None:
    """Run a configuration on the smoke set, and freeze both as the baseline."""
    from doneness.evals.daily import set_baseline

    options = shared.take_options(given)
    with open_records() as records:
        config, tasks = chosen_configuration(records, **given), load_tasks(suite)
        baseline, outcome = set_baseline(records, baseline_name, config, tasks, options, shared.show_trial, full=full)
    passed = sum(bool(trial.passed) for trial in outcome.trials)
    tally = f"passes {passed} of {count(len(outcome.trials), 'trial')}"
    line = f"The baseline is {outcome.name}, which {tally}. The smoke set is {listing(baseline.smoke)}."
    answer(as_json, msgspec.to_builtins(baseline) | {"passed": passed, "usd": outcome.usd}, line)


@baseline_command.command("update")
@click.argument("candidate")
@click.option("--accept-regression", is_flag=True, help="Promote it although it is worse on some task.")
@_name_option
@json_option
def update_command(candidate: str, accept_regression: bool, baseline_name: str, as_json: bool) -> None:
    """Make CANDIDATE, which `quick` has run, the baseline. No model is called."""
    from doneness.evals.daily import update_baseline

    with open_records() as records:
        baseline = update_baseline(records, baseline_name, candidate, accept_regression=accept_regression)
    accepted = f", with regressions on {listing(baseline.accepted_regressions)}" * bool(baseline.accepted_regressions)
    answer(as_json, baseline, f"The baseline is now {candidate}{accepted}.")


@click.command("quick")
@shared.set_option
@_full_option
@_name_option
@_running_options
def quick_command(settings: tuple[str, ...], full: bool, baseline_name: str, as_json: bool, **given: Any) -> int:
    """Try a change to the baseline on its smoke set. A task that gets worse exits 1."""
    from doneness.evals.daily import quick

    with open_records() as records:
        result = quick(records, baseline_name, settings, shared.take_options(given), shared.show_trial, full=full)
    if as_json:
        print_json(result)
    else:
        print_styled(quick_text(result))
    return int(result.result == "fail")


_INJECTIONS = table(("injection", "code", "effect"), ((i.name, i.code, i.effect) for i in INJECTIONS), fit=False)


@click.command("inject", epilog=f"\b\n{click.unstyle(_INJECTIONS)}")
@click.argument("injection", shell_complete=completing(each.name for each in INJECTIONS))
@shared.config_options
@out_option(type=FILE, help="Also write it to a .toml or .json file.")
@json_option
def inject_command(injection: str, out: Path | None, as_json: bool, **given: Any) -> None:
    """Store a copy of a configuration with a fault on the agent's side."""
    if out and out.suffix.lower() not in (".toml", ".json", ".yaml", ".yml"):
        raise InputError(f"{out} names no format; end it with .toml, .json or .yaml.")
    with open_records() as records:
        faulty = injected(chosen_configuration(records, **given), injection)
        if out:
            write_output(
                out,
                as_toml(faulty) if out.suffix.lower() == ".toml" else msgspec.json.format(msgspec.json.encode(faulty)),
            )
        records.add_configuration(faulty)
    answer(as_json, faulty, f"Stored {faulty.name}; run it with: doneness eval run SUITE --config {faulty.name}")


@click.command("selftest")
@shared.config_options
@_suite_option
@shared.repetitions_option
@_running_options
def selftest_command(suite: str, as_json: bool, **given: Any) -> int:
    """Show that the alarms ring. With no agent given it applies each task's own solution, and costs nothing."""
    from doneness.evals.selftest import selftest

    options, given["agent"] = shared.take_options(given), given["agent"] or (None if given["config"] else REFERENCE)
    with open_records() as records:
        config, tasks = chosen_configuration(records, **given), load_tasks(suite)
        drills = list(selftest(records, config, tasks, options, shared.show_trial, shipped=suite == SHIPPED_NAME))
    ok = all(drill.ok is not False for drill in drills)
    if as_json:
        print_json({"ok": ok, "drills": drills})
    else:
        words = {True: "ok", False: "FAILED", None: "noted"}
        rows = [(words[drill.ok], drill.name, drill.expected, drill.observed) for drill in drills]
        print_styled(table(("", "drill", "expected", "observed"), rows, fit=False))
    return int(not ok)
