"""What the `eval` commands that run trials share."""

from typing import TYPE_CHECKING, Any

import click

from doneness.cli.options import max_usd_option, model_option, renamed_option, together
from doneness.cli.output import print_styled
from doneness.cli.values import NAME_OR_PATH, Amount, choice
from doneness.model.evaluation import Trial
from doneness.report.evals.terminal import trial_line

if TYPE_CHECKING:
    from doneness.evals.scheduling import Options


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


def take_options(given: dict[str, Any]) -> "Options":
    """Removes those that say how trials are run."""
    from doneness.evals.scheduling import Options  # it brings the verifier and the price list

    return Options(**{name: given.pop(name) for name in Options.__struct_fields__ if name in given})


def show_trial(trial: Trial, finished: int, total: int) -> None:
    print_styled(f"[{finished:>{len(str(total))}}/{total}] {trial_line(trial)}", err=True)
