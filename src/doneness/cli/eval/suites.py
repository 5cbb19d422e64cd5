"""`doneness eval mine`, `tasks` and `list`."""

from pathlib import Path
from typing import Any

import click
import msgspec

from doneness.cli.eval import options as shared
from doneness.cli.options import cmd_option, last_option, newest_option, renamed_option
from doneness.cli.output import answer, json_option, live_progress, print_json, print_styled
from doneness.cli.values import NAME_OR_PATH
from doneness.evals.records import Records, open_records
from doneness.evals.tasks import load_tasks
from doneness.model.evaluation import Configuration
from doneness.model.words import count
from doneness.report.evals.terminal import trial_line
from doneness.report.tables import table


@click.command("mine")
@click.argument("out", type=click.Path(path_type=Path, file_okay=False))
@last_option(default=200, help="How many commits to look at.")
@renamed_option(
    "--max-tasks", "limit", formerly="--limit", metavar="N", type=click.IntRange(1), help="Stop after this many."
)
@newest_option(help="The newest commit to look at.")
@cmd_option("command")
@click.option(
    "--image", metavar="IMAGE", default="", help="A Docker image with the dependencies, in place of this checkout's."
)
@shared.slots_option
@json_option
def mine_command(out: Path, slots: int | None, as_json: bool, **given: Any) -> int:
    """Make a private suite in the folder OUT, from the commits whose tests go from failing to passing."""
    from doneness.evals.mining import mine

    with live_progress() as progress:
        mined = mine(out, slots=slots or 1, progress=progress, **given)
    found = f"{count(len(mined.tasks), 'task')} in {mined.folder}, from {count(mined.examined, 'commit')}."
    answer(as_json, mined, found, *(f"  {number:4} left out: {reason}" for reason, number in mined.rejected.items()))
    return 0 if mined.tasks else 1


@click.command("tasks")
@click.argument("suite", type=NAME_OR_PATH)
@renamed_option(
    "--validate", "check", formerly="--check", is_flag=True, help="Run each task's tests before and after its solution."
)
@shared.only_option
@shared.sandbox_options
@shared.slots_option
@json_option
def tasks_command(
    suite: str, check: bool, only: tuple[str, ...], sandbox: Any, image: str | None, slots: int | None, as_json: bool
) -> int:
    """List a suite's tasks. With --validate, an unsound task exits 1."""
    tasks, config = load_tasks(suite, only), Configuration(agent="", sandbox=sandbox or "", image=image or "")
    faults = {}
    if check:
        from doneness.evals.soundness import check_tasks

        faults = check_tasks(tasks, config, slots)
    rows = [
        {
            "id": task.id,
            "digest": task.digest,
            "tags": task.tags,
            "instruction": task.instruction,
            "fault": faults.get(task.id),
        }
        for task in tasks
    ]
    if as_json:
        print_json(rows)
    else:
        texts = {
            task.id: faults[task.id] or "sound" if check else " ".join(task.instruction.split())[:90] for task in tasks
        }
        cells = [(task.id, ",".join(task.tags), texts[task.id]) for task in tasks]
        print_styled(table(("task", "tags", "state" if check else "instruction"), cells, fit=not check))
    return int(any(faults.values()))


@click.command("list")
@click.argument("configuration", required=False)
@json_option
def list_command(configuration: str | None, as_json: bool) -> None:
    """List the stored configurations, or the trials of one."""
    with open_records() as records:
        if configuration:
            _list_trials(records, records.configuration(configuration), as_json)
            return
        found = [(config, records.trials(config.id)) for config in records.configurations()]
    rows = [
        {
            "name": c.name,
            "id": c.id,
            "model": c.model,
            "trials": len(trials),
            "passed": sum(bool(t.passed) for t in trials),
        }
        for c, trials in found
    ]
    if as_json:
        print_json(rows)
    elif rows:
        print_styled(table(list(rows[0]), (list(map(str, row.values())) for row in rows), figures=(3, 4)))
    else:
        click.echo("No configuration is stored here; try `doneness eval run shipped --agent reference`.")


def _list_trials(records: Records, config: Configuration, as_json: bool) -> None:
    trials = records.trials(config.id)
    if as_json:
        listed = [msgspec.to_builtins(t) | {"passed": t.passed, "folder": str(records.folder_of(t))} for t in trials]
        print_json({"id": config.id, "configuration": config, "trials": listed})
    else:
        print_styled("\n".join([*map(trial_line, trials), f"Each trial's files are in {records.folder / 'trials'}."]))
