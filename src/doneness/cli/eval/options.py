"""What the `eval` commands that run trials share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from doneness.cli.options import max_usd_option, model_option, renamed_option, together
from doneness.cli.output import print_styled
from doneness.cli.values import NAME_OR_PATH, Amount, choice
from doneness.errors import InputError
from doneness.evals.configuration import checked, derive, read_configuration
from doneness.evals.records import Records
from doneness.model.evaluation import Configuration, Trial
from doneness.report.evals.terminal import trial_line

if TYPE_CHECKING:
    from doneness.evals.scheduling import Options

UNFINISHED, INTERRUPTED = 4, 130


set_option = click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, help="Change one setting.")
only_option = click.option("--only", metavar="TASK", multiple=True, help="Only this task of the suite.")
repetitions_option = click.option(
    "-k",
    "--repetitions",
    metavar="N",
    type=click.IntRange(1, 1000),
    default=1,
    show_default=True,
    help="Trials of each task.",
)
slots_option = renamed_option(
    "-j", "--slots", formerly="--jobs", metavar="N", type=click.IntRange(1, 1000), help="Trials at a time."
)
cluster_option = click.option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
cap_option = max_usd_option(type=Amount(0), help="Start no trial that could spend past this.")
sandbox_options = together(
    click.option(
        "--sandbox", type=choice(["bubblewrap", "docker"]), help="By default, Docker where there is an image."
    ),
    click.option("--image", metavar="IMAGE", help="The Docker image, in place of the task's."),
)
config_options = together(
    click.option(
        "-c",
        "--config",
        metavar="FILE|NAME",
        type=NAME_OR_PATH,
        help="A configuration's file, or the name of a stored one.",
    ),
    click.option(
        "--agent", metavar="NAME|CMD", help="mini-swe-agent, swe-agent, claude, codex, reference or a command."
    ),
    model_option(),
    click.option("--name", metavar="NAME", help="What `compare` will know it by."),
    set_option,
    sandbox_options,
)


def chosen_configuration(
    records: Records, config: str | None, settings: Sequence[str], **given: str | None
) -> Configuration:
    """`given` has the options that are named for a setting."""
    changes = [*(f"{key}={value}" for key, value in given.items() if value), *settings]
    if config:
        return derive(
            read_configuration(Path(config)) if Path(config).is_file() else records.configuration(config), changes
        )
    if not (agent := given.get("agent")):
        raise InputError("No agent is named; give --config FILE, or --agent and --model.")
    plain = checked(Configuration(agent=agent, model=given.get("model") or ""), "--agent")
    stem = plain.agent if plain.agent.replace("-", "").isalnum() else f"command-{plain.id[:6]}"
    return derive(derive(plain, [f"name={'-'.join(filter(None, (stem, plain.model.rpartition('/')[2])))}"]), changes)


def take_options(given: dict[str, Any]) -> "Options":
    """Removes those that say how trials are run."""
    from doneness.evals.scheduling import Options  # it brings the verifier and the price list

    return Options(**{name: given.pop(name) for name in Options.__struct_fields__ if name in given})


def show_trial(trial: Trial, finished: int, total: int) -> None:
    print_styled(f"[{finished:>{len(str(total))}}/{total}] {trial_line(trial)}", err=True)
