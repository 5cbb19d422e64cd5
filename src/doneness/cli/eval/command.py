"""`doneness eval`."""

import click

from doneness.cli.extras import require_extra
from doneness.cli.lazy import LazyGroup

# A comparison has to start quickly, so each subcommand's module is loaded only when it is called.
SUBCOMMANDS = {
    **dict.fromkeys(("run", "judge", "replay"), "run"),
    **dict.fromkeys(("compare", "report"), "compare"),
    **dict.fromkeys(("mine", "tasks", "list"), "suites"),
    **dict.fromkeys(("quick", "baseline", "inject", "selftest"), "daily"),
}


class _NeedsExtra(LazyGroup):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        found = super().resolve_command(ctx, args)
        if not ctx.resilient_parsing and not set(args) & set(ctx.help_option_names):
            require_extra("`doneness eval`", "evals")
        return found


@click.group(
    "eval", cls=_NeedsExtra, targets={name: f"eval.{module}:{name}_command" for name, module in SUBCOMMANDS.items()}
)
def command() -> None:
    """Tell whether a new model, prompt or agent is better or worse."""
